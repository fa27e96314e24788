import { type Comment, ensureComment, type PullRequest, type PushHistory } from '@tenantry/forge';
import { type Action, evaluateReview, type Owners, parseCommands, type Refusal, type Review } from '@tenantry/review';
import { Access } from './access.ts';
import type { PullContext } from './context.ts';
import { asEnded } from './footer.ts';
import {
  type Confirmed,
  confirmedIn,
  findOurs,
  headerOf,
  MARKER_START,
  type Note,
  noteIn,
  replyTopic,
  textIn,
  type Topic,
} from './notes.ts';
import { isOurRevert } from './reverts.ts';

/** By comment. The lists of open and of merged pull requests tell of a merge together, and one write does for both. */
const endings = new WeakMap<object, Map<number, Promise<void>>>();

/** What a pull request changes. */
export interface Change {
  paths: readonly string[];
  /** Those that an earlier head changed in the same way. */
  unchangedSince(head: string): Promise<readonly string[]>;
}

/** For a pull request whose approvals from before the last push cannot be checked, or no longer matter. */
export function changeOf(paths: readonly string[]): Change {
  return { paths, unchangedSince: () => Promise.resolve([]) };
}

/**
 * The head at the time of a comment. A review may be of an earlier one, from a page that was open for a while. If the
 * forge states a later one, it has moved the review there.
 */
function headSeen(pushes: PushHistory['pushes'], id: number, stated: string | undefined): string | undefined {
  const atTheTime = pushes.findIndex((push) => push.comments.includes(id));
  const asStated = stated === undefined ? atTheTime : pushes.findIndex(({ head }) => head === stated);
  return pushes[Math.min(atTheTime, asStated)]?.head;
}

/** A pull request's comments at one moment, and our part in them. */
export class Conversation {
  readonly #replied = new Map<Topic, Note>();
  /** Those that it speaks for. */
  readonly instances: readonly string[];
  #pushes: Promise<PushHistory> | undefined;

  private constructor(
    private readonly context: PullContext,
    readonly pull: PullRequest,
    readonly comments: readonly Comment[],
    private readonly access: Access,
  ) {
    this.instances = context.instances.ledNames;
  }

  static async read(
    context: PullContext,
    pull: PullRequest,
    access = new Access(context.forge),
  ): Promise<Conversation> {
    return new Conversation(context, pull, await context.forge.listComments(pull.number), access);
  }

  get lastId(): number {
    return this.comments.at(-1)?.id ?? 0;
  }

  ours(topic?: Topic): Comment | undefined {
    return findOurs(this.comments, this.instances, topic)[0];
  }

  /** The last comment from before this head, as our preview has it noted. */
  get notedBeforeHead(): number | undefined {
    const { head, after } = noteIn(this.ours('preview'));
    return head === this.pull.head ? after : undefined;
  }

  /** Where the forge cannot tell what was said since the last push, the comments after `beforeHead` count. */
  async review(owners: Owners, change: Change, beforeHead: number): Promise<Review> {
    const { pull, comments } = this;
    const hasCommands = comments.some(
      ({ body, review }) => review?.verdict === 'approved' || parseCommands(body).length > 0,
    );
    const { pushes, pushers } = hasCommands
      ? await (this.#pushes ??= this.context.forge.listPushes(pull.number))
      : { pushes: [], pushers: [] };
    const last = pushes.at(-1);
    const statedHead = (id: number): string | undefined => comments.find((each) => each.id === id)?.review?.head;
    const review = await evaluateReview({
      pull,
      pushers,
      comments,
      owners,
      changedPaths: change.paths,
      isSincePush: (id) =>
        (statedHead(id) ?? pull.head) === pull.head &&
        (last?.head === pull.head ? last.comments.includes(id) : id > beforeHead),
      async unchangedSince(id) {
        const head = headSeen(pushes, id, statedHead(id));
        return head ? change.unchangedSince(head) : [];
      },
      canWrite: (user) => this.access.canWrite(user),
    });
    if (!isOurRevert(pull)) return review;
    return { ...review, mayPreview: true, missing: review.missing.filter(({ type }) => type !== 'ok-to-test') };
  }

  unanswered<Said extends Action | Refusal>(said: readonly Said[]): Said[] {
    return said.filter((each) => !this.#replied.has(replyTopic(each)) && !this.ours(replyTopic(each)));
  }

  /** What our reply to the valid /confirm-prune recorded. We never edit a reply, so an edited one is void. */
  confirmedUnits({ pruneConfirmation: commentId }: Review): Confirmed {
    if (commentId === undefined) return new Map();
    const topic = replyTopic({ commentId, command: 'confirm-prune' });
    const replies = findOurs(this.comments, this.instances, topic).filter(({ edited }) => !edited);
    return new Map(this.#replied.get(topic)?.confirmed ?? replies.flatMap((reply) => [...confirmedIn(reply)]));
  }

  async reply(to: Action | Refusal, text: string, note?: Note): Promise<void> {
    const { forge, log } = this.context;
    await forge.writeComment(this.pull.number, this.#headerOf(replyTopic(to), note) + text);
    this.#replied.set(replyTopic(to), note ?? {});
    const fields = { pull: this.pull.number, command: to.command, author: to.author };
    log.info(fields, 'reason' in to ? 'command refused' : 'command answered');
  }

  /** Makes the preview say that the pull request has ended. */
  async endPreview(): Promise<void> {
    const [preview, { state }] = [this.ours('preview'), this.pull];
    if (!preview || state === 'open') return;
    const { forge } = this.context;
    const underWay = endings.get(forge) ?? new Map<number, Promise<void>>();
    endings.set(forge, underWay);
    const ending =
      underWay.get(preview.id) ??
      this.keep('preview', noteIn(preview), (limit) => asEnded(textIn(preview), state).slice(0, limit)).finally(() =>
        underWay.delete(preview.id),
      );
    underWay.set(preview.id, ending);
    await ending;
  }

  /** Writes or edits our one comment on a topic. `text` is told how many characters it may take. */
  async keep(topic: 'preview' | 'result', note: Note, text: (limit: number) => string): Promise<void> {
    const { forge } = this.context;
    const header = this.#headerOf(topic, note);
    const body = header + text(forge.commentLimit - header.length);
    const ours = findOurs(this.comments, this.instances, topic);
    await ensureComment(forge, this.pull.number, ours.slice(0, 1), MARKER_START, body);
    // From when the instances had a service each.
    for (const { id } of ours.slice(1))
      await forge.writeComment(
        this.pull.number,
        `${this.#headerOf('superseded')}An earlier comment now has this ${topic}.`,
        id,
      );
  }

  #headerOf(topic: Topic, note?: Note): string {
    // Nobody would find such a comment again.
    if (this.instances.length === 0) throw new Error('this process leads no instance');
    return headerOf(this.instances, topic, note);
  }
}
