import { DataLoss, type ObjectPlan, ownerOf, sidesOf } from '@tenantry/apply';
import type { Cluster } from '@tenantry/kube';
import { type Change, formatDuration, refOf } from '@tenantry/model';
import { unmarked } from './operator-marks.ts';
import type { Takeover } from './plan-takeover.ts';
import { isDefinition } from './take-over.ts';

/** The plans as they turn out once the operator's marks have gone. */
export function afterTakeover(plans: readonly ObjectPlan[]): ObjectPlan[] {
  return plans.map((plan) => ({ ...plan, predicted: plan.predicted && unmarked(plan.predicted) }));
}

/** What a takeover changes beside the unit's own objects. */
export async function changesOfTakeover(cluster: Cluster, takeover: Takeover, graceMs: number): Promise<Change[]> {
  const dataLoss = new DataLoss(cluster);
  // The spec may hold secrets that were kept out of the repository.
  const changes = takeover.marked
    .filter(isDefinition)
    .map((live) => ({ ...live, spec: undefined }))
    .map((live): Change => ({ action: 'update', ...refOf(live), ...sidesOf(live, unmarked(live)) }));
  // Pruning tells of those that an earlier attempt has marked.
  for (const live of takeover.dropped.filter((object) => ownerOf(object).instance === undefined)) {
    const grace = graceMs > 0 ? formatDuration(graceMs) : undefined;
    const { before } = sidesOf(live, undefined);
    changes.push({ action: 'delete', ...refOf(live), grace, loses: await dataLoss.of(live), before });
  }
  return changes;
}
