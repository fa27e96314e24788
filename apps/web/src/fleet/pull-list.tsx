import { pageHash, type PullSummary } from '@tenantry/api';
import { type ReactNode, useContext } from 'react';
import { InstanceName } from '../data/instance.ts';
import { Capped } from '../parts/capped.tsx';
import { Card } from '../parts/card.tsx';
import { Status } from '../parts/status.tsx';
import { lookOf } from '../pull/looks.ts';

export function PullList({ pulls }: { pulls: PullSummary[] }): ReactNode {
  const instance = useContext(InstanceName);
  return (
    <Card title="Pull requests" aside={`${pulls.length} open`}>
      <Capped items={pulls} first={5}>
        {(shown) => (
          <ul className="rows">
            {shown.length === 0 && <li className="muted">Each open pull request gets its full diff here.</li>}
            {shown.map((pull) => {
              const { number, repository, title, author, summary } = pull;
              return (
                <li key={`${repository ?? ''}#${number}`}>
                  <div className="facts spread">
                    <Status look={lookOf(pull)} />
                    <span className="small">
                      {repository?.replace(/^[^/]*\//, '')}#{number} · {author}
                    </span>
                  </div>
                  <a className="strong" href={pageHash({ name: 'pull', number, repository, instance })}>
                    {title}
                  </a>
                  <p className="muted small">{summary}</p>
                </li>
              );
            })}
          </ul>
        )}
      </Capped>
    </Card>
  );
}
