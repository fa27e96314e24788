import type { PullRequest } from '@tenantry/forge';
import { lastTrusted } from '@tenantry/git';
import { sameJson } from '@tenantry/model';
import { forEachLimited } from '@tenantry/pipeline';
import { type Action, parseCommands, readOwners, type Refusal } from '@tenantry/review';
import pLimit from 'p-limit';
import { Attempts, FORGE_READS_AT_ONCE } from './context.ts';
import { changeOf, Conversation } from './conversation.ts';
import { Freshness } from './freshness.ts';
import type { Confirmed } from './notes.ts';
import { answerPromote } from './promote.ts';
import { answerAtOnce, confirmPrune } from './replies.ts';
import type { Reporting } from './results.ts';

/** The others no longer matter after the merge. */
const STILL_ACTED_ON = ['revert', 'promote', 'confirm-prune', 'retest', 'help'];

interface Tracked {
  freshness: Freshness;
  attempts: Attempts;
  /** The last comment there was when this process first saw it merged, short of a fresh /revert. */
  firstSight?: number;
  /** A command waits for the pass that tells what is held. */
  waiting?: boolean;
}

export interface Scan {
  merged: readonly PullRequest[];
  /** It was merged without our noticing, and still needs its result. */
  isNew(pull: PullRequest): boolean;
  /** In some instance that is led, no pass has finished for its commit yet. */
  isUnsynced(pull: PullRequest): Promise<boolean>;
}

/** Answers commands on merged pull requests, and knows which removals they confirm. */
export class MergedPulls {
  readonly #confirmed = new Map<string, Confirmed>();
  /** Commands are answered one pull request at a time, as reverts share a clone. */
  readonly #inTurn = pLimit(1);
  #tracked: Map<number, Tracked> | undefined;

  constructor(private readonly context: Reporting) {}

