import { memoized, type Sibling } from '@tenantry/model';
import { type Change, changedBetween } from './trace.ts';

/** The instances that this one waits for, and that the change reaches too. */
export async function predecessorsSharing(change: Change, predecessors: readonly Sibling[]): Promise<string[]> {
  const names: string[] = [];
  for (const sibling of predecessors) if (await reaches(change, sibling)) names.push(sibling.name);
  return names;
}

export async function isAwaited(change: Change, followers: readonly Sibling[]): Promise<boolean> {
  for (const sibling of followers) if (await reaches(change, sibling)) return true;
  return false;
}

/** Where that cannot be told, it is taken to be so. */
const reaches = memoized(async ({ base, snapshot }: Change, { path }: Sibling): Promise<boolean> => {
  if (!base || path === undefined) return true;
  return changedBetween(await base.catalogIn(path), await snapshot.catalogIn(path)).length > 0;
});
