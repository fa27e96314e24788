import type { ObjectChange, PreviewedUnit } from '@tenantry/api';
import type { ReactNode } from 'react';
import { Capped } from '../parts/capped.tsx';
import { STATE_LOOKS, Status, Tag, type Tone } from '../parts/status.tsx';
import { UnitName } from '../parts/unit-name.tsx';
import { formatCount, objectKey, plural, qualifiedName } from '../parts/wording.ts';
import { Fold } from './fold.tsx';
import { ACTION_LOOKS, actionOf } from './looks.ts';
import { countActions, isTroubled } from './selection.ts';

/** Longer diffs start folded. */
const LONG_DIFF = 100;
const LINE_TONES: Partial<Record<string, Tone>> = { '+': 'good', '-': 'bad' };

export function UnitDiff({ unit, startsOpen }: { unit: PreviewedUnit; startsOpen: boolean }): ReactNode {
  const { id, state, message, action, unconfirmed, changes } = unit;
  const summary = (
    <>
      <UnitName id={id} />
      {isTroubled(unit) && <Status look={STATE_LOOKS[state]} />}
      <span className="change-notes">
        {unconfirmed && <Tag tone="warning">Needs /confirm-prune</Tag>}
        {countActions(changes).map(([name, count]) => (
          <Tag key={name} tone={ACTION_LOOKS[name].tone}>
            {formatCount(count)} to {name}
          </Tag>
        ))}
      </span>
    </>
  );
  return (
    <Fold className="card unit-diff" summary={summary} startsOpen={startsOpen}>
      {message && <p className="change message card-body">{message}</p>}
      {action && action !== message && <p className="change message card-body">{action}</p>}
      <Capped items={changes} first={20}>
        {(shown) => shown.map((change) => <ObjectDiff key={objectKey(change)} change={change} />)}
      </Capped>
    </Fold>
  );
}

function ObjectDiff({ change }: { change: ObjectChange }): ReactNode {
  const { kind, diff, grace, loses, adopted, drift, unvalidated } = change;
  const summary = (
    <>
      <Status look={ACTION_LOOKS[actionOf(change)]} />
      <span>
        {kind} <code>{qualifiedName(change)}</code>
      </span>
      <span className="change-notes">
        {loses && <Tag tone="bad">Loses {loses}</Tag>}
        {grace && <Tag tone="leaving">After {grace}</Tag>}
        {adopted && <Tag tone="warning">Takes over an existing object</Tag>}
        {drift && <Tag tone="warning">Also corrects drift</Tag>}
        {unvalidated && <Tag>Not checked by the server</Tag>}
        {diff.length > LONG_DIFF && <Tag>{plural(diff.length, 'line')}</Tag>}
      </span>
    </>
  );
  if (diff.length === 0) return <div className="change change-header">{summary}</div>;
  return (
    <Fold className="change" summary={summary} startsOpen={diff.length <= LONG_DIFF}>
      <Capped items={diff} first={1000}>
        {(lines) => (
          <div className="code diff">
            {lines.map((line, index) => (
              <DiffLine key={index} line={line} />
            ))}
          </div>
        )}
      </Capped>
    </Fold>
  );
}

function DiffLine({ line }: { line: string }): ReactNode {
  if (line.startsWith('@@')) return <div className="hunk">{line}</div>;
  const sign = line.charAt(0);
  const tone = LINE_TONES[sign];
  return (
    <div className="code-line" data-tone={tone} data-tinted={tone && true}>
      <span className="gutter">{sign}</span>
      <span>{line.slice(1)}</span>
    </div>
  );
}
