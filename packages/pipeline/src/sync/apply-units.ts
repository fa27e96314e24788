import { type ApplyTask, type DesiredUnit, type InventoryEntry, sourceAt, type UnitRecord } from '@tenantry/apply';
import { manifestKey, messageOf, objectKey } from '@tenantry/model';
import pLimit from 'p-limit';
import { settleAll } from '../concurrency.ts';
import type { DesiredState } from '../desired/desired-state.ts';
import { desiredOf } from '../desired/needs.ts';
import { pruneCandidatesOf } from '../desired/removals.ts';
import { withApproval } from '../desired/takeovers.ts';
import { upcomingOf } from '../desired/upcoming.ts';
import type { Decide } from '../gates/gate.ts';
import { track } from '../progress.ts';
import { fetchedDigestOf, installOf } from '../resolved/kind.ts';
import type { ResolvedUnit } from '../resolved/resolved-unit.ts';
import { atFieldLines } from '../source/field-locator.ts';
import { treeOf } from '../source/snapshot.ts';
import { absentNamespacesAmong } from './absent-namespaces.ts';
import { noteDrift } from './drift.ts';
import type { SyncKind } from './kind.ts';
import type { Pass } from './pass.ts';
import { LONGEST_POLL_MS } from './schedule.ts';
import type { RunApply } from './slow-applies.ts';

type Outcome = UnitRecord['outcome'];

/** Applies the due units, each after those that it depends on and those that make its namespaces and kinds. */
export async function applyUnits(
  pass: Pass,
  desiredState: DesiredState,
  decide: Decide,
  runApply: RunApply = (_, apply) => apply(),
): Promise<void> {
  const { instance, isSelected, onProgress } = pass.options;
  const pending = [...desiredState.units.values()].filter(
    ({ unit, kind, due, blockingReason }) => isSelected(unit.id) && (due || blockingReason || kind.runner?.everyPass),
  );
  // What the commit changes goes before what is only put back or looked at again.
  const isUnchanged = ({ unit, record }: ResolvedUnit): number => Number(record?.sourceDigest === unit.digest);
  pending.sort((left, right) => isUnchanged(left) - isUnchanged(right));
  const byId = new Map(pending.map((resolved) => [resolved.unit.id, resolved]));
  const finished = track({ onProgress }, 'applying', pending.length);
  const [limit, followUps] = [pLimit(pass.engine.concurrency), pLimit(pass.engine.concurrency)];
  const recorded = recordedByKey(pass, desiredState);
  const records = pass.engine.view.records.values();
  const upcomingFor = upcomingOf(instance.name, desiredState, () => pruneCandidatesOf(desiredState, instance, records));
  const absentNamespacesOf = absentNamespacesAmong(pass, pending);
  const runs = new Map<string, Promise<void>>();
  const path = new Set<string>();

  function schedule(id: string): Promise<void> | undefined {
    const resolved = byId.get(id);
    // Units can need each other's namespaces. The first then makes its own, fails, and is tried again.
    if (!resolved || path.has(id) || runs.has(id)) return runs.get(id);
    const desired = desiredOf(instance.name, resolved, desiredState);
    const kind: SyncKind = resolved.kind;
    const { runner } = kind;
    path.add(id);
    const providers = new Set([
      ...Object.values(desired.providers),
      ...(runner?.providersOf?.(desiredState, resolved.unit) ?? []),
    ]);
    const earlier = [...resolved.unit.dependsOn, ...providers].flatMap((other) => schedule(other) ?? []);
    path.delete(id);

    const run = settleAll(earlier).then(async () => {
      const wasStarted = await limit(async () => {
        if (pass.signal.aborted) return false;
        if (!runner?.everyPass && !(await passesGates(pass, resolved, decide))) return true;
        if (runner) await runner.reconcile?.(pass, desiredState, resolved, decide);
        else {
          const around = { upcoming: upcomingFor(resolved), absentNamespaces: await absentNamespacesOf(resolved) };
          await runApply(resolved, () => applyOne(pass, desiredState, resolved, { ...desired, ...around }, recorded));
        }
        return true;
      });
      if (!wasStarted) return;
      // Outside the unit's slot, so that the workers have their next units meanwhile.
      await followUps(() => kind.afterApply?.(pass, desiredState, id));
      finished(id);
    });
    runs.set(id, run);
    return run;
  }

  await settleAll(pending.flatMap(({ unit }) => schedule(unit.id) ?? []));
}

