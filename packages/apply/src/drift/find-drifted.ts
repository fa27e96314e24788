import { ApiError, type Cluster } from '@tenantry/kube';
import { groupKindOf, INSTANCE_LABEL, keyOfObject, objectKey, scales, type TypeRef } from '@tenantry/model';
import { type Addons, rulesFor } from '../contract/addons.ts';
import { fingerprintOf } from '../objects/managed-fields.ts';
import { schemaRevisionOf } from '../plan/apply-fitted.ts';
import { listAutoscalers } from '../plan/context.ts';
import { REQUESTS_PER_UNIT } from '../plan/plan-unit.ts';
import type { InventoryEntry, UnitRecord } from '../records/record.ts';
import pLimit from 'p-limit';

/** It would be put back if it changed or went. */
export function isKeptUp({ unwanted, spent }: InventoryEntry): boolean {
  return !unwanted && !spent;
}

/** The kinds that these units keep in the cluster, by `groupKindOf`. */
export function managedTypesOf(records: readonly UnitRecord[]): Map<string, TypeRef> {
  const entries = records.flatMap(({ inventory }) => inventory.filter(isKeptUp));
  return new Map(entries.map((entry) => [groupKindOf(entry), entry]));
}

/**
 * The units whose objects may have been changed or deleted.
 * It costs one list of metadata for each kind, a read of each object that another follows or whose CRD lacks a field,
 * and a list of autoscalers for each workload whose replicas one overrules.
 */
export async function findDrifted(
  cluster: Cluster,
  instance: string,
  records: readonly UnitRecord[],
  addons: Addons,
  { atOnce = REQUESTS_PER_UNIT, giveWay }: { atOnce?: number; giveWay?: () => Promise<void> } = {},
): Promise<Set<string>> {
  const wanted = records.flatMap(({ id, inventory }) => inventory.filter(isKeptUp).map((entry) => ({ id, entry })));
  const listed = await pLimit(atOnce).map(managedTypesOf(records), async ([kind, type]) => {
    await giveWay?.();
    return [kind, await fingerprintsOf(cluster, instance, type)] as const;
  });
  const live = new Map(listed);

  const drifted = wanted.filter(({ entry }) => {
    const fingerprints = live.get(groupKindOf(entry));
    return fingerprints !== undefined && fingerprints.get(objectKey(entry)) !== entry.fingerprint;
  });
  const overruled = wanted.filter(({ entry }) => entry.overruled);
  const freed = await pLimit(atOnce).map(overruled, ({ entry }) => hasAutoscalerGone(cluster, entry));
  const ids = [...drifted, ...overruled.filter((_, index) => freed[index])].map(({ id }) => id);
  return new Set([...ids, ...(await findMoved(cluster, records, addons, { atOnce }))]);
}

/** The units with an object that takes something from another, or was fitted to a schema, which has changed. */
export async function findMoved(
  cluster: Cluster,
  records: readonly UnitRecord[],
  addons: Addons,
  { atOnce = REQUESTS_PER_UNIT, namespaces }: { atOnce?: number; namespaces?: ReadonlySet<string | undefined> },
): Promise<string[]> {
  const counts = (entry: InventoryEntry): boolean =>
    isKeptUp(entry) &&
    ((entry.follows !== undefined && namespaces?.has(entry.namespace) !== false) ||
      // A CRD has no namespace.
      (entry.fittedTo !== undefined && namespaces?.has(undefined) !== false));
  const followers = records.flatMap(({ id, inventory }) => inventory.filter(counts).map((entry) => ({ id, entry })));
  const moved = await pLimit(atOnce).map(followers, async ({ entry }) => {
    if (await hasNewSchema(cluster, entry)) return true;
    return entry.follows && rulesFor(addons, entry, 'hasMoved')[0]?.hasMoved(cluster.client, entry);
  });
  return followers.filter((_, index) => moved[index]).map(({ id }) => id);
}

async function hasNewSchema(cluster: Cluster, entry: InventoryEntry): Promise<boolean> {
  if (!entry.fittedTo) return false;
  const lookup = (await cluster.discovery.current()).lookup(entry);
  return lookup.status === 'served' && (await schemaRevisionOf(cluster, lookup.resource)) !== entry.fittedTo;
}

async function hasAutoscalerGone(
  cluster: Cluster,
  { apiVersion, kind, namespace = '', name }: InventoryEntry,
): Promise<boolean> {
  try {
    const autoscalers = await listAutoscalers(cluster, namespace);
    return !autoscalers.some((one) => scales(one, { apiVersion, kind, metadata: { namespace, name } }));
  } catch (error) {
    // Its unit is then planned, and fails alone if it must.
    if (error instanceof ApiError) return true;
    throw error;
  }
}

/** Undefined while the kind's API does not answer. */
async function fingerprintsOf(
  { client, discovery }: Cluster,
  instance: string,
  type: TypeRef,
): Promise<Map<string, string> | undefined> {
  const lookup = (await discovery.current()).lookupAnyVersion(type);
  if (lookup.status !== 'served') return lookup.status === 'unknown' ? undefined : new Map();
  try {
    const { items } = await client.list(lookup.resource, {
      labelSelector: `${INSTANCE_LABEL}=${instance}`,
      metadataOnly: true,
    });
    return new Map(items.map((object) => [keyOfObject(object), fingerprintOf(object)]));
  } catch (error) {
    // Those units are then planned object by object, and fail alone if they must.
    if (error instanceof ApiError) return new Map();
    throw error;
  }
}
