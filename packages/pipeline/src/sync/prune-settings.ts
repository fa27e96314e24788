import { savePruneSettings, type UnitRecord } from '@tenantry/apply';
import { type Instance, type PruneSettings, sameJson, stricterOf } from '@tenantry/model';
import { forEachLimited } from '../concurrency.ts';
import type { DesiredState } from '../desired/desired-state.ts';
import { pruneCandidatesOf } from '../desired/removals.ts';
import type { Pass } from './pass.ts';

/** A commit cannot loosen the limits on its own removals, so it is held to the earlier ones too. */
export function heldTo(instance: Instance, earlier: PruneSettings | undefined): Instance {
  const prune = stricterOf(instance.prune, earlier);
  return sameJson(prune, instance.prune) ? instance : { ...instance, prune };
}

/**
 * Puts the commit's settings in force for later passes. It runs last: by then a mass removal has been recorded as one,
 * and what else has left git by this commit is given the old grace period to keep.
 */
export async function recordPruneSettings(pass: Pass, desiredState: DesiredState): Promise<void> {
  const { cluster, view } = pass.engine;
  const { instance, isSelected } = pass.options;
  const { catalog } = desiredState.snapshot;
  const wanted = catalog.instance?.prune ?? instance.prune;
  if (sameJson(view.pruneSettings, wanted)) return;

  const records = view.records.values();
  const isUncounted = pruneCandidatesOf(desiredState, instance, records).some(
    ({ record, doubt }) => !isSelected(record.id) || (doubt !== undefined && record.team === undefined),
  );
  // Removals that could not be counted yet keep the old limit. A team's cannot put that off for everyone.
  const next = isUncounted ? { ...wanted, confirmAbove: instance.prune.confirmAbove } : wanted;
  const { graceMs } = instance.prune;
  if (next.graceMs < graceMs)
    await forEachLimited(records, pass.limits, async ({ id }) => {
      const record = view.records.get(id);
      if (record) await pass.note(id, { inventory: withGraceKept(record, graceMs, desiredState) });
    });
  if (pass.signal.aborted || sameJson(view.pruneSettings, next)) return;
  view.instance.observe(await savePruneSettings(cluster.client, await pass.fencingToken(), next));
}

/** Any object may be leaving a unit that is not applied yet. Applying clears those that stay. */
function withGraceKept(
  { id, applied, digest, inventory }: UnitRecord,
  graceMs: number,
  { units, snapshot }: DesiredState,
): UnitRecord['inventory'] {
  const isSettled = applied && units.get(id)?.digest === digest && !snapshot.pinned.has(id);
  return inventory.map((entry) =>
    isSettled && !entry.unwanted ? entry : { ...entry, graceMs: Math.max(graceMs, entry.graceMs ?? 0) },
  );
}
