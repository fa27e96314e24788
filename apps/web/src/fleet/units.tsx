import type { Fleet } from '@tenantry/api';
import { type ReactNode, useMemo, useRef } from 'react';
import { Icon } from '../parts/icon.tsx';
import { Notice } from '../parts/notice.tsx';
import { SearchField } from '../parts/search-field.tsx';
import { formatCount, plural } from '../parts/wording.ts';
import { type Filter, kindNamed, KINDS, unitsMatching, waveIn } from './filter.ts';
import { UnitList, type UnitListHandle } from './unit-list.tsx';

interface UnitsProps {
  fleet: Fleet;
  filter: Filter;
  onFilter: (filter: Filter) => void;
  lastUnit: string | undefined;
}

export function Units({ fleet: { units, revision, rollouts }, filter, onFilter, lastUnit }: UnitsProps): ReactNode {
  const { query, state, kind } = filter;
  const wave = waveIn(rollouts, filter);
  const matching = useMemo(() => unitsMatching(units, { query, state, kind }, wave), [units, query, state, kind, wave]);
  const list = useRef<UnitListHandle>(null);
  const section = useRef<HTMLElement>(null);

  function narrow(change: Partial<Filter>): void {
    // The toolbar stays in view, and the first results should be under it.
    if (section.current && section.current.getBoundingClientRect().top < 0) section.current.scrollIntoView();
    onFilter({ ...filter, ...change });
  }
  function leaveWave(): void {
    narrow({ wave: undefined });
    section.current?.querySelector('input')?.focus();
  }
  function clear(): void {
    onFilter({ query: '' });
    section.current?.querySelector('input')?.focus();
  }

  return (
    <section ref={section} className="card units" aria-label="Units">
      <div className="toolbar">
        <SearchField
          label="Search units"
          value={query}
          onChange={(text) => narrow({ query: text })}
          onLeave={() => list.current?.focusFirst()}
        />
        {wave && (
          <button type="button" className="button" aria-pressed onClick={leaveWave}>
            Wave {filter.wave?.number} of {filter.wave?.rollout}
            <Icon name="cross" />
          </button>
        )}
        <div className="select">
          <select
            className="field"
            aria-label="Kind"
            value={kind ?? ''}
            onChange={(event) => narrow({ kind: kindNamed(event.target.value) })}
          >
            <option value="">All kinds</option>
            {Object.entries(KINDS).map(([name, label]) => (
              <option key={name} value={name}>
                {label}
              </option>
            ))}
          </select>
          <Icon name="chevron" />
        </div>
        <span className="tally" role="status">
          {matching.length < units.length && `${formatCount(matching.length)} of `}
          {plural(units.length, 'unit')}
        </span>
      </div>
      <UnitList ref={list} units={matching} lastUnit={lastUnit} />
      {units.length === 0 && (
        <Notice icon="repository" title="No units yet">
          {revision ? 'Push a tenant or a directory of manifests.' : 'They appear with the first sync.'}
        </Notice>
      )}
      {units.length > 0 && matching.length === 0 && (
        <Notice icon="search" title="No unit matches">
          <button type="button" className="button" onClick={clear}>
            Clear the filters
          </button>
        </Notice>
      )}
    </section>
  );
}
