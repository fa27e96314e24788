import type { Cluster } from '@tenantry/kube';
import {
  DEFAULT_HOOK_TIMEOUT_MS,
  describeRef,
  type Diagnostic,
  type KubeObject,
  refOf,
  sameJson,
} from '@tenantry/model';
import type { Addons } from '../contract/addons.ts';
import type { ApplyTask, Halt } from '../contract/apply-step.ts';
import type { Problem } from '../contract/object-plan.ts';
import { additionsTo, findingsAmong } from '../drift/findings.ts';
import { inspectOnly } from '../drift/report-only.ts';
import { statusCount } from '../health/rule.ts';
import { mustRunToItsEnd } from '../objects/run-once.ts';
import { heldBackAmong } from '../plan/hold-back.ts';
import { planUnit, type UnitPlan } from '../plan/plan-unit.ts';
import { statusOfProblems } from '../plan/problem.ts';
import { teamOf } from '../plan/team-rights.ts';
import { createdAt, hasEnded, isWorkingToAnEnd, phaseOf } from '../pods/pod-status.ts';
import { podsOf } from '../pods/workload-pods.ts';
import { readRecord, RecordExistsError } from '../records/store.ts';
import { runTask, type TaskOutcome, type TaskReport } from '../records/task.ts';
import { confine, ownClientOf } from '../team/confine.ts';
import { Attempt } from './attempt.ts';
import { recordingLateWrites } from './late-writes.ts';

/** Plans the unit, writes what differs in stages, and records the result. It deletes nothing that left the unit. */
export function applyUnit(cluster: Cluster, task: ApplyTask, addons: Addons): Promise<TaskOutcome> {
  return runTask(cluster, task, (record, fence) => {
    const team = teamOf(task, record);
    return recordingLateWrites(cluster.client, (onCheckpoint) =>
      apply(new Attempt(confine(cluster, team), { ...task, team }, record, addons, fence, onCheckpoint)),
    );
  });
}

/** A step that gives a report ends the task. */
async function apply(attempt: Attempt): Promise<TaskReport> {
  const halted = await runBeforePlanHooks(attempt);
  if (halted) return halted;
  await planObjects(attempt);
  return (
    (await reportDriftOnly(attempt)) ??
    (await runAfterPlanHooks(attempt)) ??
    (await stopAtProblems(attempt)) ??
    (await awaitEarlierRun(attempt)) ??
    (await recordResult(attempt, await writeObjects(attempt)))
  );
}

async function runBeforePlanHooks(attempt: Attempt): Promise<TaskReport | undefined> {
  for (const hooks of attempt.hooks) {
    const halt = await hooks.beforePlan?.();
    if (halt) return stop(attempt, halt);
  }
  return undefined;
}

async function planObjects(attempt: Attempt): Promise<void> {
  const { cluster, task, stored, addons } = attempt;
  attempt.plan = await planUnit(cluster, task, stored.inventory, addons);
  // Where objects exist, what follows depends on the record, and may write without saving it first.
  if (task.isFirst && !stored.resourceVersion && attempt.plan.objects.some(({ live }) => live)) {
    const { resourceVersion } = await readRecord(ownClientOf(cluster), task.instance, task.unit);
    if (resourceVersion) throw new RecordExistsError(`${task.unit} has a record`);
  }
}

async function reportDriftOnly(attempt: Attempt): Promise<TaskReport | undefined> {
  const { task, stored, plan } = attempt;
  const inspection = task.drift === 'report' ? inspectOnly(plan.objects, stored, task) : undefined;
  if (!inspection) return undefined;
  const { findings, problems, inventory } = inspection;
  const applied = problems.length === 0;
  const outcome = applied ? await attempt.healthOf(plan.objects) : statusOfProblems(problems);
  const record = await attempt.save({ applied, appliedDigest: task.digest, outcome, inventory });
  // As they would be once healed: a field of git's that someone has edited is no addition.
  const healed = plan.objects.flatMap(({ live, predicted }) => (live && (predicted ?? live)) ?? []);
  const drift = applied ? { findings: [...findings, ...additionsTo(healed, task)], healed: false } : undefined;
  return { record, changes: [], diagnostics: diagnosticsOf(problems, plan), drift };
}

async function runAfterPlanHooks(attempt: Attempt): Promise<TaskReport | undefined> {
  for (const hooks of attempt.hooks) {
    const halt = await hooks.afterPlan?.(attempt.plan.objects);
    if (halt && 'approvalRequest' in halt) return { record: attempt.stored, changes: [], diagnostics: [], ...halt };
    if (halt) return stop(attempt, halt);
  }
  return undefined;
}

