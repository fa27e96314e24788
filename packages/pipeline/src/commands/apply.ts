import { setTimeout as sleep } from 'node:timers/promises';
import { type Diagnostic, formatDuration, type Result, type UnitResult, UnreachableError } from '@tenantry/model';
import { byId, tidy } from '../results.ts';
import { instanceOf } from '../source/selection.ts';
import { type Snapshot, withAllConfirmed } from '../source/snapshot.ts';
import { localStages } from '../stages.ts';
import { isWaitingForDependency } from '../sync/apply-units.ts';
import { Reconciler, type SyncOutcome } from '../sync/reconciler.ts';
import type { DiffOptions } from './diff.ts';

const TIMES_GIVING_WAY = 3;
/** A pass can unblock the next: a new CRD, a saved address, two units that need each other's namespaces. */
const EXTRA_PASSES = 5;

export interface ApplyOptions extends DiffOptions {
  /** Also wait for health, and for deleted objects to go. Dependencies are always waited for. */
  wait: boolean;
  timeoutMs: number;
}

/** Makes the cluster match, once: runs passes until nothing is left that this command should wait for. */
export async function applySnapshot(snapshot: Snapshot, options: ApplyOptions): Promise<Result> {
  const { catalog } = snapshot;
  const { cluster, renderer, signal, onProgress, timeoutMs } = options;
  const instance = instanceOf(catalog);
  if (!instance) return { revision: catalog.revision, units: [], diagnostics: [...catalog.diagnostics] };

  const reconciler = await Reconciler.open({
    instance: instance.name,
    cluster,
    renderer,
    stages: localStages(cluster, renderer),
  });
  const source = options.confirmPrune ? withAllConfirmed(snapshot) : snapshot;
  const deadline = Date.now() + timeoutMs;
  const passes: SyncOutcome[] = [];
  let units = options.units;
  for (let verify = true, extra = 0; ;) {
    const outcome = await reconciler.sync(source, { units, verify, signal, onProgress });
    signal?.throwIfAborted();
    passes.push(outcome);
    if (passes.filter(({ superseded }) => superseded).length > TIMES_GIVING_WAY) {
      throw new UnreachableError(
        `something else is syncing the instance "${instance.name}"; stop it, or push to the branch that it follows`,
      );
    }
    units = units?.filter((id) => !outcome.departed.some((unit) => unit.id === id));
    if (units?.length === 0 && options.units?.length) return merged(passes, []);

    verify = outcome.superseded || (mayGetFurther(outcome) && extra++ < EXTRA_PASSES);
    if (verify) continue;
    const awaited = awaitedAmong(outcome.result.units, options.wait);
    if (awaited.length === 0 || outcome.wakeAt === undefined)
      return merged(passes, awaited.filter(isWaitingForDependency), 'not applied');
    if (Date.now() >= deadline) return merged(passes, awaited, `not ready after ${formatDuration(timeoutMs)}`);

    const total = outcome.result.units.length;
    onProgress?.({ activity: 'waiting', done: total - awaited.length, total, unit: awaited[0]?.id });
    await sleep(Math.max(0, Math.min(outcome.wakeAt, deadline) - Date.now()), undefined, { signal });
    await reconciler.reload();
  }
}

function mayGetFurther({ result, wakeAt }: SyncOutcome): boolean {
  const changed = result.units.some(({ changes }) => changes.length > 0);
  const failed = result.units.some(({ state }) => state === 'Failed');
  return changed && (failed || (wakeAt ?? Infinity) <= Date.now());
}

function awaitedAmong(units: readonly UnitResult[], wait: boolean): UnitResult[] {
  const hopeful = units.filter(
    ({ state, message }) => state === 'Progressing' && !/^suspended|, which has Failed$/.test(message),
  );
  const deleting = units.filter(({ state, message }) => state !== 'Failed' && message.includes(' is being deleted'));
  const waiting = units.filter(isWaitingForDependency);
  const moving = hopeful.filter((unit) => !isWaitingForDependency(unit));
  const reachable = moving.length > 0 || waiting.length === units.length ? waiting : [];
  return wait ? [...moving, ...deleting, ...reachable] : reachable;
}

/** The last pass's states with every pass's changes. `late` units have Failed, as far as this command goes. */
function merged(passes: readonly SyncOutcome[], late: readonly UnitResult[], cause = ''): Result {
  const last = passes.at(-1)?.result;
  const units = new Map<string, UnitResult>();
  for (const unit of passes.flatMap(({ result, departed }) => [...result.units, ...departed])) {
    units.set(unit.id, { ...unit, changes: [...(units.get(unit.id)?.changes ?? []), ...unit.changes] });
  }
  for (const { id, message } of late) {
    const unit = units.get(id);
    if (unit) units.set(id, { ...unit, state: 'Failed', message: `${cause}: ${message}` });
  }

  // An error of an earlier pass counts only while its unit still stands at it.
  const messages = [...units.values()].map(({ message }) => message);
  const stands = ({ severity, message }: Diagnostic): boolean =>
    severity === 'warning' || messages.some((text) => text.includes(message));
  const earlier = passes.slice(0, -1).flatMap(({ result }) => result.diagnostics.filter(stands));
  return {
    revision: last?.revision ?? '',
    units: byId([...units.values()]),
    diagnostics: tidy([...(last?.diagnostics ?? []), ...earlier]),
  };
}
