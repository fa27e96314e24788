import type { RolloutRecord } from '@tenantry/apply';
import {
  clip,
  commitOfRollout,
  memoized,
  messageOf,
  readYaml,
  ROLLOUTS_FILE,
  type Sibling,
  statusBranchOf,
  unlessGone,
} from '@tenantry/model';
import type { History, Snapshot } from '@tenantry/pipeline';
import * as z from 'zod';
import { changedBetween } from './changes/trace.ts';

const LONGEST_QUOTE = 300;
/** A predecessor that is further behind than this has not reported. */
const COMMITS_SEARCHED = 32;

const Report = z.object({
  revision: z.string(),
  rollouts: z.array(
    z.object({
      commits: z.array(z.string()),
      untraced: z.boolean().optional(),
      source: z.string().optional(),
      state: z.string(),
      message: z.string(),
    }),
  ),
});

interface Question {
  rollout: RolloutRecord;
  /** The later commits that the other instance has synced, oldest first. */
  since: readonly string[];
  history: History;
  /** The other instance's directory, and this one's. */
  path: string | undefined;
  ownPath: string;
}

export interface Awaited {
  /** Follows the instance's name. */
  reason: string;
  isHalted?: boolean;
}

/** Why the rollout must wait for this instance. Undefined once that has finished with the change. */
export async function reasonToAwait(
  { name, path }: Sibling,
  rollout: RolloutRecord,
  tip: Snapshot,
): Promise<Awaited | undefined> {
  const { history } = tip;
  const branch = statusBranchOf(name);
  if (!history) return { reason: `whose branch ${branch} is read only where the source is a git URL` };
  try {
    const text = await history.readFile(branch, ROLLOUTS_FILE);
    const [document] = readYaml(text ?? '', { file: ROLLOUTS_FILE, duplicateKeys: 'error' }).documents;
    const report = Report.safeParse(document?.value).data;
    const since = report && (await commitsUpTo(report.revision, rollout, history));
    if (!report) return { reason: `which has not reported; does a service run it, and write ${branch}?` };
    // Usual for a few seconds after each merge.
    if (!since) return { reason: `which has not reported on this change yet, on its branch ${branch}` };
    const question = { rollout, since, history, path, ownPath: tip.path };
    const shared: typeof report.rollouts = [];
    for (const theirs of report.rollouts) if (await holdsChange(theirs, question)) shared.push(theirs);
    const [first] = shared;
    if (first) {
      const reason = `which is ${clip(`${first.state}: ${first.message}`, LONGEST_QUOTE)}`;
      return { reason, isHalted: shared.some(({ state }) => state === 'Halted') };
    }
    if (await hasProved(question)) return undefined;
    return {
      reason: 'which has got round this change by a commit for itself alone; revert or fix it here too, or promote it',
    };
  } catch (error) {
    return { reason: `whose branch ${branch} cannot be read: ${clip(messageOf(error), LONGEST_QUOTE)}` };
  }
}

/** Its revision must lie between the change and our tip. A later one may have reverted what we still take as wanted. */
async function commitsUpTo(revision: string, rollout: RolloutRecord, history: History): Promise<string[] | undefined> {
  if (revision === commitOfRollout(rollout)) return [];
  const commits = await history.commits(COMMITS_SEARCHED);
  const [theirs, ours] = [commits.indexOf(revision), commits.indexOf(commitOfRollout(rollout))];
  if (ours < 0) return theirs === 0 ? [revision] : undefined;
  return theirs >= 0 && theirs < ours ? commits.slice(theirs, ours).reverse() : undefined;
}

/** It may know the change by another commit: one that a force-push has replaced, or that was reverted and made again. */
async function holdsChange(theirs: z.infer<typeof Report>['rollouts'][number], question: Question): Promise<boolean> {
  const { rollout, history, path } = question;
  if (theirs.source !== undefined) return false;
  if (theirs.untraced || rollout.untraced || theirs.commits.some((each) => rollout.commits.includes(each))) return true;
  const branch = await history.commits(COMMITS_SEARCHED);
  const later = branch.slice(0, Math.max(branch.indexOf(commitOfRollout(rollout)), 0));
  for (const commit of theirs.commits.filter((each) => !later.includes(each))) {
    const [own, shared] = [await reachOf(history, path, undefined, commit), await unitsReached(question, path)];
    if (!own || !shared || own.some((id) => shared.has(id))) return true;
  }
  return false;
}

/** Not if a commit for itself alone has since taken the change back, or has ended a halt by editing those units. */
async function hasProved(question: Question): Promise<boolean> {
  const { rollout, since, history, path, ownPath } = question;
  const shared = since.length > 0 ? await unitsReached(question, path) : undefined;
  if (!shared) return true;
  const own = await unitsReached(question, ownPath);
  for (const [index, commit] of since.entries()) {
    const parent = since[index - 1] ?? commitOfRollout(rollout);
    if (!(await reachOf(history, path, parent, commit))?.some((id) => shared.has(id))) continue;
    if ((await reachOf(history, ownPath, parent, commit))?.some((id) => own?.has(id))) continue;
    if (rollout.haltedEarlier) return false;
    const standing = await reachOf(history, path, rollout.bases[0], since.at(-1) ?? commit);
    return standing?.some((id) => shared.has(id)) ?? true;
  }
  return true;
}

/** By the change, in the instance of this directory. */
async function unitsReached(
  { rollout, history }: Question,
  path: string | undefined,
): Promise<Set<string> | undefined> {
  if (rollout.untraced) return undefined;
  const ids: string[] = [];
  for (const commit of rollout.commits) {
    const own = await reachOf(history, path, undefined, commit);
    if (!own) return undefined;
    ids.push(...own);
  }
  return new Set(ids);
}

const reachesIn = memoized<[History], Map<string, string[] | undefined>>(() => new Map());

/** The units of an instance that differ from `from`, or from the parent. Undefined if a force-push has taken either. */
async function reachOf(
  history: History,
  path: string | undefined,
  from: string | undefined,
  to: string,
): Promise<string[] | undefined> {
  if (path === undefined) return undefined;
  const [known, key] = [reachesIn(history), [path, from, to].join()];
  if (known.has(key)) return known.get(key);
  const at = (commit: string | undefined): Promise<Snapshot | undefined> | undefined =>
    commit === undefined ? undefined : history.at(commit).catch(unlessGone);
  const after = await at(to);
  const before = await at(from ?? (await after?.history?.commits(2))?.[1]);
  const ids = before && after && changedBetween(await before.catalogIn(path), await after.catalogIn(path));
  known.set(key, ids);
  return ids;
}
