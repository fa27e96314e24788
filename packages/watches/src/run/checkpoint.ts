import { type Cluster, hasStatus, isHeld, LEASES, readVersions, type Target } from '@tenantry/kube';
import { digestOf, type KubeObject, stringifyJson, SYSTEM_NAMESPACE } from '@tenantry/model';
import * as z from 'zod';
import { isLeaseName, leaseNameOf, periodOf, type RunDependencies, type WatchOutcome, type WatchTask } from './task.ts';

/** A label that marks the Lease, and the annotation that holds the checkpoint. */
const KEY = 'tenantry.dev/checkpoint';
/** A run that touches more is not worth its room in etcd. */
const LARGEST_CHECKPOINT = 32 * 1024;

/**
 * What a successful run depended on. It stays in the object's Lease when the run gives that up, so it costs no write of
 * its own, and the next run erases it by taking the Lease, however that run ends.
 */
const Checkpoint = z.object({
  /** When the period or `requeue_after` runs out, by the API server's clock. */
  dueAt: z.number(),
  paths: z.array(z.string()),
  /** Of the inputs, and the version of each path. */
  digest: z.string(),
  dependents: z.array(z.object({ apiVersion: z.string(), kind: z.string() })),
});

/** All that shapes a run, but for the objects that it reads. */
export async function inputsOf({ cluster, ansible }: RunDependencies, task: WatchTask): Promise<string> {
  const { unit, spec, content, verbosity } = task;
  // Roles ask which APIs there are, and which version of Kubernetes.
  const apis = ['/apis', '/version'].map((path) => cluster.client.transport.request({ method: 'GET', path }));
  return digestOf([unit, spec, content, verbosity, await ansible.digestOf(content), await Promise.all(apis)]);
}

/** The metadata for the Lease. */
export function checkpointOf(
  { client }: Cluster,
  task: WatchTask,
  { inputs, versions, outcome }: { inputs: string; versions: ReadonlyMap<string, string>; outcome: WatchOutcome },
): Pick<KubeObject['metadata'], 'labels' | 'annotations'> | undefined {
  const text = stringifyJson({
    dueAt: client.now() + (outcome.requeueAfterMs ?? periodOf(outcome, task.spec)),
    paths: [...versions.keys()],
    digest: digestOf([inputs, [...versions.values()]]),
    dependents: outcome.dependents.map(({ apiVersion, kind }) => ({ apiVersion, kind })),
  } satisfies z.infer<typeof Checkpoint>);
  return text.length > LARGEST_CHECKPOINT ? undefined : { labels: { [KEY]: 'true' }, annotations: { [KEY]: text } };
}

/** What stands in for a run, if it is not due and would find everything as the last one left it. */
export async function outcomeIfUnchanged(
  { client }: Cluster,
  task: WatchTask,
  inputs: string,
): Promise<WatchOutcome | undefined> {
  const checkpoint = checkpointIn(await client.get(leaseOf(task)));
  if (!checkpoint || checkpoint.dueAt <= client.now()) return undefined;
  const { dueAt, paths, digest, dependents } = checkpoint;
  // When in doubt, it runs.
  const versions = await readVersions(client, paths).catch(() => undefined);
  if (digestOf([inputs, versions]) !== digest) return undefined;
  return { result: 'unchanged', requeueAfterMs: dueAt - client.now(), dependents };
}

/** For an object that is gone. */
export async function dropCheckpoint(cluster: Cluster, task: Pick<WatchTask, 'spec' | 'object'>): Promise<void> {
  const lease = await cluster.client.get(leaseOf(task));
  if (lease && checkpointIn(lease)) await drop(cluster, lease);
}

/**
 * Those of watches that were removed, and of objects that went while nobody watched, are left until they expire. So is
 * that of a run which was killed, if its object does not run again.
 */
export async function dropExpiredLeases(cluster: Cluster): Promise<void> {
  const { client } = cluster;
  const { items } = await client.list(LEASES, { namespace: SYSTEM_NAMESPACE });
  for (const lease of items) {
    if (!isLeaseName(lease.metadata.name) || isHeld(lease, client.now())) continue;
    if ((checkpointIn(lease)?.dueAt ?? 0) <= client.now()) await drop(cluster, lease);
  }
}

async function drop({ client }: Cluster, { metadata: { name, resourceVersion } }: KubeObject): Promise<void> {
  try {
    await client.delete({ resource: LEASES, namespace: SYSTEM_NAMESPACE, name }, { resourceVersion });
  } catch (error) {
    // A run has taken the Lease since.
    if (!hasStatus(error, 409)) throw error;
  }
}

function leaseOf(task: Pick<WatchTask, 'spec' | 'object'>): Target {
  return { resource: LEASES, namespace: SYSTEM_NAMESPACE, name: leaseNameOf(task) };
}

function checkpointIn(lease: KubeObject | undefined): z.infer<typeof Checkpoint> | undefined {
  try {
    return Checkpoint.parse(JSON.parse(lease?.metadata.annotations?.[KEY] ?? ''));
  } catch {
    return undefined;
  }
}
