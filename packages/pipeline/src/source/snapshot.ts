import type { CatalogReader } from '@tenantry/catalog';
import { identifyDirectory, type Repository, type SourceIdentity } from '@tenantry/git';
import { type Catalog, decodeText, type Tree, type Unit } from '@tenantry/model';
import { type ChangedAt, changedInHistory } from './changed-at.ts';
import { type Confirmations, confirmedInHistory } from './trailer.ts';

/** One revision of a repository that defines units. */
export interface Source {
  tree: Tree;
  revision: string;
}

const PLATFORM_SOURCE = 'platform';

/** The files that define one instance, and the units that were read from them. */
export interface Snapshot {
  /** Of the repository that holds `tenantry.yaml`. A unit's own files are in `treeOf(snapshot, unit)`. */
  tree: Tree;
  /** By name. */
  sources: ReadonlyMap<string, Source>;
  sourceNameOf: (unit: Unit) => string;
  catalog: Catalog;
  /** The units that `catalog` has at an earlier version, each as the commit has it. Undefined if that removes it. */
  pinned: ReadonlyMap<string, Unit | undefined>;
  /** The directory that holds `tenantry.yaml`. */
  path: string;
  identify(): Promise<SourceIdentity>;
  changedAt: ChangedAt;
  /** Of these units, the ones whose part in a mass removal someone has confirmed. */
  confirmed(units: readonly string[]): Promise<readonly string[]>;
  /** What the same files want of the instance in another directory. */
  catalogIn(path: string): Promise<Catalog>;
  /** Undefined for files that were not read from a commit. */
  history: History | undefined;
}

/** The rest of a snapshot's repository. */
export interface History {
  /** The snapshot's commit and those before it on the branch, newest first. */
  commits(limit: number): Promise<string[]>;
  /** The same instance at another commit. */
  at(commit: string): Promise<Snapshot>;
  /** A file at the tip that a branch has now. */
  readFile(branch: string, path: string): Promise<string | undefined>;
}

/** The tree in which the unit's paths lie. */
export function treeOf({ sources, sourceNameOf }: Snapshot, unit: Unit): Tree {
  const source = sources.get(sourceNameOf(unit));
  if (!source) throw new Error(`the source of ${unit.id} was not read`);
  return source.tree;
}

/** For a snapshot whose units all come from one tree. */
export function singleSource(tree: Tree): Pick<Snapshot, 'tree' | 'sources' | 'sourceNameOf' | 'pinned'> {
  const sources = new Map([[PLATFORM_SOURCE, { tree, revision: tree.revision }]]);
  return { tree, sources, sourceNameOf: () => PLATFORM_SOURCE, pinned: new Map() };
}

export interface CommitSource {
  repository: Repository;
  reader: CatalogReader;
  commit: string;
  path?: string;
  /** Asked only while a mass removal waits. */
  confirmations?: Confirmations;
}

export async function snapshotOf(source: CommitSource): Promise<Snapshot> {
  return snapshotOfTree(await source.repository.tree(source.commit), source);
}

/** For a tree whose revision is a commit of the repository. */
export async function snapshotOfTree(tree: Tree, source: Omit<CommitSource, 'commit'>): Promise<Snapshot> {
  const { repository, reader, path = '.', confirmations } = source;
  const catalog = await reader.read(tree, path);
  let ofHistory: CatalogReader | undefined;
  const aside = (): CatalogReader => (ofHistory ??= reader.beside());
  const catalogAt = async (oid: string): Promise<Catalog> => aside().read(await repository.tree(oid), path);
  const identify = (): Promise<SourceIdentity> => repository.identify(tree.revision);
  return {
    ...singleSource(tree),
    catalog,
    path,
    identify,
    changedAt: changedInHistory(repository, catalog, catalogAt),
    confirmed: confirmedInHistory(repository, catalog, catalogAt, confirmations),
    catalogIn: (other) => aside().read(tree, other),
    history: {
      commits: async (limit) => (await repository.firstParents(tree.revision, limit)).map(({ oid }) => oid),
      at: (commit) => snapshotOf({ ...source, reader: aside(), commit }),
      async readFile(branch, file) {
        const tip = await repository.remoteTip(branch);
        const there = tip === undefined ? undefined : await repository.tree(tip);
        return there?.files.has(file) ? decodeText(await there.read(file)) : undefined;
      },
    },
  };
}

/** Of files that are not committed, or need not be. No commit message confirms anything for them. */
export async function snapshotOfFiles(
  directory: string,
  tree: Tree,
  reader: CatalogReader,
  path: string,
): Promise<Snapshot> {
  const catalog = await reader.read(tree, path);
  // Kept, as the checkout may move on while these files are being applied.
  let identity: Promise<SourceIdentity> | undefined;
  return {
    ...singleSource(tree),
    catalog,
    path,
    identify: () => (identity ??= identifyDirectory(directory)),
    changedAt: () => Promise.resolve(new Map()),
    confirmed: () => Promise.resolve([]),
    catalogIn: (other) => reader.beside().read(tree, other),
    history: undefined,
  };
}

/** `--confirm-prune`: whatever this revision removes is confirmed. */
export function withAllConfirmed(snapshot: Snapshot): Snapshot {
  return { ...snapshot, confirmed: (units) => Promise.resolve(units) };
}
