import type { ClusterView } from '@tenantry/apply';
import { commitOfRollout, type RolloutPlan, timestampOf } from '@tenantry/model';
import { rolloutOfRecord, type Snapshot } from '@tenantry/pipeline';
import { type Intake, takeIn, withReached } from './changes/take-in.ts';
import { changedBetween } from './changes/trace.ts';
import { versionOf } from './changes/versions.ts';
import { freezesAt } from './freeze.ts';
import { freezeOn, holdOn, holdsOf } from './holds.ts';
import { situationOf } from './situation.ts';

/** How merging would roll the change out. Without a view, the cluster is taken to have all of `before`. */
export async function planRollout(
  before: Snapshot,
  merged: Snapshot,
  view: ClusterView | undefined,
): Promise<RolloutPlan | undefined> {
  const { instance } = merged.catalog;
  if (!instance || !(instance.rollout ?? instance.freezes)) return undefined;
  const intake = view ? await situationOf(instance, merged, view) : await offlineIntake(instance, before, merged);
  if (!intake || intake.recorded.size === 0) return undefined;
  const own = new Set(changedBetween(before.catalog, merged.catalog));
  const trace: Intake['trace'] = (known) =>
    Promise.resolve([{ snapshot: merged, base: before, ids: [...known.keys()].filter((id) => own.has(id)) }]);
  const rollouts = await takeIn(withReached(view?.rollouts ?? [], intake), { ...intake, trace });
  const rollout = rollouts.find((each) => commitOfRollout(each) === merged.catalog.revision);
  if (!rollout || rollout.members.length === 0) return undefined;

  const until = rollout.members.reduce(
    (end, each) => Math.max(end, freezeOn(each, rollout, intake.frozenUntil)?.at ?? 0),
    0,
  );
  return {
    after: rollout.after,
    waves: rolloutOfRecord(rollout).waves,
    atOnce: rollout.members.filter(({ atOnce }) => atOnce).map(({ id }) => id),
    soakMs: instance.rollout?.soakMs ?? 0,
    checks: [...new Set(instance.rollout?.checks.map((check) => ('play' in check ? check.play : 'Prometheus')))],
    ...(until > 0 && { frozenUntil: timestampOf(until) }),
  };
}

/** By unit, what it would wait for if the snapshot were applied now. It asks nobody's health, and writes nothing. */
export async function holdsIfApplied(tip: Snapshot, view: ClusterView): Promise<ReadonlyMap<string, string>> {
  const { instance } = tip.catalog;
  const situation = instance && (await situationOf(instance, tip, view));
  if (!situation) return new Map();
  const rollouts = await takeIn(withReached(view.rollouts, situation), situation);
  const begun = rollouts.map((rollout) => {
    const started = { ...rollout, begunAt: [situation.now] };
    const isFree = rollout.after.length === 0 && rollout.members.some((each) => !holdOn(each, started, situation));
    return rollout.begunAt.length === 0 && isFree ? started : rollout;
  });
  return holdsOf(begun, situation);
}

async function offlineIntake(
  instance: Intake['instance'],
  before: Snapshot,
  tip: Snapshot,
): Promise<Omit<Intake, 'trace'>> {
  const recorded = new Map(Array.from(before.catalog.units, ([id, unit]) => [id, versionOf(unit)]));
  const now = Date.now();
  return {
    instance,
    tip,
    recorded,
    lingering: new Set(),
    isIntact: () => true,
    isUnknown: () => false,
    now,
    frozenUntil: await freezesAt(instance.freezes, now),
  };
}
