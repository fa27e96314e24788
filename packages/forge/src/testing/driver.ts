import type { CommitStatus, Forge } from '../forge.ts';

type Soon<T> = T | Promise<T>;

/** Acts on the repository as people do. Its default branch is `main`. */
export interface ForgeDriver {
  createUser(name: string, access: 'write' | 'read'): Soon<unknown>;
  /** Adds a commit to a branch, which starts from `main` if it is new. Gives the commit once pull requests show it. */
  push(branch: string, message: string, pusher?: string): Soon<string>;
  /** Opens a pull request into `main`, titled as the branch, from a new branch with one commit, "Start BRANCH". */
  openPull(author: string, branch: string, from: 'branch' | 'fork'): Soon<{ number: number; head: string }>;
  /** Gives the comment's id. */
  comment(author: string, number: number, body: string): Soon<number>;
  editComment(number: number, id: number, body: string): Soon<unknown>;
  react(number: number, id: number): Soon<unknown>;
  review(
    author: string,
    number: number,
    verdict: 'approved' | 'changes-requested' | 'commented',
    body?: string,
  ): Soon<unknown>;
  /** Ends that reviewer's latest verdict. */
  dismiss(number: number, reviewer: string): Soon<unknown>;
  /** As another CI. */
  setStatus(commit: string, status: CommitStatus): Soon<unknown>;
  /** Merges with a merge commit, and deletes the head branch. */
  merge(number: number): Soon<unknown>;
  /** The commit that a full ref, such as `refs/heads/main`, points to. */
  resolve(ref: string): Soon<string>;
  /** Returns once the forge's clock shows a later second. */
  nextSecond(): Soon<unknown>;
  /** Answers the Forge's next request with a rate limit and `Retry-After: 1`. */
  limitNextRequest(): void;
}

export interface ForgeUnderTest {
  /** Acts as a bot with write access, through `createPoliteFetch` without a gap between writes. */
  forge: Forge;
  driver: ForgeDriver;
  /** `owner/name`. */
  repository: string;
  /** The most items that the server puts on a page. The suite makes one more than this, so keep it small. */
  pageSize: number;
  stop(): Promise<void>;
}
