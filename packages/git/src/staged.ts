import { resolve } from 'node:path';
import { type Tree, UsageError } from '@tenantry/model';
import { askGit } from './local-checkout.ts';

/** What `git commit` would record in this checkout. Within a hook, that is the index that git names in the environment. */
export async function readStaged(directory: string): Promise<Tree> {
  const gitdir = await askGit(directory, ['rev-parse', '--git-common-dir']);
  if (gitdir === undefined) throw new UsageError('nothing is staged outside a git checkout; use "tenantry check"');
  const revision = await askGit(directory, ['write-tree']);
  if (revision === undefined) throw new UsageError('git cannot tell what is staged; resolve any merge conflicts first');
  const { ObjectReader } = await import('./object-reader.ts');
  const objects = new ObjectReader(resolve(directory, gitdir));
  const files = await objects.files(revision);
  const oidOf = (path: string): string => files.get(path)?.oid ?? '';
  return {
    revision,
    files,
    read: (path) => objects.blob(oidOf(path)),
    size: (path) => Promise.resolve(objects.size(oidOf(path)) ?? 0),
  };
}
