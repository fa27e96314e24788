import type { Fleet, Revision } from '@tenantry/api';
import type { ReactNode } from 'react';
import { Card } from '../parts/card.tsx';
import { CommitLink } from '../parts/links.tsx';
import { type Look, Status } from '../parts/status.tsx';
import { Ago } from '../parts/time.tsx';
import { lookOfPending, lookOfSynced } from './sync-looks.ts';

export function RevisionCard({ fleet }: { fleet: Fleet }): ReactNode {
  const { revision, pending, problems, diagnostics } = fleet;
  const hasErrors = diagnostics.some(({ severity }) => severity === 'error');
  return (
    <Card title="Revision">
      <ul className="rows">
        {pending && <RevisionRow revision={pending} look={lookOfPending(problems)} />}
        {revision && <RevisionRow revision={revision} look={lookOfSynced(fleet, hasErrors)} />}
        {!revision && !pending && <li className="muted">Nothing has been synced yet.</li>}
      </ul>
    </Card>
  );
}

function RevisionRow({ revision, look }: { revision: Revision; look: Look }): ReactNode {
  const { subject, author, time } = revision;
  return (
    <li>
      <div className="facts spread">
        <Status look={look} />
        <CommitLink revision={revision} />
      </div>
      {subject && <p className="strong">{subject}</p>}
      {time && (
        <p className="muted small">
          {author && `${author} · `}
          <Ago time={time} />
        </p>
      )}
    </li>
  );
}
