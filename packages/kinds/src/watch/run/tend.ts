import { sourceAt, type Status, type UnitRecord } from '@tenantry/apply';
import { ApiError } from '@tenantry/kube';
import { redact, suspensionAmong, type WatchUnit } from '@tenantry/model';
import {
  type Decide,
  type DesiredState,
  type Pass,
  type ReconcilerContext,
  type ResolvedUnit,
  type Snapshot,
  treeOf,
} from '@tenantry/pipeline';
import { abandonedBy, explainCarriers, findCarriers, markOf, type WatchMark } from './finalizers.ts';
import { watchHostOf } from './host.ts';
import { isWatch } from './unit.ts';

const NOT_RUN_HERE: Status = { state: 'Ready', message: 'recorded; the service ("tenantry serve") runs it' };
const STARTING: Status = { state: 'Progressing', message: 'starting' };

/** Starts or changes the controller of a watch that is due. */
export async function applyWatch(pass: Pass, { snapshot }: DesiredState, { unit }: ResolvedUnit): Promise<void> {
  if (!isWatch(unit)) return;
  const { view, retries } = pass.engine;
  const watches = watchHostOf(pass.engine);
  const record = view.records.get(unit.id);
  const source = sourceAt(record, unit.digest, pass.revisionOf(unit.id));
  const watch = markOf(unit, treeOf(snapshot, unit).revision, record?.watch);
  const outcome = (await strandedBy(pass, unit, snapshot, watch)) ?? (watches ? STARTING : NOT_RUN_HERE);
  // The finalizer is recorded before any object can be given it.
  await pass.note(unit.id, { ...source, watch, outcome, digest: unit.digest, applied: true });
  retries.clear(unit.id);
  if (pass.superseded) return;
  await tendWatch(pass, unit, snapshot, false);
  await leaveFormerNamespaces(pass, unit, snapshot);
}

/** Before applying: runs what is recorded as applied, pauses what is suspended or gone, and records how each is doing. */
export async function tendWatches(pass: Pass, { units, snapshot }: DesiredState, decide: Decide): Promise<void> {
  const { view } = pass.engine;
  const watches = watchHostOf(pass.engine);
  for (const record of view.records.values()) {
    const { id, watch, applied, digest } = record;
    if (!watch || !pass.options.isSelected(id) || pass.signal.aborted) continue;
    const resolved = units.get(id);
    const effects = decide({ action: 'run', id, record, resolved }).map(({ effect }) => effect);
    const isBlocked = effects.includes('block');
    if (effects.includes('suspend')) {
      watches?.controllers.finalizeOnly(id, []);
      await pass.note(id, { watch: { ...watch, paused: true, suspended: true } });
    } else if (!resolved && snapshot.catalog.unreadable.length === 0) {
      watches?.controllers.pause(id);
      await pass.note(id, { watch: { ...watch, paused: true, suspended: undefined } });
    } else if (watch.suspended && (!resolved || isBlocked)) {
      // Its entry is broken, so `settleControllers` brings back the last good version.
      watches?.controllers.stop(id);
      await pass.note(id, { watch: { ...watch, paused: undefined, suspended: undefined } });
    } else if (resolved && isWatch(resolved.unit) && !isBlocked && applied && digest === resolved.digest) {
      if (watch.paused) await pass.note(id, { watch: markOf(resolved.unit, watch.revision, watch) });
      await tendWatch(pass, resolved.unit, snapshot, pass.verifies(id));
      if (pass.verifies(id)) await leaveFormerNamespaces(pass, resolved.unit, snapshot);
    }
  }
}

/** As soon as the cluster tells of a suspension, and not only when the next pass has come so far. */
export function pauseSuspended(engine: ReconcilerContext): void {
  const [{ view }, watches] = [engine, watchHostOf(engine)];
  for (const id of watches?.controllers.ids() ?? []) {
    if (suspensionAmong(view.suspensions, id)) watches?.controllers.finalizeOnly(id, []);
  }
}

