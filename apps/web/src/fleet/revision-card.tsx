import type { Fleet, Revision } from '@tenantry/api';
import type { ReactNode } from 'react';
import { Card } from '../parts/card.tsx';
import { CommitLink } from '../parts/links.tsx';
import { type Look, Status } from '../parts/status.tsx';
import { Ago } from '../parts/time.tsx';

const SYNCED: Look = { label: 'Synced', tone: 'good', icon: 'check' };
const SYNCING: Look = { label: 'Syncing', tone: 'busy', icon: 'turning' };
const NOT_SYNCED: Look = { label: 'Not synced yet', tone: 'warning', icon: 'hourglass' };

export function RevisionCard({ fleet: { revision, pending, problems } }: { fleet: Fleet }): ReactNode {
  return (
    <Card title="Revision">
      <ul className="rows">
        {pending && <RevisionRow revision={pending} look={problems.length > 0 ? NOT_SYNCED : SYNCING} />}
        {revision && <RevisionRow revision={revision} look={SYNCED} />}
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
          {author} · <Ago time={time} />
        </p>
      )}
    </li>
  );
}
