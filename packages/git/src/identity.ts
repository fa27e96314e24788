import fs from 'node:fs';
import { realpath } from 'node:fs/promises';
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import git from 'isomorphic-git';
import { gitDirectoriesOf, headOf } from './checkout.ts';
import { descendsFrom, type History } from './history.ts';
import { ObjectReader } from './object-reader.ts';
import { isRemoteUrl, repositoryNameOf } from './remote-url.ts';
import type { Head, SourceIdentity } from './types.ts';

/** Git itself is not asked: it may be missing, and it refuses a checkout that another user owns, as in many CI jobs. */
export async function identifyCheckout(path: string): Promise<SourceIdentity> {
  const directory = await realpath(path);
  const root = workTreeAround(directory);
  if (root === undefined) return { repositories: [], directory, prefix: '' };

  const gitDirectories = await gitDirectoriesOf(root);
  const remotes = await git.listRemotes({ fs, gitdir: gitDirectories.common });
  const originFirst = remotes.toSorted((a, b) => Number(b.remote === 'origin') - Number(a.remote === 'origin'));
  const objects = new ObjectReader(gitDirectories.common);
  return {
    repositories: await Promise.all(originFirst.map(({ url }) => addressOf(url, root))),
    directory: root,
    prefix: relative(root, directory).split(sep).join('/'),
    // A checkout with no commit yet has no head.
    head: await headOf(gitDirectories)
      .then((oid) => headAt(objects, oid))
      .catch(() => undefined),
  };
}

/** Of what a clone fetches from, which may be a checkout on this machine. */
export async function identifyRemote(url: string): Promise<SourceIdentity> {
  const local = localPathOf(url, '.');
  if (local !== undefined && fs.existsSync(join(local, '.git'))) return identifyCheckout(local);
  return { repositories: [await addressOf(url, '.')], prefix: '' };
}

async function headAt(objects: ObjectReader, oid: string): Promise<Head> {
  const { time } = await objects.commit(oid);
  async function isBefore(ancestor: string, committedBy: number): Promise<boolean> {
    const shallow = await objects.shallowCommits();
    if (shallow.size === 0 && (await objects.typeOf(ancestor)) !== 'commit') return false;
    const history: History = {
      commit: (id) => objects.commit(id),
      parentsOf: (commit) => Promise.resolve(shallow.has(commit.oid) ? [] : commit.parents),
    };
    return descendsFrom(history, oid, ancestor, committedBy);
  }
  // History that cannot be read proves nothing.
  return { oid, time, descendsFrom: (ancestor, committedBy) => isBefore(ancestor, committedBy).catch(() => false) };
}

export function workTreeAround(directory: string): string | undefined {
  if (fs.existsSync(join(directory, '.git'))) return directory;
  return dirname(directory) === directory ? undefined : workTreeAround(dirname(directory));
}

/** `host/path` whatever the protocol, port and login, or else a path on this machine. */
async function addressOf(url: string, base: string): Promise<string> {
  const local = localPathOf(url, base);
  if (local !== undefined) return realpath(local.replace(/[\\/]\.git$/, '')).catch(() => local);
  return repositoryNameOf(url);
}

function localPathOf(url: string, base: string): string | undefined {
  if (url.startsWith('file://')) return resolve(fileURLToPath(url));
  return isAbsolute(url) || !isRemoteUrl(url) ? resolve(base, url) : undefined;
}
