/** Quotes what looks like a name or a path. Anything else may be a value that a typing slip turned into a key. */
export function quoted(name: string): string {
  return /^[\p{L}\d_./~@+-]{1,120}$/u.test(name) ? `"${name}"` : '"…"';
}
