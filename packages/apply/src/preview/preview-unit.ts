import { amountOf, type Cluster, targetOf } from '@tenantry/kube';
import {
  type Change,
  describeDrift,
  describeRef,
  type Diagnostic,
  groupKindOf,
  isJsonObject,
  keyOfObject,
  type Manifest,
  objectKey,
  refOf,
  textAt,
  valueAt,
  warningAt,
} from '@tenantry/model';
import type { Addons } from '../contract/addons.ts';
import type { PreviewHooks } from '../contract/apply-step.ts';
import type { ObjectPlan, Problem } from '../contract/object-plan.ts';
import type { Removal } from '../contract/removal.ts';
import { additionsTo } from '../drift/findings.ts';
import { fingerprintOf } from '../objects/managed-fields.ts';
import { applyFitted } from '../plan/apply-fitted.ts';
import type { ObjectContext } from '../plan/context.ts';
import { fittingOf } from '../plan/plan-object.ts';
import { planUnit, REQUESTS_PER_UNIT, type UnitPlan } from '../plan/plan-unit.ts';
import { isDenial, isInvalid, refusalOf, statusOfProblems } from '../plan/problem.ts';
import { teamOf } from '../plan/team-rights.ts';
import { previewPrune, type PrunePreview } from '../prune/preview-prune.ts';
import type { UnitRecord } from '../records/record.ts';
import { confine } from '../team/confine.ts';
import { TeamRefusal } from '../team/refusal.ts';
import type { ApprovalRequest, DesiredUnit } from '../unit/desired-unit.ts';
import { stageOf } from '../unit/stages.ts';
import { changesApartFromDrift, detailedChangeOf } from './changes.ts';
import pLimit from 'p-limit';

export interface PlanTask {
  unit: string;
  record?: UnitRecord;
  desired?: DesiredUnit;
  /** What the unit has on the base branch. With it, drift is marked. */
  base?: readonly Manifest[];
  removal?: Removal;
  /** How long the objects that a takeover drops would wait. */
  graceMs?: number;
}

export interface UnitPreview extends Partial<PrunePreview> {
  changes: Change[];
  diagnostics: Diagnostic[];
  /** Why applying would fail. */
  unitStatus?: UnitRecord['outcome'];
  /** Nothing was planned: the task is to be run again with an approval. */
  approvalRequest?: ApprovalRequest;
  /** An object that would change is not as it was last applied. */
  drifted: boolean;
  /** The hooks that would run, and the waves between them, in order. */
  hooks?: string[];
}

/** A unit's plan for people to read: both sides of each change, and all that the server would refuse. Writes nothing. */
export async function planTask(cluster: Cluster, task: PlanTask, addons: Addons): Promise<UnitPreview> {
  const team = teamOf(task.desired, task.record);
  try {
    return await previewUnit(
      confine(cluster, team),
      { ...task, desired: task.desired && { ...task.desired, team } },
      addons,
    );
  } catch (error) {
    if (!(error instanceof TeamRefusal)) throw error;
    return { changes: [], diagnostics: [], drifted: false, unitStatus: { state: 'Failed', message: error.message } };
  }
}

async function previewUnit(cluster: Cluster, task: PlanTask, addons: Addons): Promise<UnitPreview> {
  const { desired, record, removal } = task;
  const preview: UnitPreview = desired
    ? await previewApply(cluster, desired, task, addons)
    : { changes: [], diagnostics: [], drifted: false };
  // Nothing is deleted from a unit that cannot be applied.
  if (!record || !removal || removal.tenant || preview.unitStatus) return preview;
  const { changes, hooks, ...pruned } = await previewPrune(cluster, removal, record, addons);
  return { ...preview, ...pruned, changes: [...preview.changes, ...changes], hooks: preview.hooks ?? hooks };
}

async function previewApply(
  cluster: Cluster,
  desired: DesiredUnit,
  task: PlanTask,
  addons: Addons,
): Promise<UnitPreview> {
  const { record, base, graceMs = 0 } = task;
  const steps = addons.steps.flatMap((step) => step.preview?.({ cluster, desired, record, graceMs }) ?? []);
  const plan = await planUnit(cluster, desired, record?.inventory ?? [], addons);
  const { objects, refusal, approvalRequest } = await runAfterPlanHooks(steps, plan);
  if (approvalRequest) return { changes: [], diagnostics: [], drifted: false, approvalRequest };
  const problems = await validate(objects, plan.context);
  const changes = base
    ? await changesApartFromDrift(cluster, objects, base, plan.context)
    : objects.flatMap(detailedChangeOf);
  const extras = await describeSteps(steps, objects, problems);
  return {
    changes: [...changes, ...extras.changes],
    diagnostics: [
      ...problems.map(({ diagnostic }) => diagnostic),
      ...plan.warnings,
      ...objects.flatMap(quotaWarningsOf),
      ...objects.flatMap((object) => additionWarningsOf(object, desired, plan.context)),
      ...extras.diagnostics,
    ],
    unitStatus: refusal ?? (problems.length > 0 ? statusOfProblems(problems) : undefined),
    hooks: extras.hooks,
    drifted: objects.some((object) => hasDrifted(object, plan.context)),
  };
}

