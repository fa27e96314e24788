import type { CatalogReader } from '@tenantry/catalog';
import type { MergeResult, Repository } from '@tenantry/git';
import { type Diagnostic, UnreachableError } from '@tenantry/model';
import { type Snapshot, snapshotOfTree } from '../source/snapshot.ts';
import { overreachingTrailers } from '../source/team-trailer.ts';
import { readUnmerged } from '../source/unmerged.ts';

/** A change as it would stand once merged. */
export interface Merge {
  head: string;
  /** Undefined when there are conflicts. */
  snapshot: Snapshot | undefined;
  conflicts: string[];
  changedPaths: string[];
  /** What is wrong with its commits. */
  diagnostics?: Diagnostic[];
}

export interface MergeSource {
  repository: Repository;
  reader: CatalogReader;
  base: Snapshot;
  head: string;
  /** For a caller that has merged the two already. */
  trees?: MergeResult;
  /** Units whose removal has been confirmed outside git. */
  confirmed?: readonly string[];
}

export async function mergeSnapshot(source: MergeSource): Promise<Merge> {
  const { repository, reader, base, head, trees, confirmed = [] } = source;
  const { tree, conflicts, changedPaths } = trees ?? (await repository.merge(base.tree.revision, head));
  if (!tree) return { head, snapshot: undefined, conflicts, changedPaths };
  const merged = await readUnmerged(base, (path, fetcher) =>
    snapshotOfTree(tree, { repository, reader, path, fetcher }),
  );
  const diagnostics = await overreachingTrailers(repository, base, { head, merged: tree });
  return { head, snapshot: confirming(merged, confirmed), conflicts, changedPaths, diagnostics };
}

/** The same for a change to a team's own repository. Its paths are that repository's. */
export async function mergeSourceSnapshot(
  source: Omit<MergeSource, 'repository' | 'reader'> & { home: string },
): Promise<Merge> {
  const { base, home, head, trees, confirmed = [] } = source;
  const { repository, tree: tip } = base.checkouts.get(home) ?? {};
  if (!repository || !tip) throw new UnreachableError(`the repository of ${home} has not been fetched`);
  const { tree, conflicts, changedPaths } = trees ?? (await repository.merge(tip.revision, head));
  const snapshot = tree && confirming(await base.withSource(home, tree), confirmed);
  return { head, snapshot, conflicts, changedPaths };
}

function confirming(merged: Snapshot, confirmed: readonly string[]): Snapshot {
  return {
    ...merged,
    async confirmed(units, records) {
      const inGit = await merged.confirmed(units, records);
      return units.filter((id) => confirmed.includes(id) || inGit.includes(id));
    },
  };
}
