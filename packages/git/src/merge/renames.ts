import type { TreeFile } from '@tenantry/model';
import { objectIdOf } from '../object-id.ts';
import type { TreeDiff } from './tree-diff.ts';
import type { TreeReader } from './tree-reader.ts';

/** Past this many pairs of files a move is assumed, which at worst reports a conflict. */
const MAX_COMPARISONS = 250_000;

/** New paths by old, for files that were moved unchanged. Empty files and equal twins cannot be told apart. */
export function exactRenames({ files }: TreeDiff): Map<string, string> {
  const byContent = new Map<string, { from: string[]; to: string[] }>();
  for (const [path, { before, after }] of files) {
    const file = before ?? after;
    if (!file || (before && after)) continue;
    const paths = byContent.get(file.oid) ?? { from: [], to: [] };
    byContent.set(file.oid, paths);
    (before ? paths.from : paths.to).push(path);
  }
  byContent.delete(objectIdOf('blob', new Uint8Array()));
  const renames = new Map<string, string>();
  for (const { from, to } of byContent.values()) {
    if (from[0] && to[0] && from.length + to.length === 2) renames.set(from[0], to[0]);
  }
  return renames;
}

/**
 * Conflicts that only a move explains: `other` deleted a file that `mover` moved, moved it elsewhere, or added a file
 * to a directory that `mover` moved.
 */
export async function moveConflicts(objects: TreeReader, mover: TreeDiff, other: TreeDiff): Promise<string[]> {
  const deleted = [...mover.files].flatMap(([path, { before, after }]) => (before && !after ? [{ path, before }] : []));
  const added = [...mover.files].flatMap(([path, { before, after }]) => (after && !before ? [{ path, after }] : []));
  const resembles = createComparison(objects);
  async function wasMoved(file: TreeFile, targets: typeof added): Promise<boolean> {
    for (const { after } of targets) if (await resembles(file, after)) return true;
    return false;
  }

  const conflicts: string[] = [];
  const addedByMoverAlone = added.filter(({ path }) => !other.files.has(path));
  for (const { path, before } of deleted) {
    const change = other.files.get(path);
    if (change && !change.after && (await wasMoved(before, addedByMoverAlone))) conflicts.push(path);
  }
  const arrivals = [...other.files].filter(([, { before }]) => !before).map(([path]) => path);
  for (const directory of mover.removedDirectories) {
    const stranded = arrivals.filter((path) => path.startsWith(directory));
    if (stranded.length === 0) continue;
    for (const { path, before } of deleted) {
      if (!path.startsWith(directory) || !(await wasMoved(before, added))) continue;
      conflicts.push(...stranded);
      break;
    }
  }
  return conflicts;
}

/** As git estimates it: half of the larger file is made of lines that the other has too. */
function createComparison(objects: TreeReader): (a: TreeFile, b: TreeFile) => Promise<boolean> {
  const known = new Map<string, { size: number; bytes: Map<string, number> }>();
  let comparisons = 0;
  async function piecesOf(oid: string): Promise<{ size: number; bytes: Map<string, number> }> {
    const cached = known.get(oid);
    if (cached) return cached;
    const text = Buffer.from(await objects.blob(oid)).toString('latin1');
    const pieces = { size: text.length, bytes: new Map<string, number>() };
    for (const [piece] of text.replaceAll('\r\n', '\n').matchAll(/[^\n]{0,63}\n|[^\n]{1,64}/g)) {
      pieces.bytes.set(piece, (pieces.bytes.get(piece) ?? 0) + piece.length);
    }
    known.set(oid, pieces);
    return pieces;
  }
  return async (a, b) => {
    if (a.oid === b.oid || ++comparisons > MAX_COMPARISONS) return true;
    if (a.type === 'submodule' || b.type === 'submodule') return false;
    if (await objects.anyTooLarge([a, b])) return true;
    const [first, second] = [await piecesOf(a.oid), await piecesOf(b.oid)];
    let shared = 0;
    for (const [piece, bytes] of first.bytes) shared += Math.min(bytes, second.bytes.get(piece) ?? 0);
    return shared * 2 >= Math.max(first.size, second.size);
  };
}
