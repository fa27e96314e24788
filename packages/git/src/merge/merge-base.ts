import { UsageError } from '@tenantry/model';
import { type History, listHistory } from '../history.ts';
import type { StoredCommit } from '../object-format.ts';

const FROM_BASE = 1;
const FROM_HEAD = 2;
const BELOW_COMMON = 4;

/** The one commit at which the two histories parted. */
export async function mergeBase(history: History, base: string, head: string): Promise<StoredCommit> {
  const candidates = await commonAncestors(history, base, head);
  const best: StoredCommit[] = [];
  for (const commit of candidates) {
    const stopAt = candidates.filter((other) => other !== commit).map(({ oid }) => oid);
    if (stopAt.length === 0 || (await listHistory(history, commit.oid, { stopAt, limit: 1 })).length > 0)
      best.push(commit);
  }
  const [only] = best;
  const pair = `${base.slice(0, 12)} and ${head.slice(0, 12)}`;
  if (!only) throw new UsageError(`${pair} share no history; rebase the branch, or deepen a shallow clone`);
  if (best.length > 1) {
    throw new UsageError(`${pair} have ${best.length} merge bases (a criss-cross); update the branch from its base`);
  }
  return only;
}

/** Walks newest first until all that is left lies below a common ancestor. A wrong clock can only add candidates. */
export async function commonAncestors(history: History, base: string, head: string): Promise<StoredCommit[]> {
  const marks = new Map<string, number>();
  const marksOf = (oid: string): number => marks.get(oid) ?? 0;
  const isOpen = ({ oid }: StoredCommit): boolean => (marksOf(oid) & BELOW_COMMON) === 0;
  const queue: StoredCommit[] = [];
  const found = new Map<string, StoredCommit>();

  async function mark(oid: string, more: number): Promise<void> {
    if ((marksOf(oid) & more) === more) return;
    marks.set(oid, marksOf(oid) | more);
    const commit = await history.commit(oid);
    queue.splice(queue.findLastIndex((other) => other.time >= commit.time) + 1, 0, commit);
  }

  await mark(base, FROM_BASE);
  await mark(head, FROM_HEAD);
  for (let commit = queue.shift(); commit && (isOpen(commit) || queue.some(isOpen)); commit = queue.shift()) {
    let inherited = marksOf(commit.oid);
    if (inherited === (FROM_BASE | FROM_HEAD)) {
      found.set(commit.oid, commit);
      inherited |= BELOW_COMMON;
    }
    for (const parent of await history.parentsOf(commit)) await mark(parent, inherited);
  }
  return [...found.values()].filter(isOpen);
}