async function stopAtProblems(attempt: Attempt): Promise<TaskReport | undefined> {
  const problems = lastingProblemsOf(attempt.plan);
  if (problems.every(({ final, diagnostic }) => !final && diagnostic.code === 'api-unavailable')) return undefined;
  return stop(attempt, { unitStatus: statusOfProblems(problems) }, diagnosticsOf(problems, attempt.plan));
}

async function awaitEarlierRun(attempt: Attempt): Promise<TaskReport | undefined> {
  const { objects, warnings } = attempt.plan;
  for (const { step, live } of objects) {
    if (step !== 'replace' || !live || !mustRunToItsEnd(live)) continue;
    if (await cannotStart(attempt, live)) continue;
    const message = `waiting for the earlier run of ${describeRef(refOf(live))} to end`;
    return stop(attempt, { unitStatus: { state: 'Progressing', message } }, warnings);
  }
  return undefined;
}

/** Such a Job would never end, and keep out the commit that repairs it. It has as long as a hook would. */
async function cannotStart({ health, cluster: { client } }: Attempt, job: KubeObject): Promise<boolean> {
  if (statusCount(job, 'ready')) return false;
  if ((await health.of(job)).status === 'failed') return true;
  const pods = (await podsOf(client, job)).current.filter((pod) => !hasEnded(pod));
  const isStuck = (pod: KubeObject): boolean =>
    phaseOf(pod) === 'Pending' && !isWorkingToAnEnd(pod) && client.now() - createdAt(pod) > DEFAULT_HOOK_TIMEOUT_MS;
  return pods.length > 0 && pods.every(isStuck);
}

async function writeObjects(attempt: Attempt): Promise<Halt | undefined> {
  const { plan, problems } = attempt;
  let halt: Halt | undefined;
  for (const hooks of attempt.hooks) if (problems.length === 0) halt ??= await hooks.beforeWrite?.(plan.objects);
  if (!halt && problems.length === 0) await attempt.write(plan.objects);
  problems.push(...lastingProblemsOf(plan));
  for (const hooks of attempt.hooks) halt ??= await hooks.afterWrite?.(plan.objects);
  return halt;
}

async function recordResult(attempt: Attempt, halt: Halt | undefined): Promise<TaskReport> {
  const { task, stored, plan, problems, changes, written } = attempt;
  const applied = problems.length === 0 && !halt;
  if (applied && task.complete) attempt.inventory.markUnwanted();

  const inventory = attempt.inventory.entries();
  const record = await attempt.save({
    applied,
    appliedDigest: applied ? task.digest : undefined,
    heldBack: heldBackAmong(plan.warnings),
    chart: task.chartDigest ? { digest: task.chartDigest, sourceDigest: task.sourceDigest } : undefined,
    outcome:
      problems.length > 0
        ? statusOfProblems(problems, task.unit)
        : (halt?.unitStatus ?? (await attempt.healthOf(plan.objects))),
    inventory,
    // A unit that has left its team keeps the mark until it is applied, as its records hold what the team wrote.
    ...(applied && !task.team && { team: undefined, teamDirectory: undefined }),
    ...(applied &&
      task.complete &&
      !inventory.some(({ unwanted }) => unwanted) && { removal: undefined, awaitingConfirmation: undefined }),
  });
  const healed = findingsAmong(written.keys(), stored, task).values();
  const drift = { findings: [...healed, ...additionsTo(attempt.liveOf(plan.objects), task)], healed: true };
  // What it has begun to wait for is likely to come in this very pass.
  const isNewWait = record.outcome.awaits && !sameJson(record.outcome.awaits, stored.outcome.awaits);
  const recheckAt = isNewWait ? Date.now() : halt?.recheckAt;
  return { record, changes, diagnostics: diagnosticsOf(problems, plan), drift, recheckAt };
}

/** Ends the task before anything is written. */
async function stop(
  attempt: Attempt,
  { unitStatus, recheckAt }: Halt,
  diagnostics: Diagnostic[] = [],
): Promise<TaskReport> {
  return { record: await attempt.save({ outcome: unitStatus }), changes: [], diagnostics, recheckAt };
}

/** Those that writing cannot lift. Others, such as a refusal by admission, may go once an earlier stage is written. */
function lastingProblemsOf({ objects }: UnitPlan): Problem[] {
  return objects
    .filter(({ problem, step }) => problem?.final === true || step === 'skip')
    .flatMap(({ problem }) => problem ?? []);
}

function diagnosticsOf(problems: readonly Problem[], { warnings }: UnitPlan): Diagnostic[] {
  // A preview tells what comes later. Once applying is over, the unit's state tells what is left.
  return [...problems.map(({ diagnostic }) => diagnostic), ...warnings].filter(({ code }) => code !== 'applied-later');
}
