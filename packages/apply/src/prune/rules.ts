import { CRDS, INSTANCES, UNITS } from '@tenantry/kube';
import {
  confirmMarkOf,
  describeRef,
  HELM_KEEP,
  isCrd,
  isNamespace,
  isSystemNamespace,
  keepMarkOf,
  type KubeObject,
  type ObjectRef,
} from '@tenantry/model';
import type { Doomed, LeavingUnit, Scheduled } from '../contract/removal.ts';
import { releaseOf } from '../objects/helm-marks.ts';
import type { InventoryEntry } from '../records/record.ts';
import { givesAccess } from '../team/grant.ts';
import { dependenciesOf } from './dependencies.ts';

/** Why an object stays in the cluster when it leaves git. `byHelm`: Helm too would uninstall all but this. */
export function reasonToKeep(object: KubeObject, isOfChart: boolean): { mark?: string; byHelm: boolean } | undefined {
  const mark = keepMarkOf(object.metadata);
  if (mark) return { mark, byHelm: mark === HELM_KEEP };
  // The CRDs of crds/ and of hooks are no part of the release, and Helm never deletes them.
  return isOfChart && isCrd(object) && !releaseOf(object) ? { byHelm: true } : undefined;
}

export function isNeededByCluster(ref: ObjectRef): boolean {
  if (isNamespace(ref)) return isSystemNamespace(ref.name);
  return ref.kind === CRDS.kind && [UNITS, INSTANCES].some(({ plural }) => ref.name === `${plural}.tenantry.dev`);
}

export function retiresWhole({ removed, traits }: LeavingUnit): boolean {
  return removed && traits.retiresWhole === true;
}

/** Of a unit that retires whole, all but its access waits. Otherwise, only what may hold more than git can bring back. */
export function schedule(
  removal: LeavingUnit & { graceMs: number; confirmed?: boolean },
  entry: InventoryEntry,
  live: KubeObject,
  loses: string | undefined,
  now: number,
): Scheduled {
  const scheduled = { entry, live, loses, dueAt: now };
  if (isPastWaiting(removal, scheduled)) return scheduled;
  const waits = retiresWhole(removal) || loses !== undefined || entry.adopted === true;
  const graceMs = Math.max(removal.graceMs, entry.graceMs ?? 0);
  const mark = removal.confirmed || entry.confirmed ? undefined : confirmMarkOf(live.metadata);
  return {
    ...scheduled,
    ...(waits && { dueAt: (entry.retiredAt ? Date.parse(entry.retiredAt) : now) + graceMs }),
    unconfirmed: mark && `has ${mark}`,
  };
}

/** What waits goes on running, so what confines it and what it needs wait as long. `neighbours` are of other units. */
export function awaitDependents(
  removal: LeavingUnit,
  leaving: readonly Scheduled[],
  neighbours: readonly Scheduled[],
  now: number,
): void {
  const candidates = leaving.filter((each) => !isPastWaiting(removal, each));
  const waiting = [...leaving, ...neighbours].filter(({ dueAt, unconfirmed }) => dueAt > now || unconfirmed);
  for (const root of waiting) {
    if (!root.unconfirmed && candidates.every(({ dueAt }) => dueAt >= root.dueAt)) continue;
    for (const each of dependenciesOf(root.live, candidates)) waitFor(root, each);
  }
}

/** A pre-delete hook may destroy anything of its release, and runs before the first object goes. So all go together. */
export function awaitPreDeleteHooks(
  removal: LeavingUnit,
  leaving: readonly Scheduled[],
  hooks: readonly string[],
): void {
  if (!hooks.some((hook) => hook.startsWith('pre-delete'))) return;
  const last = leaving.toSorted((left, right) => right.dueAt - left.dueAt).slice(0, 1);
  for (const first of [...last, ...leaving.filter(({ unconfirmed }) => unconfirmed).slice(0, 1)])
    for (const each of leaving) if (!isPastWaiting(removal, each)) waitFor(first, each);
}

export function isDue({ dueAt, hold, unconfirmed, goesWith }: Doomed, now: number): boolean {
  return dueAt <= now && !hold && !unconfirmed && !goesWith;
}

function isPastWaiting(removal: LeavingUnit, { entry, live }: Scheduled): boolean {
  const revokesAccess = retiresWhole(removal) && givesAccess(entry);
  return revokesAccess || entry.confirmed === 'now' || Boolean(live.metadata.deletionTimestamp);
}

export function waitFor(first: Scheduled, second: Scheduled): void {
  second.dueAt = Math.max(first.dueAt, second.dueAt);
  if (first.unconfirmed) second.unconfirmed ??= `goes with ${describeRef(first.entry)}, which ${first.unconfirmed}`;
}
