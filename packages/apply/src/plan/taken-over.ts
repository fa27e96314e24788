import { contentOf } from '@tenantry/kube';
import { describeRef, type Diagnostic, type KubeObject, refOf, sameJson, valueAt, warningAt } from '@tenantry/model';
import type { ObjectPlan } from '../contract/object-plan.ts';
import { wasDeployedFromGit } from '../objects/hand-over.ts';
import { withoutMetadata } from '../objects/helm-marks.ts';
import type { InventoryEntry } from '../records/record.ts';
import { stageOf } from '../unit/stages.ts';

/** It is adopted from Flux or Argo CD. */
export function isFromOtherTool({ live, change }: ObjectPlan): boolean {
  return change?.adopted === true && live !== undefined && wasDeployedFromGit(live);
}

/**
 * For a unit that has never been applied and owes no hook: whether another tool has installed it. The recorded
 * inventory tells after an attempt that was cut short, as the objects then no longer do.
 */
export function isInstalledByOtherTool(plans: readonly ObjectPlan[], inventory: readonly InventoryEntry[]): boolean {
  return (
    plans.some((plan) => stageOf(plan.body) !== 'foundation' && isFromOtherTool(plan)) ||
    inventory.some((entry) => stageOf(entry) !== 'foundation' && entry.fromOtherTool && !entry.unwanted)
  );
}

/** Whether more changes than an object's own labels and annotations, as those of each tool do in a takeover. */
export function changesMoreThanMarks({ change, live, predicted }: ObjectPlan): boolean {
  const bare = (object: KubeObject): KubeObject => withoutMetadata(contentOf(object), () => true);
  return change !== undefined && !(live && predicted && sameJson(bare(live), bare(predicted)));
}

/** A takeover restarts nothing by itself, but a definition that differs from what was deployed can. */
export function restartWarningsOf({ manifest, live, predicted }: ObjectPlan): Diagnostic[] {
  const [before, after] = [live, predicted].map((object) => valueAt(object, 'spec', 'template'));
  if (!valueAt(after, 'spec', 'containers') || !before || sameJson(before, after)) return [];
  const message = `${describeRef(refOf(manifest.object))}: its pod template differs from the one that runs, so its pods restart`;
  return [warningAt(manifest.source, 'takeover-restarts', message)];
}
