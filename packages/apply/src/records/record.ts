import { UNITS } from '@tenantry/kube';
import {
  digestOf,
  INSTANCE_LABEL,
  isTroubled,
  type KubeObject,
  memoized,
  objectKey,
  type ObjectRef,
  SYSTEM_NAMESPACE,
  UNIT_STATES,
  UnreachableError,
} from '@tenantry/model';
import { ReadyCondition, readyCondition } from './condition.ts';
import { driftMessageOf, DriftState } from './drift-state.ts';
import { HelmState } from './helm-state.ts';
import { History, historyWith } from './history.ts';
import { HookState, Ref } from './hook-state.ts';
import { PlayState } from './play-state.ts';
import * as z from 'zod';

const InventoryEntry = Ref.extend({
  /** Absent from when the object is recorded until it has been written. */
  uid: z.string().optional(),
  /** Of the object as last applied. Secrets have none, since a weak value could be guessed from it. */
  digest: z.string().optional(),
  fingerprint: z.string().optional(),
  /** For a CRD, the kind that it defines. */
  defines: z.string().optional(),
  /** For a CRD, a digest of the unit's own `spec` for it. Other units may define it too. */
  specDigest: z.string().optional(),
  /** For a Secret of generated values, its keys. They tell one that was removed from one that is new. */
  keys: z.array(z.string()).optional(),
  /** A Job that is not created again when it goes, unless it changes. */
  spent: z.boolean().optional(),
  /** How such a Job was seen to fail, which still stands once it has gone. */
  failure: z.string().optional(),
  /** What it takes from other objects of its namespace. */
  follows: z
    .object({
      /** For a Route that names no port, the Service and the port that it took from it. */
      service: z.string().optional(),
      port: z.union([z.string(), z.number()]).optional(),
      /** For a workload, those whose data it restarts on, each with the stamp that its pods have. */
      objects: z.array(Ref.extend({ stamp: z.string().optional() })).optional(),
    })
    .optional(),
  /** Git sets its replicas, and an autoscaler overrules that. */
  overruled: z.boolean().optional(),
  /** Fields were left out, as this revision of its schema lacks them. */
  fittedTo: z.string().optional(),
  adopted: z.boolean().optional(),
  /** It was adopted from Flux or Argo CD. */
  fromOtherTool: z.boolean().optional(),
  /** The unit no longer has it. */
  unwanted: z.boolean().optional(),
  /** When its deletion was decided. The grace period counts from here. */
  retiredAt: z.string().optional(),
  /** The grace period that held when it left git, if the setting has been shortened since. */
  graceMs: z.number().optional(),
  /** Someone has confirmed its deletion: with the commit, or with `tenantry prune`, which also ends its wait. */
  confirmed: z.enum(['after-grace', 'now']).optional(),
});
export type InventoryEntry = z.infer<typeof InventoryEntry>;

const Status = z.object({ state: z.enum(UNIT_STATES), message: z.string() });
export type Status = z.infer<typeof Status>;

/** What must be known of a watch once its entry is broken or gone. */
const WatchMark = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  /** Of the last version that was applied. */
  revision: z.string(),
  finalizers: z.array(
    z.object({
      name: z.string(),
      /** The entry no longer names it. */
      former: z.boolean().optional(),
      /** It holds a value from the environment, and so is never shown. */
      hidden: z.boolean().optional(),
    }),
  ),
  /** Where objects may carry those, which may be more than the entry watches now. Anywhere, if absent. */
  namespaces: z.array(z.string()).optional(),
  /** Suspended or removed. */
  paused: z.boolean().optional(),
  /** The pause is a suspension's, and ends with it. */
  suspended: z.boolean().optional(),
});

const HealthCheck = z.object({
  apiVersion: z.string(),
  kind: z.string(),
  inProgress: z.string().optional(),
  failed: z.string().optional(),
  current: z.string(),
});

