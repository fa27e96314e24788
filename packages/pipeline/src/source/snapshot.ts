import type { CatalogReader } from '@tenantry/catalog';
import { identifyDirectory, type Repository, type SourceIdentity } from '@tenantry/git';
import { type Catalog, decodeText, placeInSource, sourceOfUnit, type Tree, type Unit } from '@tenantry/model';
import { type ChangedAt, changedInHistory, changedSinceInHistory } from './changed-at.ts';
import { type Checkout, fetcherBeside, type SourceFetcher } from './checkouts.ts';
import { confirmedInSources, type RecordLookup } from './source-trailer.ts';
import { type Confirmations, confirmedInHistory, timeOf } from './trailer.ts';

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
  /** The teams' own repositories as they were read, by their homes. */
  checkouts: ReadonlyMap<string, Checkout>;
  /** For other merged revisions of this instance. It gives the same checkouts, and turns to no new host. */
  fetcher: SourceFetcher | undefined;
  /** The same, with a team's repository at another tree. */
  withSource(home: string, tree: Tree): Promise<Snapshot>;
  catalog: Catalog;
  /** The units that `catalog` has at an earlier version, each as the commit has it. Undefined if that removes it. */
  pinned: ReadonlyMap<string, Unit | undefined>;
  /** The directory that holds `tenantry.yaml`. */
  path: string;
  identify(): Promise<SourceIdentity>;
  changedAt: ChangedAt;
  /** Of these units, the ones whose part in a mass removal someone has confirmed. The records tell whose a removed one was. */
  confirmed(units: readonly string[], records: RecordLookup): Promise<readonly string[]>;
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
export function singleSource(tree: Tree): Pick<Snapshot, 'tree' | 'sources' | 'sourceNameOf' | 'pinned' | 'checkouts'> {
  const sources = new Map([[PLATFORM_SOURCE, { tree, revision: tree.revision }]]);
  return { tree, sources, sourceNameOf: () => PLATFORM_SOURCE, pinned: new Map(), checkouts: new Map() };
}

interface Reading {
  reader: CatalogReader;
  path?: string;
  /** Without it, the teams' own repositories are left unread. */
  fetcher?: SourceFetcher | undefined;
  /** Asked only while a mass removal waits. */
  confirmations?: Confirmations;
}

export interface CommitSource extends Reading {
  repository: Repository;
  commit: string;
}

type Files = Omit<Snapshot, 'identify' | 'changedAt' | 'history' | 'withSource'>;

/** What files with no history have too. It knows only the confirmations in the teams' own repositories. */
async function readFiles(
  tree: Tree,
  reading: Reading,
  aside: () => CatalogReader,
  repository?: Repository,
): Promise<Files> {
  const { reader, path = '.', confirmations } = reading;
  const checkouts = new Map<string, Checkout>();
  const catalog = await reader.read(tree, path, async (source) => {
    const checkout = (await reading.fetcher?.fetch(source)) ?? {};
    checkouts.set(source.home, checkout);
    return checkout;
  });
  const fetcher = fetcherBeside(reading.fetcher, catalog, checkouts);
  const platform = singleSource(tree);
  const sources = new Map(platform.sources);
  for (const [home, { tree: own }] of catalog.sources)
    if (own) sources.set(home, { tree: own, revision: own.revision });
  const catalogWith = (home: string, other: Tree): Promise<Catalog> =>
    aside().read(tree, path, (source) => Promise.resolve(source.home === home ? { tree: other } : {}));
  const changedSince =
    repository &&
    changedSinceInHistory(repository, catalog, async (oid) =>
      aside().read(await repository.tree(oid), path, fetcher?.fetch),
    );
  return {
    ...platform,
    sources,
    sourceNameOf: ({ source }) => placeInSource(catalog, source.file)?.source.home ?? PLATFORM_SOURCE,
    checkouts,
    fetcher,
    catalog,
    path,
    confirmed: confirmedInSources({ catalog, checkouts, fetcher, catalogWith, confirmations, changedSince }),
    catalogIn: (other) => aside().read(tree, other, fetcher?.fetch),
  };
}

