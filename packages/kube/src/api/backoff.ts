/** Doubles from `firstMs` up to `maxMs`. The lower half is fixed and the upper half random, so callers spread out. */
export function backoffMs(failures: number, firstMs: number, maxMs: number): number {
  const ceiling = Math.min(maxMs, firstMs * 2 ** failures);
  return (ceiling * (1 + Math.random())) / 2;
}
