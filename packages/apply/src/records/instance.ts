import { INSTANCES, type KubeClient, type Target } from '@tenantry/kube';
import {
  type KubeObject,
  listAt,
  type PruneSettings,
  sameJson,
  SYSTEM_NAMESPACE,
  textAt,
  valueAt,
} from '@tenantry/model';
import { type FencingToken, listIfServed, SupersededError, unlessOvertaken } from './store.ts';
import * as z from 'zod';

/** Where an instance is applied from. */
const BoundSource = z.object({
  /** The addresses of one repository. Empty for files that have no remote. */
  repositories: z.array(z.string()),
  /** In their place: where those files were. */
  directory: z.string().optional(),
  /** Of `tenantry.yaml`, from the repository's root or from `directory`. */
  path: z.string(),
  /** The one that a service follows. */
  branch: z.string().optional(),
  /** What was checked out at the latest sync, with or without changes, and when it was committed. */
  commit: z.object({ oid: z.string(), time: z.number() }).optional(),
});
export type BoundSource = z.infer<typeof BoundSource>;

const InstanceStatus = z.object({
  sync: z.number().default(0),
  revision: z.string().default(''),
  /** A digest of the commits of the teams' own repositories, if there are any. */
  teamCommits: z.string().optional(),
  /** Absent until the first sync by a release that records it. */
  source: BoundSource.optional(),
  /** The settings of the last pass that ran to its end. A commit that loosens them is still held to these. */
  prune: z.object({ graceMs: z.number(), confirmAbove: z.number() }).optional(),
});
export type InstanceStatus = z.infer<typeof InstanceStatus> & {
  /** When the server last changed the Instance, in seconds. Infinity if it does not say. */
  writtenAt: number;
};

/** By name, each instance that has synced to this cluster. */
export async function readInstances(client: KubeClient): Promise<Map<string, InstanceStatus>> {
  const { items: instances } = await listIfServed(client, INSTANCES, { namespace: SYSTEM_NAMESPACE });
  return new Map(instances.map((object) => [object.metadata.name, statusOf(object)]));
}

export interface SyncRequest {
  instance: string;
  revision: string;
  teamCommits?: string | undefined;
  highestRecorded: number;
  /** Gives the source to record, or throws. It is asked about the very version of the Instance that is replaced. */
  bind: (status: InstanceStatus | undefined) => Promise<BoundSource>;
}

/** Gives `revision` the next sync number, unless it has the latest one already. */
export async function beginSync(client: KubeClient, request: SyncRequest): Promise<FencingToken> {
  const { instance, revision, teamCommits, highestRecorded, bind } = request;
  const target = instanceTarget(instance);
  for (let stored = await client.get(target); ;) {
    const before = stored;
    const status = statusOf(before);
    const source = await bind(before && status);
    const isSame = status.revision === revision && status.teamCommits === teamCommits;
    const isCurrent = before !== undefined && isSame && status.sync >= highestRecorded;
    const sync = isCurrent ? status.sync : Math.max(status.sync, highestRecorded) + 1;
    const fencingTokenOf = ({ metadata }: KubeObject): FencingToken => ({
      instance,
      instanceUid: metadata.uid ?? '',
      sync,
      revision,
    });
    if (isCurrent && sameJson(status.source, source)) return fencingTokenOf(before);

    const object: KubeObject = {
      apiVersion: INSTANCES.apiVersion,
      kind: INSTANCES.kind,
      metadata: before?.metadata ?? { name: instance, namespace: SYSTEM_NAMESPACE },
      status: {
        sync,
        revision,
        teamCommits,
        source,
        prune: status.prune,
        rollouts: valueAt(before, 'status', 'rollouts'),
      },
    };
    try {
      return fencingTokenOf(
        await unlessOvertaken(before ? client.replace(target, object) : client.create(target, object)),
      );
    } catch (error) {
      // Suspending and resuming write the Instance too, and are no competing sync.
      stored = error instanceof SupersededError ? await client.get(target) : undefined;
      const isUnmoved = stored?.metadata.resourceVersion === before?.metadata.resourceVersion;
      if (!stored || isUnmoved || statusOf(stored).sync !== status.sync) throw error;
    }
  }
}

/** For work outside any sync, which the next one is to stop. */
export async function latestSyncOf(client: KubeClient, instance: string): Promise<FencingToken> {
  const stored = await client.get(instanceTarget(instance));
  const { sync, revision } = statusOf(stored);
  return { instance, instanceUid: stored?.metadata.uid ?? '', sync, revision };
}

/** Gives the Instance that it has read. */
export async function assertLatestSync(client: KubeClient, fencingToken: FencingToken): Promise<KubeObject> {
  const stored = await client.get(instanceTarget(fencingToken.instance));
  if (stored?.metadata.uid !== fencingToken.instanceUid || statusOf(stored).sync !== fencingToken.sync) {
    throw new SupersededError(`sync ${fencingToken.sync} is not the latest of this cluster`);
  }
  return stored;
}

export function pruneSettingsIn(instance: KubeObject): PruneSettings | undefined {
  return statusOf(instance).prune;
}

/** Gives the Instance as it then stands. */
export async function savePruneSettings(
  client: KubeClient,
  fencingToken: FencingToken,
  prune: PruneSettings,
): Promise<KubeObject> {
  const stored = await assertLatestSync(client, fencingToken);
  const status = { ...(stored.status as object), prune: { ...prune } };
  return unlessOvertaken(client.replace(instanceTarget(fencingToken.instance), { ...stored, status }));
}

export function instanceTarget(name: string): Target {
  return { resource: INSTANCES, namespace: SYSTEM_NAMESPACE, name };
}

function statusOf(instance: KubeObject | undefined): InstanceStatus {
  const times = listAt(instance, 'metadata', 'managedFields').flatMap((entry) => textAt(entry, 'time') ?? []);
  const writtenAt = times.length > 0 ? Math.max(...times.map(Date.parse)) / 1000 : Infinity;
  return { ...InstanceStatus.parse(instance?.status ?? {}), writtenAt };
}
