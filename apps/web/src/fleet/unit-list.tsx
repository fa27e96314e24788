import { defaultRangeExtractor, type Range, useWindowVirtualizer } from '@tanstack/react-virtual';
import type { UnitSummary } from '@tenantry/api';
import {
  type KeyboardEvent,
  type ReactNode,
  type Ref,
  type RefObject,
  useCallback,
  useImperativeHandle,
  useLayoutEffect,
  useRef,
  useState,
} from 'react';
import { flushSync } from 'react-dom';
import { useShortcut } from '../parts/shortcut.ts';
import { UnitRow } from './unit-row.tsx';

/** As `.unit-row` has it. */
const ROW_HEIGHT = 40;
const STEPS: Partial<Record<string, number>> = {
  ArrowDown: 1,
  ArrowUp: -1,
  PageDown: 10,
  PageUp: -10,
  End: Infinity,
  Home: -Infinity,
};

export interface UnitListHandle {
  focusFirst(): void;
}

interface UnitListProps {
  ref: Ref<UnitListHandle>;
  units: readonly UnitSummary[];
  /** It gets the focus when the list appears. */
  lastUnit: string | undefined;
}

/** Only the rows in view are drawn, and the current one, which is the list's one stop for the Tab key. */
export function UnitList({ ref, units, lastUnit }: UnitListProps): ReactNode {
  const list = useRef<HTMLUListElement>(null);
  const [currentId, setCurrentId] = useState(lastUnit);
  const current = Math.max(
    units.findIndex(({ id }) => id === currentId),
    0,
  );

  const virtualizer = useWindowVirtualizer<HTMLLIElement>({
    count: units.length,
    estimateSize: () => ROW_HEIGHT,
    getItemKey: useCallback((index: number) => units[index]?.id ?? index, [units]),
    rangeExtractor: useCallback(
      (range: Range) => [...new Set([...defaultRangeExtractor(range), current])].sort((left, right) => left - right),
      [current],
    ),
    // Without it, the first render would have no row to give the focus to.
    initialRect: { width: innerWidth, height: innerHeight },
    overscan: 4,
    scrollMargin: useDistanceFromTop(list),
  });

  function focusRow(index: number): void {
    flushSync(() => setCurrentId(units[Math.min(Math.max(index, 0), units.length - 1)]?.id));
    const row = currentRowOf(list.current);
    row?.focus({ preventScroll: true });
    row?.scrollIntoView({ block: 'nearest' });
  }
  function move(step: number): void {
    focusRow(list.current?.contains(document.activeElement) ? current + step : current);
  }
  function onKeyDown(event: KeyboardEvent): void {
    const step = STEPS[event.key];
    if (step === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    move(step);
  }
  useShortcut('j', () => move(1));
  useShortcut('k', () => move(-1));
  useImperativeHandle(ref, () => ({ focusFirst: () => focusRow(0) }));

  const [isReturn] = useState(() => units.some(({ id }) => id === lastUnit));
  useLayoutEffect(() => {
    const row = isReturn ? currentRowOf(list.current) : undefined;
    row?.focus({ preventScroll: true });
    row?.scrollIntoView({ block: 'center' });
  }, [isReturn]);

  return (
    <ul ref={list} className="unit-list" style={{ height: virtualizer.getTotalSize() }} onKeyDown={onKeyDown}>
      {virtualizer.getVirtualItems().map(({ index, key, start }) => {
        const unit = units[index];
        return (
          unit && (
            <li
              key={key}
              ref={virtualizer.measureElement}
              data-index={index}
              aria-posinset={index + 1}
              aria-setsize={units.length}
              style={{ top: start - virtualizer.options.scrollMargin }}
              onFocus={() => setCurrentId(unit.id)}
            >
              <UnitRow unit={unit} isCurrent={index === current} />
            </li>
          )
        );
      })}
    </ul>
  );
}

function currentRowOf(list: HTMLElement | null): HTMLElement | undefined {
  return list?.querySelector<HTMLElement>('[tabindex="0"]') ?? undefined;
}

/** Follows what comes and goes above the element. */
function useDistanceFromTop(element: RefObject<HTMLElement | null>): number {
  const [distance, setDistance] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => {
      setDistance(Math.round((element.current?.getBoundingClientRect().top ?? 0) + scrollY));
    });
    observer.observe(document.body);
    return () => observer.disconnect();
  }, [element]);
  return distance;
}