const UnitStatus = z.object({
  sync: z.number(),
  revision: z.string(),
  /** What the repository said of the unit at `revision`. */
  sourceDigest: z.string(),
  /** All inputs of the last attempt. Empty when the unit is held back before any attempt. */
  digest: z.string(),
  /** Every object of `digest` has been written. */
  applied: z.boolean(),
  /** The last digest that was applied in full, if nothing has been written since. It outlasts a hold. */
  appliedDigest: z.string().optional(),
  /** How applying went, and then health. */
  outcome: Status.extend({
    /** The unit that it waits for. */
    dependency: z.string().optional(),
    /** The objects whose change or deletion must come before the server takes one of its own. */
    awaits: z.array(InventoryEntry.pick({ apiVersion: true, kind: true, namespace: true, name: true })).optional(),
    /** Set while it waits for kinds: the units whose Subscriptions may bring them. */
    operators: z.array(z.string()).optional(),
    /** The sync wave whose health the later ones wait for. */
    wave: z.number().optional(),
    suspended: z.boolean().optional(),
    /** It has the annotation, so that `tenantry resume` is not enough. */
    suspendedInGit: z.boolean().optional(),
    /** A play that has failed, or a watch's runs, will be tried again. */
    retrying: z.boolean().optional(),
    /** A takeover that would drop objects waits for a confirmation. */
    unconfirmed: z.boolean().optional(),
  }),
  /** What a newer version waits for. The unit keeps the one of `revision` meanwhile. */
  waiting: z.string().optional(),
  /** How deleting goes, while there is something to delete. */
  removal: Status.extend({
    /** Something has been told to go, and has not gone yet. */
    lingering: z.boolean().optional(),
    /** When the first grace period ends. */
    deleteAt: z.string().optional(),
    /** Some object is deleted only after a confirmation. */
    unconfirmed: z.boolean().optional(),
  }).optional(),
  /** The whole unit has left the repository. */
  removed: z.boolean().optional(),
  /** Part of a mass removal. It stays so until it is confirmed or wanted again. */
  awaitingConfirmation: z.boolean().optional(),
  /** The unit is applied and pruned with this team's rights. */
  team: z.string().optional(),
  /** Relative to `tenantry.yaml`. What lies there is held once `teams` no longer covers it. */
  teamDirectory: z.string().optional(),
  /** The defaults that a tenant has not got, as they would lock out what it runs. */
  heldBack: z.string().optional(),
  /** The digest of its chart with the remote parts, and the `sourceDigest` that this was last applied for. */
  chart: z.object({ digest: z.string(), sourceDigest: z.string() }).optional(),
  /** The user's rules that its objects were last judged by. */
  healthChecks: z.array(HealthCheck).optional(),
  watch: WatchMark.optional(),
  play: PlayState.optional(),
  helm: HelmState.optional(),
  /** Of a unit that is no chart. */
  hooks: HookState.optional(),
  drift: DriftState.optional(),
  inventory: z.array(InventoryEntry),
  conditions: z.array(ReadyCondition).optional(),
  history: History.optional(),
});

const StoredUnit = z.object({ spec: z.object({ instance: z.string(), id: z.string() }), status: UnitStatus });

export interface UnitRecord extends z.infer<typeof UnitStatus> {
  instance: string;
  id: string;
  /** Absent until the record is stored. */
  resourceVersion?: string;
}

export function blankRecord(instance: string, id: string): UnitRecord {
  const outcome: Status = { state: 'Progressing', message: '' };
  return { instance, id, sync: 0, revision: '', sourceDigest: '', digest: '', applied: false, outcome, inventory: [] };
}

/** The revision to record with this source: the commit that last changed it. An empty digest stands for its removal. */
export function sourceAt(
  record: UnitRecord | undefined,
  sourceDigest: string,
  revision: string,
): Pick<UnitRecord, 'sourceDigest' | 'revision' | 'waiting'> {
  if (record?.sourceDigest === sourceDigest) return { sourceDigest, revision: record.revision };
  return { sourceDigest, revision, waiting: undefined };
}

