import { type Claimant, type Fence, handedOver, ownerOf } from '@tenantry/apply';
import { type Cluster, retryOnConflict, targetOf, TENANTS } from '@tenantry/kube';
import {
  type Change,
  INSTANCE_LABEL,
  isJsonObject,
  type JsonObject,
  type KubeObject,
  refOf,
  UNIT_ANNOTATION,
} from '@tenantry/model';
import { unmarking } from './operator-marks.ts';
import type { Takeover } from './plan-takeover.ts';

const CONFLICT_RETRIES = 4;

/**
 * Frees the objects of the tenant operator, and marks those that are dropped as ours to delete. It comes before the
 * unit's first write, and each step can be repeated, so an attempt that is cut short is simply made again.
 */
export async function takeOver(cluster: Cluster, takeover: Takeover, owner: Claimant, fence: Fence): Promise<Change[]> {
  for (const live of takeover.dropped) await amend(cluster, live, fence, (current) => claiming(current, owner));
  for (const live of takeover.marked) await amend(cluster, live, fence, unmarking);
  return takeover.marked.filter(isDefinition).map((live) => ({ action: 'update', ...refOf(live) }));
}

export function isDefinition({ apiVersion, kind }: KubeObject): boolean {
  return apiVersion === TENANTS.apiVersion && kind === TENANTS.kind;
}

/** The fields are handed over too, in case the object is wanted again within the grace period. */
function claiming(live: KubeObject, owner: Claimant): JsonObject {
  const patch = unmarking(live);
  if (ownerOf(live).instance !== undefined) return patch;
  return {
    ...patch,
    labels: { [INSTANCE_LABEL]: owner.instance },
    annotations: { ...(isJsonObject(patch.annotations) && patch.annotations), [UNIT_ANNOTATION]: owner.unit },
    managedFields: handedOver(live, owner.traits)?.metadata.managedFields,
  };
}

/** A patch replaces whole lists, so it holds only for the version that it was made from. */
async function amend(
  { client, discovery }: Cluster,
  first: KubeObject,
  fence: Fence,
  patchOf: (live: KubeObject) => JsonObject,
): Promise<void> {
  const lookup = (await discovery.current()).lookup(first);
  if (lookup.status !== 'served') throw new Error(`the API ${first.apiVersion} does not answer`);
  const target = targetOf(lookup.resource, refOf(first));
  await retryOnConflict(CONFLICT_RETRIES, async (conflicts) => {
    const live = conflicts === 0 ? first : await client.get(target);
    if (!live) return;
    const patch = patchOf(live);
    if (Object.keys(patch).length === 0) return;
    await fence();
    const metadata = { ...patch, resourceVersion: live.metadata.resourceVersion };
    await client.patch(target, { metadata }, { type: 'merge' });
  });
}
