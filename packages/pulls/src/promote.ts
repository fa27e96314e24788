import type { ClusterView } from '@tenantry/apply';
import { commitOfRollout } from '@tenantry/model';
import { markdownCode } from '@tenantry/report';
import type { Action } from '@tenantry/review';
import { describePromotion, promote } from '@tenantry/rollouts';

/** A forge gives a comment's time to the second, and by a clock of its own. */
const CLOCK_ALLOWANCE_MS = 2000;

interface Candidate {
  name: string;
  view: ClusterView;
  /** Those of the pull request. */
  commits: readonly string[];
}

/** Acts on each `/promote` of a comment that was written at `writtenAt`, and gives the reply as Markdown. */
export async function answerPromote(
  action: Action,
  writtenAt: number,
  candidates: readonly Candidate[],
): Promise<string> {
  const { instances = [] } = action;
  const answers: string[] = [];
  for (const named of new Set(instances)) answers.push(await promoteIn(named, action, writtenAt, candidates));
  if (answers.length < instances.length) answers.push('A comment releases at most one wave of a rollout.');
  return answers.join('\n\n');
}

async function promoteIn(
  named: string | undefined,
  { author, commentId }: Action,
  writtenAt: number,
  candidates: readonly Candidate[],
): Promise<string> {
  const request = String(commentId);
  const lines: string[] = [];
  for (const { name, view, commits } of candidates.filter((each) => (named ?? each.name) === each.name)) {
    const rollouts = view.rollouts.filter((rollout) => commits.includes(commitOfRollout(rollout)));
    for (const rollout of rollouts) {
      const say = (text: string): number => lines.push(`- In ${markdownCode(name)}, ${text}.`);
      const isOurs = rollout.promoted?.request === request;
      // Its author has not seen this wave. Another service may have begun it by acting on this very comment.
      const isNewWave = (rollout.begunAt.at(-1) ?? 0) > writtenAt + CLOCK_ALLOWANCE_MS;
      if (isNewWave && !isOurs) say('nothing is released, as a wave has begun since the comment');
      else if (named === undefined && rollout.after.length > 0) {
        const earlier = rollout.after.map(markdownCode).join(', ');
        say(`it waits for ${earlier}; ${markdownCode(`/promote ${name}`)} goes ahead of that`);
      } else {
        const promotion = await promote(view.cluster.client, name, {
          commit: commitOfRollout(rollout),
          by: author,
          request,
        });
        if (promotion) say(describePromotion(promotion));
      }
    }
  }
  if (lines.length > 0) return lines.join('\n');
  const places = candidates.map(({ name }) => markdownCode(name)).join(', ');
  const isElsewhere = named !== undefined && !candidates.some(({ name }) => name === named);
  return isElsewhere
    ? `Nothing is released in ${places}, as the comment names ${markdownCode(named)}.`
    : `No rollout of this pull request is under way in ${named === undefined ? places : markdownCode(named)}.`;
}
