import { FIELD_MANAGER, type KubeClient, type Target } from '@tenantry/kube';
import { isJsonObject, isSecret, type Json, type KubeObject, listAt, sameJson, textAt, valueAt } from '@tenantry/model';
import type { UnitTraits } from '../unit/desired-unit.ts';
import { unionOf, withoutReleased } from './field-sets.ts';
import { type FieldSet, fieldsOfOthers, isOurEntry, ourFields } from './managed-fields.ts';
import { mergePatch } from './merge.ts';

const FLUX_MANAGERS = ['helm-controller', 'kustomize-controller', 'flux-operator'];
export const ARGO_MANAGERS = ['argocd-controller', 'argocd-application-controller'];
/** Helm 3 updates and Helm 4 applies, under one name. With their fields, Flux and Argo CD lose the marks that they prune by. */
const DEPLOYERS = ['helm', 'kubectl-client-side-apply', ...FLUX_MANAGERS, ...ARGO_MANAGERS];

/** The object with the fields of whatever deployed it before marked as ours. Undefined if it has no such fields. */
export function handedOver(live: KubeObject, traits: UnitTraits): KubeObject | undefined {
  const entries = listAt(live, 'metadata', 'managedFields');
  const former = entries.filter((entry) => isFormer(entry, traits));
  if (former.length === 0) return undefined;
  const ours = {
    manager: FIELD_MANAGER,
    operation: 'Apply',
    apiVersion: textAt(former.at(-1), 'apiVersion'),
    time: textAt(former.at(-1), 'time'),
    fieldsType: 'FieldsV1',
    fieldsV1: [ourFields(live) ?? [], former.map((entry) => deployedFields(live, entry))].flat().reduce(unionOf),
  };
  const managedFields = [...entries.filter((entry) => !former.includes(entry) && !isOurEntry(entry)), ours];
  return { ...live, metadata: { ...live.metadata, managedFields } };
}

/** Flux or Argo CD has written it. */
export function wasDeployedFromGit(live: KubeObject): boolean {
  const managers = listAt(live, 'metadata', 'managedFields').map((entry) => textAt(entry, 'manager'));
  return [...FLUX_MANAGERS, ...ARGO_MANAGERS].some((manager) => managers.includes(manager));
}

/** Makes the next apply remove what it leaves out. Changes nothing but `managedFields`; a 409 if `live` is stale. */
export async function handOverFields(
  client: KubeClient,
  target: Target,
  live: KubeObject,
  traits: UnitTraits,
): Promise<KubeObject> {
  const handed = handedOver(live, traits);
  if (!handed) return live;
  const { managedFields, resourceVersion } = handed.metadata;
  return client.patch(target, { metadata: { managedFields, resourceVersion } }, { type: 'merge' });
}

/**
 * A dry run cannot hand fields over, so it shows too few of them going. This takes the rest out of its result, and has
 * the server put its defaults back.
 */
export async function predictHandOver(
  client: KubeClient,
  target: Target,
  { live, predicted }: { live: KubeObject; predicted: KubeObject },
  traits: UnitTraits,
): Promise<KubeObject> {
  const entries = listAt(predicted, 'metadata', 'managedFields');
  const released = entries.filter((entry) => isFormer(entry, traits)).map((entry) => deployedFields(live, entry));
  if (released.length === 0) return predicted;
  const held = entries.filter((entry) => !isFormer(entry, traits)).map(fieldsOf);
  const left = withoutReleased(predicted, released.reduce(unionOf), held) as KubeObject;
  if (sameJson(left, predicted)) return predicted;

  const { managedFields, resourceVersion } = live.metadata;
  const wanted = { ...left, status: live.status, metadata: { ...left.metadata, managedFields, resourceVersion } };
  return client.patch(target, mergePatch(live, wanted), { type: 'merge', dryRun: true });
}

/** The data that applying `body` leaves in a Secret or ConfigMap. The keys of `body` get the values that `values` has. */
export function withDataApplied(live: KubeObject, body: KubeObject, values = body): KubeObject {
  const left = withoutReleased(live, ourFields(live), fieldsOfOthers(live));
  const maps = ['data', 'binaryData'].map((field) => {
    const [kept, set] = [valueAt(left, field), body[field]];
    const entries = Object.keys(isJsonObject(set) ? set : {}).map((key) => [key, valueAt(values, field, key)] as const);
    return [field, { ...(isJsonObject(kept) && kept), ...Object.fromEntries(entries) }] as const;
  });
  return { ...live, ...Object.fromEntries(maps) };
}

function isFormer(entry: Json, { formerManagers = [] }: UnitTraits): boolean {
  const managers = [...DEPLOYERS, ...formerManagers];
  return managers.includes(textAt(entry, 'manager') ?? '') && !valueAt(entry, 'subresource');
}

function fieldsOf(entry: Json): FieldSet {
  const fields = valueAt(entry, 'fieldsV1');
  return isJsonObject(fields) ? fields : {};
}

/** Keys that were applied as `stringData` are stored in `data`, where nobody owns them. */
function deployedFields(object: KubeObject, entry: Json): FieldSet {
  const { 'f:status': status, ...fields } = fieldsOf(entry);
  const { 'f:stringData': keys, ...rest } = fields;
  return isSecret(object) && isJsonObject(keys) ? unionOf({ 'f:data': keys }, rest) : fields;
}
