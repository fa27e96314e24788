import { type TreeFile, UsageError } from '@tenantry/model';
import { decodeFileName, isSafeFileName } from './names.ts';
import type { Commit } from './types.ts';

export interface TreeEntry {
  readonly name: string;
  readonly oid: string;
  readonly type: TreeFile['type'] | 'directory';
}

export interface StoredObject {
  readonly type: string;
  readonly content: Buffer;
}

export interface StoredCommit extends Commit {
  readonly tree: string;
  readonly author: string;
  /** When it was committed, in seconds. */
  readonly time: number;
}

export const MODES = {
  file: '100644',
  executable: '100755',
  symlink: '120000',
  submodule: '160000',
  directory: '040000',
} as const;

export const ID_BYTES = 20;

/** Entries by their bytes. Versions of a large directory differ in few, and share the rest. */
export interface KnownEntries {
  get(bytes: string): TreeEntry | undefined;
  set(bytes: string, entry: TreeEntry): unknown;
}

export function parseTree(oid: string, content: Buffer, known: KnownEntries): TreeEntry[] {
  const entries: TreeEntry[] = [];
  for (let start = 0; start < content.length;) {
    const nameEnd = content.indexOf(0, start);
    const end = nameEnd + 1 + ID_BYTES;
    if (nameEnd === -1 || end > content.length) throw malformed('tree', oid);
    const bytes = content.toString('latin1', start, end);
    let entry = known.get(bytes);
    if (!entry) known.set(bytes, (entry = parseEntry(oid, content.subarray(start, end))));
    entries.push(entry);
    start = end;
  }
  return entries;
}

function parseEntry(tree: string, bytes: Buffer): TreeEntry {
  const [, mode, name] = /^([0-7]+) (.*)$/s.exec(decodeFileName(bytes.subarray(0, -ID_BYTES - 1))) ?? [];
  if (mode === undefined || name === undefined) throw malformed('tree', tree);
  if (!isSafeFileName(name)) throw new UsageError(`tree ${tree} holds the unsafe name ${JSON.stringify(name)}`);
  return { name, type: typeOfMode(parseInt(mode, 8)), oid: bytes.toString('hex', bytes.length - ID_BYTES) };
}

function typeOfMode(mode: number): TreeEntry['type'] {
  const kind = mode & 0o170000;
  if (kind === 0o040000) return 'directory';
  if (kind === 0o120000) return 'symlink';
  if (kind === 0o100000) return mode & 0o100 ? 'executable' : 'file';
  return 'submodule';
}

export function parseCommit(oid: string, content: Buffer): StoredCommit {
  const text = content.toString('utf8');
  const [, tree, parents = ''] = /^tree ([0-9a-f]{40})\n((?:parent [0-9a-f]{40}\n)*)/.exec(text) ?? [];
  if (tree === undefined) throw malformed('commit', oid);
  const [header = ''] = text.split('\n\n', 1);
  return {
    oid,
    tree,
    parents: parents.match(/[0-9a-f]{40}/g) ?? [],
    author: /\nauthor ([^\n<]*)</.exec(header)?.[1]?.trim() ?? '',
    time: Number(/\ncommitter [^\n]*> (\d+)/.exec(header)?.[1] ?? 0),
    message: text.slice(header.length + 2),
  };
}

function malformed(type: string, oid: string): UsageError {
  return new UsageError(`${type} ${oid} is malformed; run "git fsck" on the repository`);
}
