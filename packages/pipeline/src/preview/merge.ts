import type { CatalogReader } from '@tenantry/catalog';
import type { Repository } from '@tenantry/git';
import { type Snapshot, snapshotOfTree } from '../source/snapshot.ts';

/** A change as it would stand once merged. */
export interface Merge {
  head: string;
  /** Undefined when there are conflicts. */
  snapshot: Snapshot | undefined;
  conflicts: string[];
  changedPaths: string[];
}

export interface MergeSource {
  repository: Repository;
  reader: CatalogReader;
  base: Snapshot;
  head: string;
  /** Units whose removal has been confirmed outside git. */
  confirmed?: readonly string[];
}

export async function mergeSnapshot({ repository, reader, base, head, confirmed = [] }: MergeSource): Promise<Merge> {
  const { tree, conflicts, changedPaths } = await repository.merge(base.tree.revision, head);
  if (!tree) return { head, snapshot: undefined, conflicts, changedPaths };
  const merged = await snapshotOfTree(tree, { repository, reader, path: base.path });
  async function confirmedAmong(units: readonly string[]): Promise<readonly string[]> {
    const inGit = await merged.confirmed(units);
    return units.filter((id) => confirmed.includes(id) || inGit.includes(id));
  }
  return { head, snapshot: { ...merged, confirmed: confirmedAmong }, conflicts, changedPaths };
}
