import { refOfEntry, scopeOf, scopesOf, startPlan, type Upcoming, upcomingIn } from '@tenantry/apply';
import { groupBy, manifestKey, objectKey, refOf } from '@tenantry/model';
import type { ResolvedUnit } from '../resolved/resolved-unit.ts';
import type { DesiredState } from './desired-state.ts';
import { droppedBy, type PruneCandidate } from './prune-candidate.ts';

export type UpcomingFor = (resolved: ResolvedUnit) => Upcoming[];

/** Gives each unit the deletions of the commit, and other units' writes, that may decide what the server takes of it. */
export function upcomingOf(
  instance: string,
  { units }: DesiredState,
  candidates: () => readonly PruneCandidate[],
): UpcomingFor {
  let byScope: ReadonlyMap<string | undefined, readonly Upcoming[]> | undefined;
  function all(): Upcoming[] {
    const deletions = candidates().flatMap((candidate) =>
      droppedBy(candidate).map((entry): Upcoming => ({
        ref: refOfEntry(entry),
        unit: candidate.record.id,
        action: 'delete',
      })),
    );
    return [...deletions, ...[...units.values()].flatMap((resolved) => writesOf(instance, resolved))];
  }

  return ({ unit: { id, team }, manifests = [] }) => {
    byScope ??= groupBy(all(), ({ ref }) => scopeOf(ref) ?? '');
    return [...new Set(manifests.flatMap(({ object }) => scopesOf(object)))]
      .flatMap((scope) => byScope?.get(scope) ?? [])
      .filter(
        ({ unit, action, ref }) => (unit !== id || action === 'delete') && (!team || (ref.namespace ?? team) === team),
      );
  };
}

function writesOf(
  instance: string,
  { unit, due, blockingReason, record, helm, manifests = [] }: ResolvedUnit,
): Upcoming[] {
  if (!due || blockingReason || unit.suspended) return [];
  const applied = new Map(record?.inventory.map((entry) => [objectKey(entry), entry.digest]));
  const owner = { instance, unit: unit.id, team: unit.team, helm };
  const changed = manifests.filter((manifest) => {
    const key = manifestKey(manifest);
    return !applied.has(key) || applied.get(key) !== startPlan(manifest, owner).digest;
  });
  const [all = [], written = []] = [manifests, changed].map((some) => some.map(({ object }) => refOf(object)));
  return upcomingIn(unit.id, all, written);
}