  /** By the commit that a pull request was merged as. */
  confirmedIn(instance: string): ReadonlyMap<string, readonly string[]> {
    return new Map(Array.from(this.#confirmed, ([commit, units]) => [commit, units.get(instance) ?? []]));
  }

  /** Gives the time at which it wants to be called again. */
  async scan(scan: Scan): Promise<number> {
    const earlier = this.#tracked;
    const all = (this.#tracked = new Map<number, Tracked>());
    const limits = { concurrency: FORGE_READS_AT_ONCE, signal: this.context.stopping };
    await forEachLimited(scan.merged, limits, async (pull) => {
      const tracked = earlier?.get(pull.number) ?? {
        freshness: new Freshness(),
        attempts: new Attempts(this.context, 'attend to a pull request', { pull: pull.number }),
      };
      all.set(pull.number, tracked);
      const { freshness, attempts } = tracked;
      const isDue =
        freshness.take(pull.version) ||
        Date.now() >= (attempts.retryAt ?? Infinity) ||
        // The look meets the same fault, and backs off.
        (tracked.waiting && !(await scan.isUnsynced(pull).catch(() => false)));
      if (isDue) await attempts.run(() => this.#look(pull, tracked, scan, earlier !== undefined || scan.isNew(pull)));
    });
    return Math.min(...Array.from(all.values(), ({ freshness }) => freshness.dueAt));
  }

  async #look(listed: PullRequest, tracked: Tracked, scan: Scan, isFresh: boolean): Promise<void> {
    const { mergedAs } = listed;
    if (mergedAs === undefined) return;
    tracked.waiting = false;
    const glance = await Conversation.read(this.context, listed);
    const { comments, lastId } = glance;
    const resultId = glance.ours('result')?.id ?? Infinity;
    // A pull request that we have never written on may be old, and so may its commands.
    const endsInRevert = parseCommands(comments.at(-1)?.body ?? '').some(({ name }) => name === 'revert');
    const firstSight = (tracked.firstSight ??= isFresh && endsInRevert ? lastId - 1 : lastId);
    const mergedAfter = Math.min(resultId, firstSight);
    const ignoredUpTo = Math.min(glance.ours()?.id ?? Infinity, firstSight);
    const commands = comments.flatMap(({ id, body }) => parseCommands(body).map(({ name }) => ({ id, name })));
    const matters = commands.some(
      ({ id, name }) =>
        name === 'confirm-prune' || (id > ignoredUpTo && (STILL_ACTED_ON.includes(name) || id > mergedAfter)),
    );
    if (!matters) this.#confirm(mergedAs, new Map());
    else await this.#inTurn(() => this.#answer({ ...listed, mergedAs }, tracked, scan, { ignoredUpTo, mergedAfter }));
  }

  async #answer(
    listed: PullRequest & { mergedAs: string },
    tracked: Tracked,
    scan: Scan,
    { ignoredUpTo, mergedAfter }: { ignoredUpTo: number; mergedAfter: number },
  ): Promise<void> {
    const { forge, repository, mergedCommits, reverter, instances } = this.context;
    const { mergedAs } = listed;
    // A list may give the tip of its branch, which can move on after the merge.
    const pull = (await forge.getPull(listed.number)) ?? listed;
    const conversation = await Conversation.read(this.context, pull);
    const mergedCommit = await mergedCommits.of(pull, mergedAs);
    const effects = [];
    for (const instance of instances.all)
      effects.push({ instance, ...(await mergedCommits.effectOf(mergedCommit, instance)) });
    const changedPaths = effects[0]?.changedPaths;
    if (!changedPaths) return;
    const teamRoots = [...new Set(effects.flatMap((effect) => effect.teamRoots))];
    // A commit that `--verify` refused names no owners. If none is signed, the history is from before that setting.
    const start = mergedCommit.from ?? mergedAs;
    const before = (await lastTrusted(repository, start)) ?? start;
    const owners = await readOwners(await repository.tree(before), teamRoots);
    const review = await conversation.review(
      owners,
      changeOf(changedPaths),
      conversation.notedBeforeHead ?? mergedAfter,
    );
    const isForUs = ({ commentId }: Action | Refusal): boolean => commentId > ignoredUpTo;
    this.#confirm(mergedAs, conversation.confirmedUnits(review));

    const actions = review.actions.filter(isForUs);
    await answerAtOnce(conversation, { actions, refusals: review.refusals.filter(isForUs) });
    for (const action of conversation.unanswered(actions)) {
      if (action.command === 'retest')
        await conversation.reply(action, 'This is merged, so there is nothing to preview.');
      if (action.command === 'revert') {
        await conversation.reply(
          action,
          await reverter.revert({ target: { pull }, reason: `${action.author} asked for it`, again: true }),
        );
      }
      if (action.command !== 'confirm-prune' && action.command !== 'promote') continue;
      if (action.command === 'promote' && this.context.origin.ofTeam !== undefined) {
        await conversation.reply(
          action,
          "Nothing is released: only the platform's approvers can go ahead of a freeze.",
        );
        continue;
      }
      tracked.waiting = await scan.isUnsynced(pull);
      if (tracked.waiting) continue;
      if (action.command === 'promote') {
        const candidates = effects.flatMap(({ instance: { name, leader }, commits }) =>
          leader ? { name, view: leader.progress.view, commits } : [],
        );
        const writtenAt = conversation.comments.find(({ id }) => id === action.commentId)?.createdAt ?? 0;
        await conversation.reply(action, await answerPromote(action, writtenAt, candidates));
        continue;
      }
      const waiting = effects.map(({ instance: { name, leader }, confirmable }): [string, string[]] => [
        name,
        confirmable.filter((id) => leader?.progress.awaitsConfirmation(id)),
      ]);
      await confirmPrune(conversation, action, new Map(waiting.filter(([, units]) => units.length > 0)));
    }
    this.#confirm(mergedAs, conversation.confirmedUnits(review));
  }

  #confirm(commit: string, units: Confirmed): void {
    if (sameJson([...(this.#confirmed.get(commit) ?? [])], [...units])) return;
    this.#confirmed.set(commit, units);
    for (const { onConfirmation } of this.context.instances.leaders) onConfirmation();
  }
}
