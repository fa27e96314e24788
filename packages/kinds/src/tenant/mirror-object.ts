import {
  fieldsOfOthers,
  handOverFields,
  ReadyCondition,
  readyCondition,
  type UnitRecord,
  unitStatusOf,
  type UnitTraits,
} from '@tenantry/apply';
import { isMarked, unmarking } from '@tenantry/helm';
import { type KubeClient, TENANTS } from '@tenantry/kube';
import {
  digestOf,
  INSTANCE_LABEL,
  type JsonObject,
  type KubeObject,
  listAt,
  memoized,
  sameJson,
  textAt,
  valueAt,
} from '@tenantry/model';

const DIGEST_ANNOTATION = 'tenantry.dev/digest';

export interface MirrorUpdate {
  record: UnitRecord;
  /** Absent for a retiring tenant, whose mirror keeps its last spec. */
  definition: KubeObject | undefined;
  live: KubeObject | undefined;
  traits: UnitTraits;
  addressToSave: string | undefined;
  /** The tenant operator's CRD has one, which takes a write of its own. Tenantry's has none. */
  hasStatusSubresource: boolean;
  /** Asked before a write. The tenant operator, while it runs, would act on it. */
  mayWrite: () => Promise<boolean>;
}

/** Makes a tenant's TenantNamespace show its definition and state. Writes only what differs. */
export async function ensureMirror(client: KubeClient, update: MirrorUpdate): Promise<KubeObject | undefined> {
  const { record, definition, live, hasStatusSubresource, mayWrite } = update;
  // Someone else's TenantNamespace becomes ours only once the tenant itself has.
  if (live && !isMirrorOf(record.instance, live) && !record.applied) return live;

  const mirror = definition ? await ensureSpec(client, definition, update) : live;
  if (!mirror) return undefined;
  if (hasStatusOf(mirror, statusOf(mirror, update)) || !(await mayWrite())) return mirror;
  const target = { resource: TENANTS, name: mirror.metadata.name };
  if (hasStatusSubresource)
    return client.patch({ ...target, subresource: 'status' }, { status: statusOf(mirror, update) }, { type: 'merge' });
  return client.patch(target, { status: nextStatusOf(mirror, update) }, { type: 'merge' });
}

/** `ensureMirror` would have nothing to write. */
export const isMirrorCurrent = memoized(
  (live: KubeObject, record: UnitRecord, definition: KubeObject | undefined, addressToSave: string | undefined) =>
    (!definition || hasSpecOf(live, digestOfSpec(record.instance, definition))) &&
    hasStatusOf(live, statusOf(live, { record, addressToSave })),
);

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
  definition: KubeObject,
  update: MirrorUpdate,
): Promise<KubeObject | undefined> {
  const { record, live, traits, mayWrite } = update;
  const { instance } = record;
  const { name, labels, annotations } = definition.metadata;
  const digest = digestOfSpec(instance, definition);
  if (live && hasSpecOf(live, digest)) return live;
  if (!(await mayWrite())) return live;
  if (live && !isMirrorOf(instance, live)) await adopt(client, name, traits);

  const metadata = {
    name,
    labels: { ...labels, [INSTANCE_LABEL]: instance },
    annotations: { ...annotations, [DIGEST_ANNOTATION]: digest },
  };
  const object = { apiVersion: TENANTS.apiVersion, kind: TENANTS.kind, metadata, spec: definition.spec ?? {} };
  // An apply that removes a map's last keys leaves null, which the schema refuses.
  if (sameJson(object.spec, {}) && !sameJson(live?.spec ?? {}, {}))
    await client.patch({ resource: TENANTS, name }, [{ op: 'add', path: '/spec', value: {} }], { type: 'json' });
  const status = update.hasStatusSubresource ? undefined : nextStatusOf(live, update);
  return client.apply({ resource: TENANTS, name }, { ...object, status });
}

/** A tenant for which the operator made nothing has had no takeover, and so still has the finalizer. */
async function adopt(client: KubeClient, name: string, traits: UnitTraits): Promise<void> {
  const target = { resource: TENANTS, name };
  const current = await client.get(target);
  if (!current) return;
  const live = await handOverFields(client, target, current, traits);
  const metadata = { ...unmarking(live), resourceVersion: live.metadata.resourceVersion };
  if (isMarked(live)) await client.patch(target, { metadata }, { type: 'merge' });
}

function digestOfSpec(instance: string, { metadata, spec }: KubeObject): string {
  return digestOf([instance, metadata.labels, metadata.annotations, spec]);
}

function hasSpecOf(mirror: KubeObject, digest: string): boolean {
  const edited = valueAt(mirror, 'status', 'observedGeneration') !== mirror.metadata.generation;
  return mirror.metadata.annotations?.[DIGEST_ANNOTATION] === digest && !edited;
}

function hasStatusOf(mirror: KubeObject, status: JsonObject): boolean {
  return Object.entries(status).every(([key, value]) => sameJson(value, valueAt(mirror, 'status', key)));
}

/** For a write that itself raises the generation. */
function nextStatusOf(mirror: KubeObject | undefined, update: MirrorUpdate): JsonObject {
  const next = statusOf(mirror, update, (mirror?.metadata.generation ?? 0) + 1);
  // A restored mirror may have just this. Writing it would then change nothing, and so not raise the generation.
  return mirror && hasStatusOf(mirror, next) ? statusOf(mirror, update) : next;
}

function statusOf(
  mirror: KubeObject | undefined,
  { record, addressToSave }: Pick<MirrorUpdate, 'record' | 'addressToSave'>,
  observedGeneration = mirror?.metadata.generation,
): JsonObject {
  const unitStatus = unitStatusOf(record);
  const previous = ReadyCondition.safeParse(listAt(mirror, 'status', 'conditions')[0]).data;
  return {
    ...unitStatus,
    revision: record.revision,
    observedGeneration,
    loadBalancerIP: textAt(mirror, 'status', 'loadBalancerIP') || addressToSave,
    conditions: [{ ...readyCondition(unitStatus, previous), observedGeneration }],
  };
}
