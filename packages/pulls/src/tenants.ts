import type { ClusterView } from '@tenantry/apply';
import type { Preview, Rollout } from '@tenantry/model';
import { type Merge, type Snapshot, teamOfFile, tenantOfUnit } from '@tenantry/pipeline';

/** A rollout's own message quotes the unit that it waits for. */
const MESSAGES: Record<Rollout['state'], string> = {
  Waiting: 'it waits before it goes on',
  Progressing: 'a wave is being applied, or is not healthy yet',
  Soaking: 'a wave is healthy, and soaks',
  Halted: 'it has halted, as a wave is not healthy',
};

/** The rollout as those may see it who own only some units. Undefined if it reaches none of them. */
export function rolloutAmong(rollout: Rollout, isOwn: (id: string) => boolean): Rollout | undefined {
  const waves = rollout.waves.map((ids) => ids.filter(isOwn));
  return waves.some((ids) => ids.length > 0) ? { ...rollout, waves, message: MESSAGES[rollout.state] } : undefined;
}

/** The tenants that a change concerns, if it concerns some and nothing else. */
export function tenantsConcerned(
  { units, rollout, conflicts }: Preview,
  { base, merge, view }: { base: Snapshot; merge: Merge; view: ClusterView },
): string[] | undefined {
  const ids = [...units.map(({ id }) => id), ...(rollout?.waves.flat() ?? []), ...(rollout?.atOnce ?? [])];
  const sides = ids.flatMap((id) => [base.catalog.units.get(id), merge.snapshot?.catalog.units.get(id), view.records.get(id)]);
  const ofUnits = sides.flatMap((side) => (side ? [tenantOfUnit(base.catalog, side)] : []));
  const ofFiles = [...merge.changedPaths, ...conflicts].map((file) => teamOfFile(base, file));
  // The platform's files count by the units that they change, so that a team sees the change of its own quota.
  const tenants = ofUnits.length > 0 ? [...ofUnits, ...ofFiles.filter(Boolean)] : ofFiles;
  const named = tenants.flatMap((tenant) => tenant ?? []);
  return named.length > 0 && named.length === tenants.length ? [...new Set(named)] : undefined;
}
