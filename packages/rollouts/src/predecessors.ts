import type { RolloutRecord } from '@tenantry/apply';
import {
  type Catalog,
  clip,
  commitOfRollout,
  messageOf,
  readYaml,
  ROLLOUTS_FILE,
  type Sibling,
  statusBranchOf,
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
      state: z.string(),
      message: z.string(),
    }),
  ),
});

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
    if (!report || !(await covers(report.revision, rollout, history)))
      return { reason: `which has not reported on this change; does a service run it, and write ${branch}?` };
    const shared = report.rollouts.filter(
      ({ commits, untraced }) =>
        untraced === true || rollout.untraced === true || commits.some((commit) => rollout.commits.includes(commit)),
    );
    const [first] = shared;
    if (first) {
      const reason = `which is ${clip(`${first.state}: ${first.message}`, LONGEST_QUOTE)}`;
      return { reason, isHalted: shared.some(({ state }) => state === 'Halted') };
    }
    if (path === undefined || (await hasProved(rollout, path, report.revision, history))) return undefined;
    return {
      reason: 'which has got round this change by a commit for itself alone; revert or fix it here too, or promote it',
    };
  } catch (error) {
    return { reason: `whose branch ${branch} cannot be read: ${clip(messageOf(error), LONGEST_QUOTE)}` };
  }
}

/** Its revision must lie between the change and our tip. A later one may have reverted what we still take as wanted. */
async function covers(revision: string, rollout: RolloutRecord, history: History): Promise<boolean> {
  if ((await history.commits(1)).includes(revision)) return true;
  const commits = await history.commits(COMMITS_SEARCHED);
  const [theirs, ours] = [commits.indexOf(revision), commits.indexOf(commitOfRollout(rollout))];
  return theirs >= 0 && theirs <= ours;
}

/** Not if it has taken the change back since, or ended a halt by changing those units again. */
async function hasProved(rollout: RolloutRecord, path: string, revision: string, history: History): Promise<boolean> {
  const [base] = rollout.bases;
  if (base === undefined || rollout.untraced || revision === commitOfRollout(rollout)) return true;
  const catalogAt = async (commit: string): Promise<Catalog> => (await history.at(commit)).catalogIn(path);
  const [before, changed, now] = [
    await catalogAt(base),
    await catalogAt(commitOfRollout(rollout)),
    await catalogAt(revision),
  ];
  const shared = changedBetween(before, changed);
  const [standing, edited] = [new Set(changedBetween(before, now)), new Set(changedBetween(changed, now))];
  if (rollout.haltedEarlier && shared.some((id) => edited.has(id))) return false;
  return shared.length === 0 || shared.some((id) => standing.has(id));
}
