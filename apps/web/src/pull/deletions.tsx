import type { PreviewedUnit } from '@tenantry/api';
import type { ReactNode } from 'react';
import { Callout } from '../parts/callout.tsx';
import { Capped } from '../parts/capped.tsx';
import { objectKey, plural, qualifiedName } from '../parts/wording.ts';

/** Above the diff and whatever its filter, with what git cannot bring back at the top. */
export function Deletions({ units }: { units: PreviewedUnit[] }): ReactNode {
  const deletions = units
    .flatMap(({ changes }) => changes.filter(({ action, replaced }) => action === 'delete' || replaced))
    .sort((left, right) => Number(Boolean(right.loses)) - Number(Boolean(left.loses)));
  if (deletions.length === 0) return null;
  return (
    <Callout tone="bad" icon="trash" title={`Merging deletes ${plural(deletions.length, 'object')}`}>
      <Capped items={deletions} first={5}>
        {(shown) => (
          <ul>
            {shown.map((change) => (
              <li key={objectKey(change)}>
                {change.kind} <code>{qualifiedName(change)}</code>
                {change.replaced && ', to create it again'}
                {change.grace && `, after ${change.grace}`}
                {change.loses && ': '}
                {change.loses && <strong>loses {change.loses}</strong>}
              </li>
            ))}
          </ul>
        )}
      </Capped>
    </Callout>
  );
}
