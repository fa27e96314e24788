import {
  type ApplyRun,
  type Halt,
  hasHealth,
  type InventoryEntry,
  type ObjectPlan,
  refOfEntry,
  stageOf,
} from '@tenantry/apply';
import {
  describeRef,
  type Hook,
  hookOf,
  isParametersSecret,
  keepMarkOf,
  type Manifest,
  manifestKey,
  objectKey,
  refOf,
  stringifyJson,
} from '@tenantry/model';
import { HookObjects } from './hook-objects.ts';
import { HookRunner, type RunnerState } from './hook-runner.ts';
import { awaitsHealth, hooksFor, hooksOf, runsToAnEnd } from './order.ts';
import { goesInWaves, type RunPlan } from './plan-run.ts';
import { eraseSavedHooks, saveHooks } from './saved-hooks.ts';
import { wavesOf } from './waves.ts';

/** A custom resource need not say which spec its status is about, so its controller gets this long to react. */
const FIRST_STATUS_MS = 2000;

/** Takes one attempt to apply a unit through its hooks and waves, as far as it can go without waiting. */
export class Sync<State extends RunnerState> {
  readonly runner: HookRunner<State>;
  readonly #hooks: readonly Hook[];
  readonly #regular: ReadonlySet<string>;

  constructor(
    private readonly attempt: ApplyRun,
    state: State,
  ) {
    const { cluster, task, stored, ownership, health, fence } = attempt;
    this.#hooks = hooksOf(task);
    this.#regular = keysOf(task.manifests);
    const objects = new HookObjects(cluster, task, ownership, health, fence, this.#regular);
    this.runner = new HookRunner(state, objects, () => attempt.checkpoint());

    // What was applied as an ordinary object, or by another unit, is from now on this unit's hook object.
    const [hooks, known] = [keysOf(task.hooks), new Set(state.hookObjects?.map(objectKey))];
    for (const entry of [...stored.inventory, ...task.handedOver])
      if (hooks.has(objectKey(entry)) && !known.has(objectKey(entry))) this.runner.note(entry, refOfEntry(entry));
  }

  /** An object that is now a hook's must not be pruned for having left the manifest. */
  inventory(recorded: readonly InventoryEntry[]): InventoryEntry[] {
    const keys = new Set(this.runner.state.hookObjects?.map(objectKey).filter((key) => !this.#regular.has(key)));
    return recorded.filter((entry) => !keys.has(objectKey(entry)));
  }

  /** Looking at a running hook costs one request, and planning many. */
  async beforePlan(): Promise<Halt | undefined> {
    const { stored, task } = this.attempt;
    const { syncFail } = this.runner.state;
    const isCurrent = syncFail?.digest === task.digest;
    const failing = await (isCurrent ? this.#advanceSyncFail() : this.runner.awaitRunningHook('syncFail'));
    if (failing) return isCurrent ? { ...failing, unitStatus: stored.outcome } : failing;
    return this.runner.awaitRunningHook();
  }

  /** The pre-hooks, and then the waves. `isEarly` picks the new objects that the pre-hooks may need. */
  async beforeWrite(
    plans: readonly ObjectPlan[],
    { run, begins }: RunPlan,
    isEarly: (plan: ObjectPlan) => boolean,
  ): Promise<Halt | undefined> {
    const { attempt, runner } = this;
    runner.setRun(run);
    if (begins) {
      runner.state = { ...runner.state, syncFail: undefined };
      const names = new Set(this.#hooks.map(({ object: { kind, metadata } }) => `${kind}/${metadata.name}`));
      await runner.deleteObjects((entry) => runsToAnEnd(entry) && !names.has(`${entry.kind}/${entry.name}`));
    }
    if (run?.phase === 'pre') {
      const goesFirst = ({ body }: ObjectPlan): boolean =>
        isParametersSecret(body) ||
        (stageOf(body) === 'foundation' && !attempt.task.helm && hooksFor([hookOf(body)], run).length > 0);
      if (hooksFor(this.#hooks, run).length > run.done)
        await attempt.write(plans.filter((plan) => (!plan.live && isEarly(plan)) || goesFirst(plan)));
      if (attempt.problems.length > 0) return undefined;
      const halt = await runner.advance(this.#hooks);
      if (halt) return this.#withSyncFail(halt);
      runner.setRun({ ...run, phase: 'sync', done: 0, turn: undefined, failure: undefined, failures: undefined });
    }
    if (!goesInWaves(attempt.stored, attempt.task.digest, run)) return undefined;
    return this.#withSyncFail(await this.#writeWaves(plans));
  }

  /** The post-hooks. `record` notes that the objects are all written. */
  async afterWrite(plans: readonly ObjectPlan[], record: () => Promise<void> | void): Promise<Halt | undefined> {
    const { attempt, runner } = this;
    // The problems say why the unit has failed. One that waits for another unit is no failure.
    if (attempt.problems.some(({ awaits }) => !awaits))
      return this.#withSyncFail({ unitStatus: { state: 'Failed', message: '' } });
    if (attempt.problems.length > 0) return undefined;
    const { run } = runner.state;
    // Once the change is recorded, only the saved run tells that post-hooks are owed.
    if (run?.phase === 'sync') await runner.save(runner.state);
    await this.#saveDeleteHooks();
    runner.state = { ...runner.state, kept: keepMarkOf(attempt.task) ? true : undefined };
    await record();
    if (run?.phase === 'sync') runner.setRun({ ...run, phase: 'post', done: 0 });

    const halt = await this.#runPostHooks(plans);
    if (!halt) await runner.endRun();
    return this.#withSyncFail(halt);
  }

  async #writeWaves(plans: readonly ObjectPlan[]): Promise<Halt | undefined> {
    const { attempt, runner } = this;
    const waves = wavesOf(plans, this.#hooks, attempt.task.helm !== undefined);
    let healthy = 0;
    for (const [index, { wave, items }] of waves.entries()) {
      const { run } = runner.state;
      const isDue = ({ weight }: Hook): boolean => weight <= wave;
      const next = run && hooksFor(this.#hooks, run)[run.done];
      if (!items.some(({ change }) => change) && !(next && isDue(next))) continue;
      for (const earlier of waves.slice(healthy, index)) {
        const halt = await this.#awaitHealth(earlier.items, `sync wave ${earlier.wave}`);
        if (halt) return { ...halt, unitStatus: { ...halt.unitStatus, wave: earlier.wave } };
      }
      healthy = index;
      await attempt.write(items);
      if (attempt.problems.length > 0) return undefined;
      const halt = await runner.advance(this.#hooks, { isDue });
      if (halt) return halt;
    }
    return undefined;
  }

  async #runPostHooks(plans: readonly ObjectPlan[]): Promise<Halt | undefined> {
    const { runner } = this;
    const start = runner.state.run;
    if (!start) return undefined;
    const first = hooksFor(this.#hooks, start).findIndex((hook) => awaitsHealth(hook, start));
    const hasBegun = first < 0 || start.done > first || (start.done === first && start.turn !== undefined);
    if (hasBegun) return runner.advance(this.#hooks);
    return (
      (await runner.advance(this.#hooks, { isDue: (hook) => !awaitsHealth(hook, start) })) ??
      (await this.#awaitHealth(plans, 'the post-sync hooks', 'before')) ??
      (await runner.advance(this.#hooks))
    );
  }

  async #awaitHealth(plans: readonly ObjectPlan[], subject: string, relation = 'in'): Promise<Halt | undefined> {
    const { cluster, written } = this.attempt;
    const halt = (state: Halt['unitStatus']['state'], cause: string): Halt => ({
      unitStatus: {
        state,
        message: `${state === 'Progressing' ? 'waiting' : 'stopped'} ${relation} ${subject}: ${cause}`,
      },
    });
    const { state, message } = await this.attempt.healthOf(plans);
    // Health can return with no new commit, which a Blocked unit would wait for.
    if (state !== 'Ready') return halt(state === 'Progressing' ? state : 'Failed', message);
    const unwritten = plans.find(({ step, awaited, problem }) => step === 'skip' && (awaited ?? problem));
    if (unwritten) return halt('Progressing', `the kind of ${describeRef(refOf(unwritten.body))} is not served yet`);
    const fresh = plans.find((plan) => plan.change && written.has(plan) && isCustom(plan));
    if (!fresh) return undefined;
    const recheckAt = cluster.client.now() + FIRST_STATUS_MS;
    return { ...halt('Progressing', `${describeRef(refOf(fresh.body))} has just been written`), recheckAt };
  }

  /** Starts the SyncFail hooks, the first time that a run fails. */
  async #withSyncFail(halt: Halt | undefined): Promise<Halt | undefined> {
    const { run, syncFail } = this.runner.state;
    if (!halt || halt.unitStatus.state === 'Progressing' || !run || syncFail) return halt;
    const start = { event: run.event, digest: run.digest, print: run.print, phase: 'fail', done: 0 } as const;
    if (hooksFor(this.#hooks, start).length === 0) return halt;
    this.runner.setRun(start);
    return { ...halt, recheckAt: (await this.#advanceSyncFail())?.recheckAt };
  }

  /** One that fails is not tried again, and ends them. */
  async #advanceSyncFail(): Promise<Halt | undefined> {
    const { runner } = this;
    const halt = await runner.advance(this.#hooks, { slot: 'syncFail' });
    if (halt?.unitStatus.state === 'Progressing') return halt;
    const { syncFail } = runner.state;
    if (halt && syncFail) runner.setRun({ ...syncFail, done: this.#hooks.length, turn: undefined });
    return undefined;
  }

  async #saveDeleteHooks(): Promise<void> {
    const { cluster, task, fence } = this.attempt;
    const objects = this.#hooks
      .filter(({ byHelm, events }) => !byHelm && events.some((event) => event.endsWith('-delete')))
      .map(({ object }) => object);
    if (objects.length === 0 && !this.runner.state.savedHooks) return;
    const text = stringifyJson(objects);
    const hidden = (task.secrets ?? []).filter((value) => text.includes(stringifyJson(value).slice(1, -1)));
    await fence();
    await (objects.length > 0 ? saveHooks(cluster, task, { objects, hidden }) : eraseSavedHooks(cluster, task));
    const savedHooks = objects.length > 0 ? objects.map(refOf).map(objectKey) : undefined;
    this.runner.state = { ...this.runner.state, savedHooks };
  }
}

export function keysOf(manifests: readonly Manifest[] = []): Set<string> {
  return new Set(manifests.map(manifestKey));
}

function isCustom({ body }: ObjectPlan): boolean {
  return hasHealth(body) && stageOf(body) === 'custom';
}
