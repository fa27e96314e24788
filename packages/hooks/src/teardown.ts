import {
  type Doomed,
  type Fate,
  givesAccess,
  type HookRun,
  type HookState,
  type InventoryEntry,
  isDue,
  isOfGrant,
  type Owner,
  type PruneRun,
  refOfEntry,
  type Removal,
  retiresWhole,
  stageOf,
  type Teardown,
  type TeardownProgress,
  type UnitRecord,
} from '@tenantry/apply';
import type { Cluster } from '@tenantry/kube';
import { type Hook, hookOf, isCrd, objectKey, secretValuesOf } from '@tenantry/model';
import { HookObjects } from './hook-objects.ts';
import { HookRunner, type RunnerState } from './hook-runner.ts';
import { hooksFor, runsToAnEnd } from './order.ts';
import { eraseSavedHooks, readSavedHooks } from './saved-hooks.ts';
import { stepsAhead } from './waves.ts';

const START: HookRun = { event: 'delete', phase: 'pre', done: 0, digest: '', print: '' };

export interface DeleteHooks {
  hooks: Hook[];
  /** What no message may show. */
  hidden: string[];
  /** Why none may run, and nothing be deleted. */
  refusal?: string;
}

/** What a step adds to the removal of its units. */
interface Uninstaller<State> {
  /** Where the record keeps the state. */
  fieldsOf(state: State | undefined): Partial<UnitRecord>;
  /** Delete hooks that the step keeps itself. */
  mayHaveHooks?: boolean;
  readHooks?(cluster: Cluster, owner: Owner): Promise<DeleteHooks>;
  /** Called once all has been deleted, unless the unit was let go. */
  finish?(run: PruneRun): Promise<void>;
}

interface UninstallProgress<State> extends Pick<TeardownProgress, 'halt' | 'leftovers'> {
  /** Undefined once the unit has been let go. */
  state: State | undefined;
}

export function teardownWithHooks<State extends RunnerState>(
  record: UnitRecord,
  stored: State,
  step: Uninstaller<State>,
): Teardown {
  return {
    mayHaveHooks: step.mayHaveHooks === true || stored.savedHooks !== undefined,
    extraObjects: hookEntriesOf(stored),
    async hooksAhead(cluster, removal, fates) {
      if (stored.run?.event === 'delete' || !removal.removed) return [];
      if (isBeingLetGo(stored, fates) || movesToAnotherUnit(record, removal)) return [];
      const { hooks, refusal } = await deleteHooksOf(cluster, removal, stored, step);
      return refusal ? [] : stepsAhead(hooks, START);
    },
    leftoversAhead: (removal, fates, now) =>
      !removal.removed || isBeingLetGo(stored, fates)
        ? []
        : leftoversOf(stored, record, movesToAnotherUnit(record, removal), now),
    async run(run) {
      const { state, ...progress } = await uninstall(run, stored, step);
      async function eraseHooks(): Promise<void> {
        if (!stored.savedHooks) return;
        await run.fence();
        await eraseSavedHooks(run.cluster, run.task);
      }
      async function finish(): Promise<void> {
        await step.finish?.(run);
        await eraseHooks();
      }
      if (!state) await eraseHooks();
      return { ...progress, state: step.fieldsOf(state), finish: state && finish };
    },
  };
}

