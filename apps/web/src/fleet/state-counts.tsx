import type { Fleet, UnitState } from '@tenantry/api';
import type { ReactNode } from 'react';
import { Shares, totalOf } from '../parts/shares.tsx';
import { STATE_LOOKS, STATES, Status } from '../parts/status.tsx';
import { formatCount } from '../parts/wording.ts';

interface StateCountsProps {
  counts: Fleet['counts'];
  chosen: UnitState | undefined;
  onChoose: (state: UnitState | undefined) => void;
}

export function StateCounts({ counts, chosen, onChoose }: StateCountsProps): ReactNode {
  return (
    <div className="counts card" role="group" aria-label="Filter by state">
      <button type="button" aria-pressed={!chosen} onClick={() => onChoose(undefined)}>
        <span className="status">All units</span>
        <span className="count">
          {formatCount(totalOf(counts))}
          <Shares counts={counts} />
        </span>
      </button>
      {STATES.map((state) => (
        <button
          key={state}
          type="button"
          aria-pressed={state === chosen}
          data-empty={counts[state] === 0 || undefined}
          onClick={() => onChoose(state === chosen ? undefined : state)}
        >
          <Status look={STATE_LOOKS[state]} />
          <span className="count">{formatCount(counts[state])}</span>
        </button>
      ))}
    </div>
  );
}
