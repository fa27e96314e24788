import { type Catalog, memoized } from '@tenantry/model';
import type { Snapshot } from '@tenantry/pipeline';
import { versionOf } from './versions.ts';

const COMMITS_SEARCHED = 32;

/** What one commit does to an instance. */
export interface Change {
  /** The files with the change. */
  snapshot: Snapshot;
  /** The files before it. Undefined if the history does not tell, as after a force-push. */
  base: Snapshot | undefined;
  ids: string[];
  /** The home of the team's own repository whose commit this is. It has no waves, and waits only for a freeze. */
  source?: string;
}

/**
 * Splits the way from the versions in `known` to those of the tip into commits, oldest first. A unit that a gate keeps
 * from its new version is asked about in every pass, so the answer is remembered.
 */
export const traceChanges = memoized(trace, (tip, known) => [tip, [...known].join()]);

async function trace(tip: Snapshot, known: ReadonlyMap<string, string>): Promise<Change[]> {
  const open = new Map(known);
  const changes: Change[] = [];
  let snapshot = tip;
  for await (const base of ancestorsOf(tip)) {
    const ids = [...open.keys()].filter((id) => differs(id, base.catalog, snapshot.catalog));
    changes.unshift({ snapshot, base, ids });
    for (const id of ids) if (versionOf(base.catalog.units.get(id)) === open.get(id)) open.delete(id);
    if (open.size === 0) break;
    snapshot = base;
  }
  if (open.size === 0) return changes.filter(({ ids }) => ids.length > 0);
  // No commit is split, as its units would then not wait for each other.
  const isTraced = (change: Change): boolean => change.snapshot !== tip && !change.ids.some((id) => open.has(id));
  const untraced = new Set([...open.keys(), ...changes.flatMap((change) => (isTraced(change) ? [] : change.ids))]);
  const traced = changes.filter((change) => isTraced(change) && change.ids.length > 0);
  return [...traced, { snapshot: tip, base: undefined, ids: [...untraced] }];
}

/** The units that differ between two revisions, new and removed ones included. */
export function changedBetween(before: Catalog, after: Catalog): string[] {
  return [...new Set([...before.units.keys(), ...after.units.keys()])].filter((id) => differs(id, before, after));
}

function differs(id: string, before: Catalog, after: Catalog): boolean {
  return before.units.get(id)?.digest !== after.units.get(id)?.digest;
}

async function* ancestorsOf({ history }: Snapshot): AsyncGenerator<Snapshot> {
  if (!history) return;
  // The parent is nearly always enough, and a shallow clone fetches what it is asked for.
  const [, parent] = await history.commits(2);
  if (parent === undefined) return;
  yield await history.at(parent);
  for (const commit of (await history.commits(COMMITS_SEARCHED + 1)).slice(2)) yield await history.at(commit);
}