/** Deletes a removed unit's objects between its delete hooks. Namespaces and CRDs go last, as hooks need them. */
async function uninstall<State extends RunnerState>(
  run: PruneRun,
  state: State,
  step: Uninstaller<State>,
): Promise<UninstallProgress<State>> {
  const { cluster, task: removal, record, fates, now, ownership, health, fence } = run;
  const doomed = fates.filter((fate) => fate.fate === 'doomed');
  const hasBegun = state.run?.event === 'delete';
  const isLetGo = !hasBegun && isBeingLetGo(state, fates);
  if (isLetGo || state.run?.phase === 'over') {
    await run.remove(doomed);
    return { state: isLetGo ? undefined : state };
  }

  const goesAtOnce = ({ entry }: Doomed): boolean => retiresWhole(removal) && givesAccess(entry);
  await run.remove(doomed.filter(goesAtOnce));
  const rest = doomed.filter((fate) => !goesAtOnce(fate));
  if (!hasBegun && rest.length > 0 && !rest.some((fate) => isDue(fate, now))) return { state };

  // A stray field in a hook must not stop a removal, when git no longer has the hook to correct.
  const objects = new HookObjects(cluster, { ...removal, dropsUnknownFields: true }, ownership, health, fence);
  const runner = new HookRunner(state, objects, (next) => run.checkpoint(step.fieldsOf(next)));
  const busy = hasBegun ? undefined : await runner.awaitRunningHook();
  if (busy) return { state, halt: busy };

  const moves = !hasBegun && removal.doubt === undefined && movesToAnotherUnit(record, removal);
  const found = moves ? undefined : await deleteHooksOf(cluster, removal, state, step);
  if (found?.refusal)
    return { state, halt: { unitStatus: { state: 'Failed', message: `nothing more is deleted: ${found.refusal}` } } };
  const hooks = found?.hooks ?? [];
  runner.hidden = found?.hidden ?? [];
  if (!moves && stepsAhead(hooks, START).length === 0 && !state.hookObjects) {
    await run.remove(rest);
    return { state };
  }
  const unknown = fates.find((fate) => fate.fate === 'unknown');
  if (!hasBegun && (unknown || removal.doubt)) {
    const message = `nothing more is deleted: ${unknown?.cause ?? removal.doubt ?? ''}`;
    return { state, halt: { unitStatus: { state: 'Failed', message } } };
  }

  if (!hasBegun) runner.setRun(START);
  if (!moves) {
    const before = runner.state.run?.phase === 'pre' ? await runner.advance(hooks) : undefined;
    if (before) return { state: runner.state, halt: before };
    if (hooksFor(hooks, START).length > 0) await runner.save(runner.state);
    // The operator is held until these CRDs have taken their resources.
    const goesEarly = (entry: InventoryEntry): boolean =>
      isCrd(entry) && Boolean(removal.operatorHold?.crds?.includes(entry.name));
    const contents = rest.filter(
      ({ entry, goesWith }) => (stageOf(entry) !== 'foundation' || goesEarly(entry)) && !goesWith,
    );
    if (!(await run.remove(contents)) || unknown) return { state: runner.state };

    if (runner.state.run?.phase === 'pre') runner.setRun({ ...START, phase: 'post' });
    const after = await runner.advance(hooks);
    if (after) return { state: runner.state, halt: after };
  }

  await runner.endRun({ ...START, phase: 'over' });
  const leftovers = leftoversOf(runner.state, record, moves, now);
  if (moves) await run.remove(rest);
  else if (leftovers.length === 0) await run.remove(rest.filter(({ entry }) => stageOf(entry) === 'foundation'));
  return { state: runner.state, leftovers };
}

async function deleteHooksOf<State extends HookState>(
  cluster: Cluster,
  owner: Owner,
  { savedHooks }: State,
  step: Uninstaller<State>,
): Promise<DeleteHooks> {
  const own = (await step.readHooks?.(cluster, owner)) ?? { hooks: [], hidden: [] };
  const saved = savedHooks && (await readSavedHooks(cluster, owner));
  if (!saved) return own;
  return {
    ...own,
    hooks: [...own.hooks, ...saved.objects.map(hookOf)],
    hidden: [...own.hidden, ...saved.hidden, ...saved.objects.flatMap(secretValuesOf)],
  };
}

function hookEntriesOf({ hookObjects = [] }: HookState): InventoryEntry[] {
  return hookObjects.map(refOfEntry);
}

/** Its objects stay, so nothing may clean up after them, and a release is left for Helm to go on with. */
function isBeingLetGo({ kept }: HookState, fates: readonly Fate[]): boolean {
  if (kept) return true;
  const contents = fates.filter(
    ({ fate, entry }) => fate === 'doomed' && stageOf(entry) !== 'foundation' && !isOfGrant(entry),
  );
  return contents.length === 0 && fates.some((fate) => fate.fate === 'protected' && !fate.byHelm);
}

/** Its objects live on, so nothing may clean up after them. */
function movesToAnotherUnit({ inventory }: UnitRecord, { drop, hooksMove }: Removal): boolean {
  if (hooksMove) return true;
  const dropped = new Set(drop);
  return inventory.some(
    (entry) => !entry.unwanted && stageOf(entry) !== 'foundation' && !dropped.has(objectKey(entry)),
  );
}

function leftoversOf(state: HookState, { inventory }: UnitRecord, moves: boolean, now: number): InventoryEntry[] {
  const recorded = new Set(inventory.map(objectKey));
  // Their grace period is the unit's, and does not start again.
  const retiredAt =
    inventory
      .flatMap((entry) => entry.retiredAt ?? [])
      .sort()
      .at(-1) ?? new Date(now).toISOString();
  const graceMs = inventory.find((entry) => entry.graceMs)?.graceMs;
  const isEnded = inventory.length > 0 && inventory.every(({ confirmed }) => confirmed === 'now');
  return hookEntriesOf(state)
    .filter((entry) => !recorded.has(objectKey(entry)) && (!moves || runsToAnEnd(entry)))
    .map((entry) => ({ ...entry, unwanted: true, retiredAt, graceMs, confirmed: isEnded ? 'now' : undefined }));
}
