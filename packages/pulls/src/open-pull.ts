import { pageUrl, type PullSummary } from '@tenantry/api';
import { type CommitStatus, ensureStatus, type PullRequest } from '@tenantry/forge';
import { backoffMs, digestOf, messageOf, sameJson } from '@tenantry/model';
import type { Snapshot } from '@tenantry/pipeline';
import { oneLine, previewComment, previewStatusOf } from '@tenantry/report';
import type { Owners, Review } from '@tenantry/review';
import { outlasts, type PriorityGate } from '@tenantry/service';
import { Access } from './access.ts';
import { type AutoMerger, type Candidate, UNAFFECTED } from './auto-merge.ts';
import { type PullContext, statusContext } from './context.ts';
import { changeOf, Conversation } from './conversation.ts';
import { describeMissing, footerOf, quoted } from './footer.ts';
import { noteIn } from './notes.ts';
import type { Previewed, Previewer } from './previewer.ts';
import type { PullBoard } from './pull-board.ts';
import { PullPreview } from './pull-preview.ts';
import { answerAtOnce, confirmPrune } from './replies.ts';

/** A preview that ends sooner needs no pending status, which its comment would have to wait for. */
const ANNOUNCE_AFTER_MS = 500;
const FIRST_MERGE_RETRY_MS = 2000;
const LONGEST_MERGE_RETRY_MS = 5 * 60_000;

export interface Base {
  snapshot: Snapshot;
  owners: Owners;
}

export interface OpenPullContext extends PullContext {
  previewer: Previewer;
  merger: AutoMerger;
  board: PullBoard;
  priorityGate: PriorityGate;
}

/** One head of an open pull request against one base. It keeps only what would be slow to work out again. */
export class OpenPull {
  #beforeHead: number | undefined;
  #change = changeOf([]);
  #announced: string | undefined;
  #letOthersOn: (() => void) | undefined;
  #waiting: { candidate: Candidate; needs: string[] } | undefined;
  #refusal: { reason: string; count: number; retryAt: number } | undefined;
  #headInDoubt = false;
  readonly #seenAt = Date.now();
  readonly #work: PullPreview;

  constructor(
    private readonly context: OpenPullContext,
    private readonly base: Base,
    private readonly signal: AbortSignal,
  ) {
    this.#work = new PullPreview(context, base.snapshot, { signal, onLarge: () => this.#letOthersOn?.() });
  }

  /** What it waits for can change without a new version. */
  get isWaiting(): boolean {
    return this.#waiting !== undefined || this.#headInDoubt;
  }

  /** Cheaper than a look. */
  async isWorthALook(): Promise<boolean> {
    if (!this.#waiting) return true;
    const needs = await this.context.merger.needs(this.#waiting.candidate);
    return !sameJson(needs, this.#waiting.needs) || (needs.length === 0 && this.#mayTryMerging());
  }

  /** Answers commands, brings the comment and the status up to date, and merges if it may. */
  async look(pull: PullRequest): Promise<void> {
    this.#waiting = undefined;
    this.#letOthersOn = this.context.priorityGate.claim();
    try {
      const access = new Access(this.context.forge);
      const reading = Conversation.read(this.context, pull, access);
      // The look takes up this work, and meets its faults itself.
      this.#startEarly(pull, access, reading).catch(() => undefined);
      await this.#look(await reading);
    } catch (error) {
      const description = `Tenantry will try again: ${oneLine(messageOf(error))}`;
      // The first error is the one to log.
      await this.#setStatus(pull, { state: 'failure', description }).catch(() => undefined);
      throw error;
    } finally {
      this.#letOthersOn();
    }
  }

  /** No comment has a say in whether a writer's own branch is previewed, so that need not wait for the checks. */
  async #startEarly(pull: PullRequest, access: Access, reading: Promise<Conversation>): Promise<void> {
    if (pull.fromFork || !(await access.canWrite(pull.author))) return;
    this.#change = await this.#work.change(pull);
    const conversation = await reading;
    this.#work.start(conversation, await this.#review(conversation));
  }

  async #look(conversation: Conversation): Promise<void> {
    const { pull } = conversation;
    const trust = await this.#review(conversation);
    // The comments may be about a head that was pushed since this one was listed.
    const now = await this.context.forge.getPull(pull.number);
    this.#headInDoubt = now?.head !== pull.head || now.state !== 'open';
    if (this.#headInDoubt) return;
    if (!trust.mayPreview) return this.#awaitTrust(conversation, trust);

    const { review, previewed } = await this.#prepare(conversation).catch(async (error: unknown) => {
      const text = `**The preview of ${this.#subject(pull)} failed.** ${quoted(messageOf(error))}\n\nTenantry will try again.`;
      await this.#keepComment(conversation, undefined, () => text);
      throw error;
    });
    await this.#publish(conversation, review, previewed);
  }

  #review(conversation: Conversation): Promise<Review> {
    this.#beforeHead ??= conversation.notedBeforeHead ?? conversation.lastId;
    return conversation.review(this.base.owners, this.#change, this.#beforeHead);
  }

