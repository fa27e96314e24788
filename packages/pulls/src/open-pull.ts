import { pageUrl, type PullSummary } from '@tenantry/api';
import type { CommitStatus, PullRequest } from '@tenantry/forge';
import { backoffMs, digestOf, messageOf, sameJson } from '@tenantry/model';
import { fleetPreviewComment, oneLine } from '@tenantry/report';
import type { Review } from '@tenantry/review';
import { outlasts } from '@tenantry/service';
import { Access } from './access.ts';
import type { AutoMerger, Candidate } from './auto-merge.ts';
import type { PullContext } from './context.ts';
import { changeOf, Conversation } from './conversation.ts';
import { type Base, type FleetPreviewer, type Previewed, releaseDeparted, setVerdicts } from './fleet-previewer.ts';
import { describeMissing, footerOf, instanceList, quoted } from './footer.ts';
import { noteIn } from './notes.ts';
import { PullPreview } from './pull-preview.ts';
import { answerAtOnce, confirmPrune } from './replies.ts';

/** A preview that ends sooner needs no pending status, which its comment would have to wait for. */
const ANNOUNCE_AFTER_MS = 500;
const FIRST_MERGE_RETRY_MS = 2000;
const LONGEST_MERGE_RETRY_MS = 5 * 60_000;
/** What a merge waits for is asked again after this share of the wait so far, and at least once in so many polls. */
const CHECK_AFTER = { share: 0.1, mostPolls: 20 };

export interface OpenPullContext extends PullContext {
  previewer: FleetPreviewer;
  merger: AutoMerger;
  /** Shared by all looks, so its answers may be a little old. A merge asks anew. */
  access: Access;
}

/** What is known of a head, whatever the base. */
interface Memory {
  seenAt: number;
  beforeHead?: number;
  /** The last look that ended well: what it read, and a digest of what it made of that. */
  shown?: { conversation: Conversation; digest: string };
  waiting?: { candidate: Candidate; needs: string[]; since: number };
  checkAt: number;
  refusal?: { reason: string; count: number; retryAt: number };
}

/** One head of an open pull request against one base. It keeps only what would be slow to work out again. */
export class OpenPull {
  #change = changeOf([]);
  #letOthersOn: (() => void) | undefined;
  #announced: string | undefined;
  #headInDoubt = false;
  #isTried = false;
  /** Once the forge is known to show what holds on this base: whether it still does for the cluster. */
  #isCurrent: (() => boolean) | undefined;
  readonly #superseded = new AbortController();
  readonly signal: AbortSignal = this.#superseded.signal;
  readonly #work: PullPreview;

  constructor(
    private readonly context: OpenPullContext,
    readonly base: Base,
    private readonly memory: Memory = { seenAt: Date.now(), checkAt: 0 },
  ) {
    this.#work = new PullPreview(context, base, { signal: this.signal, onLarge: () => this.#letOthersOn?.() });
  }

  /** Its successor, which previews again. */
  on(base: Base): OpenPull {
    this.abort();
    return new OpenPull(this.context, base, this.memory);
  }

  abort(): void {
    this.#superseded.abort();
  }

  get isAborted(): boolean {
    return this.signal.aborted;
  }

  holdsFor(base: Base): boolean {
    return this.base === base && !this.isAborted && this.#isCurrent?.() !== false;
  }

  get isUntried(): boolean {
    return !this.#isTried;
  }

  /** Since when only its merge has been left to do, or 0. */
  get waitsSince(): number {
    return this.memory.waiting?.since ?? 0;
  }

  get checkAt(): number {
    return this.memory.checkAt;
  }

