import type { HostedRepository, StoredComment, StoredPull } from '../repository.ts';
import { Pipelines } from './pipelines.ts';

const TOUCH_INTERVAL_MS = 60_000;
const LEVELS = { read: 20, write: 30, maintain: 40 };
const QUICK_ACTION = /^\/(approve|unapprove|merge|close)(?: .*)?$\n?/gim;

/** What GitLab keeps beside the repository. Members inherit their roles from the group. */
export class GitLabState {
  readonly pipelines: Pipelines;
  /** The least access levels on `main`, which is protected. */
  readonly main = { push: 40, merge: 40 };
  mergeTrains = false;
  /** So many of the next statuses meet another update. */
  conflicts = 0;

  constructor(readonly store: HostedRepository) {
    this.pipelines = new Pipelines(store);
  }

  levelOf(login: string): number {
    const role = this.store.roles.get(login);
    return role ? LEVELS[role] : 0;
  }

  may(login: string, action: 'push' | 'merge', branch: string): boolean {
    return this.levelOf(login) >= (branch === 'main' ? this.main[action] : LEVELS.write);
  }

  touch(pull: StoredPull): void {
    if (this.store.now() - pull.updatedAt > TOUCH_INTERVAL_MS) pull.updatedAt = this.store.now();
  }

  systemNote(pull: StoredPull, author: string, body: string): void {
    this.store.addComment(pull, author, body, true);
    this.touch(pull);
  }

  /** Quick actions are cut out, and run whatever their arguments. Nothing is stored of a note that has only those. */
  comment(pull: StoredPull, author: string, text: string): StoredComment | undefined {
    const body = text.replace(QUICK_ACTION, '').trimEnd();
    const comment = body ? this.store.addComment(pull, author, body) : undefined;
    for (const [, name = ''] of text.matchAll(QUICK_ACTION)) {
      if (!/approve/i.test(name)) throw new Error(`the quick action /${name} was run`);
      this.setApproval(pull, author, name.toLowerCase() === 'approve');
    }
    if (comment) this.touch(pull);
    return comment;
  }

  /** Does nothing if that is how it stands. */
  setApproval(pull: StoredPull, author: string, approved: boolean): void {
    if (this.approvers(pull).has(author) !== approved)
      this.systemNote(pull, author, `${approved ? '' : 'un'}approved this merge request`);
  }

  approvers({ comments }: StoredPull): Set<string> {
    const approvers = new Set<string>();
    for (const { author, body } of comments.filter(({ system }) => system)) {
      if (body.startsWith('approved')) approvers.add(author);
      if (body.startsWith('unapproved')) approvers.delete(author);
      if (body.startsWith('reset approvals')) approvers.clear();
    }
    return approvers;
  }
}
