import { type Cluster, contentOf } from '@tenantry/kube';
import { type Change, type KubeObject, type Manifest, manifestKey, objectKey, sameJson } from '@tenantry/model';
import type { ObjectPlan } from '../contract/object-plan.ts';
import { sidesOf } from '../objects/content.ts';
import type { ObjectContext } from '../plan/context.ts';
import { planObject } from '../plan/plan-object.ts';

export function detailedChangeOf({ change, manifest, live, predicted, step }: ObjectPlan): Change[] {
  if (!change) return [];
  // With no prediction, the live object's defaults would all look like removals.
  if (live && !predicted && step !== 'replace') return [change];
  return [{ ...change, ...sidesOf(live, live && predicted ? predicted : manifest.object) }];
}

/** Tells what a change brings from what the cluster already lacks of the revision that it is based on. */
export async function changesApartFromDrift(
  { discovery }: Cluster,
  plans: readonly ObjectPlan[],
  base: readonly Manifest[],
  context: ObjectContext,
): Promise<Change[]> {
  const apis = await discovery.current();
  const earlier = new Map(base.map((manifest) => [manifestKey(manifest), manifest]));
  const changes: Change[] = [];
  for (const plan of plans) {
    if (!plan.change) continue;
    const before = earlier.get(objectKey(plan.change));
    const lookup = before && apis.lookup(before.object);
    if (before && sameJson(before.object, plan.manifest.object)) {
      changes.push(...detailedChangeOf(plan).map((change) => ({ ...change, drift: true })));
    } else if (before && plan.live && plan.predicted && lookup?.status === 'served') {
      const repair = await planObject(before, lookup.resource, { ...context, warn: () => undefined });
      changes.push(...split(plan, plan.change, plan.predicted, repair));
    } else {
      changes.push(...detailedChangeOf(plan));
    }
  }
  return changes;
}

function split(plan: ObjectPlan, change: Change, predicted: KubeObject, repair: ObjectPlan): Change[] {
  if (!repair.change || !repair.predicted) return detailedChangeOf(plan);
  const drift = { ...repair.change, ...sidesOf(repair.live, repair.predicted), drift: true };
  if (sameJson(contentOf(repair.predicted), contentOf(predicted))) return [drift];
  return [{ ...change, adopted: undefined, ...sidesOf(repair.predicted, predicted) }, drift];
}
