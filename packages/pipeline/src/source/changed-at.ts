import type { Repository } from '@tenantry/git';
import type { Catalog } from '@tenantry/model';
import { timeOf } from './trailer.ts';

const COMMITS_SEARCHED = 32;

/**
 * By unit id, the commit that made a unit as it is at the tip, or removed it. Those of the tip itself are left out.
 * `known` is an earlier catalog, which need not be read again.
 */
export type ChangedAt = (ids: readonly string[], known?: Catalog) => Promise<ReadonlyMap<string, string>>;

export function changedInHistory(
  repository: Repository,
  tip: Catalog,
  catalogAt: (commit: string) => Promise<Catalog>,
): ChangedAt {
  return async (ids, known) => {
    const changed = new Map<string, string>();
    const [own] = ids.length > 0 ? await repository.firstParents(tip.revision, 1) : [];
    let unchanged = known && own?.parents[0] === known.revision ? sameIn(known, ids) : ids;
    const commits = own && unchanged.length > 0 ? await repository.firstParents(tip.revision, COMMITS_SEARCHED) : [];
    for (const { oid } of commits.slice(1)) {
      unchanged = sameIn(oid === known?.revision ? known : await catalogAt(oid), unchanged);
      if (unchanged.length === 0) return changed;
      for (const id of unchanged) changed.set(id, oid);
    }
    // These have been so for longer than can be told.
    for (const id of unchanged) changed.delete(id);
    return changed;
  };

  function sameIn({ units }: Catalog, ids: readonly string[]): string[] {
    return ids.filter((id) => units.get(id)?.digest === tip.units.get(id)?.digest);
  }
}

/** Whether the unit was another at this time, in seconds. One whose history does not reach back so far counts as changed. */
export type ChangedSince = (id: string, time: number) => Promise<boolean>;

export function changedSinceInHistory(
  repository: Repository,
  tip: Catalog,
  catalogAt: (commit: string) => Promise<Catalog>,
): ChangedSince {
  const catalogs = new Map([[tip.revision, tip]]);
  return async (id, time) => {
    for (const { oid } of await repository.firstParents(tip.revision, COMMITS_SEARCHED)) {
      if ((await timeOf(repository, oid)) > time) continue;
      const then = catalogs.get(oid) ?? (await catalogAt(oid));
      catalogs.set(oid, then);
      return then.units.get(id)?.digest !== tip.units.get(id)?.digest;
    }
    return true;
  };
}
