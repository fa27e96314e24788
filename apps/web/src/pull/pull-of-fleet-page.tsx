import {
  type Page,
  pageHash,
  type PullDetail,
  type PullInInstance,
  type PullInstances,
  pullInstancesPath,
  pullPath,
  type PullSummary,
} from '@tenantry/api';
import { type ReactNode, useState } from 'react';
import { InstanceName } from '../data/instance.ts';
import { useResource } from '../data/use-resource.ts';
import { Card } from '../parts/card.tsx';
import { Loaded } from '../parts/loaded.tsx';
import type { Back } from '../parts/page-header.tsx';
import { type Look, Status } from '../parts/status.tsx';
import { lookOf } from './looks.ts';
import { PreviewFacts, PullBody, PullHeader } from './pull-page.tsx';

const UNKNOWN: Look = { label: 'No preview', tone: 'warning', icon: 'question' };
/** How it has gone is told for each cluster. */
const MERGED: Look = { label: 'Merged', tone: 'neutral', icon: 'stop' };

interface PullOfFleetPageProps {
  page: Page & { name: 'pull' };
  /** The open ones, each with its status over all instances. */
  pulls: readonly PullSummary[];
  back: Back;
}

/** What every instance says of a pull request, and the diff of one. The others' diffs are not fetched. */
export function PullOfFleetPage({ page, pulls, back }: PullOfFleetPageProps): ReactNode {
  const resource = useResource<PullInstances>(pullInstancesPath(page.number, page.repository));
  const instances = resource.data?.instances ?? [];
  // Chosen once, so that the diff does not change under the reader as previews come in.
  const [first, setFirst] = useState<string>();
  const telling =
    instances.find(({ pull }) => pull?.status === 'failure') ?? instances.find(({ unitCount }) => unitCount > 0);
  if (first === undefined && telling) setFirst(telling.name);
  const shown = page.instance ?? first ?? (instances.find(({ pull }) => pull) ?? instances[0])?.name;
  const open = pulls.find(({ number, repository }) => number === page.number && repository === page.repository);
  const pull = open ?? instances.find((each) => each.pull?.closed)?.pull;
  const look = instances.some((each) => each.pull?.result) ? MERGED : pull && lookOf(pull);

  return (
    <>
      <PullHeader number={page.number} pull={pull} look={look} back={back} />
      <Loaded resource={resource}>
        {() => (
          <>
            <Card title="Clusters" aside="Choose one to see its diff">
              <ul className="pull-clusters">
                {instances.map((each) => (
                  <li key={each.name}>
                    <InstanceRow
                      {...each}
                      hash={pageHash({ ...page, instance: each.name })}
                      isShown={each.name === shown}
                    />
                  </li>
                ))}
              </ul>
            </Card>
            <InstanceName key={shown} value={shown}>
              <PreviewOfInstance name={shown} path={pullPath(page.number, page.repository)} />
            </InstanceName>
          </>
        )}
      </Loaded>
    </>
  );
}

function InstanceRow({
  name,
  pull,
  problem,
  rollout,
  hash,
  isShown,
}: PullInInstance & { hash: string; isShown: boolean }): ReactNode {
  return (
    <a href={hash} aria-current={isShown || undefined}>
      <span className="strong">{name}</span>
      <Status look={pull ? lookOf(pull) : UNKNOWN} />
      <span>{pull?.result?.summary ?? pull?.summary ?? problem}</span>
      <span className="muted">{rollout?.summary}</span>
    </a>
  );
}

function PreviewOfInstance({ name, path }: { name: string | undefined; path: string }): ReactNode {
  const resource = useResource<PullDetail>(path);
  return (
    <>
      <div className="facts">
        <h2 className="pull-cluster-title">In {name}</h2>
        {resource.data && <PreviewFacts pull={resource.data} />}
      </div>
      <PullBody resource={resource} />
    </>
  );
}
