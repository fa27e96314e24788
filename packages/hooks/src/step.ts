import {
  type ApplyHooks,
  type ApplyRun,
  type ApplyStep,
  changesMoreThanMarks,
  type DesiredUnit,
  hookStateOf,
  type HookState,
  isAsLastApplied,
  isInstalledByOtherTool,
  type ObjectPlan,
  refOfEntry,
  stageOf,
  startPlan,
  type UnitRecord,
} from '@tenantry/apply';
import { digestOf, isSecret, type Manifest, manifestKey, objectKey, withoutSecretValues } from '@tenantry/model';
import type { HookRunner } from './hook-runner.ts';
import { hooksOf, runsToAnEnd } from './order.ts';
import { planRun, type RunPlan, type SyncEvent } from './plan-run.ts';
import { previewHooks, stepsBetween } from './preview.ts';
import { keysOf, Sync } from './sync.ts';
import { teardownWithHooks } from './teardown.ts';

/** Hooks and waves for every unit that is no chart. A chart's step goes through the same, around Helm's record. */
export const hooksStep: ApplyStep = {
  apply: (attempt) => (attempt.task.helm ? {} : applyWithHooks(attempt)),

  preview: (preview) => ({
    async describe(plans, problems) {
      const { desired, record } = preview;
      if (desired.helm || problems.length > 0) return {};
      return previewHooks(preview, plans, planOf(desired, record, plans).run);
    },
  }),

  teardown: (record) => record.hooks && teardownWithHooks(record, record.hooks, { fieldsOf: (hooks) => ({ hooks }) }),

  hooksBetween: (before, after, changes) => ((after ?? before)?.helm ? [] : stepsBetween(before, after, changes)),
};

function applyWithHooks(attempt: ApplyRun): ApplyHooks {
  const { task, stored } = attempt;
  const sync = new Sync(attempt, stateOf(task, stored));
  const { runner } = sync;
  return {
    inventory: (recorded) => sync.inventory(recorded),
    beforePlan: () => sync.beforePlan(),
    beforeWrite(plans) {
      const plan = planOf(task, stored, plans);
      if (plan.begins) releaseFormerHooks(attempt, runner);
      return sync.beforeWrite(plans, plan, ({ body }) => stageOf(body) === 'foundation');
    },
    afterWrite: (plans) =>
      sync.afterWrite(plans, () => {
        runner.state = { ...runner.state, deployed: task.digest, deployedHooks: printOf(task.hooks) };
      }),
    state() {
      const { hookObjects, savedHooks, run } = runner.state;
      return { hooks: (task.hooks ?? hookObjects ?? savedHooks ?? run) ? runner.state : undefined };
    },
  };
}

/** What is no hook any more is applied or pruned like any object. A Job that has gone from git is deleted at once. */
function releaseFormerHooks(attempt: ApplyRun, runner: HookRunner<HookState>): void {
  const [hooks, regular] = [keysOf(attempt.task.hooks), keysOf(attempt.task.manifests)];
  const recorded = new Set(attempt.stored.inventory.map(objectKey));
  for (const entry of runner.state.hookObjects ?? []) {
    const key = objectKey(entry);
    if (hooks.has(key) || (runsToAnEnd(entry) && !regular.has(key))) continue;
    if (!recorded.has(key)) attempt.addToInventory([refOfEntry(entry)]);
    runner.note(entry, undefined);
  }
}

/** A unit may have been a chart, or been applied before it had any hook. */
function stateOf({ digest }: DesiredUnit, record: UnitRecord | undefined): HookState {
  if (record?.hooks) return record.hooks;
  const { hookObjects, savedHooks } = hookStateOf(record) ?? {};
  return { hookObjects, savedHooks, deployed: record && isAsLastApplied(record, digest) ? digest : undefined };
}

function planOf(desired: DesiredUnit, record: UnitRecord | undefined, plans: readonly ObjectPlan[]): RunPlan {
  const state = stateOf(desired, record);
  if (!desired.hooks && !state.hookObjects) return { run: undefined, begins: false };
  const identity = { digest: desired.digest, print: printOf([...desired.manifests, ...(desired.hooks ?? [])]) };
  return planRun(hooksOf(desired), state.run, identity, eventOf(desired, record, state, plans));
}

function eventOf(
  desired: DesiredUnit,
  record: UnitRecord | undefined,
  { deployed, deployedHooks, run }: HookState,
  plans: readonly ObjectPlan[],
): SyncEvent | undefined {
  const contents = plans.filter(({ body }) => stageOf(body) !== 'foundation');
  const exists = contents.some(({ live }) => live);
  if (run?.event === 'delete' && run.phase !== 'pre' && !exists) return 'install';
  // A change that was left half written is undone by another.
  const isHalfWritten = run?.phase === 'sync';
  if (deployed === desired.digest && !isHalfWritten) return undefined;
  const recorded = new Map(record?.inventory.filter((entry) => !entry.unwanted).map((one) => [objectKey(one), one]));
  const wasApplied = [...recorded.values()].some((entry) => entry.uid && stageOf(entry) !== 'foundation');
  if (deployed === undefined && !exists && !wasApplied) return 'install';
  if (
    deployed === undefined &&
    !run &&
    !record?.appliedDigest &&
    isInstalledByOtherTool(plans, record?.inventory ?? [])
  )
    return contents.some(changesMoreThanMarks) ? 'upgrade' : undefined;

  // The digest also changes with what gives the same objects, such as a comment in a kustomization.
  const isEdited = ({ manifest, digest, body }: ObjectPlan): boolean =>
    isSecret(body) || digest !== recorded.get(manifestKey(manifest))?.digest;
  const { hooks = [], manifests } = desired;
  const wanted = keysOf([...manifests, ...hooks]);
  const hasNewHooks =
    deployedHooks === undefined
      ? hooks.map((hook) => startPlan(hook, desired)).some(isEdited)
      : deployedHooks !== printOf(hooks) || hooks.some(({ object }) => isSecret(object));
  const changes =
    plans.some((plan) => plan.change && isEdited(plan)) || [...recorded.keys()].some((key) => !wanted.has(key));
  return isHalfWritten || changes || hasNewHooks ? 'upgrade' : undefined;
}

/** It is stored, so it leaves out the values of Secrets: a weak password could be guessed from it. */
function printOf(manifests: readonly Manifest[] = []): string {
  return digestOf(manifests.map(({ object }) => digestOf(withoutSecretValues(object))).sort()).slice(0, 16);
}
