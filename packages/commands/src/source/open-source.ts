import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, posix, resolve } from 'node:path';
import { type CatalogReader, createCatalogReader } from '@tenantry/catalog';
import { isRemoteUrl, openRepository, readDirectory, type Repository, resolveInCheckout } from '@tenantry/git';
import type { Network } from '@tenantry/net';
import { type Merge, mergeSnapshot, type Snapshot, snapshotOf, snapshotOfFiles } from '@tenantry/pipeline';
import { KINDS } from '../kinds.ts';

export interface SourceOptions {
  /** A directory or a git URL. */
  source: string;
  ref?: string;
  path?: string;
  token?: string;
  network: Network;
}

type Open<T> = T & { close: () => Promise<void> };

export async function openSource(options: SourceOptions): Promise<Open<Snapshot>> {
  const reader = createCatalogReader({ kinds: KINDS, env: process.env });
  if (isWorkingDirectory(options)) return { ...(await readFiles(options, reader)), close: () => Promise.resolve() };
  return inTemporaryClone(options, async (repository) => {
    const commit = await commitOf(repository, options.source, options.ref);
    return snapshotOf({ repository, reader, commit, path: options.path });
  });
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
export function openChange(options: SourceOptions & { base: string }): Promise<Open<{ base: Snapshot; merge: Merge }>> {
  const reader = createCatalogReader({ kinds: KINDS, env: process.env });
  return inTemporaryClone(options, async (repository) => {
    const base = await snapshotOf({
      repository,
      reader,
      commit: await commitOf(repository, options.source, options.base),
      path: options.path,
    });
    const files = isWorkingDirectory(options) ? await readFiles(options, reader) : undefined;
    if (files?.tree.revision.startsWith('local-')) {
      return { base, merge: { head: files.tree.revision, snapshot: files, conflicts: [], changedPaths: [] } };
    }
    const head = await commitOf(repository, options.source, files?.tree.revision ?? options.ref);
    return { base, merge: await mergeSnapshot({ repository, reader, base, head }) };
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

async function readFiles({ source, path = '.' }: SourceOptions, reader: CatalogReader): Promise<Snapshot> {
  return snapshotOfFiles(source, await readDirectory(source), reader, path);
}

async function inTemporaryClone<T>(
  { source, token, network }: SourceOptions,
  read: (repository: Repository) => Promise<T>,
): Promise<Open<T>> {
  const directory = await mkdtemp(join(tmpdir(), 'tenantry-clone-'));
  let repository: Repository | undefined;
  async function close(): Promise<void> {
    await repository?.close();
    await rm(directory, { recursive: true, force: true });
  }
  try {
    repository = await openRepository({
      url: isRemoteUrl(source) ? source : resolve(source),
      directory,
      network,
      token,
    });
    return { ...(await read(repository)), close };
  } catch (error) {
    await close();
    throw error;
  }
}