/** Records the hold, if there is one. */
async function passesGates(pass: Pass, resolved: ResolvedUnit, decide: Decide): Promise<boolean> {
  const { unit, record, digest, blockingReason } = resolved;
  const { retries, healthChecks, prunes } = pass.engine;
  // What was put off may be wanted again, and must not be taken for settled when it leaves a second time.
  prunes.clear(unit.id);
  // A Play has become an OpenStackAnsibleEE of the same name.
  if (record?.play) await pass.note(unit.id, { play: undefined });
  const [hold] = decide({ action: 'apply', id: unit.id, record, resolved });
  if (!hold) return true;

  // Once it is resumed, it waits for no back-off.
  if (hold.status?.suspended) retries.clear(unit.id);
  if (!hold.status || blockingReason?.state === 'Failed') retries.backOff(unit.id, digest);
  if (blockingReason?.state === 'Progressing') healthChecks.backOff(unit.id, digest);
  if (hold.status) await recordNotApplied(pass, resolved, hold.status, blockingReason?.lasting ? digest : '');
  return false;
}

async function applyOne(
  pass: Pass,
  desiredState: DesiredState,
  resolved: ResolvedUnit,
  desired: DesiredUnit,
  recorded: () => Recorded,
): Promise<void> {
  const { unit, digest } = resolved;
  const { stages, retries, healthChecks } = pass.engine;

  const own = new Set(resolved.record?.inventory.map(objectKey));
  const incoming = [...desired.manifests, ...(desired.hooks ?? [])].map(manifestKey).filter((key) => !own.has(key));
  const task: ApplyTask = {
    ...(await pass.fencingTokenFor(unit.id)),
    ...desired,
    isFirst: !pass.engine.view.records.get(unit.id),
    sourceDigest: unit.digest,
    teamDirectory: resolved.teamDirectory,
    chartDigest: fetchedDigestOf(installOf(resolved)?.chart),
    complete: resolved.complete,
    drift: pass.options.instance.drift,
    healthChecks: pass.options.instance.health,
    handedOver: [
      ...incoming.flatMap((key) => recorded().claimable.get(key) ?? []),
      ...(desired.helm?.hooks ?? []).flatMap((hook) => recorded().hooksOfRemovedCharts.get(manifestKey(hook)) ?? []),
    ],
  };
  try {
    const outcome = await withApproval(desiredState, unit.id, (approval) => stages.apply({ ...task, approval }));
    const { diagnostics, reword } = await atFieldLines(
      treeOf(desiredState.snapshot, unit),
      desired.manifests,
      outcome.superseded ? [] : outcome.diagnostics,
    );
    const { record, recheckAt } =
      pass.absorb(unit.id, outcome.superseded ? outcome : { ...outcome, diagnostics }) ?? {};
    // What is tried again would have its record written twice for each try.
    if (record?.outcome.state === 'Blocked')
      await pass.note(unit.id, { outcome: { ...record.outcome, message: reword(record.outcome.message) } });
    if (record?.outcome.wave !== resolved.record?.outcome.wave) retries.clear(unit.id);
    if (recheckAt) retries.putOff(unit.id, digest, recheckAt);
    else if (record?.outcome.operators || (record?.applied === false && record.outcome.state === 'Progressing'))
      retries.backOff(unit.id, digest, LONGEST_POLL_MS);
    else if (record?.applied === false && record.outcome.state !== 'Blocked') retries.backOff(unit.id, digest);
    else retries.clear(unit.id);
    if (record?.applied && record.outcome.state !== 'Ready') healthChecks.backOff(unit.id, digest);
    if (!outcome.superseded) await noteDrift(pass, unit, outcome);
  } catch (error) {
    if (pass.signal.aborted) return;
    retries.backOff(unit.id, digest);
    await pass.reread(unit.id);
    await recordNotApplied(pass, resolved, { state: 'Failed', message: messageOf(error) }, digest);
  }
}

function recordNotApplied(
  pass: Pass,
  { unit, record, teamDirectory }: ResolvedUnit,
  outcome: Outcome,
  digest: string,
): Promise<void> {
  return pass.note(unit.id, {
    outcome,
    digest,
    applied: false,
    ...(unit.team && { team: unit.team, teamDirectory }),
    ...sourceAt(record, unit.digest, pass.revisionOf(unit.id)),
  });
}

interface Recorded {
  claimable: ReadonlyMap<string, InventoryEntry>;
  /** No claim keeps a chart's hook from clashing with another unit's, so it takes over only from a unit that has gone. */
  hooksOfRemovedCharts: ReadonlyMap<string, InventoryEntry>;
}

/** Built only if some unit gains an object. */
function recordedByKey({ engine }: Pass, { units }: DesiredState): () => Recorded {
  const records = engine.view.records.values();
  const byKey = (entriesOf: (record: UnitRecord) => InventoryEntry[]): Map<string, InventoryEntry> =>
    new Map(records.flatMap(entriesOf).map((entry) => [objectKey(entry), entry]));
  let recorded: Recorded | undefined;
  return () =>
    (recorded ??= {
      claimable: byKey(({ inventory, hooks }) => [...(hooks?.hookObjects ?? []), ...inventory]),
      hooksOfRemovedCharts: byKey(({ id, helm }) => (units.has(id) ? [] : (helm?.hookObjects ?? []))),
    });
}
