import fs from 'node:fs';
import { type TreeFile, UsageError } from '@tenantry/model';
import git from 'isomorphic-git';
import { isSafeFileName } from './names.ts';
import { MODES, type TreeEntry } from './object-format.ts';
import type { ObjectReader } from './object-reader.ts';
import { inScratch } from './pack.ts';
import { signSsh } from './signatures/ssh.ts';
import type { Committer } from './types.ts';

const DEFAULT_AUTHOR = { name: 'Tenantry', email: 'tenantry@localhost' };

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

export async function writeCommit(
  { gitdir }: ObjectReader,
  { tree, parents, message }: { tree: string; parents: string[]; message: string },
  { author, signingKey }: Committer = {},
): Promise<string> {
  const { name, email } = (await author?.()) ?? DEFAULT_AUTHOR;
  const clean = (text: string): string => text.replace(/[<>\p{Cc}]/gu, '');
  const person = `${clean(name)} <${clean(email)}> ${Math.floor(Date.now() / 1000)} +0000`;
  const header = [`tree ${tree}`, ...parents.map((oid) => `parent ${oid}`), `author ${person}`, `committer ${person}`];
  const text = (): string => `${header.join('\n')}\n\n${message.replace(/[\0\r]/g, '').trim()}\n`;
  if (signingKey) {
    const signature = signingKey.includes('BEGIN PGP')
      ? await (await import('./signatures/openpgp.ts')).signOpenPgp(text(), signingKey)
      : await inScratch(gitdir, (scratch) => signSsh(text(), signingKey, scratch));
    header.push(`gpgsig ${signature.trim().replace(/\r?\n/g, '\n ')}`);
  }
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- the typed writer rewrites the bytes that are signed
  return git.writeObject({ fs, gitdir, type: 'commit', format: 'content', object: Buffer.from(text()) });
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
