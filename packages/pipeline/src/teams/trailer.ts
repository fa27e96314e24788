import type { Repository } from '@tenantry/git';
import type { Tree } from '@tenantry/model';

interface History {
  repository: Repository;
  tip: string;
  parents: ReadonlyMap<string, readonly string[]>;
  /** The directory of the teams' directories. */
  teams: string;
}

/** The teams that a commit speaks for, if it changes nothing but their directories. Undefined if it speaks for all. */
export async function teamsBehind(commit: string, history: History): Promise<Set<string> | undefined> {
  const { repository, parents, teams } = history;
  const landing = landingOf(commit, history);
  const [parent] = parents.get(landing) ?? [];
  if (parent === undefined) return undefined;
  const paths = changedPaths(await repository.tree(parent), await repository.tree(landing));
  const homes = paths.map((path) => (path.startsWith(`${teams}/`) ? path.slice(teams.length + 1).split('/') : []));
  const isTeams = homes.length > 0 && homes.every((steps) => steps.length > 1);
  return isTeams ? new Set(homes.map(([team = '']) => team)) : undefined;
}

/** A commit of a merged branch is judged by its merge, since that is what was approved. */
function landingOf(commit: string, { tip, parents }: History): string {
  const leadsTo = new Set([commit]);
  for (const known of leadsTo) {
    for (const [child, its] of parents) if (its.includes(known)) leadsTo.add(child);
  }
  let landing = tip;
  for (let [next] = parents.get(tip) ?? []; next !== undefined && leadsTo.has(next); [next] = parents.get(next) ?? []) {
    landing = next;
  }
  return landing;
}

function changedPaths({ files: before }: Tree, { files: after }: Tree): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].filter(
    (path) => before.get(path)?.oid !== after.get(path)?.oid,
  );
}
