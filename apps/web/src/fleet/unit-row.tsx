import { pageHash, type UnitSummary } from '@tenantry/api';
import { type ReactNode, useContext } from 'react';
import { InstanceName } from '../data/instance.ts';
import { shortCommit } from '../parts/links.tsx';
import { STATE_LOOKS, Status, Tag } from '../parts/status.tsx';
import { Ago, TimeLeft } from '../parts/time.tsx';
import { UnitName } from '../parts/unit-name.tsx';
import { plural } from '../parts/wording.ts';

export function UnitRow({ unit, isCurrent }: { unit: UnitSummary; isCurrent: boolean }): ReactNode {
  const { id, state, message, objectCount, suspended, deleteAt, commit, changedAt } = unit;
  const instance = useContext(InstanceName);
  return (
    <a className="unit-row" href={pageHash({ name: 'unit', id, instance })} tabIndex={isCurrent ? 0 : -1}>
      <Status look={STATE_LOOKS[state]} />
      <span className="clipped" title={id}>
        <UnitName id={id} />
      </span>
      <span className="unit-note clipped" title={message}>
        {suspended && <Tag>Suspended</Tag>}
        {deleteAt && (
          <Tag tone="leaving">
            <TimeLeft until={deleteAt} parts={2} />
          </Tag>
        )}
        {message || (objectCount > 0 && plural(objectCount, 'object'))}
      </span>
      <code className="unit-commit">{commit && shortCommit(commit)}</code>
      <span className="unit-age">{changedAt && <Ago time={changedAt} />}</span>
    </a>
  );
}
