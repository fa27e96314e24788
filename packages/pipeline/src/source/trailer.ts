import { hasTrailer, type Repository } from '@tenantry/git';
import { type Catalog, PRUNE_TRAILER } from '@tenantry/model';

const COMMITS_SEARCHED = 100;

/** Confirmations that are not in git: for some of these commits, the units that were confirmed with it. */
export type Confirmations = (commits: string[]) => Promise<ReadonlyMap<string, readonly string[]>>;

/**
 * A trailer confirms what is missing at its own commit, and has stayed just so up to the tip. So it cannot confirm a
 * later removal, and it still counts when the watcher never saw its commit as a tip.
 */
export function confirmedInHistory(
  repository: Repository,
  tip: Catalog,
  catalogAt: (commit: string) => Promise<Catalog>,
  confirmations?: Confirmations,
): (units: readonly string[]) => Promise<string[]> {
  const digests = new Map([[tip.revision, digestsOf(tip)]]);
  async function differsAt(commit: string, unit: string): Promise<boolean> {
    const known = digests.get(commit) ?? digestsOf(await catalogAt(commit));
    digests.set(commit, known);
    return known.get(unit) !== tip.units.get(unit)?.digest;
  }

  return async function confirmed(units) {
    const history = await repository.history(tip.revision, { limit: COMMITS_SEARCHED });
    const parents = new Map(history.map((commit) => [commit.oid, commit.parents]));
    const marked = new Set(
      history
        .filter(({ message }) => hasTrailer(message, PRUNE_TRAILER.key, PRUNE_TRAILER.value))
        .map(({ oid }) => oid),
    );
    if (marked.has(tip.revision)) return [...units];
    const named = await confirmations?.([...parents.keys()]);
    if (marked.size === 0 && !named?.size) return [];

    /** Walks back while the unit is as at the tip. `changed` tells whether it met a commit where it is not. */
    async function unchangedSince(start: string, unit: string): Promise<{ commits: Set<string>; changed: boolean }> {
      const commits = new Set([start]);
      let changed = false;
      for (const commit of commits) {
        for (const parent of parents.get(commit) ?? []) {
          if (await differsAt(parent, unit)) changed = true;
          else commits.add(parent);
        }
      }
      return { commits, changed };
    }

    async function isConfirmed(unit: string): Promise<boolean> {
      const { commits } = await unchangedSince(tip.revision, unit);
      for (const commit of commits) {
        // On a branch from before the unit existed, it is missing without having been removed.
        const confirms = marked.has(commit) || named?.get(commit)?.includes(unit);
        if (confirms && (await unchangedSince(commit, unit)).changed) return true;
      }
      return false;
    }

    const found: string[] = [];
    for (const unit of units) if (await isConfirmed(unit)) found.push(unit);
    return found;
  };
}

function digestsOf({ units }: Catalog): Map<string, string> {
  return new Map(Array.from(units.values(), ({ id, digest }) => [id, digest]));
}
