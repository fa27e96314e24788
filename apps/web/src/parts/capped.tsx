import { type ReactNode, useRef, useState } from 'react';
import { flushSync } from 'react-dom';
import { formatCount } from './wording.ts';

const SMALLEST_STEP = 50;

interface CappedProps<Item> {
  items: readonly Item[];
  /** How many are drawn at first. */
  first: number;
  children: (shown: readonly Item[]) => ReactNode;
}

/** Draws the start of a list that can be thousands long, and twice as much on each request. */
export function Capped<Item>({ items, first, children }: CappedProps<Item>): ReactNode {
  const [limit, setLimit] = useState(first);
  const footer = useRef<HTMLParagraphElement>(null);
  const hidden = items.length - limit;
  const step = Math.min(hidden, Math.max(limit, SMALLEST_STEP));

  function showMore(): void {
    flushSync(() => setLimit(limit + step));
    // The button has gone, and would take the keyboard's place with it.
    if (step === hidden) footer.current?.focus({ preventScroll: true });
  }

  return (
    <>
      {children(items.slice(0, limit))}
      {items.length > first && (
        <p className="more" ref={footer} tabIndex={-1}>
          {hidden > 0 && (
            <button type="button" className="button" onClick={showMore}>
              Show {formatCount(step)} more
            </button>
          )}
          <span className="muted">
            {formatCount(Math.min(limit, items.length))} of {formatCount(items.length)}
          </span>
        </p>
      )}
    </>
  );
}
