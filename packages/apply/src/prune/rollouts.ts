import { ApiError, type Cluster, PODS, REPLICA_SETS, targetOf } from '@tenantry/kube';
import { describeRef, groupKindOf, type KubeObject, refOf, valueAt } from '@tenantry/model';
import type { Doomed } from '../contract/removal.ts';
import type { DataLoss } from '../objects/data-loss.ts';
import { hasEnded } from '../pods/pod-status.ts';
import type { InventoryEntry } from '../records/record.ts';
import { stageOf } from '../unit/stages.ts';
import { dependenciesOf, refersTo, selectsPodsOf } from './dependencies.ts';
import { isWorkload } from './operators.ts';

const USED_BY_PODS = ['ConfigMap', 'Secret', 'ServiceAccount', 'PersistentVolumeClaim'];

/** Holds what is due while an old pod of one of the `staying` workloads uses it, and the new ones do not. */
export async function holdForRollouts(
  cluster: Cluster,
  dataLoss: DataLoss,
  due: readonly Doomed[],
  staying: readonly InventoryEntry[],
): Promise<void> {
  const used = due.filter(({ entry }) => USED_BY_PODS.includes(groupKindOf(entry)));
  for (const namespace of new Set(used.map(({ entry }) => entry.namespace))) {
    const owners = staying.filter((entry) => entry.namespace === namespace && mayOwnPods(entry));
    const objects = used.filter(({ entry }) => entry.namespace === namespace);
    if (owners.length === 0) continue;
    try {
      const pods = (await podsIn(cluster, namespace)).filter((pod) => objects.some(({ live }) => refersTo(pod, live)));
      const workloads = pods.length > 0 ? await readAll(cluster, owners) : [];
      for (const pod of pods) {
        const workload = await ownerAmong(workloads, pod, dataLoss);
        if (!workload) continue;
        const current = new Set(dependenciesOf(workload, due));
        for (const fate of dependenciesOf(pod, due))
          if (!current.has(fate)) hold(fate, `${describeRef(refOf(pod))} still uses it`);
      }
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      for (const fate of objects) hold(fate, `the pods that may use it cannot be read: ${error.message}`);
    }
  }
}

function hold(fate: Doomed, reason: string): void {
  if (!fate.hold) Object.assign(fate, { hold: reason, awaitsRollout: true });
}

function mayOwnPods(entry: InventoryEntry): boolean {
  return isWorkload(entry) || groupKindOf(entry) === 'CronJob.batch' || stageOf(entry) === 'custom';
}

/** Those that have not ended, and the ReplicaSets that would make them again. */
async function podsIn({ client }: Cluster, namespace: string | undefined): Promise<KubeObject[]> {
  const lists = await Promise.all([PODS, REPLICA_SETS].map((resource) => client.list(resource, { namespace })));
  return lists
    .flatMap(({ items }) => items)
    .filter(
      (object) => !object.metadata.deletionTimestamp && valueAt(object, 'spec', 'replicas') !== 0 && !hasEnded(object),
    );
}

async function readAll({ client, discovery }: Cluster, entries: readonly InventoryEntry[]): Promise<KubeObject[]> {
  const apis = await discovery.current();
  const found = await Promise.all(
    entries.map(async (entry) => {
      const lookup = apis.lookupAnyVersion(entry);
      return lookup.status === 'served' ? client.get(targetOf(lookup.resource, entry)) : undefined;
    }),
  );
  return found.filter((live) => live !== undefined);
}

/** A pod with no owner is about to be adopted by the workload that selects it. */
async function ownerAmong(
  workloads: readonly KubeObject[],
  pod: KubeObject,
  dataLoss: DataLoss,
): Promise<KubeObject | undefined> {
  for (const workload of workloads) {
    const isOwner = pod.metadata.ownerReferences
      ? await dataLoss.descendsFrom(pod, new Set([workload.metadata.uid]))
      : isWorkload(workload) && selectsPodsOf(valueAt(workload, 'spec', 'selector'), pod);
    if (isOwner) return workload;
  }
  return undefined;
}
