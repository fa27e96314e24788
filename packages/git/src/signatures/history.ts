import { unlessGone } from '@tenantry/model';
import type { Head, Repository } from '../types.ts';

const COMMITS_SEARCHED = 250;

/** The commit itself, or else the latest one before it on the branch that `--verify` accepts. */
export async function lastTrusted(repository: Repository, commit: string): Promise<string | undefined> {
  if (!(await repository.whyUntrusted(commit))) return commit;
  for (const { oid } of await repository.firstParents(commit, COMMITS_SEARCHED)) {
    if (!(await repository.whyUntrusted(oid))) return oid;
  }
  return undefined;
}

/** Anyone who may force-push could bring back what was once signed. A commit's date is part of what is signed. */
export async function whyOlder(
  repository: Repository,
  commit: string,
  last: Pick<Head, 'oid' | 'time'>,
): Promise<string | undefined> {
  const { head } = await repository.identify(commit);
  if (!head || (await head.descendsFrom(last.oid, last.time))) return undefined;
  const lastHead = (await repository.identify(last.oid).catch(unlessGone))?.head;
  const isOlder = head.time < (lastHead ?? last).time || (await lastHead?.descendsFrom(commit, head.time));
  return isOlder ? `commit ${commit.slice(0, 7)} is signed, but older than the last one applied` : undefined;
}
