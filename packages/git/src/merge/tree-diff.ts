import type { TreeFile } from '@tenantry/model';
import type { TreeEntry } from '../object-format.ts';
import type { ObjectReader } from '../object-reader.ts';

export interface TreeDiff {
  readonly files: Map<string, { readonly before?: TreeFile; readonly after?: TreeFile }>;
  /** Those that have gone as a whole, each with a slash at its end. */
  readonly removedDirectories: string[];
}

export function isSameFile(a: TreeFile | undefined, b: TreeFile | undefined): boolean {
  return a?.oid === b?.oid && a?.type === b?.type;
}

/** Directories that are equal are not read. */
export async function diffTrees(
  objects: Pick<ObjectReader, 'entries' | 'files'>,
  from: string,
  to: string,
): Promise<TreeDiff> {
  const diff: TreeDiff = { files: new Map(), removedDirectories: [] };

  async function record(side: 'before' | 'after', path: string, { oid, type }: TreeEntry): Promise<void> {
    const note = (at: string, file: TreeFile): unknown => diff.files.set(at, { ...diff.files.get(at), [side]: file });
    if (type !== 'directory') return void note(path, { oid, type });
    if (side === 'before') diff.removedDirectories.push(`${path}/`);
    for (const [inner, file] of await objects.files(oid)) note(`${path}/${inner}`, file);
  }

  async function visit(older: string, newer: string, prefix: string): Promise<void> {
    const unmatched = new Map((await objects.entries(older)).map((entry) => [entry.name, entry]));
    for (const after of await objects.entries(newer)) {
      const before = unmatched.get(after.name);
      unmatched.delete(after.name);
      if (before?.oid === after.oid && before.type === after.type) continue;
      if (before?.type === 'directory' && after.type === 'directory') {
        await visit(before.oid, after.oid, `${prefix}${after.name}/`);
        continue;
      }
      if (before) await record('before', prefix + after.name, before);
      await record('after', prefix + after.name, after);
    }
    for (const [name, before] of unmatched) await record('before', prefix + name, before);
  }

  await visit(from, to, '');
  return diff;
}
