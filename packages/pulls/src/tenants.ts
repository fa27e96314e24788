import type { ClusterView } from '@tenantry/apply';
import type { Preview } from '@tenantry/model';
import { type Merge, type Snapshot, teamOfFile, tenantOfUnit } from '@tenantry/pipeline';

/** The tenants that a change concerns, if it concerns some and nothing else. */
export function tenantsConcerned(
  { units, rollout, conflicts }: Preview,
  { base, merge, view }: { base: Snapshot; merge: Merge; view: ClusterView },
): string[] | undefined {
  const ids = [...units.map(({ id }) => id), ...(rollout?.waves.flat() ?? []), ...(rollout?.atOnce ?? [])];
  const sides = ids.flatMap((id) => [
    base.catalog.units.get(id),
    merge.snapshot?.catalog.units.get(id),
    view.records.get(id),
  ]);
  const ofUnits = sides.flatMap((side) => (side ? [tenantOfUnit(base.catalog, side)] : []));
  const ofFiles = [...merge.changedPaths, ...conflicts].map((file) => teamOfFile(base, file));
  // The platform's files count by the units that they change, so that a team sees the change of its own quota.
  const tenants = ofUnits.length > 0 ? [...ofUnits, ...ofFiles.filter(Boolean)] : ofFiles;
  const named = tenants.flatMap((tenant) => tenant ?? []);
  return named.length > 0 && named.length === tenants.length ? [...new Set(named)] : undefined;
}