async function runAfterPlanHooks(
  steps: readonly PreviewHooks[],
  plan: UnitPlan,
): Promise<{ objects: readonly ObjectPlan[]; refusal?: UnitPreview['unitStatus']; approvalRequest?: ApprovalRequest }> {
  let objects: readonly ObjectPlan[] = plan.objects;
  let refusal: UnitPreview['unitStatus'];
  for (const step of steps) {
    const result = (await step.afterPlan?.(objects)) ?? {};
    if (result.approvalRequest) return { objects, approvalRequest: result.approvalRequest };
    objects = result.plans ?? objects;
    refusal ??= result.refusal;
    plan.warnings.push(...(result.warnings ?? []));
  }
  return { objects, refusal };
}

async function validate(objects: readonly ObjectPlan[], context: ObjectContext): Promise<Problem[]> {
  const found = await pLimit(REQUESTS_PER_UNIT).map(
    objects,
    (plan) => plan.problem ?? validateElsewhere(plan, context),
  );
  return found.filter((problem) => problem !== undefined);
}

async function describeSteps(
  steps: readonly PreviewHooks[],
  objects: readonly ObjectPlan[],
  problems: readonly Problem[],
): Promise<Pick<UnitPreview, 'changes' | 'diagnostics' | 'hooks'>> {
  const all: Pick<UnitPreview, 'changes' | 'diagnostics' | 'hooks'> = { changes: [], diagnostics: [] };
  for (const step of steps) {
    const { changes = [], diagnostics = [], hooks } = (await step.describe?.(objects, problems)) ?? {};
    all.changes.push(...changes);
    all.diagnostics.push(...diagnostics);
    if (hooks) all.hooks = [...(all.hooks ?? []), ...hooks];
  }
  return all;
}

function hasDrifted({ change, live }: ObjectPlan, { inventory }: ObjectContext): boolean {
  const entry = change && inventory.get(objectKey(change));
  return entry !== undefined && entry.fingerprint !== (live && fingerprintOf(live));
}

function additionWarningsOf(
  { manifest, live, predicted }: ObjectPlan,
  desired: DesiredUnit,
  context: ObjectContext,
): Diagnostic[] {
  if (!live || context.inventory.get(keyOfObject(live))?.uid !== live.metadata.uid) return [];
  return additionsTo([predicted ?? live], desired).map((finding) =>
    warningAt(manifest.source, 'added-by-hand', `${describeDrift(finding)}; applying leaves them`),
  );
}

/** The server checks nothing in a namespace that does not exist yet. Its schema, at least, is the same in `default`. */
async function validateElsewhere(plan: ObjectPlan, context: ObjectContext): Promise<Problem | undefined> {
  const { change, manifest, body, live, prerequisite } = plan;
  const { client, discovery, team } = context.cluster;
  if (!change?.unvalidated || live || team || prerequisite) return undefined;
  const lookup = (await discovery.current()).lookup(body);
  if (lookup.status !== 'served' || !lookup.resource.namespaced || stageOf(body) === 'custom') return undefined;

  const moved = { ...body, metadata: { ...body.metadata, namespace: 'default' } };
  const target = targetOf(lookup.resource, refOf(moved));
  const { error } = await applyFitted(context.cluster, target, moved, fittingOf(plan, target, context));
  // An address may be held by a Service that this change removes.
  if (!isInvalid(error) || isDenial(error.message) || error.message.includes('already allocated')) return undefined;
  return (await client.get(target, { metadataOnly: true })) ? undefined : refusalOf(manifest, error);
}

/** The server accepts a quota below what is in use. Nothing is evicted, but nothing more can start. */
function quotaWarningsOf({ manifest, live, predicted }: ObjectPlan): Diagnostic[] {
  const hard = valueAt(predicted, 'spec', 'hard');
  if (groupKindOf(manifest.object) !== 'ResourceQuota' || !isJsonObject(hard)) return [];
  return Object.keys(hard).flatMap((resource) => {
    const [limit = '', used = '0'] = [textAt(hard, resource), textAt(live, 'status', 'used', resource)];
    if (limit === textAt(live, 'spec', 'hard', resource) || !(amountOf(limit) < amountOf(used))) return [];
    const message = `${describeRef(refOf(manifest.object))}: ${resource} would be ${limit}, but ${used} is in use; what runs now stays, and more is refused`;
    return warningAt(manifest.source, 'quota-below-use', message);
  });
}
