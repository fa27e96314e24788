import {
  Annotation,
  type Change,
  describeRef,
  groupKindOf,
  isCrd,
  isNamespace,
  kindDefinedBy,
  type KubeObject,
  objectKey,
  type ObjectRef,
  refOf,
} from '@tenantry/model';
import pLimit from 'p-limit';
import type { Target } from '../api/client.ts';
import type { ApiIndex } from '../api/discovery.ts';
import { ApiError } from '../api/errors.ts';
import type { Cluster } from '../cluster.ts';
import { stageOf } from '../kinds.ts';
import { type Owner, ownerOf } from '../plan/body.ts';
import { REQUESTS_PER_UNIT } from '../plan/plan-unit.ts';
import { type InventoryEntry, refOfEntry, type UnitRecord } from '../records/record.ts';
import { listOtherInstancesRecords } from '../records/store.ts';
import { targetOf } from '../resources.ts';
import { DataLoss } from './data-loss.ts';
import { isOperand, type OperatorHold } from './operators.ts';
import { isNeededByCluster, isProtected, isPruneDisabled, waitsForGrace } from './rules.ts';

/** What the whole commit allows for one unit's recorded objects, each named by `objectKey`. */
export interface Removal extends Owner {
  /** The whole unit has left the repository. */
  removed: boolean;
  graceMs: number;
  /** No unit wants these. */
  drop: readonly string[];
  /** Another unit has recorded these. */
  release: readonly string[];
  /** Namespaces and CRDs of `drop` that would take others' objects with them, and the reason. */
  occupied: Readonly<Record<string, string>>;
  /** Of `occupied`, those whose occupants this commit deletes too. */
  vacating?: readonly string[];
  /** A team's unit has left with its tenant, which has got so far. */
  tenant?: 'retiring' | 'gone';
  /** Set while `drop` may hold an operator that has a finalizer yet to run. */
  operatorHold?: OperatorHold;
}

export interface Doomed {
  entry: InventoryEntry;
  fate: 'doomed';
  live: KubeObject;
  target: Target;
  loses: string | undefined;
  /** Epoch milliseconds. */
  dueAt: number;
  /** Why it stays even when it is due. */
  hold: string | undefined;
  /** The namespace that a quota or policy is left to go with. */
  goesWith?: Doomed;
}

export type Fate =
  | Doomed
  /** Gone, or not ours to delete. */
  | { entry: InventoryEntry; fate: 'forgotten' }
  | { entry: InventoryEntry; fate: 'protected'; byHelm: boolean }
  | { entry: InventoryEntry; fate: 'unknown'; cause: string };

/** Looks at each object that may be deleted, and decides whether and when. Writes nothing. */
export async function planPrune(cluster: Cluster, removal: Removal, record: UnitRecord, now: number): Promise<Fate[]> {
  const drop = new Set(removal.drop);
  const entries = record.inventory.filter((entry) => drop.has(objectKey(entry)));
  let apis = await cluster.discovery.current();
  // An old list of kinds must not make us forget an object.
  if (entries.some((entry) => stageOf(entry) === 'custom' || apis.lookupAnyVersion(entry).status !== 'served'))
    apis = await cluster.discovery.refresh();

  const dataLoss = new DataLoss(cluster);
  const fates = await pLimit(REQUESTS_PER_UNIT).map(entries, async (entry): Promise<Fate> => {
    try {
      return await fateOf(entry, { cluster, apis, removal, dataLoss, now });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      return { entry, fate: 'unknown', cause: error.message };
    }
  });
  await holdContainers(cluster, removal, fates, dataLoss, now);
  holdOperator(fates, removal, now);
  tiePoliciesToNamespaces(fates);
  return fates;
}

/** Whether deleting `container`, a Namespace or CRD, would delete `object` too. */
export function contains(container: KubeObject, object: ObjectRef): boolean {
  if (isNamespace(container)) return object.namespace === container.metadata.name;
  return isCrd(container) && kindDefinedBy(container) === groupKindOf(object);
}

export function isDue({ dueAt, hold, goesWith }: Doomed, now: number): boolean {
  return dueAt <= now && !hold && !goesWith;
}

export function deletionOf({ entry, loses }: Doomed): Change {
  return { action: 'delete', ...refOfEntry(entry), ...(loses && { loses }) };
}

interface Circumstances {
  cluster: Cluster;
  apis: ApiIndex;
  removal: Removal;
  dataLoss: DataLoss;
  now: number;
}

