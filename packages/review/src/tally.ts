import { type Command, withholds } from './commands.ts';
import { loginOf } from './owners-file.ts';
import type { Owners, Ownership } from './owners.ts';
import type { Action, CommentId, Hold, Missing, Refusal, Review, ReviewComment, ReviewInput } from './review.ts';

/** Changed paths that have the same approvers. */
interface Group {
  ownership: Ownership;
  paths: string[];
}

/** Where a review stands after the commands so far. */
export class Tally {
  readonly #input: ReviewInput;
  readonly #groups: Group[];
  /** By login, with the latest comment in which they approved. */
  readonly #approvers = new Map<string, CommentId>();
  readonly #holds = new Map<string, Hold>();
  readonly #confirmers = new Set<string>();
  /** Those whose /lgtm stands. */
  readonly #reviewers = new Set<string>();
  /** By login. */
  readonly #changesRequested = new Map<string, string>();
  readonly #actions: Action[] = [];
  #okToTest = false;
  #confirmation: Action | undefined;

  constructor(input: ReviewInput) {
    this.#input = input;
    this.#groups = groupsOf(input.owners, input.changedPaths);
  }

  /** Counts the command, or gives the reason why not. */
  count(command: Command, comment: ReviewComment, canWrite: boolean): string | undefined {
    const reason = this.#objection(command, comment, canWrite);
    if (reason === undefined) this.#accept(command, comment, canWrite);
    return reason;
  }

