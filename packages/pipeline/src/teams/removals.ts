import { type Removal, stageOf, type UnitRecord } from '@tenantry/apply';
import { placeInSource, tenantIdOf, type UnreadableFile } from '@tenantry/model';
import type { ResolvedUnit } from '../resolved/resolved-unit.ts';
import type { Snapshot } from '../source/snapshot.ts';
import { describeFormer } from './places.ts';
import { Teams } from './teams.ts';

/** The part of the desired state that these rules read. */
interface TeamsView {
  snapshot: Snapshot;
  teams: Teams;
  units: ReadonlyMap<string, ResolvedUnit>;
}

/** A team's file can define nothing but that team's objects. The name of one of the platform's may tell of another. */
export function unreadableFor({ team }: UnitRecord, { snapshot }: TeamsView): UnreadableFile[] {
  return snapshot.catalog.unreadable
    .filter((file) => file.team === undefined || file.team === team)
    .map((file) => (file.team === team ? file : { ...file, file: 'a file of the platform' }));
}

/** Why nothing of a team's unit is deleted for now. */
export function teamHoldOn(
  record: UnitRecord,
  { teams, units }: TeamsView,
  isApplied: (resolved: ResolvedUnit) => boolean,
): string | undefined {
  if (record.team === undefined) return undefined;
  const former = teams.former.of(record);
  if (former) return describeFormer(former);
  const tenant = units.get(tenantIdOf(record.team));
  const isBroken = tenant && (tenant.blockingReason !== undefined || (!tenant.due && !isApplied(tenant)));
  return isBroken ? `${tenant.unit.id} is not applied` : undefined;
}

/**
 * The platform may have moved what runs in a tenant's namespace to a repository of that team. This holds only until that
 * has units, and never for access or a policy alone, so that a team cannot keep the platform from removing something.
 */
export function awaitedSourceHoldOn(
  { team, inventory }: UnitRecord,
  { snapshot: { catalog } }: TeamsView,
  records: readonly UnitRecord[],
): string | undefined {
  if (team !== undefined) return undefined;
  for (const { file } of catalog.unreadable) {
    const source = placeInSource(catalog, file)?.source;
    if (!source) continue;
    const runsThere = inventory.some(
      (entry) => entry.namespace === source.team && ['workload', 'custom'].includes(stageOf(entry)),
    );
    if (runsThere && !records.some(({ teamDirectory }) => teamDirectory === source.home))
      return `${source.id} has not been read yet, and may define it`;
  }
  return undefined;
}

/** For a team's unit that has left the repository with its tenant: how far that tenant has got. */
export function tenantProgressOf(
  { id, team }: UnitRecord,
  { units }: TeamsView,
  records: ReadonlyMap<string, UnitRecord>,
): Removal['tenant'] {
  if (team === undefined || units.has(id) || units.has(tenantIdOf(team))) return undefined;
  return records.has(tenantIdOf(team)) ? 'retiring' : 'gone';
}
