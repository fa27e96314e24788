import { type InstanceSummary, pageHash, type Revision } from '@tenantry/api';
import type { ReactNode } from 'react';
import { shortCommit } from '../parts/links.tsx';
import { Shares, totalOf } from '../parts/shares.tsx';
import { STATE_LOOKS, STATES, Status } from '../parts/status.tsx';
import { formatCount, plural } from '../parts/wording.ts';
import { lookOfInstance } from './looks.ts';

const MOST_NAMED = 2;

interface ClusterCardProps {
  instance: InstanceSummary;
  /** Those that it waits for itself. */
  after: readonly string[];
  revisions: readonly Revision[];
}

export function ClusterCard({ instance, after, revisions }: ClusterCardProps): ReactNode {
  const { name, revision, pending, counts, errors = 0, rollouts, problems } = instance;
  const look = lookOfInstance(instance);
  const halts = rollouts.flatMap(({ state, message }) => (state === 'Halted' ? message : []));
  return (
    <li className="card cluster" data-tone={look.tone}>
      <div className="cluster-title">
        <h2>
          <a href={pageHash({ name: 'fleet', instance: name })}>{name}</a>
        </h2>
        <Status look={look} />
      </div>
      {revision && <RevisionLine commit={revision} revisions={revisions} />}
      {pending && <RevisionLine commit={pending} revisions={revisions} label="Next" />}
      {[...new Set([...problems, ...halts])].map((problem) => (
        <p key={problem} className="message small cluster-problem">
          {problem}
        </p>
      ))}
      <div className="cluster-health">
        {counts && totalOf(counts) > 0 && <Shares counts={counts} />}
        <div className="facts small">
          {counts && totalOf(counts) === 0 && <span>No units</span>}
          {STATES.map(
            (state) =>
              counts &&
              counts[state] > 0 && (
                <Status
                  key={state}
                  look={{ ...STATE_LOOKS[state], label: `${formatCount(counts[state])} ${state.toLowerCase()}` }}
                />
              ),
          )}
          {errors > 0 && <Status look={{ label: plural(errors, 'error'), tone: 'bad', icon: 'warning' }} />}
          {after.length > 0 && (
            <span className="cluster-after">
              after {after.length > MOST_NAMED ? `${after.length} clusters` : after.join(', ')}
            </span>
          )}
        </div>
      </div>
    </li>
  );
}

function RevisionLine({
  commit,
  revisions,
  label,
}: {
  commit: string;
  revisions: readonly Revision[];
  label?: string;
}): ReactNode {
  return (
    <p className="clipped muted">
      {label && `${label}: `}
      <code>{shortCommit(commit)}</code> {revisions.find((each) => each.commit === commit)?.subject}
    </p>
  );
}
