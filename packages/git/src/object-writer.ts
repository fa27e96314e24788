import fs from 'node:fs';
import { type TreeFile, UsageError } from '@tenantry/model';
import git from 'isomorphic-git';
import { isSafeFileName } from './names.ts';
import { MODES, type TreeEntry } from './object-format.ts';
import type { ObjectReader } from './object-reader.ts';
import type { Author } from './types.ts';

/** By path. Undefined deletes the file. */
export type TreeChanges = ReadonlyMap<string, TreeFile | undefined>;

export async function writeBlob({ gitdir }: ObjectReader, content: Uint8Array): Promise<TreeFile> {
  return { type: 'file', oid: await git.writeBlob({ fs, gitdir, blob: content }) };
}

/** Writes `base` with the changes made. Only the directories on the way to a change are read or written. */
export async function writeTree(
  objects: ObjectReader,
  base: string | undefined,
  changes: TreeChanges,
): Promise<string> {
  for (const path of changes.keys()) {
    if (!path.split('/').every(isSafeFileName)) throw new UsageError(`${JSON.stringify(path)} is not a valid path`);
  }
  return writeEntries(objects, await changedEntries(objects, base, changes, ''));
}

export function writeCommit(
  { gitdir }: ObjectReader,
  { author, ...commit }: { tree: string; parent: string[]; message: string; author: Author },
): Promise<string> {
  const [name = '', email = ''] = [author.name, author.email].map((text) => text.replace(/[<>\p{Cc}]/gu, ''));
  const signature = { name, email, timestamp: Math.floor(Date.now() / 1000), timezoneOffset: 0 };
  const message = commit.message.replaceAll('\0', '');
  return git.writeCommit({ fs, gitdir, commit: { ...commit, message, author: signature, committer: signature } });
}

async function changedEntries(
  objects: ObjectReader,
  base: string | undefined,
  changes: TreeChanges,
  prefix: string,
): Promise<TreeEntry[]> {
  const files = new Map<string, TreeEntry>();
  const directories = new Map<string, TreeEntry>();
  for (const entry of base === undefined ? [] : await objects.entries(base)) {
    (entry.type === 'directory' ? directories : files).set(entry.name, entry);
  }

  const nested = new Map<string, Map<string, TreeFile | undefined>>();
  for (const [path, file] of changes) {
    const [name = '', ...rest] = path.split('/');
    if (rest.length > 0) {
      const inside = nested.get(name) ?? new Map<string, TreeFile | undefined>();
      nested.set(name, inside.set(rest.join('/'), file));
    } else if (file) files.set(name, { name, oid: file.oid, type: file.type });
    else files.delete(name);
  }
  for (const [name, inside] of nested) {
    const entries = await changedEntries(objects, directories.get(name)?.oid, inside, `${prefix}${name}/`);
    if (entries.length === 0) directories.delete(name);
    else directories.set(name, { name, type: 'directory', oid: await writeEntries(objects, entries) });
  }

  const clash = [...directories.keys()].find((name) => files.has(name));
  if (clash) throw new UsageError(`${prefix}${clash} would be both a file and a directory; remove one of them`);
  return [...files.values(), ...directories.values()];
}

function writeEntries({ gitdir }: ObjectReader, entries: readonly TreeEntry[]): Promise<string> {
  return git.writeTree({
    fs,
    gitdir,
    tree: entries.map(({ name, oid, type }) => ({
      path: name,
      oid,
      mode: MODES[type],
      type: type === 'directory' ? 'tree' : type === 'submodule' ? 'commit' : 'blob',
    })),
  });
}
