import type { HistoryEntry } from '@tenantry/api';
import type { ReactNode } from 'react';
import { Card } from '../parts/card.tsx';
import { CommitLink } from '../parts/links.tsx';
import { STATE_LOOKS, Status } from '../parts/status.tsx';
import { Ago } from '../parts/time.tsx';

export function History({ entries }: { entries: HistoryEntry[] }): ReactNode {
  return (
    <Card title="History">
      <ol className="rows">
        {entries.length === 0 && <li className="muted">Nothing has been applied yet.</li>}
        {entries.map(({ revision, state, time, message }, index) => (
          <li key={index}>
            <div className="facts spread">
              <Status look={STATE_LOOKS[state]} />
              <CommitLink revision={revision} />
            </div>
            {revision.subject && <p className="strong">{revision.subject}</p>}
            {message && <p className="message small">{message}</p>}
            <p className="muted small">
              {revision.author && `${revision.author} · `}
              <Ago time={time} />
            </p>
          </li>
        ))}
      </ol>
    </Card>
  );
}
