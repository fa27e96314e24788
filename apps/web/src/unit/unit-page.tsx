import { type UnitDetail, unitPath } from '@tenantry/api';
import type { ReactNode } from 'react';
import { useResource } from '../data/use-resource.ts';
import { Callout } from '../parts/callout.tsx';
import { Card } from '../parts/card.tsx';
import { CodeExcerpt } from '../parts/code.tsx';
import { Diagnostics } from '../parts/diagnostics.tsx';
import { CommitLink, PlaceLink, shortCommit } from '../parts/links.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { type Back, PageHeader } from '../parts/page-header.tsx';
import { STATE_LOOKS, Status, Tag } from '../parts/status.tsx';
import { Ago, formatTime, TimeLeft } from '../parts/time.tsx';
import { UnitName } from '../parts/unit-name.tsx';
import { Dependencies } from './dependencies.tsx';
import { History } from './history.tsx';
import { Objects } from './objects.tsx';
import { QuotaCard } from './quota.tsx';
import { RepositoryCard } from './repository.tsx';
import { UnitRollouts } from './rollouts.tsx';
import { RunCard } from './run.tsx';
import './unit.css';

export function UnitPage({ id, back }: { id: string; back: Back }): ReactNode {
  const resource = useResource<UnitDetail>(unitPath(id));
  const { data } = resource;
  const badges = data && (
    <>
      <Status look={STATE_LOOKS[data.state]} pill />
      {data.suspended && <Tag>Suspended</Tag>}
    </>
  );
  return (
    <>
      <PageHeader title={id} heading={<UnitName id={id} />} badges={badges} back={back}>
        {data && <Facts unit={data} />}
      </PageHeader>
      <Loaded resource={resource}>{(unit) => <Details unit={unit} />}</Loaded>
    </>
  );
}

function Facts({ unit: { source, commit, changedAt, team } }: { unit: UnitDetail }): ReactNode {
  return (
    <>
      {source ? <PlaceLink place={source} /> : <span>No longer in the repository</span>}
      {commit && (
        <span>
          Commit <code title={commit}>{shortCommit(commit)}</code>
        </span>
      )}
      {changedAt && (
        <span>
          Changed <Ago time={changedAt} />
        </span>
      )}
      {team && <span>Team {team}</span>}
    </>
  );
}

function Details({ unit }: { unit: UnitDetail }): ReactNode {
  const { diagnostics, incomplete, follows, run, quotas, objects, source } = unit;
  return (
    <div className="columns">
      <div className="stack">
        <UnitStatus unit={unit} />
        <UnitRollouts rollouts={unit.rollouts} />
        <Diagnostics title="Problems" diagnostics={diagnostics} />
        {incomplete && (
          <Callout tone="neutral" icon="info" title="Some of the cluster was not read">
            <p className="message">{incomplete}</p>
          </Callout>
        )}
        {follows && <RepositoryCard follows={follows} />}
        {run && <RunCard run={run} />}
        {quotas.map((quota) => (
          <QuotaCard key={`${quota.namespace}/${quota.name}`} quota={quota} />
        ))}
        {(objects.length > 0 || !(run ?? follows)) && <Objects unit={unit.id} objects={objects} />}
        {source?.excerpt && (
          <Card
            title={unit.keeps ? 'Source at the latest commit' : 'Source'}
            aside="Without comments, and with *** for what could be secret"
          >
            <CodeExcerpt excerpt={source.excerpt} />
          </Card>
        )}
      </div>
      <div className="stack">
        <History entries={unit.history} />
        <Dependencies title="Depends on" units={unit.dependsOn} />
        <Dependencies title="Needed by" units={unit.neededBy} />
      </div>
    </div>
  );
}

/** The unit's message and the time left before a deletion, with nothing said twice. */
function UnitStatus({ unit: { state, message, diagnostics, deleteAt, keeps } }: { unit: UnitDetail }): ReactNode {
  const { tone, icon } = STATE_LOOKS[state];
  const isOfDeletion = deleteAt !== undefined && state === 'Retiring';
  const isOfDiagnostic = diagnostics.some((each) => message === `${each.file}:${each.line}: ${each.message}`);
  return (
    <>
      {message && !isOfDeletion && !isOfDiagnostic && (
        <Callout tone={state === 'Ready' ? 'neutral' : tone} icon={icon} title={message}>
          {keeps && (
            <p>
              Until then it keeps its version of <CommitLink revision={keeps} />
              {keeps.subject && `, “${keeps.subject}”`}.
            </p>
          )}
        </Callout>
      )}
      {deleteAt && (
        <div className="countdown" title={formatTime(deleteAt)}>
          <Callout tone="leaving" icon="hourglass" title={<TimeLeft until={deleteAt} parts={4} />}>
            <p className="message">
              {isOfDeletion ? message : 'Then the objects that it no longer wants are deleted.'}
            </p>
          </Callout>
        </div>
      )}
    </>
  );
}
