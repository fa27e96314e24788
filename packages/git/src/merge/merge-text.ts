import { diff3Merge } from 'node-diff3';

/** Git looks this far for a NUL. */
const BINARY_PROBE_BYTES = 8000;

/** Undefined for a conflict, which any two changes of a binary file are. */
export function mergeText(ancestor: Uint8Array, ours: Uint8Array, theirs: Uint8Array): Uint8Array | undefined {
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
