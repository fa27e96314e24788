import type { StoredCommit } from './object-format.ts';
import type { Commit, HistoryOptions } from './types.ts';

export interface History {
  /** Of a commit that the walk began with, or that `parentsOf` gave. */
  commit(oid: string): Promise<StoredCommit>;
  /** None where a shallow checkout's history is cut off. */
  parentsOf(commit: StoredCommit): Promise<readonly string[]>;
}

/** How many commits to walk past the apparent end, in case a clock was wrong. Git allows as many. */
const CLOCK_SLOP = 5;

/** Walks both sides newest first, and stops once the excluded side cannot reach anything that was found. */
export async function listHistory(
  history: History,
  tip: string,
  { stopAt = [], limit }: HistoryOptions,
): Promise<Commit[]> {
  const seen = new Map<string, StoredCommit>();
  const excluded = new Set<string>();
  const queue: StoredCommit[] = [];

  async function enqueue(oid: string): Promise<void> {
    if (seen.has(oid)) return;
    const commit = await history.commit(oid);
    seen.set(oid, commit);
    queue.splice(queue.findLastIndex((other) => other.time >= commit.time) + 1, 0, commit);
  }

  function exclude(oid: string): void {
    const pending = [oid];
    for (const next of pending) {
      if (excluded.has(next)) continue;
      excluded.add(next);
      pending.push(...(seen.get(next)?.parents ?? []));
    }
  }

  await enqueue(tip);
  for (const oid of stopAt) {
    await enqueue(oid);
    exclude(oid);
  }

  const found: StoredCommit[] = [];
  let oldest = Infinity;
  let slop = CLOCK_SLOP;
  for (let commit = queue.shift(); commit && slop > 0; commit = queue.shift()) {
    const parents = await history.parentsOf(commit);
    if (excluded.has(commit.oid)) {
      parents.forEach(exclude);
    } else {
      found.push({ ...commit, parents });
      oldest = Math.min(oldest, commit.time);
    }
    if (excluded.size === 0 && found.length >= limit) break;
    for (const parent of parents) await enqueue(parent);
    slop = queue.some(({ oid, time }) => !excluded.has(oid) || time >= oldest) ? CLOCK_SLOP : slop - 1;
  }
  return found
    .filter(({ oid }) => !excluded.has(oid))
    .slice(0, limit)
    .map(({ oid, message, parents }) => ({ oid, message, parents }));
}

export async function listFirstParents(history: History, tip: string, limit: number): Promise<Commit[]> {
  const commits: Commit[] = [];
  for (
    let oid: string | undefined = tip;
    oid !== undefined && commits.length < limit;
    oid = commits.at(-1)?.parents[0]
  ) {
    const commit = await history.commit(oid);
    commits.push({ oid, message: commit.message, parents: await history.parentsOf(commit) });
  }
  return commits;
}

/**
 * Whether `ancestor` is `tip` or comes before it. A shallow clone may hide it, but only behind a commit that is later
 * than `time`, the ancestor's. The tip's own date says nothing: a new commit on a stale clone has today's.
 */
export async function descendsFrom(history: History, tip: string, ancestor: string, time: number): Promise<boolean> {
  const reached = new Set([tip]);
  for (const oid of reached) {
    if (oid === ancestor) return true;
    const commit = await history.commit(oid);
    if (commit.parents.includes(ancestor)) return true;
    const parents = await history.parentsOf(commit);
    if (parents.length < commit.parents.length && commit.time > time) return true;
    for (const parent of parents) reached.add(parent);
  }
  return false;
}
