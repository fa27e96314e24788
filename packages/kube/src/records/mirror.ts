import {
  digestOf,
  INSTANCE_LABEL,
  type JsonObject,
  type KubeObject,
  listAt,
  sameJson,
  textAt,
  valueAt,
} from '@tenantry/model';
import type { KubeClient } from '../api/client.ts';
import { fieldsOfOthers } from '../plan/managed-fields.ts';
import { TENANTS } from '../resources.ts';
import { ReadyCondition, readyCondition } from './condition.ts';
import { type UnitRecord, verdictOf } from './record.ts';

const DIGEST_ANNOTATION = 'tenantry.dev/digest';

export interface MirrorUpdate {
  record: UnitRecord;
  /** Absent for a retiring tenant, whose mirror keeps its last spec. */
  definition: KubeObject | undefined;
  live: KubeObject | undefined;
  addressToSave: string | undefined;
}

/** Makes a tenant's TenantNamespace show its definition and state. Writes only what differs. */
export async function ensureMirror(client: KubeClient, update: MirrorUpdate): Promise<KubeObject | undefined> {
  const { record, definition, live } = update;
  // Someone else's TenantNamespace becomes ours only once the tenant itself has.
  if (live && !isMirrorOf(record.instance, live) && !record.applied) return live;

  const mirror = definition ? await ensureSpec(client, record.instance, definition, live) : live;
  if (!mirror) return undefined;
  const status = statusOf(mirror, update);
  if (Object.entries(status).every(([key, value]) => sameJson(value, valueAt(mirror, 'status', key)))) return mirror;
  const target = { resource: TENANTS, name: mirror.metadata.name, subresource: 'status' };
  return client.patch(target, { status }, { type: 'merge' });
}

export function isMirrorOf(instance: string, mirror: KubeObject): boolean {
  return mirror.metadata.labels?.[INSTANCE_LABEL] === instance;
}

export async function deleteMirror(client: KubeClient, mirror: KubeObject): Promise<void> {
  // The tenant operator made its objects own their namespaces, which must never go with a mirror.
  const propagation = fieldsOfOthers(mirror).length > 0 ? 'Orphan' : 'Background';
  await client.delete({ resource: TENANTS, name: mirror.metadata.name }, { uid: mirror.metadata.uid, propagation });
}

async function ensureSpec(
  client: KubeClient,
  instance: string,
  { metadata: { name, labels, annotations }, spec }: KubeObject,
  live: KubeObject | undefined,
): Promise<KubeObject> {
  const digest = digestOf([instance, labels, annotations, spec]);
  const edited = valueAt(live, 'status', 'observedGeneration') !== live?.metadata.generation;
  if (live?.metadata.annotations?.[DIGEST_ANNOTATION] === digest && !edited) return live;

  const metadata = {
    name,
    labels: { ...labels, [INSTANCE_LABEL]: instance },
    annotations: { ...annotations, [DIGEST_ANNOTATION]: digest },
  };
  const object = { apiVersion: TENANTS.apiVersion, kind: TENANTS.kind, metadata, spec: spec ?? {} };
  return client.apply({ resource: TENANTS, name }, object);
}

function statusOf(mirror: KubeObject, { record, addressToSave }: MirrorUpdate): JsonObject {
  const verdict = verdictOf(record);
  const observedGeneration = mirror.metadata.generation;
  const previous = ReadyCondition.safeParse(listAt(mirror, 'status', 'conditions')[0]).data;
  return {
    ...verdict,
    revision: record.revision,
    observedGeneration,
    loadBalancerIP: textAt(mirror, 'status', 'loadBalancerIP') || addressToSave,
    conditions: [{ ...readyCondition(verdict, previous), observedGeneration }],
  };
}
