import {
  hasStatus,
  type KubeClient,
  type ListOptions,
  type ObjectList,
  type Resource,
  type Target,
  UNITS,
} from '@tenantry/kube';
import {
  describeRef,
  INSTANCE_LABEL,
  type KubeObject,
  parseJson,
  redactor,
  sameJson,
  stringifyJson,
  SYSTEM_NAMESPACE,
  truncate,
} from '@tenantry/model';
import { redactHookState } from './hook-state.ts';
import { blankRecord, decodeRecord, encodeRecord, recordNameOf, type UnitRecord } from './record.ts';

/** Names one sync. Every write carries it, so that late work never overwrites newer work. */
export interface FencingToken {
  /** Of the unit at hand: values that are kept out of its record's messages. */
  secrets?: readonly string[];
  instance: string;
  /** Tells this cluster from another that has an instance of the same name. */
  instanceUid: string;
  sync: number;
  revision: string;
}

/** Newer work exists, or someone else changed the record. Look again rather than retry. */
export class SupersededError extends Error {
  override readonly name = 'SupersededError';
}

/** A record that was taken to be absent is there. */
export class RecordExistsError extends SupersededError {}

const LONGEST_MESSAGE = 2000;

export async function readRecord(client: KubeClient, instance: string, id: string): Promise<UnitRecord> {
  const stored = await client.get(recordTarget(instance, id));
  return stored ? decodeRecord(stored) : blankRecord(instance, id);
}

/** Compares and swaps. Writes nothing when `update` changes nothing. */
export async function saveRecord(
  client: KubeClient,
  fencingToken: Pick<FencingToken, 'sync' | 'secrets'>,
  record: UnitRecord,
  update: Partial<UnitRecord>,
): Promise<UnitRecord> {
  if (record.sync > fencingToken.sync) throw new SupersededError(`${record.id} has been synced since`);
  const next = { ...record, ...update };
  const hide = redactor(fencingToken.secrets ?? [], fencingToken.secrets ? next.inventory.map(describeRef) : []);
  next.outcome = {
    ...next.outcome,
    message: truncate(hide(next.outcome.message), LONGEST_MESSAGE),
  };
  next.removal &&= { ...next.removal, message: hide(next.removal.message) };
  next.helm &&= redactHookState(next.helm, fencingToken.secrets ?? []);
  next.hooks &&= redactHookState(next.hooks, fencingToken.secrets ?? []);
  if (record.resourceVersion && sameJson(next, record)) return record;

  const object = encodeRecord({ ...next, sync: fencingToken.sync });
  const target = recordTarget(record.instance, record.id);
  // This clears the managed fields, which spares the server from working them out: nobody else writes a record.
  const untracked = { ...object, metadata: { ...object.metadata, managedFields: [{}] } };
  const { metadata } = await (record.resourceVersion
    ? unlessOvertaken(client.replace(target, untracked, { metadataOnly: true }))
    : unlessOvertaken(client.create(target, object, { metadataOnly: true }), RecordExistsError));
  // Through JSON, so that it is exactly what a read would give.
  return decodeRecord({ ...(parseJson(stringifyJson(object)) as KubeObject), metadata });
}

export async function deleteRecord(client: KubeClient, { instance, id, resourceVersion }: UnitRecord): Promise<void> {
  if (resourceVersion) await unlessOvertaken(client.delete(recordTarget(instance, id), { resourceVersion }));
}

export function recordsOf(instance: string): ListOptions {
  return { namespace: SYSTEM_NAMESPACE, labelSelector: `${INSTANCE_LABEL}=${instance}` };
}

export async function listRecords(client: KubeClient, instance: string): Promise<UnitRecord[]> {
  return (await listIfServed(client, UNITS, recordsOf(instance))).items.map(decodeRecord);
}

export async function listOtherInstancesRecords(client: KubeClient, instance: string): Promise<UnitRecord[]> {
  const options = { namespace: SYSTEM_NAMESPACE, labelSelector: `${INSTANCE_LABEL}!=${instance}` };
  return (await listIfServed(client, UNITS, options)).items.map(decodeRecord);
}

/** Empty before our CRDs are installed. */
export async function listIfServed(
  client: KubeClient,
  resource: Resource,
  options: ListOptions,
): Promise<Pick<ObjectList, 'items'> & Partial<ObjectList>> {
  try {
    return await client.list(resource, options);
  } catch (error) {
    if (hasStatus(error, 404)) return { items: [] };
    throw error;
  }
}

export async function unlessOvertaken<T>(writing: Promise<T>, Overtaken = SupersededError): Promise<T> {
  try {
    return await writing;
  } catch (error) {
    if (hasStatus(error, 409)) throw new Overtaken(error.message);
    throw error;
  }
}

function recordTarget(instance: string, id: string): Target {
  return { resource: UNITS, namespace: SYSTEM_NAMESPACE, name: recordNameOf(instance, id) };
}
