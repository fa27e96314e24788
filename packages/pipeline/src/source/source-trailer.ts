import { type Catalog, groupBy, memoized, sourceOfUnit, type Tree } from '@tenantry/model';
import type { ChangedSince } from './changed-at.ts';
import type { Checkout, SourceFetcher } from './checkouts.ts';
import { type Confirmations, confirmedInHistory, timeOf } from './trailer.ts';

export type RecordLookup = (id: string) => { teamDirectory?: string | undefined } | undefined;

interface Sources {
  catalog: Catalog;
  checkouts: ReadonlyMap<string, Checkout>;
  fetcher: SourceFetcher | undefined;
  /** The instance with this source at another tree, and no other source read. */
  catalogWith: (home: string, tree: Tree) => Promise<Catalog>;
  confirmations: Confirmations | undefined;
  /** Of the platform's history. Undefined for files that have none. */
  changedSince: ChangedSince | undefined;
}

/** The searches that a host has kept waiting, so that no later pass waits for it again. */
const lateFor = memoized<[Tree], Set<Promise<unknown>>>(() => new Set());

/** A trailer in a team's own repository confirms that repository's units, and no others. */
export function confirmedInSources(
  sources: Sources,
): (units: readonly string[], records: RecordLookup) => Promise<string[]> {
  const { catalog, checkouts, fetcher, catalogWith, confirmations, changedSince } = sources;
  async function confirmedIn(home: string, units: readonly string[]): Promise<readonly string[]> {
    const { repository, tree } = checkouts.get(home) ?? {};
    if (!repository || !tree || !fetcher || lateFor(tree).size > 0) return [];
    const tip = { ...catalog, revision: tree.revision, teamRoots: [] };
    const catalogAt = async (commit: string): Promise<Catalog> => catalogWith(home, await repository.tree(commit));
    // A later change to one of the platform's charts may drop objects that the team has never seen go.
    const isOvertaken = async (commit: string, unit: string): Promise<boolean> =>
      changedSince !== undefined && catalog.units.has(unit) && changedSince(unit, await timeOf(repository, commit));
    const confirmed = confirmedInHistory(repository, tip, catalogAt, confirmations, isOvertaken);
    const search = confirmed(units, () => Promise.resolve(0));
    const found = await fetcher.promptly(search).catch(() => []);
    if (found) return found;
    const late = lateFor(tree).add(search);
    const forget = (): void => void late.delete(search);
    search.then(forget, forget);
    return [];
  }

  return async (units, records) => {
    if (checkouts.size === 0) return [];
    const byHome = groupBy(units, (id) => sourceOfUnit(catalog, id, records(id))?.home ?? '');
    return (await Promise.all(Array.from(byHome, ([home, own]) => confirmedIn(home, own)))).flat();
  };
}
