import type { TreeFile } from '@tenantry/model';
import { diff3Merge } from 'node-diff3';
import { objectIdOf } from '../object-id.ts';
import type { TreeChanges } from '../object-writer.ts';
import { exactRenames, moveConflicts } from './renames.ts';
import { diffTrees, isSameFile } from './tree-diff.ts';
import type { TreeReader } from './tree-reader.ts';

/** Git looks this far for a NUL. */
const BINARY_PROBE_BYTES = 8000;

export interface TreeMerge {
  /** Against our tree. Of no use if there are conflicts. */
  readonly changes: TreeChanges;
  /** By id, the contents that neither side holds. */
  readonly blobs: ReadonlyMap<string, Uint8Array>;
  readonly conflicts: string[];
  readonly changedPaths: string[];
}

type Versions = Record<'ancestor' | 'ours' | 'theirs', TreeFile | undefined>;

const CONFLICT = Symbol('conflict');

/** Writes nothing. Where git might decide otherwise, it reports a conflict. */
export async function mergeTrees(objects: TreeReader, trees: Record<keyof Versions, string>): Promise<TreeMerge> {
  const diffs = {
    ours: await diffTrees(objects, trees.ancestor, trees.ours),
    theirs: await diffTrees(objects, trees.ancestor, trees.theirs),
  };
  function versionsAt(path: string): Versions {
    const [ours, theirs] = [diffs.ours.files.get(path), diffs.theirs.files.get(path)];
    const ancestor = (ours ?? theirs)?.before;
    return { ancestor, ours: ours ? ours.after : ancestor, theirs: theirs ? theirs.after : ancestor };
  }
  const touched = new Map(
    [...diffs.ours.files.keys(), ...diffs.theirs.files.keys()].map((path) => [path, versionsAt(path)]),
  );

  const conflicts = new Set<string>();
  for (const [mover, other] of [
    ['ours', 'theirs'],
    ['theirs', 'ours'],
  ] as const) {
    for (const path of await moveConflicts(objects, diffs[mover], diffs[other])) conflicts.add(path);
    for (const [from, to] of exactRenames(diffs[mover])) {
      const source = versionsAt(from);
      const moved = { ...source, [mover]: versionsAt(to)[mover] };
      if (!diffs[other].files.has(from) || !source[other]) continue;
      if (diffs[other].files.has(to) || !Object.values(moved).every(isRegular)) continue;
      touched.set(to, moved).set(from, { ...source, [other]: undefined });
    }
  }

  const blobs = new Map<string, Uint8Array>();
  const changes = new Map<string, TreeFile | undefined>();
  const surviving = new Set<string>();
  for (const [path, versions] of touched) {
    const file = await mergeFile(objects, versions, blobs);
    if (file) surviving.add(path);
    if (file === CONFLICT) conflicts.add(path);
    else if (!isSameFile(file, versionsAt(path).ours)) changes.set(path, file);
  }
  for (const path of surviving) {
    for (const { index } of path.matchAll(/\//g)) {
      if (surviving.has(path.slice(0, index))) conflicts.add(path.slice(0, index));
    }
  }
  const changedPaths = [...(conflicts.size > 0 ? diffs.theirs.files : changes).keys()].sort();
  return { changes, blobs, conflicts: [...conflicts].sort(), changedPaths };
}

async function mergeFile(
  objects: TreeReader,
  { ancestor, ours, theirs }: Versions,
  blobs: Map<string, Uint8Array>,
): Promise<TreeFile | undefined | typeof CONFLICT> {
  if (isSameFile(ours, theirs) || isSameFile(ancestor, theirs)) return ours;
  if (isSameFile(ancestor, ours)) return theirs;
  if (!isRegular(ancestor) || !isRegular(ours) || !isRegular(theirs)) return CONFLICT;

  const type = ours.type === ancestor.type ? theirs.type : ours.type;
  if (ours.oid === theirs.oid || theirs.oid === ancestor.oid) return { type, oid: ours.oid };
  if (ours.oid === ancestor.oid) return { type, oid: theirs.oid };
  if (await objects.anyTooLarge([ancestor, ours, theirs])) return CONFLICT;
  const content = mergeText(
    await objects.blob(ancestor.oid),
    await objects.blob(ours.oid),
    await objects.blob(theirs.oid),
  );
  if (!content) return CONFLICT;
  const oid = objectIdOf('blob', content);
  blobs.set(oid, content);
  return { type, oid };
}

function isRegular(file: TreeFile | undefined): file is TreeFile {
  return file?.type === 'file' || file?.type === 'executable';
}

/** Undefined for a conflict, which any two changes of a binary file are. */
function mergeText(ancestor: Uint8Array, ours: Uint8Array, theirs: Uint8Array): Uint8Array | undefined {
  if ([ancestor, ours, theirs].some((content) => content.subarray(0, BINARY_PROBE_BYTES).includes(0))) return undefined;
  const [o, a, b] = [linesOf(ancestor), linesOf(ours), linesOf(theirs)];
  // Among repeated lines a change can be placed in several ways, and git may choose another than we do.
  // So the result counts only if it is the same when the files are read from their ends.
  const forwards = mergeLines(o, a, b)?.join('');
  const backwards = mergeLines(o.toReversed(), a.toReversed(), b.toReversed())?.reverse().join('');
  return forwards !== undefined && forwards === backwards ? Buffer.from(forwards, 'latin1') : undefined;
}

function mergeLines(ancestor: string[], ours: string[], theirs: string[]): string[] | undefined {
  const regions = diff3Merge(ours, ancestor, theirs, { excludeFalseConflicts: true });
  return regions.some(({ conflict }) => conflict) ? undefined : regions.flatMap(({ ok }) => ok ?? []);
}

/** Latin-1 keeps every byte, whatever the encoding is. */
function linesOf(content: Uint8Array): string[] {
  return (
    Buffer.from(content)
      .toString('latin1')
      .match(/[^\n]*\n|[^\n]+/g) ?? []
  );
}
