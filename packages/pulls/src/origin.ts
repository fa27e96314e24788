import type { CatalogReader } from '@tenantry/catalog';
import type { MergeResult, Repository } from '@tenantry/git';
import { type Catalog, isInSource, type Preview, type Tree } from '@tenantry/model';
import { type Merge, mergeSnapshot, type Snapshot, snapshotOf } from '@tenantry/pipeline';

export interface MergeInput {
  base: Snapshot;
  head: string;
  trees: MergeResult;
  /** Units whose removal has been confirmed outside git. */
  confirmed?: readonly string[];
}

/** The repository whose pull requests these are: its part in an instance's snapshot, and what may be told there. */
export interface Origin {
  /** For a team's own repository, how the API names it. */
  readonly ofTeam: string | undefined;
  /** How many commits and merged pull requests are looked back on. */
  readonly lookBack: number;
  treeIn(snapshot: Snapshot): Tree;
  /** Where a file of a catalog is in this repository, if it is. */
  pathOf(file: string, snapshot: Snapshot): string | undefined;
  /** Whether the previews on one still hold on the other. */
  isSameBase(before: Snapshot, after: Snapshot): boolean;
  /** The instance, with this repository at another commit. `tip` is undefined while this process does not lead it. */
  at(commit: string, instance: { path: string; tip: Snapshot | undefined }): Promise<Snapshot>;
  merge(change: MergeInput): Promise<Merge>;
  /** The service's instances that follow this branch and have no verdict, as their clusters cannot be asked. */
  leftOut(): Promise<string[]>;
  /** Without the units that its commits cannot speak of. */
  catalogIn(snapshot: Snapshot): Catalog;
  /** The same for a preview. */
  shown(preview: Preview, base: Snapshot, merge: Merge): Preview;
}

export function platformOrigin(repository: Repository, reader: CatalogReader): Origin {
  return {
    ofTeam: undefined,
    lookBack: 100,
    treeIn: ({ tree }) => tree,
    // A pull request may add the `Source`, so the snapshot need not know it.
    pathOf: (file, { tree }) => (isInSource(file) && !tree.files.has(file) ? undefined : file),
    // A team's commit must not start the platform's previews over. They watch the records of their own units.
    isSameBase: (before, after) => before.tree.revision === after.tree.revision,
    at: (commit, { path, tip }) => snapshotOf({ repository, reader, commit, path, fetcher: tip?.fetcher }),
    merge: (change) => mergeSnapshot({ ...change, repository, reader }),
    // Git alone gives each of them a verdict.
    leftOut: () => Promise.resolve([]),
    catalogIn: ({ catalog }) => catalog,
    shown: (preview) => preview,
  };
}
