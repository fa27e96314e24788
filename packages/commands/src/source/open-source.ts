import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix, resolve } from 'node:path';
import { type CatalogReader, createCatalogReader, type FoundInstance } from '@tenantry/catalog';
import type { Cluster } from '@tenantry/kube';
import type { Tree } from '@tenantry/model';
import {
  isRemoteUrl,
  openRepository,
  originOf,
  readDirectory,
  type Repository,
  resolveInCheckout,
} from '@tenantry/git';
import type { Network } from '@tenantry/net';
import {
  type Merge,
  mergeSnapshot,
  readUnmerged,
  type Snapshot,
  snapshotOf,
  snapshotOfFiles,
  type SourceFetcher,
} from '@tenantry/pipeline';
import { KINDS } from '../kinds.ts';
import { TeamClones } from './team-clones.ts';

export interface SourceOptions {
  /** A directory or a git URL. */
  source: string;
  ref?: string;
  path?: string;
  token?: string;
  network: Network;
  /** With it, the teams' own repositories are fetched too. It gives the cluster that has their Secrets, if one is asked. */
  clusterOf?: (instance: FoundInstance) => Promise<Cluster | undefined>;
}

/** `tree` names the instance at `path`, and so its cluster. */
type FetcherOf = (tree: Tree, path?: string) => SourceFetcher | undefined;

export type Open<T> = T & { close: () => Promise<void> };

interface Change {
  base: Snapshot;
  merge: Merge;
}

export function openSource(options: SourceOptions): Promise<Open<Snapshot>> {
  return openSnapshots(options, (snapshotAt) => snapshotAt(options.path));
}

/** Fetches once, for the instances at any number of paths. */
export async function openSnapshots<T>(
  options: SourceOptions,
  read: (snapshotAt: (path?: string) => Promise<Snapshot>) => Promise<T>,
): Promise<Open<T>> {
  const { source, ref } = options;
  const reader = createCatalogReader({ kinds: KINDS, env: process.env });
  if (isWorkingDirectory(options)) {
    const tree = await readDirectory(source);
    return withTeamClones(options, reader, (fetcherOf) =>
      read((path = '.') => snapshotOfFiles(source, tree, reader, path, fetcherOf(tree, path))),
    );
  }
  return inTemporaryClone(options, reader, async (repository, fetcherOf) => {
    const commit = await commitOf(repository, source, ref);
    const tree = await repository.tree(commit);
    return read((path) => snapshotOf({ repository, reader, commit, path, fetcher: fetcherOf(tree, path) }));
  });
}

/** The files alone, for a repository that is no instance. */
export async function openTree(options: SourceOptions): Promise<Open<{ tree: Tree }>> {
  const { source, ref } = options;
  if (isWorkingDirectory(options)) return { tree: await readDirectory(source), close: () => Promise.resolve() };
  return inTemporaryClone(options, createCatalogReader({ kinds: KINDS }), async (repository) => ({
    tree: await repository.tree(await commitOf(repository, source, ref)),
  }));
}

/** The instances at and below the snapshot's path, less those in hidden directories. With none, it gives the snapshot. */
export async function instancesWithin(snapshot: Snapshot): Promise<Snapshot[]> {
  const { tree } = snapshot;
  const reader = createCatalogReader({ kinds: KINDS, env: process.env });
  const instances: Snapshot[] = [];
  for (const { path } of await reader.instances(tree, snapshot.path)) {
    const isOwn = posix.relative(snapshot.path, path) === '';
    instances.push(isOwn ? snapshot : { ...snapshot, path, catalog: await reader.read(tree, path) });
  }
  return instances.length > 0 ? instances : [snapshot];
}

/** The source as merged into `base`. Files that are not committed cannot be merged, and are compared as they stand. */
export function openChange(options: SourceOptions & { base: string }): Promise<Open<Change>> {
  return openChanges(options, (changeAt) => changeAt(options.path));
}

export function openChanges<T>(
  options: SourceOptions & { base: string },
  read: (changeAt: (path?: string) => Promise<Change>) => Promise<T>,
): Promise<Open<T>> {
  const { source, ref } = options;
  const reader = createCatalogReader({ kinds: KINDS, env: process.env });
  return inTemporaryClone(options, reader, async (repository, fetcherOf) => {
    const commit = await commitOf(repository, source, options.base);
    const tree = await repository.tree(commit);
    const files = isWorkingDirectory(options) ? await readDirectory(source) : undefined;
    const local = files?.revision.startsWith('local-') ? files : undefined;
    const head = local?.revision ?? (await commitOf(repository, source, files?.revision ?? ref));
    return read(async (path) => {
      const base = await snapshotOf({ repository, reader, commit, path, fetcher: fetcherOf(tree, path) });
      if (!local) return { base, merge: await mergeSnapshot({ repository, reader, base, head }) };
      const snapshot = await readUnmerged(base, (at, fetcher) => snapshotOfFiles(source, local, reader, at, fetcher));
      return { base, merge: { head, snapshot, conflicts: [], changedPaths: [] } };
    });
  });
}

/** Only a checkout knows names such as `origin/main` and `HEAD~1`. */
async function commitOf(repository: Repository, source: string, ref: string | undefined): Promise<string> {
  if (ref === undefined) return repository.fetch(await repository.defaultBranch());
  const local = !isRemoteUrl(source) && /[/~^@]/.test(ref) ? await resolveInCheckout(source, ref) : undefined;
  return repository.fetch(local ?? ref);
}

function isWorkingDirectory({ source, ref }: SourceOptions): boolean {
  return !isRemoteUrl(source) && ref === undefined;
}

async function withTeamClones<T>(
  { source, token, network, clusterOf }: SourceOptions,
  reader: CatalogReader,
  read: (fetcherOf: FetcherOf) => Promise<T>,
): Promise<Open<T>> {
  if (!clusterOf) return { ...(await read(() => undefined)), close: () => Promise.resolve() };
  const clones = new TeamClones({ url: isRemoteUrl(source) ? source : await originOf(source), token, network });
  const fetcherOf: FetcherOf = (tree, path = '.') =>
    clones.fetcherFor(path, async () => {
      const own = (await reader.instances(tree, path)).find((found) => posix.relative(path, found.path) === '');
      return own && clusterOf(own);
    });
  try {
    return { ...(await read(fetcherOf)), close: () => clones.close() };
  } catch (error) {
    await clones.close();
    throw error;
  }
}

async function inTemporaryClone<T>(
  options: SourceOptions,
  reader: CatalogReader,
  read: (repository: Repository, fetcherOf: FetcherOf) => Promise<T>,
): Promise<Open<T>> {
  const { source, token, network } = options;
  const directory = await mkdtemp(join(tmpdir(), 'tenantry-clone-'));
  let repository: Repository | undefined;
  async function close(): Promise<void> {
    await repository?.close();
    await rm(directory, { recursive: true, force: true });
  }
  try {
    const opened = (repository = await openRepository({
      url: isRemoteUrl(source) ? source : resolve(source),
      directory,
      network,
      token,
    }));
    const found = await withTeamClones(options, reader, (fetcherOf) => read(opened, fetcherOf));
    return { ...found, close: () => found.close().finally(close) };
  } catch (error) {
    await close();
    throw error;
  }
}
