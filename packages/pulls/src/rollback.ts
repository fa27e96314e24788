import { isRevert, openRevert, type RevertRequest } from '@tenantry/commands';
import type { Repository } from '@tenantry/git';
import { messageOf, UsageError } from '@tenantry/model';
import { markdownText } from '@tenantry/report';
import type { PullContext } from './context.ts';
import type { Leader } from './instances.ts';
import type { MergedCommit } from './merged-commits.ts';
import type { Outcome } from './outcome.ts';
import { describeRevert, isOurRevert } from './reverts.ts';

const COMMITS_SEARCHED = 250;
const MOST_UNITS_NAMED = 5;

/** Opens revert pull requests. */
export class Reverter {
  constructor(
    private readonly context: PullContext,
    /** A clone whose token may push. */
    private readonly pushClone: () => Promise<Repository>,
  ) {}

  /** Gives what came of it, as Markdown. */
  async revert(request: Pick<RevertRequest, 'target' | 'reason' | 'again'>): Promise<string> {
    const { forge, branch, log } = this.context;
    try {
      const outcome = await openRevert({ ...request, repository: await this.pushClone(), forge, branch });
      if (outcome.status === 'opened') log.info({ pull: outcome.pull.number, reason: request.reason }, 'revert opened');
      return describeRevert(outcome);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      return `This cannot be reverted: ${markdownText(messageOf(error))}`;
    }
  }

  /** Undefined when no rollback is due. */
  async rollBack(
    { commit, from, pull }: MergedCommit,
    { units, rollout }: Pick<Outcome, 'units' | 'rollout'>,
    { name, leader: { progress, tip } }: { name: string; leader: Leader },
  ): Promise<string | undefined> {
    const policy = tip?.snapshot.catalog.instance?.rollback;
    if (policy?.onFailure !== 'pull-request' || from === undefined) return undefined;
    // A rollout judges its own units, and leaves out what was unhealthy before.
    const inWaves = new Set(rollout?.waves.flat());
    const failed = units.filter((unit) => !inWaves.has(unit.id) && progress.hasFailed(unit, policy.afterMs));
    const halt = rollout?.state === 'Halted' ? [rollout.message] : [];
    if (failed.length + halt.length === 0 || (pull && isOurRevert(pull))) return undefined;
    if (isRevert(await this.context.repository.history(commit, { stopAt: [from], limit: COMMITS_SEARCHED })))
      return undefined;

    const named = failed
      .slice(0, MOST_UNITS_NAMED)
      .map(({ id, state, message }) => `${id} is ${state}${message && ` (${message})`}`);
    if (failed.length > named.length) named.push(`and ${failed.length - named.length} more`);
    return this.revert({
      target: pull ? { pull } : { commit },
      reason: `in ${name}, ${[...halt, ...named].join('; ')}`,
    });
  }
}
