import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createCatalogReader } from '@tenantry/catalog';
import { isRemoteUrl, openRepository, readDirectory } from '@tenantry/git';
import type { Network } from '@tenantry/net';
import { type Snapshot, snapshotOf } from './snapshot.ts';

export interface SourceOptions {
  /** A directory or a git URL. */
  source: string;
  ref?: string;
  path?: string;
  token?: string;
  network: Network;
}

export interface OpenSource extends Snapshot {
  close(): Promise<void>;
}

export async function openSource({ source, ref, path = '.', token, network }: SourceOptions): Promise<OpenSource> {
  const reader = createCatalogReader();
  const isRemote = isRemoteUrl(source);
  if (!isRemote && ref === undefined) {
    const tree = await readDirectory(source);
    const catalog = await reader.read(tree, path);
    return { tree, catalog, path, confirmed: () => Promise.resolve([]), close: () => Promise.resolve() };
  }

  const directory = await mkdtemp(join(tmpdir(), 'tenantry-clone-'));
  const opening = openRepository({ url: isRemote ? source : resolve(source), directory, network, token });
  async function close(): Promise<void> {
    await opening.then(
      (repository) => repository.close(),
      () => undefined,
    );
    await rm(directory, { recursive: true, force: true });
  }
  try {
    const repository = await opening;
    const commit = await repository.fetch(ref ?? (await repository.defaultBranch()));
    return { ...(await snapshotOf({ repository, reader, commit, path })), close };
  } catch (error) {
    await close();
    throw error;
  }
}
