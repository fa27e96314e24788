/** One listener on a source serves all of its followers, as Node warns of more than ten. */
const followersOf = new WeakMap<AbortSignal, Set<AbortController>>();

/**
 * Gives `work` a signal that aborts with the first of `sources`, until the work has ended. On Node 20, each call of
 * `AbortSignal.any` leaves an entry in its sources for as long as they live, which may be as long as the service.
 */
export async function withAnySignal<T>(
  sources: readonly (AbortSignal | undefined)[],
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const follower = new AbortController();
  const followed = sources.filter((source) => source !== undefined);
  for (const source of followed) {
    if (source.aborted) follower.abort(source.reason);
    followersOf.set(source, (followersOf.get(source) ?? new Set<AbortController>()).add(follower));
    source.addEventListener('abort', abortFollowers, { once: true });
  }
  try {
    return await work(follower.signal);
  } finally {
    for (const source of followed) {
      const followers = followersOf.get(source);
      followers?.delete(follower);
      if (followers?.size === 0) source.removeEventListener('abort', abortFollowers);
    }
  }
}

function abortFollowers(this: AbortSignal): void {
  for (const follower of followersOf.get(this) ?? []) follower.abort(this.reason);
}
