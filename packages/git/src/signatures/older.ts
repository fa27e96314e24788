import { unlessGone } from '@tenantry/model';
import type { Head, Repository } from '../types.ts';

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
