import type { FollowedRepository } from '@tenantry/api';
import type { ReactNode } from 'react';
import { Origin } from '../fleet/origin.tsx';
import { Card } from '../parts/card.tsx';
import { CommitLink } from '../parts/links.tsx';
import { Ago } from '../parts/time.tsx';

export function RepositoryCard({ follows }: { follows: FollowedRepository }): ReactNode {
  const { repository, ref, path, revision } = follows;
  return (
    <Card title="Repository">
      <ul className="rows">
        <li>
          <div className="facts">
            <Origin repository={repository} branch={ref ?? 'Its default branch'} />
            <span>
              Path <code>{path}</code>
            </span>
          </div>
        </li>
        {revision ? (
          <li>
            <div className="facts spread">
              <span>Read at</span>
              <CommitLink revision={revision} />
            </div>
            {revision.subject && <p className="strong">{revision.subject}</p>}
            {revision.time && (
              <p className="muted small">
                {revision.author && `${revision.author} · `}
                <Ago time={revision.time} />
              </p>
            )}
          </li>
        ) : (
          <li className="muted">Its files are not read at present.</li>
        )}
      </ul>
    </Card>
  );
}
