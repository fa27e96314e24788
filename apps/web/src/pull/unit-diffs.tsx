import type { PreviewedUnit } from '@tenantry/api';
import { type ReactNode, useMemo, useState } from 'react';
import { Capped } from '../parts/capped.tsx';
import { Notice } from '../parts/notice.tsx';
import { SearchField } from '../parts/search-field.tsx';
import { Status } from '../parts/status.tsx';
import { formatCount, plural } from '../parts/wording.ts';
import { type Action, ACTION_LOOKS } from './looks.ts';
import { countActions, narrowed, worstFirst } from './selection.ts';
import { UnitDiff } from './unit-diff.tsx';

export function UnitDiffs({ headline, units }: { headline: string; units: PreviewedUnit[] }): ReactNode {
  const [query, setQuery] = useState('');
  const [action, setAction] = useState<Action>();
  const [unfolded, setUnfolded] = useState(true);
  const sorted = useMemo(() => worstFirst(units), [units]);
  const counts = useMemo(() => countActions(units.flatMap(({ changes }) => changes)), [units]);
  // A new push may have left the chosen action with no button to undo the choice.
  const chosen = counts.find(([name]) => name === action)?.[0];
  const matching = useMemo(() => narrowed(sorted, query, chosen), [sorted, query, chosen]);

  return (
    <>
      <div className="card">
        <div className="card-header">
          <h2>{headline}</h2>
          <span className="tally" role="status">
            {matching.length < units.length && `${formatCount(matching.length)} of `}
            {plural(units.length, 'unit')}
          </span>
        </div>
        <div className="toolbar">
          <SearchField label="Search units and objects" value={query} onChange={setQuery} />
          {counts.map(([name, count]) => (
            <button
              key={name}
              type="button"
              className="button"
              aria-pressed={name === chosen}
              onClick={() => setAction(name === chosen ? undefined : name)}
            >
              <Status look={{ ...ACTION_LOOKS[name], label: `${formatCount(count)} to ${name}` }} />
            </button>
          ))}
          <button type="button" className="button" onClick={() => setUnfolded(!unfolded)}>
            {unfolded ? 'Fold all' : 'Unfold all'}
          </button>
        </div>
      </div>
      {matching.length === 0 && <Notice icon="search" title="No change matches" />}
      <Capped items={matching} first={25}>
        {(shown) => (
          <div key={String(unfolded)} className="stack tight">
            {shown.map((unit) => (
              <UnitDiff key={unit.id} unit={unit} startsOpen={unfolded} />
            ))}
          </div>
        )}
      </Capped>
    </>
  );
}
