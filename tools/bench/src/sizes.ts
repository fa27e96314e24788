const MOST_FOR_HELM = 100;
const MOST_FOR_FLOOR = 1000;

/** What each of `--sizes` is for. One size may serve several. */
export interface Sizes {
  smallest: number;
  /** For what would take too long with more: Helm, helmfile and thousands of syncs. */
  sample: number;
  /** For comparisons with the floor, and for Releases. */
  compared: number;
  largest: number;
}

/** Takes them in ascending order. */
export function sizesFrom(given: readonly number[]): Sizes {
  const [smallest = 0] = given;
  const upTo = (most: number): number => given.findLast((size) => size <= most) ?? smallest;
  return { smallest, sample: upTo(MOST_FOR_HELM), compared: upTo(MOST_FOR_FLOOR), largest: upTo(Infinity) };
}
