import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Tree } from '@tenantry/model';
import { createNetwork } from '@tenantry/net';
import { createBareRepository, createTempDirectory, createWorkingCopy } from '@tenantry/sandbox';
import { onTestFinished } from 'vitest';
import { openRepository, type RepositoryOptions } from '../index.ts';
import type { Publication } from '../types.ts';

export async function temporary() {
  const { path, remove } = await createTempDirectory('git');
  onTestFinished(remove);
  return path;
}

export async function open(options: Partial<RepositoryOptions> & { url: string }) {
  const network = createNetwork({ env: {} });
  const directory = options.directory ?? (await temporary());
  const repository = await openRepository({ network, env: { PATH: process.env.PATH }, ...options, directory });
  onTestFinished(async () => {
    await repository.close();
    await network.close();
  });
  return { repository, directory };
}

export async function workingCopy(options?: { remote: string; token?: string }) {
  const copy = await createWorkingCopy(options);
  onTestFinished(copy.remove);
  return copy;
}

export async function bareRepository() {
  const { path, remove } = await createBareRepository();
  onTestFinished(remove);
  return path;
}

export async function contentsOf(tree: Tree) {
  const read = async (path: string) => [path, Buffer.from(await tree.read(path)).toString()];
  return Object.fromEntries(await Promise.all([...tree.files.keys()].map(read)));
}

export function packsIn(directory: string) {
  const packs = join(directory, 'objects/pack');
  return readdirSync(packs)
    .filter((name) => name.endsWith('.pack'))
    .map((name) => join(packs, name));
}

export function status(files: Record<string, string>, more: Partial<Publication> = {}): Publication {
  return {
    branch: 'tenantry/status/test',
    files: new Map(Object.entries(files)),
    message: (paths) => `Update ${paths.join(', ')}`,
    ...more,
  };
}
