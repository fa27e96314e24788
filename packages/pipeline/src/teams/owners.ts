import { type Catalog, kindOfId, placeInSource } from '@tenantry/model';
import type { Snapshot } from '../source/snapshot.ts';

/** The tenant that a unit or a record is, or whose team or repository it is of. Undefined for the platform's others. */
export function tenantOfUnit(
  table: Pick<Catalog, 'kinds'>,
  { id, team }: { id: string; team?: string | undefined },
): string | undefined {
  const kind = kindOfId(table, id);
  return team ?? (kind?.teamSourceOf ? id.split('/')[1] : kind?.tenantNameOf?.(id));
}

/** Undefined for one of the platform's files. */
export function teamOfFile({ catalog }: Snapshot, file: string): string | undefined {
  const teams = catalog.instance?.teams;
  if (teams === undefined || !file.startsWith(`${teams}/`)) return placeInSource(catalog, file)?.source.team;
  return /^[^/]+(?=\/)/.exec(file.slice(teams.length + 1))?.[0];
}
