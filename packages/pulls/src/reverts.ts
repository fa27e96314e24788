import type { RevertOutcome } from '@tenantry/commands';
import type { PullRequest } from '@tenantry/forge';
import { listFirst } from '@tenantry/model';
import { markdownText } from '@tenantry/report';

const MOST_FILES_SHOWN = 20;

/** Only someone with write access can make such a branch, so the name needs no further proof. */
export function isOurRevert({ fromFork, headBranch }: PullRequest): boolean {
  return !fromFork && /^tenantry\/revert\/[0-9a-f]{12}(-\d+)?$/.test(headBranch);
}

export function describeRevert(outcome: RevertOutcome): string {
  switch (outcome.status) {
    case 'opened':
      return `Opened ${outcome.pull.url} to revert this.`;
    case 'exists':
      return outcome.pull ? `The revert is ${outcome.pull.url} already.` : 'A revert has been proposed before.';
    case 'nothing':
      return 'There is nothing to revert: the branch no longer holds this change.';
    case 'conflict': {
      const files = listFirst(outcome.files.map(markdownText), MOST_FILES_SHOWN);
      return `This cannot be reverted cleanly, because later commits changed ${files}. Run \`git revert\` and resolve the conflict.`;
    }
  }
}
