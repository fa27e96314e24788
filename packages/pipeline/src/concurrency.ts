import pLimit from 'p-limit';

/** Like `Promise.all`, but nothing is still under way when it rejects. */
export async function settleAll<T>(work: Iterable<Promise<T>>): Promise<T[]> {
  const results = await Promise.allSettled(work);
  return results.map((result) => {
    if (result.status === 'rejected') throw result.reason;
    return result.value;
  });
}

/** Runs `work` on each item, a few at a time. After a failure or an abort, no further item starts. */
export async function forEachLimited<T>(
  items: Iterable<T>,
  { concurrency, signal }: { concurrency: number; signal?: AbortSignal },
  work: (item: T) => Promise<void>,
): Promise<void> {
  const limit = pLimit(concurrency);
  let failed = false;
  async function attempt(item: T): Promise<void> {
    if (failed || signal?.aborted) return;
    try {
      await work(item);
    } catch (error) {
      failed = true;
      throw error;
    }
  }
  await settleAll(Array.from(items, (item) => limit(attempt, item)));
}