/** For a unit that is gone at `revision`. If it comes back it is applied again, whatever its digest. */
export function asRemoved(record: UnitRecord, revision: string): Partial<UnitRecord> {
  return { removed: true, digest: '', applied: false, ...sourceAt(record, '', revision) };
}

/** For a mass removal, a takeover that drops objects, or an object that is never deleted without one. */
export function needsConfirmation(record: UnitRecord | undefined): boolean {
  return [record?.awaitingConfirmation, record?.outcome.unconfirmed, record?.removal?.unconfirmed].includes(true);
}

/** The one state that users see. */
export function unitStatusOf(record: UnitRecord): Status {
  const own = statusOfVersion(record);
  if (record.waiting === undefined) return own;
  // It is back in the repository, so how its removal went no longer matters.
  if (record.removed) return { state: 'Waiting', message: record.waiting };
  // A fault of the version that it keeps must show all the same.
  const state = isTroubled(own) ? own.state : 'Waiting';
  const parts = isTroubled(own)
    ? [own.message, `its next version is ${record.waiting}`]
    : [record.waiting, own.message];
  return { state, message: parts.filter(Boolean).join('; ') };
}

/** How the version that the unit has is doing, whatever waits to follow it. */
export function statusOfVersion(record: UnitRecord): Status {
  const { state, message } = prevailingIn(record);
  const drift = record.removed ? '' : driftMessageOf(record.drift);
  const heldBack = record.removed ? '' : record.heldBack;
  return { state, message: [message, drift, heldBack].filter(Boolean).join('; ') };
}

function prevailingIn({ outcome, removal, removed }: UnitRecord): Status {
  if (!removal) return outcome;
  if (removed) return removal;
  if (isTroubled(outcome)) return outcome;
  if (removal.state !== 'Retiring') return removal;
  return { state: outcome.state, message: [outcome.message, removal.message].filter(Boolean).join('; ') };
}

export function refOfEntry({ apiVersion, kind, namespace, name }: ObjectRef): ObjectRef {
  return namespace ? { apiVersion, kind, namespace, name } : { apiVersion, kind, name };
}

/** The entries, each with its `objectKey`. Every pass goes through all inventories, and few of them are new. */
export const withKeys = memoized(
  (inventory: readonly InventoryEntry[]): readonly { key: string; entry: InventoryEntry }[] =>
    inventory.map((entry) => ({ key: objectKey(entry), entry })),
);

/** Readable, and unique whatever characters the id holds. */
export function recordNameOf(instance: string, id: string): string {
  const slug = id.toLowerCase().replace(/[^a-z0-9]+/g, '-');
  return `${instance}.${slug.slice(0, 100).replace(/-$/, '')}-${digestOf(id).slice(0, 10)}`;
}

export function decodeRecord(object: KubeObject): UnitRecord {
  const parsed = StoredUnit.safeParse(object);
  if (!parsed.success) {
    const field = parsed.error.issues[0]?.path.join('.') ?? '';
    throw new UnreachableError(
      `the record ${SYSTEM_NAMESPACE}/${object.metadata.name} cannot be read (${field}); ` +
        'upgrade Tenantry if a newer one wrote it; otherwise delete that Unit, which keeps its objects, and loses its history, pending deletions and record of runs',
    );
  }
  return { resourceVersion: object.metadata.resourceVersion, ...parsed.data.spec, ...parsed.data.status };
}

export function encodeRecord(record: UnitRecord): KubeObject {
  const { instance, id, resourceVersion, conditions, ...status } = record;
  const unitStatus = unitStatusOf(record);
  const history = historyWith(record.history, { ...unitStatus, revision: record.revision });
  return {
    apiVersion: UNITS.apiVersion,
    kind: UNITS.kind,
    metadata: {
      name: recordNameOf(instance, id),
      namespace: SYSTEM_NAMESPACE,
      labels: { [INSTANCE_LABEL]: instance },
      resourceVersion,
    },
    spec: { instance, id },
    status: { ...status, ...unitStatus, conditions: [readyCondition(unitStatus, conditions?.[0])], history },
  };
}
