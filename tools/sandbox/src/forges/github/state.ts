import type { Status } from '../mock-forge.ts';
import type { HostedRepository, StoredPull } from '../repository.ts';

export interface StoredReview {
  id: number;
  number: number;
  author: string;
  body: string;
  state: string;
  commit: string;
  at: number;
  edited?: boolean;
}
export interface CheckRun {
  sha: string;
  name: string;
  /** Null while it runs. */
  conclusion: string | null;
}
interface QueueEntry {
  pull: StoredPull;
  by: string;
  branch?: string;
}

/** What GitHub keeps beside the repository, with the merge queue of `main`. */
export class GitHubState {
  readonly reviews: StoredReview[] = [];
  readonly checkRuns: CheckRun[] = [];
  readonly statuses: (Status & { id: number; sha: string })[] = [];
  /** Set to turn the merge queue on. It merges a commit once these contexts are green. */
  queueRequires: string[] | undefined;
  queue: QueueEntry[] = [];

  constructor(readonly store: HostedRepository) {}

  latestStatuses(sha: string): Status[] {
    return [...new Map(this.statuses.filter((each) => each.sha === sha).map((each) => [each.context, each])).values()];
  }

  setStatus(sha: string, status: Status): void {
    this.statuses.push({ ...status, sha, id: this.store.nextId() });
    this.#runQueue();
  }

  isClean({ head }: StoredPull): boolean {
    const passes = ({ sha, conclusion }: CheckRun): boolean =>
      sha !== head || ['success', 'neutral', 'skipped'].includes(conclusion ?? '');
    return this.checkRuns.every(passes) && this.latestStatuses(head).every(({ state }) => state === 'success');
  }

  enqueue(pull: StoredPull, by: string): void {
    this.queue.push({ pull, by });
    this.#runQueue();
  }

  /** Those behind it are built again. */
  dequeue(pull: StoredPull): void {
    const index = this.queue.findIndex((entry) => entry.pull === pull);
    if (index === -1) return;
    for (const entry of this.queue.slice(index)) this.#dropBranch(entry);
    this.queue.splice(index, 1);
    this.#runQueue();
  }

  #dropBranch(entry: QueueEntry): void {
    if (entry.branch) this.store.moveBranch(entry.branch, undefined, entry.by);
    delete entry.branch;
  }

  #runQueue(): void {
    const { store } = this;
    let onto = store.tip('main') ?? '';
    for (const entry of [...this.queue]) {
      const sha = entry.branch ? store.tip(entry.branch) : store.mergeOnto(onto, entry.pull, 'merge');
      const states = (this.queueRequires ?? []).map(
        (name) => this.latestStatuses(sha ?? '').find(({ context }) => context === name)?.state,
      );
      if (!sha || states.includes('failure')) {
        this.dequeue(entry.pull);
        return;
      }
      if (!entry.branch)
        store.moveBranch((entry.branch = `gh-readonly-queue/main/pr-${entry.pull.number}-${onto}`), sha, entry.by);
      if (entry === this.queue[0] && states.every((state) => state === 'success')) {
        store.merge(entry.pull, 'merge', entry.by, sha);
        this.#dropBranch(entry);
        this.queue.shift();
      }
      onto = sha;
    }
  }
}