async function fateOf(entry: InventoryEntry, { cluster, apis, removal, dataLoss, now }: Circumstances): Promise<Fate> {
  // It stems from before the unit was the team's, and no wider rights are used for it.
  if (cluster.team && entry.namespace !== cluster.team.name) return { entry, fate: 'forgotten' };
  const lookup = apis.lookupAnyVersion(entry);
  if (lookup.status === 'unknown')
    return { entry, fate: 'unknown', cause: `the API ${entry.apiVersion} does not answer` };
  if (lookup.status === 'unserved' || isNeededByCluster(entry)) return { entry, fate: 'forgotten' };

  const target = targetOf(lookup.resource, entry);
  const live = await cluster.client.get(target);
  if (!live || !isOurs(live, entry, removal)) return { entry, fate: 'forgotten' };
  if (isProtected(live)) return { entry, fate: 'protected', byHelm: !isPruneDisabled(live) };

  const loses = await dataLoss.of(live);
  const waits = waitsForGrace(removal, entry, loses !== undefined || entry.adopted === true);
  const dueAt = waits ? (entry.retiredAt ? Date.parse(entry.retiredAt) : now) + removal.graceMs : now;
  return { entry, fate: 'doomed', live, target, loses, dueAt, hold: removal.occupied[objectKey(entry)] };
}

function isOurs(live: KubeObject, entry: InventoryEntry, { instance, unit }: Owner): boolean {
  const holder = ownerOf(live);
  return (entry.uid ?? live.metadata.uid) === live.metadata.uid && holder.instance === instance && holder.unit === unit;
}

/** Which objects an operator needs cannot be told, so all that leave with it stay, except custom resources. */
function holdOperator(fates: readonly Fate[], { operatorHold, unit }: Removal, now: number): void {
  if (!operatorHold) return;
  for (const fate of fates) {
    if (fate.fate !== 'doomed' || fate.dueAt > now || isOperand(fate.entry)) continue;
    // Within a unit, a webhook goes first so that it cannot refuse the other deletions.
    if (stageOf(fate.entry) !== 'interceptor' || operatorHold.unit !== unit) fate.hold ??= operatorHold.reason;
  }
}

function tiePoliciesToNamespaces(fates: readonly Fate[]): void {
  const doomed = fates.filter((fate) => fate.fate === 'doomed');
  const namespaces = new Map(doomed.filter(({ entry }) => isNamespace(entry)).map((fate) => [fate.entry.name, fate]));
  for (const fate of doomed) {
    if (stageOf(fate.entry) === 'policy') fate.goesWith = namespaces.get(fate.entry.namespace ?? '');
  }
}

/** A Namespace or CRD stays while it holds something that must. */
async function holdContainers(
  { client }: Cluster,
  removal: Removal,
  fates: readonly Fate[],
  dataLoss: DataLoss,
  now: number,
): Promise<void> {
  const containers = fates.filter(
    (fate): fate is Doomed => fate.fate === 'doomed' && stageOf(fate.entry) === 'foundation',
  );
  // That list is as long as the cluster is large, and matters only to what could go now.
  const foreign = containers.some(({ dueAt }) => dueAt <= now)
    ? await listOtherInstancesRecords(client, removal.instance)
    : [];

  for (const container of containers) {
    const isInside = (object: ObjectRef): boolean => contains(container.live, object);
    const claims = isNamespace(container.live) ? await dataLoss.claimsIn(container.entry.name) : [];
    const kept = [
      ...fates.filter(({ fate }) => fate === 'protected').map(({ entry }) => entry),
      ...claims.filter(isPruneDisabled).map(refOf),
    ].find(isInside);
    const byHelm = fates.some((fate) => fate.entry === kept && fate.fate === 'protected' && fate.byHelm);
    const mark = byHelm ? 'helm.sh/resource-policy: keep' : `${Annotation.prune}: disabled`;
    if (kept) container.hold ??= `${describeRef(kept)} has ${mark}`;

    const unread = fates.find(({ fate, entry }) => fate === 'unknown' && isInside(entry));
    if (unread) container.hold ??= `${describeRef(unread.entry)} cannot be read`;

    const neighbour = foreign.find(({ inventory }) => inventory.some(isInside));
    if (neighbour) container.hold ??= `${neighbour.id} of the instance "${neighbour.instance}" still uses it`;

    for (const fate of fates) {
      if (fate.fate === 'doomed' && isInside(fate.entry)) container.dueAt = Math.max(container.dueAt, fate.dueAt);
    }
  }
}
