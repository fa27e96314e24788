import { hasTrailer, type Repository } from '@tenantry/git';
import { type Catalog, type Diagnostic, errorAt, PRUNE_TRAILER, startOf, type Tree } from '@tenantry/model';
import { type Scope, scopeOf } from './team-scope.ts';

const COMMITS_OF_A_CHANGE = 1000;

interface History {
  repository: Repository;
  tip: Catalog;
  parents: ReadonlyMap<string, readonly string[]>;
}

/** Whom a commit of the branch speaks for. */
export function scopeBehind(commit: string, history: History): Promise<Scope> {
  const { repository, tip, parents } = history;
  const mergedCommit = mergedCommitOf(commit, history);
  return scopeOfCommit(repository, mergedCommit, parents.get(mergedCommit)?.[0], tip);
}

/** After a rebase, each commit is judged by itself. So none of a team's change may speak for more than the change does. */
export async function overreachingTrailers(
  repository: Repository,
  base: { tree: Tree; catalog: Catalog },
  { head, merged }: { head: string; merged: Tree },
): Promise<Diagnostic[]> {
  const whole = scopeOf(base.tree, merged, base.catalog);
  if (!whole) return [];
  const [home = '.'] = whole;
  const commits = await repository.history(head, { stopAt: [base.tree.revision], limit: COMMITS_OF_A_CHANGE });
  for (const { oid, message, parents } of commits) {
    if (!hasTrailer(message, PRUNE_TRAILER.key, PRUNE_TRAILER.value)) continue;
    const own = await scopeOfCommit(repository, oid, parents[0], base.catalog);
    if (own && [...own].every((each) => whole.has(each))) continue;
    const fault = `commit ${oid.slice(0, 7)} has the trailer "${PRUNE_TRAILER.line}" and reaches beyond this directory, so it could confirm others' removals; put the trailer on a commit that changes only this directory, or use /confirm-prune`;
    return [errorAt(startOf(home), 'team-refused', fault)];
  }
  return [];
}

async function scopeOfCommit(
  repository: Repository,
  commit: string,
  parent: string | undefined,
  catalog: Catalog,
): Promise<Scope> {
  if (parent === undefined) return undefined;
  return scopeOf(await repository.tree(parent), await repository.tree(commit), catalog);
}

/** A commit of a merged branch is judged by its merge, since that is what was approved. */
function mergedCommitOf(commit: string, { tip: { revision: tip }, parents }: History): string {
  const leadsTo = new Set([commit]);
  for (const known of leadsTo) {
    for (const [child, its] of parents) if (its.includes(known)) leadsTo.add(child);
  }
  let mergedCommit = tip;
  for (let [next] = parents.get(tip) ?? []; next !== undefined && leadsTo.has(next); [next] = parents.get(next) ?? []) {
    mergedCommit = next;
  }
  return mergedCommit;
}
