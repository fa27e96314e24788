import type { Cluster } from '@tenantry/kube';
import {
  type Change,
  formatDuration,
  isNamespace,
  type KubeObject,
  objectKey,
  type ObjectRef,
  refOf,
} from '@tenantry/model';
import { type Addons, hooksBetween, teardownOf } from '../contract/addons.ts';
import type { Doomed, Removal } from '../contract/removal.ts';
import { sidesOf } from '../objects/content.ts';
import { evidentLossOf } from '../objects/data-loss.ts';
import { withHelmMarks } from '../objects/helm-marks.ts';
import type { UnitRecord } from '../records/record.ts';
import type { Rendered } from '../unit/desired-unit.ts';
import { stageOf } from '../unit/stages.ts';
import { deletionOf, planPrune } from './plan-prune.ts';
import { confirmationRequestOf, describeHold } from './progress.ts';
import { awaitDependents, awaitPreDeleteHooks, isNeededByCluster, reasonToKeep, schedule } from './rules.ts';

export interface PrunePreview {
  changes: Change[];
  /** Says what waits for a confirmation, unless one has been given. */
  unconfirmed?: string;
  /** How many objects a mark keeps in the cluster. */
  kept: number;
  /** Says which Namespace or CRD stays for what is in it. */
  held?: string;
}

/** The deletions that `pruneUnit` would make or schedule, and the hooks that it would run. */
export async function previewPrune(
  cluster: Cluster,
  removal: Removal,
  record: UnitRecord,
  addons: Addons,
): Promise<PrunePreview & { hooks: string[] }> {
  // The server's clock is known once it has answered.
  await cluster.discovery.current();
  const now = cluster.client.now();
  const fates = await planPrune(cluster, { ...removal, occupied: stillOccupied(removal) }, record, now, addons);
  const doomed = fates.filter((fate) => fate.fate === 'doomed');
  const changes = doomed.flatMap((fate) => {
    const { live, dueAt, hold } = fate.goesWith ?? fate;
    const isNews = dueAt > now ? !fate.entry.retiredAt : !hold;
    if (!isNews || live.metadata.deletionTimestamp) return [];
    return changeOf(fate, dueAt - now);
  });
  const isDecided = record.removed && record.inventory.every(({ retiredAt }) => retiredAt);
  const teardown = isDecided ? undefined : teardownOf(addons, record);
  const hooks = (await teardown?.hooksAhead(cluster, removal, fates)) ?? [];
  const leftovers = teardown?.leftoversAhead(removal, fates, now) ?? [];
  const last = Math.max(now, ...doomed.map(({ dueAt }) => dueAt));
  if (leftovers.length > 0) {
    const alone = { ...record, inventory: leftovers };
    for (const fate of await planPrune(cluster, { ...removal, drop: leftovers.map(objectKey) }, alone, now, addons))
      if (fate.fate === 'doomed') changes.push(changeOf(fate, Math.max(last, fate.dueAt) - now));
  }
  // An operator's hold ends by itself.
  const held = doomed.find(
    ({ entry, hold }) => stageOf(entry) === 'foundation' && hold && hold !== removal.operatorHold?.reason,
  );
  return {
    changes,
    hooks,
    held: held && describeHold(held),
    unconfirmed: confirmationRequestOf(doomed),
    kept: fates.filter(({ fate }) => fate === 'protected').length,
  };
}

/** Without those that the same commit empties. */
function stillOccupied({ occupied, vacating }: Removal): Removal['occupied'] {
  return Object.fromEntries(Object.entries(occupied).filter(([key]) => !vacating?.includes(key)));
}

function changeOf(fate: Doomed, waitMs: number): Change {
  return {
    ...deletionOf(fate),
    ...(waitMs > 0 && { grace: formatDuration(waitMs) }),
    before: sidesOf(fate.live, undefined).before,
  };
}

/** With no cluster: the same rules, for the objects as they were rendered. `unit` is what had them. */
export function previewPruneOffline(
  removal: Removal,
  unit: Rendered | undefined,
  rendered: ReadonlyMap<string, KubeObject>,
  addons: Addons,
): PrunePreview {
  const helm = unit?.helm;
  const dropped = removal.drop
    .flatMap((key) => rendered.get(key) ?? [])
    .filter((object) => !isNeededByCluster(refOf(object)));
  const leaving = dropped
    .filter((object) => !reasonToKeep(withHelmMarks(object, helm), Boolean(helm)))
    .map((object) => schedule(removal, refOf(object), object, evidentLossOf(object), 0));
  const neighbours = (removal.neighbours ?? []).flatMap(({ entry, ...unit }) => {
    const object = rendered.get(objectKey(entry));
    const isLeaving = object && !reasonToKeep(object, false);
    return isLeaving ? schedule({ ...removal, ...unit }, entry, object, evidentLossOf(object), 0) : [];
  });
  awaitDependents(removal, leaving, neighbours, 0);
  if (removal.removed)
    awaitPreDeleteHooks(removal, leaving, hooksBetween(addons, unit, undefined, leaving.map(deletionOf)));

  const occupied = stillOccupied(removal);
  const isHeld = (entry: ObjectRef): boolean =>
    objectKey(
      stageOf(entry) === 'policy' ? { apiVersion: 'v1', kind: 'Namespace', name: entry.namespace ?? '' } : entry,
    ) in occupied;
  const going = leaving.filter(({ entry, dueAt }) => dueAt > 0 || !isHeld(entry));
  const changes = going.map(({ entry, live, loses, dueAt }): Change => ({
    action: 'delete',
    ...entry,
    before: sidesOf(live, undefined).before,
    ...(dueAt > 0 && { grace: formatDuration(dueAt) }),
    ...(loses && { loses: isNamespace(live) ? loses : 'the data that it holds' }),
  }));
  return { changes, unconfirmed: confirmationRequestOf(leaving), kept: dropped.length - leaving.length };
}
