import pLimit from 'p-limit';

export function mapLimited<Item, Result>(
  atOnce: number,
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const limit = pLimit(atOnce);
  return Promise.all(items.map((item) => limit(work, item)));
}
