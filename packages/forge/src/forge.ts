export const FORGE_NAMES = ['gitea', 'github', 'gitlab'] as const;
export type ForgeName = (typeof FORGE_NAMES)[number];

/** How many of the merged pull requests are listed. */
export const MERGED_PULLS = 50;

export interface PullRequest {
  number: number;
  /** Its page. */
  url: string;
  title: string;
  description: string;
  author: string;
  state: 'open' | 'closed' | 'merged';
  draft: boolean;
  fromFork: boolean;
  baseBranch: string;
  headBranch: string;
  head: string;
  /** The ref of this repository that holds `head`, even for a fork. */
  headRef: string;
  /** Once merged, the last commit that it put on the base branch: by merge, squash or rebase. */
  mergedAs?: string;
  /** By the same clock as a comment's `createdAt`. GitLab lacks it for some old merges. */
  mergedAt?: number;
  /** Opaque. It changes with a push, an edit, a new comment or a review, though perhaps not twice in one second. */
  version: string;
}

export interface Comment {
  /** Later comments have higher ids. */
  id: number;
  author: string;
  body: string;
  /** In epoch milliseconds. */
  createdAt: number;
  /** Others with write access can edit a comment, so an edited one may not be its author's words. */
  edited: boolean;
  /** Written by the account that we act as. */
  own: boolean;
  /** Set for one of the forge's own reviews, whose text is `body`. */
  review?: {
    /** A dismissed review stands for nothing, and takes the place of its author's earlier ones. */
    verdict: 'approved' | 'changes-requested' | 'commented' | 'dismissed';
    /** The commit that the forge has it for. After a rebase, GitHub may name one that the reviewer never saw. */
    head?: string;
  };
}

/** As far as the forge tells. It can be empty, or lack the latest push. */
export interface PushHistory {
  /** Oldest first. Each has the comments that were certainly written after it, and perhaps before the next. */
  pushes: { head: string; comments: number[] }[];
  pushers: string[];
}

export interface CommitStatus {
  context: string;
  state: 'pending' | 'success' | 'failure';
  description: string;
  url?: string;
}

export interface NewPullRequest {
  title: string;
  description: string;
  headBranch: string;
  baseBranch: string;
}

/** What the forge would merge for a pull request: the base, those ahead of it in the queue, and its own change. */
export interface QueuedCommit {
  number: number;
  commit: string;
}

export interface MergeQueue {
  /** Those that wait for their statuses. */
  list(baseBranch: string): Promise<QueuedCommit[]>;
  /** Takes a pull request out, unless someone else put it in. */
  remove(number: number): Promise<void>;
}

export interface MissingRight {
  /** In the forge's own words. */
  right: string;
  /** What does not work without it. */
  neededTo: string;
  /** `auto-merge` if nothing else needs it; `optional` if there is another way. */
  need: 'always' | 'auto-merge' | 'optional';
}

/** One repository on a forge. Lists are whole, however many pages they take. */
export interface Forge {
  /** The most characters that a comment may hold. */
  readonly commentLimit: number;
  /** The page of a file at a commit, scrolled to a line. */
  fileUrl(commit: string, path: string, line: number): string;
  commitUrl(commit: string): string;
  /** A token that git can fetch and push with. */
  gitToken(): Promise<string>;
  /** The account that we act as, as the author of a commit. */
  account(): Promise<{ name: string; email: string }>;
  canWrite(user: string): Promise<boolean>;
  /** Whether our account may only read. A forge that refuses such a push from its start need not tell. */
  isReadOnly?(): Promise<boolean>;
  /** Tries each right that following this branch takes, and changes nothing. */
  missingRights(branch: string): Promise<MissingRight[]>;

  /** All open ones, or the merged ones that have been active most recently. */
  listPulls(state: 'open' | 'merged', baseBranch: string): Promise<PullRequest[]>;
  /** Of this repository, or of another (`owner/name`) on the same forge. */
  getPull(number: number, repository?: string): Promise<PullRequest | undefined>;
  /** The messages of its commits, oldest first. */
  listPullMessages(number: number): Promise<string[]>;
  createPull(pull: NewPullRequest): Promise<PullRequest>;
  /** Merges or queues it, only if `head` is still its head. Gives the forge's reason when it will not. */
  mergePull(
    number: number,
    head: string,
    method: 'merge' | 'squash' | 'rebase',
  ): Promise<{ refusal?: string; queued?: boolean }>;
  readonly mergeQueue?: MergeQueue;

  /** What people and bots wrote in the conversation, and their reviews, oldest first. */
  listComments(number: number): Promise<Comment[]>;
  /** By the forge's own record, as the names and dates in a commit are whatever its author likes. */
  listPushes(number: number): Promise<PushHistory>;
  /** Creates a comment, or with `id` edits one. */
  writeComment(number: number, body: string, id?: number): Promise<void>;

  /** The latest of each context. */
  listStatuses(commit: string): Promise<CommitStatus[]>;
  /** The statuses of its head, with other CI's check runs and pipelines. */
  listChecks(pull: Pick<PullRequest, 'number' | 'head'>): Promise<CommitStatus[]>;
  /** Cuts the description to the forge's limit. */
  setStatus(commit: string, status: CommitStatus): Promise<void>;
}
