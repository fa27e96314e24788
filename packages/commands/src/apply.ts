import { setTimeout as sleep } from 'node:timers/promises';
import type { Ansible } from '@tenantry/ansible';
import { readInstances } from '@tenantry/apply';
import { PlaysInProcess } from '@tenantry/kinds';
import {
  type Diagnostic,
  formatDuration,
  kindOfId,
  type Result,
  type UnitResult,
  UnreachableError,
} from '@tenantry/model';
import type { Network } from '@tenantry/net';
import {
  byId,
  instanceOf,
  localStages,
  Reconciler,
  type Snapshot,
  type SyncOutcome,
  TargetGuard,
  tidy,
  type Wait,
  withAllConfirmed,
} from '@tenantry/pipeline';
import { dryRunPods, RolloutHost } from '@tenantry/rollouts';
import { ADDONS } from './addons.ts';
import { type DiffOptions, gatesOf } from './diff.ts';

const TIMES_GIVING_WAY = 3;
/** A pass can unblock the next: a new CRD, a saved address, two units that need each other's namespaces. */
const EXTRA_PASSES = 5;

export interface ApplyOptions extends DiffOptions {
  /** Also wait for health, and for deleted objects to go. Dependencies and pre-hooks are always waited for. */
  wait: boolean;
  /** Counts from the end of the last play, as each has a time-out of its own. */
  timeoutMs: number;
  ansible: Ansible;
  network: Network;
  /** How many plays run at once. The default is one. */
  ansibleConcurrency?: number;
  /** A pass has given way to another's, so the result may lack some of what it wrote. */
  onSuperseded?: () => void;
}

/** Makes the cluster match, once: runs passes until nothing is left that this command should wait for. */
export async function applySnapshot(snapshot: Snapshot, options: ApplyOptions): Promise<Result> {
  const { cluster, ansible, signal } = options;
  const runner = new PlaysInProcess({ cluster, ansible, signal }, options.ansibleConcurrency ?? 1);
  try {
    return await converge(snapshot, options, runner);
  } finally {
    await runner.plays.close();
  }
}

async function converge(snapshot: Snapshot, options: ApplyOptions, runner: PlaysInProcess): Promise<Result> {
  const { catalog } = snapshot;
  const { cluster, renderer, signal, onProgress, timeoutMs } = options;
  const instance = instanceOf(catalog);
  if (!instance) return { revision: catalog.revision, units: [], diagnostics: [...catalog.diagnostics] };

  const { name } = instance;
  const { confirmTarget } = options;
  // Opening installs Tenantry's CRDs, which a refusal must come before.
  await new TargetGuard(cluster, name, { confirmTarget }).check(snapshot);
  const reconciler = await Reconciler.open({
    instance: name,
    confirmTarget,
    cluster,
    renderer,
    stages: localStages(cluster, renderer, ADDONS),
    gates: gatesOf(options),
    addons: ADDONS,
    hosts: [runner.plays, new RolloutHost(options.network, (pods) => dryRunPods(cluster, pods))],
  });
  const source = options.confirmPrune ? withAllConfirmed(snapshot) : snapshot;
  const before = (await readInstances(cluster.client)).get(name);
  let deadline = Date.now() + timeoutMs;
  const passes: SyncOutcome[] = [];

  /** Runs passes for as long as each can get further without waiting. */
  async function advance(verifyFirst: boolean): Promise<SyncOutcome> {
    for (let count = 0; ; count++) {
      const units = stillThere(options.units, passes);
      // To go on beside a sync of another revision would be to undo each other's work.
      if (passes.length > 0) {
        const latest = (await readInstances(cluster.client)).get(name);
        if (latest?.sync !== before?.sync && latest?.revision !== catalog.revision) throw concurrentSyncError(name);
      }
      const outcome = await reconciler.sync(source, { units, verify: verifyFirst || count > 0, signal, onProgress });
      signal?.throwIfAborted();
      passes.push(outcome);
      if (outcome.superseded) options.onSuperseded?.();
      if (passes.filter(({ superseded }) => superseded).length > TIMES_GIVING_WAY) throw concurrentSyncError(name);
      const nothingLeft = Boolean(units?.length) && stillThere(units, [outcome])?.length === 0;
      const again = outcome.superseded || (count < EXTRA_PASSES && mayGetFurther(outcome));
      if (nothingLeft || !again) return outcome;
    }
  }

  let outcome = await advance(true);
  for (;;) {
    const { result, waits, wakeAt } = outcome;
    if (runner.isUnsettled(waits)) {
      const running = waits.filter(({ on }) => on === 'run');
      const total = result.units.filter(({ id }) => kindOfId(catalog, id)?.runner?.everyPass).length;
      onProgress?.({ activity: 'running', done: total - running.length, total, unit: running[0]?.id });
      await runner.nextEvent(wakeAt, signal);
      deadline = Date.now() + timeoutMs;
      await reconciler.reload();
      outcome = await advance(false);
      continue;
    }
    const unapplied = waits.filter(({ on }) => on === 'dependency' || on === 'stalled-dependency');
    const awaited = waits.filter(({ on }) =>
      options.wait ? on !== 'stalled-dependency' : on === 'dependency' || on === 'hook',
    );
    if (awaited.length === 0 || wakeAt === undefined) return merged(passes, unapplied, 'not applied');
    if (Date.now() >= deadline)
      return merged(passes, [...new Set([...awaited, ...unapplied])], `not ready after ${formatDuration(timeoutMs)}`);

    const total = result.units.length;
    onProgress?.({ activity: 'waiting', done: total - awaited.length, total, unit: awaited[0]?.id });
    await sleep(Math.max(0, Math.min(wakeAt, deadline) - Date.now()), undefined, { signal });
    await reconciler.reload();
    outcome = await advance(false);
  }
}

function concurrentSyncError(instance: string): Error {
  return new UnreachableError(
    `something else is syncing the instance "${instance}"; stop it, or push to the branch that it follows`,
  );
}

/** A unit that has wholly gone can no longer be named. */
function stillThere(units: readonly string[] | undefined, passes: readonly SyncOutcome[]): string[] | undefined {
  const gone = new Set(passes.flatMap(({ departed }) => departed.map(({ id }) => id)));
  return units?.filter((id) => !gone.has(id));
}

function mayGetFurther({ result, departed, wakeAt }: SyncOutcome): boolean {
  const changed = departed.length > 0 || result.units.some(({ changes }) => changes.length > 0);
  const failed = result.units.some(({ state }) => state === 'Failed');
  return changed && (failed || (wakeAt ?? Infinity) <= Date.now());
}

/** The last pass's states with every pass's changes. `late` units have Failed, as far as this command goes. */
function merged(passes: readonly SyncOutcome[], late: readonly Wait[], cause: string): Result {
  const last = passes.at(-1)?.result;
  const units = new Map<string, UnitResult>();
  for (const unit of passes.flatMap(({ result, departed }) => [...result.units, ...departed])) {
    units.set(unit.id, { ...unit, changes: [...(units.get(unit.id)?.changes ?? []), ...unit.changes] });
  }
  for (const { id } of late) {
    const unit = units.get(id);
    if (unit) units.set(id, { ...unit, state: 'Failed', message: `${cause}: ${unit.message}` });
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
    ...(last?.rollouts && { rollouts: last.rollouts }),
  };
}
