import { type ApplyRun, ownerOf, saysAdopt } from '@tenantry/apply';
import { targetOf } from '@tenantry/kube';
import { hasHookMark, type JsonObject, type KubeObject, listAt, refOf, textAt } from '@tenantry/model';
import { claimOn } from './claims.ts';
import { DEPLOYERS } from './owners.ts';

/**
 * A takeover runs no hook, so what the hooks left under the other tool would keep its marks. That tool may be gone when
 * they next run, and could then not be seen to have stopped.
 */
export async function freeHookLeftovers({ cluster, task, fence }: ApplyRun): Promise<void> {
  const apis = await cluster.discovery.current();
  for (const { object } of [...(task.helm?.hooks ?? []), ...(task.hooks ?? [])]) {
    const lookup = apis.lookupAnyVersion(object);
    if (lookup.status !== 'served') continue;
    const target = targetOf(lookup.resource, refOf(object));
    const live = await cluster.client.get(target);
    if (!live || !hasHookMark(live) || ownerOf(live).instance !== undefined) continue;
    if (!DEPLOYERS.some((deployer) => deployer.holderOf(live))) continue;
    const claim = await claimOn(cluster, live);
    if (claim && (claim.isActive || !saysAdopt(object, task.annotations))) continue;
    await fence();
    await cluster.client.patch(target, { metadata: unmarking(live) }, { type: 'merge' });
  }
}

function unmarking(live: KubeObject): JsonObject {
  const marks = Object.fromEntries(DEPLOYERS.flatMap((deployer) => deployer.marks).map((key) => [key, null]));
  const managers = DEPLOYERS.flatMap((deployer) => deployer.managers);
  const others = listAt(live, 'metadata', 'managedFields').filter(
    (entry) => !managers.includes(textAt(entry, 'manager') ?? ''),
  );
  // The server takes an empty list for no change, and one empty entry for none.
  return {
    uid: live.metadata.uid,
    labels: marks,
    annotations: marks,
    managedFields: others.length > 0 ? others : [{}],
  };
}
