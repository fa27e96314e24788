import type { Rollout } from '@tenantry/api';
import type { ReactNode } from 'react';
import { Callout } from '../parts/callout.tsx';
import { CommitLink, shortCommit } from '../parts/links.tsx';
import { type Look, Status } from '../parts/status.tsx';
import { Ago } from '../parts/time.tsx';
import { asSentence, plural } from '../parts/wording.ts';
import './rollout.css';

interface RolloutCardProps {
  rollout: Pick<Rollout, 'revision' | 'commits'>;
  look: Look;
  children: ReactNode;
}

export function RolloutCard({ rollout: { revision, commits }, look, children }: RolloutCardProps): ReactNode {
  const { commit, subject, author, time } = revision;
  return (
    <section className="card rollout" aria-label={`Rollout of ${shortCommit(commit)}`}>
      <div className="card-header">
        <div className="page-title">
          <h2>
            <span className="muted">Rollout</span> {subject}
          </h2>
          <Status look={look} pill />
        </div>
        <div className="facts">
          {time && (
            <span>
              {author && `${author} · `}
              <Ago time={time} />
            </span>
          )}
          {commits.length > 1 && <span>With {plural(commits.length - 1, 'earlier commit')}</span>}
          <CommitLink revision={revision} />
        </div>
      </div>
      {children}
    </section>
  );
}

/** What it waits for, or why it has halted and what to do. */
export function RolloutStatus({ rollout: { state, message, revision } }: { rollout: Rollout }): ReactNode {
  if (state !== 'Halted') return <p className="message muted">{asSentence(message)}</p>;
  return (
    <Callout tone="bad" icon="stop" title={asSentence(message)}>
      <p>
        Comment <code>/revert</code> on its pull request, or merge a fix. To go on in spite of this, comment{' '}
        <code>/promote</code> or run <code>tenantry promote {shortCommit(revision.commit)}</code> against this cluster.
      </p>
    </Callout>
  );
}