  /** A writer's verdict takes the place of their last. An approval gives what they may give, and nothing is refused. */
  countReview(comment: ReviewComment): void {
    const login = loginOf(comment.author);
    for (const given of [this.#reviewers, this.#approvers, this.#changesRequested]) given.delete(login);
    if (comment.review?.verdict === 'changes-requested') this.#changesRequested.set(login, comment.author);
    if (comment.review?.verdict !== 'approved') return;
    // An edit changes only the text.
    for (const name of ['lgtm', 'approve'] as const)
      this.count({ name, cancel: false }, { ...comment, edited: false }, true);
  }

  async review(trusted: boolean, refusals: Refusal[]): Promise<Review> {
    const mayPreview = trusted || this.#okToTest;
    const missing: Missing[] = [];
    if (!mayPreview) missing.push({ type: 'ok-to-test' });
    if (this.#reviewers.size === 0) missing.push({ type: 'lgtm' });
    for (const ownership of await this.#unapproved()) missing.push({ type: 'approval', ...ownership });
    for (const hold of this.#holds.values()) missing.push({ type: 'hold', ...hold });
    for (const author of this.#changesRequested.values()) missing.push({ type: 'changes', author });
    const actions = [...this.#actions];
    return {
      mayPreview,
      pruneConfirmation: this.#confirmation?.commentId,
      actions,
      refusals,
      missing,
    };
  }

  /** An approval lapses for the paths that change after it. */
  async #unapproved(): Promise<Ownership[]> {
    const { isSincePush, unchangedSince } = this.#input;
    const covered = new Map<string, ReadonlySet<string>>();
    for (const [login, id] of this.#approvers)
      covered.set(
        login,
        new Set(isSincePush(id) ? this.#groups.flatMap(({ paths }) => paths) : await unchangedSince(id)),
      );
    const isApproved = (group: Group): boolean =>
      [...covered].some(([login, paths]) => owns(login, group) && group.paths.every((path) => paths.has(path)));
    return this.#groups.flatMap((group) => (isApproved(group) ? [] : group.ownership));
  }

  #objection(
    command: Command,
    { id, author, edited, createdAt }: ReviewComment,
    canWrite: boolean,
  ): string | undefined {
    const { name, cancel } = command;
    const login = loginOf(author);
    const isAuthor = login === loginOf(this.#input.pull.author);
    if (!canWrite && !(name === 'hold' && isAuthor)) return 'it needs write access';
    if (edited && !withholds(command)) return 'the comment was edited; say it in a new one';
    if (command.underQuote && !withholds(command)) return 'it follows a quote; leave a blank line between them';
    if (cancel) {
      const othersOnly = name === 'hold' && this.#holds.size > 0 && !this.#holds.has(login);
      return othersOnly && !canWrite ? "cancelling someone else's hold needs write access" : undefined;
    }
    if (name === 'lgtm' && isAuthor) return 'nobody can give it to their own change';
    if (name === 'lgtm' && this.#input.isSincePush(id) && this.#input.pushers.map(loginOf).includes(login))
      return 'nobody can give it to a change that they have pushed to';
    const { state, mergedAt = 0 } = this.#input.pull;
    const isMerged = state === 'merged';
    if (name === 'revert' && !isMerged) return 'only a merged pull request can be reverted';
    if (name === 'promote' && !isMerged) return 'only a merged pull request has a rollout';
    if ((name === 'revert' || name === 'promote') && createdAt < mergedAt)
      return 'it was written before the merge; say it again';
    if (name === 'promote' && !this.#groups.every((group) => owns(login, group)))
      return 'it needs an approver of all the changed paths';
    if (name !== 'approve' && name !== 'confirm-prune') return undefined;
    // Before the last push, other paths may have been changed.
    if (!this.#input.isSincePush(id) || this.#groups.some((group) => owns(login, group))) return undefined;
    return 'it needs an approver of the changed paths';
  }

  #accept({ name, cancel, argument }: Command, { id, author }: ReviewComment, canWrite: boolean): void {
    const login = loginOf(author);
    switch (name) {
      case 'lgtm':
        if (cancel) this.#reviewers.clear();
        else if (this.#input.isSincePush(id)) this.#reviewers.add(login);
        return;
      case 'ok-to-test':
        this.#okToTest = !cancel && this.#input.isSincePush(id);
        return;
      case 'approve':
        if (cancel) this.#approvers.delete(login);
        else this.#approvers.set(login, id);
        return;
      case 'hold':
        if (!cancel) this.#holds.set(login, { author, reason: argument });
        else if (canWrite) this.#holds.clear();
        else this.#holds.delete(login);
        return;
      case 'confirm-prune':
        if (cancel) this.#withdrawConfirmation();
        else if (this.#input.isSincePush(id)) this.#confirm({ command: name, commentId: id, author });
        return;
      default: {
        const same = this.#actions.find(({ command, commentId }) => command === name && commentId === id);
        if (same) same.instances?.push(argument);
        else
          this.#actions.push({
            command: name,
            commentId: id,
            author,
            ...(name === 'promote' && { instances: [argument] }),
          });
      }
    }
  }

  #confirm(action: Action): void {
    const confirmers = [...this.#confirmers.add(loginOf(action.author))];
    if (!this.#groups.every((group) => confirmers.some((login) => owns(login, group)))) return;
    this.#dropConfirmAction();
    this.#confirmation = action;
    this.#actions.push(action);
  }

  #withdrawConfirmation(): void {
    this.#dropConfirmAction();
    this.#confirmation = undefined;
    this.#confirmers.clear();
  }

  #dropConfirmAction(): void {
    if (this.#confirmation) this.#actions.splice(this.#actions.indexOf(this.#confirmation), 1);
  }
}

function owns(login: string, { ownership: { anyWriter, approvers } }: Group): boolean {
  return anyWriter || approvers.includes(login);
}

/** Filters can give one directory several groups. An empty change still needs the root's approval. */
function groupsOf(owners: Owners, paths: readonly string[]): Group[] {
  const groups = new Map<string, Group>();
  for (const path of paths.length > 0 ? paths.toSorted() : ['OWNERS']) {
    const ownership = owners.of(path);
    const key = [ownership.directory, ...ownership.approvers].join('\0');
    const group = groups.get(key) ?? { ownership, paths: [] };
    group.paths.push(path);
    groups.set(key, group);
  }
  return [...groups.values()];
}
