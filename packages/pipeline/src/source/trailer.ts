import { hasTrailer, type Repository } from '@tenantry/git';
import { type Catalog, PRUNE_TRAILER, type Unit } from '@tenantry/model';
import { type Scope, speaksFor } from './team-scope.ts';
import { scopeBehind } from './team-trailer.ts';

const COMMITS_SEARCHED = 100;

type Outline = Pick<Unit, 'digest' | 'team'>;

/** Confirmations that are not in git: for some of these commits, the units that were confirmed with it. */
export type Confirmations = (commits: string[]) => Promise<ReadonlyMap<string, readonly string[]>>;

/**
 * A trailer confirms what is missing at its own commit, and has stayed just so up to the tip. So it cannot confirm a
 * later removal, and it still counts when the watcher never saw its commit as a tip. A unit with a `movedAt` also
 * changes with another repository, so only a commit of that time or later confirms it, and only if it has changed here.
 * `isOvertaken` tells whether the other repository has changed the unit since a commit.
 */
export function confirmedInHistory(
  repository: Repository,
  tip: Catalog,
  catalogAt: (commit: string) => Promise<Catalog>,
  confirmations?: Confirmations,
  isOvertaken?: (commit: string, unit: string) => Promise<boolean>,
): (units: readonly string[], movedAt?: (unit: string) => Promise<number> | undefined) => Promise<string[]> {
  const outlines = new Map<string, ReadonlyMap<string, Outline>>([[tip.revision, tip.units]]);
  async function outlineAt(commit: string, unit: string): Promise<Outline | undefined> {
    const known = outlines.get(commit) ?? outlinesOf(await catalogAt(commit));
    outlines.set(commit, known);
    return known.get(unit);
  }
  async function differsAt(commit: string, unit: string): Promise<boolean> {
    return (await outlineAt(commit, unit))?.digest !== tip.units.get(unit)?.digest;
  }

  return async function confirmed(units, movedAt) {
    const moves = new Map(units.map((unit) => [unit, movedAt?.(unit)]));
    const movesAlone = (unit: string): boolean => moves.get(unit) !== undefined;
    const history = await repository.history(tip.revision, { limit: COMMITS_SEARCHED });
    const parents = new Map(history.map((commit) => [commit.oid, commit.parents]));
    const marked = new Set<string>();
    for (const { oid, message } of history) {
      // Whoever signs the tip vouches for its files, and not for the messages below it.
      if (hasTrailer(message, PRUNE_TRAILER.key, PRUNE_TRAILER.value) && !(await repository.whyUntrusted(oid)))
        marked.add(oid);
    }
    const scopes = new Map<string, Scope>();
    const hasTeams = tip.teamRoots.length > 0;
    /** A commit that changes only teams' directories confirms only their units. */
    async function trailerCovers(commit: string, unit: string): Promise<boolean> {
      if (!marked.has(commit) || !hasTeams) return marked.has(commit);
      if (!scopes.has(commit)) scopes.set(commit, await scopeBehind(commit, { repository, tip, parents }));
      const scope = scopes.get(commit);
      if (!scope) return true;
      for (const oid of parents.keys()) {
        const outline = await outlineAt(oid, unit);
        if (outline) return speaksFor(scope, outline.team, tip);
      }
      return false;
    }

    if (marked.has(tip.revision) && !hasTeams && !units.some(movesAlone)) return [...units];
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

    async function isRecent(commit: string, unit: string): Promise<boolean> {
      if (await isOvertaken?.(commit, unit)) return false;
      const since = await moves.get(unit);
      return !since || (await timeOf(repository, commit)) >= since;
    }

    async function isConfirmed(unit: string): Promise<boolean> {
      if (!movesAlone(unit) && (await trailerCovers(tip.revision, unit))) return true;
      const { commits } = await unchangedSince(tip.revision, unit);
      for (const commit of commits) {
        // On a branch from before the unit existed, it is missing without having been removed.
        const confirms = (await trailerCovers(commit, unit)) || named?.get(commit)?.includes(unit);
        if (confirms && (await isRecent(commit, unit)) && (await unchangedSince(commit, unit)).changed) return true;
      }
      return false;
    }

    const found: string[] = [];
    for (const unit of units) if (await isConfirmed(unit)) found.push(unit);
    return found;
  };
}

/** In seconds. */
export async function timeOf(repository: Repository, commit: string): Promise<number> {
  return (await repository.identify(commit)).head?.time ?? 0;
}

function outlinesOf({ units }: Catalog): Map<string, Outline> {
  return new Map(Array.from(units.values(), ({ id, digest, team }) => [id, { digest, team }]));
}
