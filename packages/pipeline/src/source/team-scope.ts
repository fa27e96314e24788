import type { Catalog, Tree } from '@tenantry/model';

/**
 * The teams' directories that a change lies in, if it lies nowhere else. Undefined if it speaks for everyone. An empty
 * change speaks for nobody, as it may have come with any team's pull request.
 */
export type Scope = ReadonlySet<string> | undefined;

export function scopeOf({ files: before }: Tree, { files: after }: Tree, { teamRoots }: Catalog): Scope {
  if (teamRoots.length === 0) return undefined;
  const homes = new Set<string>();
  for (const path of new Set([...before.keys(), ...after.keys()])) {
    const [old, next] = [before.get(path), after.get(path)];
    if (old?.oid === next?.oid && old?.type === next?.type) continue;
    const root = teamRoots.find((each) => path.startsWith(`${each}/`));
    const end = root === undefined ? -1 : path.indexOf('/', root.length + 1);
    if (end < 0) return undefined;
    homes.add(path.slice(0, end));
  }
  return homes;
}

/** Whether those who approve such a change may confirm the removals of a unit of this team, or of the platform. */
export function speaksFor(scope: Scope, team: string | undefined, { instance }: Catalog): boolean {
  return !scope || (team !== undefined && instance?.teams !== undefined && scope.has(`${instance.teams}/${team}`));
}