/** After pruning: stops what has no record, and after a restart brings back what a broken commit must not stop. */
export async function settleControllers(pass: Pass): Promise<void> {
  const { view } = pass.engine;
  const watches = watchHostOf(pass.engine);
  if (!watches || pass.signal.aborted) return;
  for (const id of watches.controllers.ids()) if (!view.records.get(id)) watches.controllers.stop(id);
  for (const record of view.records.values()) if (!record.watch?.paused) await restoreController(pass, record);
  pauseSuspended(pass.engine);
}

/** Starts the last version that was applied, unless some version runs. */
export async function restoreController({ engine }: Pass, { id, watch }: UnitRecord): Promise<void> {
  const watches = watchHostOf(engine);
  if (!watches || !watch || watches.controllers.ids().includes(id)) return;
  const snapshot = await watches.snapshotAt(watch.revision);
  const unit = snapshot?.catalog.units.get(id);
  if (snapshot && isWatch(unit) && unit.errors.length === 0)
    await watches.controllers.run(unit, treeOf(snapshot, unit), watch.namespaces);
}

async function tendWatch(pass: Pass, unit: WatchUnit, snapshot: Snapshot, verify: boolean): Promise<void> {
  const { view, healthChecks } = pass.engine;
  const watches = watchHostOf(pass.engine);
  await runController(pass, unit, snapshot);
  const record = view.records.get(unit.id);
  if (!record) return;

  const wasStranded = record.outcome.state === 'Retiring';
  if (wasStranded && !verify && !healthChecks.isDue(unit.id, unit.digest)) return;
  const stranded = wasStranded || verify ? await strandedBy(pass, unit, snapshot, record.watch) : undefined;
  // What a running service has recorded is not ours to replace when we run nothing.
  const otherwise = wasStranded ? (watches ? STARTING : NOT_RUN_HERE) : record.outcome;
  await pass.note(unit.id, { outcome: stranded ?? watches?.controllers.unitStatusOf(unit.id) ?? otherwise });
}

async function runController({ engine }: Pass, unit: WatchUnit, snapshot: Snapshot): Promise<void> {
  const { records, suspensions } = engine.view;
  const finalizeIn = (records.get(unit.id)?.watch ?? unit.definition?.spec)?.namespaces;
  // It may have been suspended since this pass began.
  if (!suspensionAmong(suspensions, unit.id))
    await watchHostOf(engine)?.controllers.run(unit, treeOf(snapshot, unit), finalizeIn);
  pauseSuspended(engine);
}

/** A watch goes on finalizing in a namespace that it no longer watches, until no object there waits for it. */
async function leaveFormerNamespaces(pass: Pass, unit: WatchUnit, snapshot: Snapshot): Promise<void> {
  const { cluster, view } = pass.engine;
  const [mark, watched] = [view.records.get(unit.id)?.watch, unit.definition?.spec.namespaces];
  if (!mark || !watched || mark.namespaces?.length === watched.length) return;
  // A run under way may yet add its finalizer, and only the service knows whether there is one.
  if (watchHostOf(pass.engine)?.controllers.isBusy(unit.id) !== false) return;
  const carriers = await findCarriers(cluster, snapshot.catalog, mark, mark.finalizers).catch((error: unknown) => {
    if (!(error instanceof ApiError)) throw error;
    return undefined;
  });
  if (!carriers) return;
  const namespaces = new Set([...watched, ...carriers.flatMap(({ object }) => object.metadata.namespace ?? [])]);
  await pass.note(unit.id, { watch: { ...mark, namespaces: [...namespaces].sort() } });
  await runController(pass, unit, snapshot);
}

/** Looks for objects with a finalizer that the entry once had, and keeps looking while there are some. */
async function strandedBy(
  pass: Pass,
  unit: WatchUnit,
  { catalog }: Snapshot,
  mark: WatchMark | undefined,
): Promise<Status | undefined> {
  const { cluster, healthChecks } = pass.engine;
  if (!mark) return undefined;
  const message = await findCarriers(cluster, catalog, mark, abandonedBy(unit, mark)).then(
    explainCarriers,
    (error: unknown) => {
      if (!(error instanceof ApiError)) throw error;
      return `cannot tell which objects carry a former finalizer: ${error.message}`;
    },
  );
  if (!message) return undefined;
  healthChecks.backOff(unit.id, unit.digest);
  return { state: 'Retiring', message: redact(message, unit.substituted) };
}