/** The fetcher of the same instance, with one of its sources at another tree. */
function replacing({ fetcher, checkouts }: Files, home: string, tree: Tree): SourceFetcher | undefined {
  const checkout = { ...checkouts.get(home), tree, fault: undefined };
  return (
    fetcher && {
      ...fetcher,
      fetch: (source) => (source.home === home ? Promise.resolve(checkout) : fetcher.fetch(source)),
    }
  );
}

function besideOnce(reader: CatalogReader): () => CatalogReader {
  let beside: CatalogReader | undefined;
  return () => (beside ??= reader.beside());
}

export async function snapshotOf(source: CommitSource): Promise<Snapshot> {
  return snapshotOfTree(await source.repository.tree(source.commit), source);
}

/** For a tree whose revision is a commit of the repository. */
export async function snapshotOfTree(tree: Tree, source: Omit<CommitSource, 'commit'>): Promise<Snapshot> {
  const { repository, confirmations } = source;
  const aside = besideOnce(source.reader);
  const files = await readFiles(tree, source, aside, repository);
  const { catalog, path, fetcher } = files;
  const catalogAt = async (oid: string): Promise<Catalog> =>
    aside().read(await repository.tree(oid), path, fetcher?.fetch);
  const inPlatform = confirmedInHistory(repository, catalog, catalogAt, confirmations);
  return {
    ...files,
    identify: () => repository.identify(tree.revision),
    changedAt: changedInHistory(repository, catalog, catalogAt),
    async confirmed(units, records) {
      // A team may remove a unit long after the platform's last commit, whose trailer must not confirm that.
      function movedAt(id: string): Promise<number> | undefined {
        const home = catalog.sources.size > 0 ? sourceOfUnit(catalog, id, records(id))?.home : undefined;
        const { repository: own, tree: tip } = files.checkouts.get(home ?? '') ?? {};
        return own && tip && timeOf(own, tip.revision).catch(() => Infinity);
      }
      const found = new Set([...(await inPlatform(units, movedAt)), ...(await files.confirmed(units, records))]);
      return units.filter((id) => found.has(id));
    },
    withSource: (home, other) =>
      snapshotOfTree(tree, { ...source, reader: aside(), fetcher: replacing(files, home, other) }),
    history: {
      commits: async (limit) => (await repository.firstParents(tree.revision, limit)).map(({ oid }) => oid),
      at: (commit) => snapshotOf({ ...source, reader: aside(), fetcher, commit }),
      async readFile(branch, file) {
        const tip = await repository.remoteTip(branch);
        const there = tip === undefined ? undefined : await repository.tree(tip);
        return there?.files.has(file) ? decodeText(await there.read(file)) : undefined;
      },
    },
  };
}

/** Of files that are not committed, or need not be. No commit message of the platform confirms anything for them. */
export async function snapshotOfFiles(
  directory: string,
  tree: Tree,
  reader: CatalogReader,
  path: string,
  fetcher?: SourceFetcher,
): Promise<Snapshot> {
  const aside = besideOnce(reader);
  const files = await readFiles(tree, { reader, path, fetcher }, aside);
  // Kept, as the checkout may move on while these files are being applied.
  let identity: Promise<SourceIdentity> | undefined;
  return {
    ...files,
    identify: () => (identity ??= identifyDirectory(directory)),
    changedAt: () => Promise.resolve(new Map()),
    withSource: (home, other) => snapshotOfFiles(directory, tree, aside(), path, replacing(files, home, other)),
    history: undefined,
  };
}

/** `--confirm-prune`: whatever this revision removes is confirmed. */
export function withAllConfirmed(snapshot: Snapshot): Snapshot {
  return { ...snapshot, confirmed: (units) => Promise.resolve(units) };
}
