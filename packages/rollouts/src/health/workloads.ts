import { conditionOf, numberAt, statusCount } from '@tenantry/apply';
import type { Cluster } from '@tenantry/kube';
import { describeRef, type KubeObject, refOf, textAt, type TypeRef } from '@tenantry/model';

/** Above this, one list of the whole cluster costs less than one for each namespace. */
const MOST_LISTED_SINGLY = 10;

const WORKLOADS: readonly TypeRef[] = [
  { apiVersion: 'apps/v1', kind: 'Deployment' },
  { apiVersion: 'apps/v1', kind: 'StatefulSet' },
  { apiVersion: 'apps/v1', kind: 'DaemonSet' },
  { apiVersion: 'apps.openshift.io/v1', kind: 'DeploymentConfig' },
];

/** Whoever has made them. */
export async function listWorkloads(cluster: Cluster, namespaces: ReadonlySet<string>): Promise<KubeObject[]> {
  const apis = await cluster.discovery.current();
  const scopes = namespaces.size > MOST_LISTED_SINGLY ? [undefined] : [...namespaces];
  const lists = WORKLOADS.flatMap((type) => {
    const lookup = apis.lookup(type);
    if (lookup.status !== 'served') return [];
    return scopes.map(async (namespace) => {
      const { items } = await cluster.client.list(lookup.resource, { namespace });
      return items.map((item): KubeObject => ({ ...item, ...type }));
    });
  });
  return (await Promise.all(lists))
    .flat()
    .filter(({ metadata }) => namespaces.has(metadata.namespace ?? '') && !metadata.deletionTimestamp);
}

export function nameOfWorkload(workload: KubeObject): string {
  return describeRef(refOf(workload));
}

/** Undefined if it is available, or wants no pods. An update that goes by its strategy does not make it otherwise. */
export function whyUnavailable(workload: KubeObject): string | undefined {
  const wanted = wantedPodsOf(workload);
  if (wanted === 0) return undefined;
  // Its old pods still run, and nothing could replace them.
  const refusal = conditionOf(workload, 'ReplicaFailure', 'True');
  if (refusal) return refusal.explanation;
  const available = statusCount(workload, workload.kind === 'DaemonSet' ? 'numberAvailable' : 'availableReplicas');
  const isEnough = workload.kind.startsWith('Deployment')
    ? conditionOf(workload, 'Available', 'True') !== undefined && available > 0
    : available >= Math.max(1, wanted - Number(isUpdating(workload)));
  return isEnough ? undefined : `${available} of ${wanted} pods are available`;
}

export function wantedPodsOf(workload: KubeObject): number {
  if (workload.kind === 'DaemonSet') return statusCount(workload, 'desiredNumberScheduled');
  return numberAt(workload, 'spec', 'replicas') ?? 1;
}

function isUpdating(workload: KubeObject): boolean {
  if (workload.kind === 'DaemonSet') return statusCount(workload, 'updatedNumberScheduled') < wantedPodsOf(workload);
  return textAt(workload, 'status', 'currentRevision') !== textAt(workload, 'status', 'updateRevision');
}
