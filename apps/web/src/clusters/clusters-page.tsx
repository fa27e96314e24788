import type { Instances, InstanceSummary } from '@tenantry/api';
import type { ReactNode } from 'react';
import type { Resource } from '../data/use-resource.ts';
import { Origin } from '../fleet/origin.tsx';
import { Problems } from '../fleet/problems.tsx';
import { PullList } from '../fleet/pull-list.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { PageHeader } from '../parts/page-header.tsx';
import { totalOf } from '../parts/shares.tsx';
import { plural } from '../parts/wording.ts';
import { ClusterCard } from './cluster-card.tsx';
import { RolloutAcrossClusters } from './fleet-rollout.tsx';
import { rolloutsAcross } from './lanes.ts';
import './clusters.css';

/** All instances side by side. It asks for none's units. */
export function ClustersPage({ resource }: { resource: Resource<Instances> }): ReactNode {
  return (
    <>
      <PageHeader title="Fleet">{resource.data && <Facts {...resource.data} />}</PageHeader>
      <Loaded resource={resource}>
        {({ instances, revisions, pulls, problems }) => (
          <>
            <Problems problems={problems} />
            <ul className="clusters" aria-label="Clusters">
              {instances.map((instance) => (
                <ClusterCard
                  key={instance.name}
                  instance={instance}
                  after={justBefore(instance, instances)}
                  revisions={revisions}
                />
              ))}
            </ul>
            {rolloutsAcross(instances).map((rollout) => (
              <RolloutAcrossClusters key={rollout.first.revision.commit} {...rollout} />
            ))}
            <PullList pulls={pulls} />
          </>
        )}
      </Loaded>
    </>
  );
}

function Facts({ repository, branch, instances }: Instances): ReactNode {
  const units = instances.reduce((sum, { counts }) => sum + (counts ? totalOf(counts) : 0), 0);
  return (
    <>
      {repository && <Origin repository={repository} branch={branch} />}
      <span>
        {plural(instances.length, 'cluster')} · {plural(units, 'unit')}
      </span>
    </>
  );
}

/** Without those that it waits for only through another. */
function justBefore({ after }: InstanceSummary, all: readonly InstanceSummary[]): string[] {
  const further = new Set(all.flatMap((other) => (after.includes(other.name) ? other.after : [])));
  return after.filter((name) => !further.has(name));
}