  async #awaitTrust(conversation: Conversation, { actions, refusals }: Review): Promise<void> {
    const { pull } = conversation;
    // Who may approve depends on the changed paths, and nothing has been fetched.
    const certain = refusals.filter(({ command }) => command !== 'approve' && command !== 'confirm-prune');
    await answerAtOnce(conversation, { actions, refusals: certain });
    for (const action of conversation.unanswered(actions)) {
      if (action.command === 'retest') await conversation.reply(action, 'The preview needs `/ok-to-test` first.');
    }
    const origin = pull.fromFork ? 'comes from a fork' : 'is by someone without write access';
    const text = `**The preview of ${this.#subject(pull)} waits for \`/ok-to-test\`** from someone with write access, because this change ${origin}. That holds until the next push.`;
    await this.#keepComment(conversation, undefined, () => text);
    await this.#setStatus(pull, { state: 'pending', description: 'Waiting for /ok-to-test' }, 'untrusted');
  }

  async #prepare(conversation: Conversation): Promise<{ review: Review; previewed: Previewed & { digest: string } }> {
    this.#change = await this.#work.change(conversation.pull);
    const review = await this.#review(conversation);
    await answerAtOnce(conversation, review);
    for (const action of conversation.unanswered(review.actions)) {
      if (action.command === 'retest')
        await conversation.reply(action, `Previewing ${this.#subject(conversation.pull)} again.`);
      if (action.command !== 'confirm-prune') continue;
      const { preview } = await this.#preview(conversation, review);
      await confirmPrune(conversation, action, this.context.instance, preview.unconfirmed);
    }
    return { review, previewed: await this.#preview(conversation, review) };
  }

  async #preview(conversation: Conversation, review: Review): Promise<Previewed & { digest: string }> {
    const { digest, made } = this.#work.start(conversation, review);
    // After a restart, or on a retry, the status stands while the same preview is made again.
    const isNew = digest !== this.#announced && digest !== noteIn(conversation.ours('preview')).digest;
    if (isNew && (await outlasts(made, ANNOUNCE_AFTER_MS)))
      await this.#setStatus(conversation.pull, { state: 'pending', description: 'Previewing' });
    this.#announced = digest;
    return { ...(await made), digest };
  }

  async #publish(
    conversation: Conversation,
    review: Review,
    { preview, affectsUs, digest }: Previewed & { digest: string },
  ): Promise<void> {
    const { forge, merger, instance } = this.context;
    const { pull } = conversation;
    const { ok, summary } = affectsUs ? previewStatusOf(preview) : { ok: true, summary: UNAFFECTED };
    this.signal.throwIfAborted();
    // Before the comment, which links to it.
    this.context.board.update(pull, { status: ok ? 'success' : 'failure', summary }, preview);
    const attempt = digestOf([pull.head, review.actions.filter(({ command }) => command === 'retest').length]);
    const candidate = { pull, base: this.base.snapshot, affectsUs, seenAt: this.#seenAt, attempt };
    const autoMerge = merger.isOn(candidate.base);
    const ofReview = review.missing.map(describeMissing);
    if (preview.unconfirmed.length > 0) ofReview.push('`/confirm-prune` from an approver');
    else if (autoMerge && !ok) ofReview.push('a preview that passes');
    if (autoMerge && ofReview.length > 0) await merger.withdraw(pull);
    const needs = autoMerge ? await merger.needs(candidate) : [];
    const refused = this.#refusal ? [`the forge's consent (${quoted(this.#refusal.reason)})`] : [];
    const footer = footerOf([...ofReview, ...needs, ...refused], autoMerge);

    const fileUrl = (path: string, line: number): string => forge.fileUrl(pull.head, path, line);
    await this.#keepComment(conversation, digest, (limit) =>
      affectsUs
        ? previewComment(preview, { limit, fileUrl, footer, url: this.#pageOf(pull) })
        : `No unit of \`${instance}\` is affected.${autoMerge ? ` ${footer}` : ''}`,
    );
    await this.#setStatus(pull, { state: ok ? 'success' : 'failure', description: summary });

    if (!autoMerge || ofReview.length > 0) return;
    this.#waiting = { candidate, needs };
    if (needs.length > 0 || !this.#mayTryMerging()) return;
    const reason = await merger.merge(candidate, async (latest) => {
      const again = await this.#review(await Conversation.read(this.context, latest));
      return again.missing.length === 0 && digestOf(again.actions) === digestOf(review.actions) && !this.signal.aborted;
    });
    if (reason === undefined) return;
    const earlier = this.#refusal?.count ?? 0;
    const retryAt = Date.now() + backoffMs(earlier, FIRST_MERGE_RETRY_MS, LONGEST_MERGE_RETRY_MS);
    this.#refusal = { reason, count: earlier + 1, retryAt };
  }

  #mayTryMerging(): boolean {
    return Date.now() >= (this.#refusal?.retryAt ?? 0);
  }

  #pageOf({ number }: PullRequest): string | undefined {
    const { publicUrl } = this.context;
    return publicUrl && pageUrl(publicUrl, { name: 'pull', number });
  }

  #subject({ head }: PullRequest): string {
    return `${head.slice(0, 7)} for \`${this.context.instance}\``;
  }

  async #keepComment(
    conversation: Conversation,
    digest: string | undefined,
    text: (limit: number) => string,
  ): Promise<void> {
    this.signal.throwIfAborted();
    await conversation.keep('preview', { head: conversation.pull.head, after: this.#beforeHead, digest }, text);
  }

  async #setStatus(
    pull: PullRequest,
    { state, description }: Pick<CommitStatus, 'state' | 'description'>,
    shownAs: PullSummary['status'] = state,
  ): Promise<void> {
    this.signal.throwIfAborted();
    this.context.board.update(pull, { status: shownAs, summary: description });
    await ensureStatus(this.context.forge, pull.head, {
      context: statusContext(this.context, 'preview'),
      state,
      description,
      url: this.#pageOf(pull) ?? pull.url,
    });
  }
}