  /** What it waits for can change without a new version. */
  get isCheckDue(): boolean {
    const { waiting, checkAt } = this.memory;
    if (this.#headInDoubt) return true;
    return waiting?.candidate.base === this.base.snapshot && (Date.now() >= checkAt || this.#isReady(waiting.needs));
  }

  checkSoon(): void {
    this.memory.checkAt = 0;
  }

  /** Whether its head may be fetched, as far as that is known without reading its comments. */
  async isTrusted(pull: PullRequest): Promise<boolean> {
    const { shown } = this.memory;
    if (shown) return (await this.#review(shown.conversation, changeOf([]))).mayPreview;
    return !pull.fromFork && this.context.access.canWrite(pull.author);
  }

  /** Asks the forge only if it must, or if the pull request would no longer get the comment and status that it has. */
  async attend(
    pull: PullRequest,
    { mustRead, letOthersOn }: { mustRead: boolean; letOthersOn: () => void },
  ): Promise<void> {
    this.#isTried = true;
    this.#letOthersOn = letOthersOn;
    // A look meets the same fault, and reports it.
    const isShown = !mustRead && (this.#isCurrent !== undefined || (await this.#isShown().catch(() => false)));
    this.signal.throwIfAborted();
    if (!isShown || (this.isCheckDue && (await this.#isWorthALook()))) await this.look(pull);
  }

  /** Previews on this base, with the comments as they were last read. */
  async #isShown(): Promise<boolean> {
    const { shown, waiting } = this.memory;
    if (!shown) return false;
    const { conversation } = shown;
    if (!(await this.isTrusted(conversation.pull))) return true;
    this.#change = await this.#work.change(conversation.pull);
    const review = await this.#review(conversation);
    const previewed = await this.#work.start(conversation, review).made;
    if (this.#digestOf(conversation.pull, review, previewed) !== shown.digest) return false;
    this.signal.throwIfAborted();
    this.#showOnBoard(conversation.pull, previewed);
    if (waiting) waiting.candidate = { ...waiting.candidate, base: this.base.snapshot };
    this.#isCurrent = previewed.isCurrent;
    return true;
  }

  /** Cheaper than a look. */
  async #isWorthALook(): Promise<boolean> {
    const { waiting } = this.memory;
    if (!waiting || this.#isReady(waiting.needs)) return true;
    this.#putOffCheck(waiting.since);
    return !sameJson(await this.context.merger.needs(waiting.candidate), waiting.needs);
  }

  /** Before the forge is asked, so that a webhook which comes meanwhile is not lost. */
  #putOffCheck(since: number): void {
    const longest = CHECK_AFTER.mostPolls * this.context.pollMs;
    this.memory.checkAt = Date.now() + Math.min((Date.now() - since) * CHECK_AFTER.share, longest);
  }

  /** Answers commands, brings the comment and the status up to date, and merges if it may. */
  async look(pull: PullRequest): Promise<void> {
    const { shown, waiting } = this.memory;
    const isPublished = (): boolean => this.memory.shown !== undefined;
    this.memory.shown = this.memory.waiting = this.#isCurrent = undefined;
    try {
      const access = new Access(this.context.access);
      const reading = Conversation.read(this.context, pull, access).then((conversation) => {
        // A new command is judged by the rights that its author has now.
        for (const { id, author } of conversation.comments) {
          if (id > (shown?.conversation.lastId ?? Infinity))
            for (const each of [this.context.access, access]) each.forget(author);
        }
        return conversation;
      });
      // The look takes up this work, and meets its faults itself.
      this.#startEarly(pull, access, reading).catch(() => undefined);
      await this.#look(await reading, waiting?.since ?? Date.now());
    } catch (error) {
      const wasPublished = isPublished();
      this.memory.shown = this.memory.waiting = undefined;
      // The preview stands if only the merge has failed, and that may have landed all the same.
      if (wasPublished) throw error;
      const description = `Tenantry will try again: ${oneLine(messageOf(error))}`;
      // The first error is the one to log.
      await this.#setStatus(pull, { state: 'failure', description }).catch(() => undefined);
      throw error;
    }
  }

  /** No comment has a say in whether a writer's own branch is previewed, so that need not wait for the checks. */
  async #startEarly(pull: PullRequest, access: Access, reading: Promise<Conversation>): Promise<void> {
    if (pull.fromFork || !(await access.canWrite(pull.author))) return;
    this.#change = await this.#work.change(pull);
    const conversation = await reading;
    this.#work.start(conversation, await this.#review(conversation));
  }

  async #look(conversation: Conversation, waitsSince: number): Promise<void> {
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
    await this.#publish(conversation, review, previewed, waitsSince);
  }

  #review(conversation: Conversation, change = this.#change): Promise<Review> {
    this.memory.beforeHead ??= conversation.notedBeforeHead ?? conversation.lastId;
    return conversation.review(this.base.owners, change, this.memory.beforeHead);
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
    this.memory.shown = { conversation, digest: '' };
  }

  async #prepare(conversation: Conversation): Promise<{ review: Review; previewed: Previewed & { digest: string } }> {
    this.#change = await this.#work.change(conversation.pull);
    const review = await this.#review(conversation);
    await answerAtOnce(conversation, review);
    for (const action of conversation.unanswered(review.actions)) {
      if (action.command === 'retest')
        await conversation.reply(action, `Previewing ${this.#subject(conversation.pull)} again.`);
      if (action.command !== 'confirm-prune') continue;
      await confirmPrune(conversation, action, (await this.#preview(conversation, review)).unconfirmed);
    }
    return { review, previewed: await this.#preview(conversation, review) };
  }

  async #preview(conversation: Conversation, review: Review): Promise<Previewed & { digest: string }> {
    const { digest, made } = this.#work.start(conversation, review);
    // After a restart, on a retry or on a new base, the status stands while the preview is made again.
    const isNew = digest !== this.#announced && digest !== noteIn(conversation.ours('preview')).digest;
    if (isNew && (await outlasts(made, ANNOUNCE_AFTER_MS)))
      await this.#setStatus(conversation.pull, { state: 'pending', description: 'Previewing' });
    this.#announced = digest;
    return { ...(await made), digest };
  }

  async #publish(
    conversation: Conversation,
    review: Review,
    previewed: Previewed & { digest: string },
    waitsSince: number,
  ): Promise<void> {
    const { merger } = this.context;
    const { pull } = conversation;
    const { verdicts, shown, mergeMethod, unconfirmed, digest } = previewed;
    this.signal.throwIfAborted();
    // Before the comment, which links to it.
    this.#showOnBoard(pull, previewed);
    const attempt = digestOf([pull.head, review.actions.filter(({ command }) => command === 'retest').length]);
    const ours = verdicts.filter(({ isLed }) => isLed);
    const candidate = mergeMethod && {
      pull,
      base: this.base.snapshot,
      ours: ours.map(({ instance }) => instance),
      affectsUs: ours.some(({ isAffected }) => isAffected),
      method: mergeMethod,
      seenAt: this.memory.seenAt,
      attempt,
    };
    const autoMerge = candidate !== undefined;
    const ofReview = review.missing.map(describeMissing);
    if (unconfirmed.size > 0) ofReview.push('`/confirm-prune` from an approver');
    else if (autoMerge && verdicts.some(({ state }) => state === 'failure')) ofReview.push('a preview that passes');
    if (autoMerge && shown.unasked.length > 0)
      ofReview.push(`a preview for ${instanceList(shown.unasked.map(({ instance }) => instance))}`);
    if (autoMerge && shown.remarks.length > 0) ofReview.push('a person to merge it, as it adds or removes an instance');
    if (autoMerge && ofReview.length > 0) await merger.withdraw(pull);
    await releaseDeparted(this.context, pull.head, this.base);
    this.#putOffCheck(waitsSince);
    const needs = candidate ? await merger.needs(candidate) : [];
    const { refusal } = this.memory;
    const refused = refusal ? [`the forge's consent (${quoted(refusal.reason)})`] : [];
    const footer = footerOf([...ofReview, ...needs, ...refused], autoMerge);

    // Most pull requests of an application have nothing to do with its deployment. Their status says so.
    const isAside = this.context.origin.ofTeam !== undefined && !verdicts.some(({ isAffected }) => isAffected);
    if (!isAside || conversation.ours('preview'))
      await this.#keepComment(
        conversation,
        digest,
        (limit) =>
          this.#commentOn(pull, previewed, limit, footer) ??
          `No unit of ${instanceList(conversation.instances)} is affected.${autoMerge ? ` ${footer}` : ''}`,
      );
    await setVerdicts(this.context.forge, pull.head, verdicts, {
      url: this.#pageOf(pull) ?? pull.url,
      signal: this.signal,
    });
    this.memory.shown = { conversation, digest: this.#digestOf(pull, review, previewed) };
    this.#isCurrent = previewed.isCurrent;

    if (!candidate || ofReview.length > 0) return;
    this.memory.waiting = { candidate, needs, since: waitsSince };
    if (!this.#isReady(needs)) return;
    const reason = await merger.merge(candidate, async (latest) => {
      const again = await this.#review(await Conversation.read(this.context, latest));
      return again.missing.length === 0 && digestOf(again.actions) === digestOf(review.actions) && !this.signal.aborted;
    });
    if (reason === undefined) return;
    const earlier = refusal?.count ?? 0;
    const retryAt = Date.now() + backoffMs(earlier, FIRST_MERGE_RETRY_MS, LONGEST_MERGE_RETRY_MS);
    this.memory.refusal = { reason, count: earlier + 1, retryAt };
  }

  #isReady(needs: readonly string[]): boolean {
    return needs.length === 0 && Date.now() >= (this.memory.refusal?.retryAt ?? 0);
  }

  /** It names the base by its branch, so that it stays true for as long as the same would be said. */
  #commentOn(pull: PullRequest, { shown }: Previewed, limit: number, footer?: string): string | undefined {
    const { forge, origin, branch } = this.context;
    if (shown.previews.length + shown.unasked.length + shown.remarks.length === 0) return undefined;
    const fileUrl = (file: string, line: number): string | undefined => {
      const path = origin.pathOf(file, this.base.snapshot);
      return path && forge.fileUrl(pull.head, path, line);
    };
    const previews = shown.previews.map((preview) => ({ ...preview, base: branch }));
    return fleetPreviewComment({ ...shown, previews }, { limit, fileUrl, footer, url: this.#pageOf(pull) });
  }

  /** Of all that the base and the clusters contribute to a look. */
  #digestOf(pull: PullRequest, review: Review, previewed: Previewed): string {
    const { verdicts, unconfirmed, mergeMethod = '' } = previewed;
    const comment = this.#commentOn(pull, previewed, this.context.forge.commentLimit) ?? '';
    const statuses = verdicts.map(({ instance, isLed, state, description }) => [instance, isLed, state, description]);
    return digestOf([review, comment, statuses, [...unconfirmed], mergeMethod]);
  }

  #showOnBoard(pull: PullRequest, { verdicts }: Previewed): void {
    for (const { instance, state, description, preview, tenants } of verdicts)
      this.context.instances.boardOf(instance).update(pull, { status: state, summary: description }, preview, tenants);
  }

  #pageOf({ number }: PullRequest): string | undefined {
    const { publicUrl, origin } = this.context;
    return publicUrl && pageUrl(publicUrl, { name: 'pull', number, repository: origin.ofTeam });
  }

  #subject({ head }: PullRequest): string {
    return `${head.slice(0, 7)} for ${instanceList(this.context.instances.ledNames)}`;
  }

  async #keepComment(
    conversation: Conversation,
    digest: string | undefined,
    text: (limit: number) => string,
  ): Promise<void> {
    this.signal.throwIfAborted();
    await conversation.keep('preview', { head: conversation.pull.head, after: this.memory.beforeHead, digest }, text);
  }

  async #setStatus(
    pull: PullRequest,
    { state, description }: Pick<CommitStatus, 'state' | 'description'>,
    shownAs: PullSummary['status'] = state,
  ): Promise<void> {
    const { forge, instances } = this.context;
    this.signal.throwIfAborted();
    for (const board of instances.boards) board.update(pull, { status: shownAs, summary: description });
    const verdicts = instances.ledNames.map((instance) => ({ instance, isLed: true, state, description }));
    await setVerdicts(forge, pull.head, verdicts, { url: this.#pageOf(pull) ?? pull.url, signal: this.signal });
  }
}
