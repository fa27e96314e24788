import type { CommandName } from './commands.ts';
import type { Owners, Ownership } from './owners.ts';

export type CommentId = number;

export interface ReviewComment {
  id: CommentId;
  author: string;
  body: string;
  createdAt: number;
  edited: boolean;
  /** Written with our token. That may be a person's own, so it does not keep the comment's commands from counting. */
  own: boolean;
  /** Set for one of the forge's own reviews. */
  review?: { verdict: 'approved' | 'changes-requested' | 'commented' | 'dismissed' };
}

export interface ReviewInput {
  pull: { author: string; fromFork: boolean; state: 'open' | 'closed' | 'merged'; mergedAt?: number };
  pushers: readonly string[];
  /** Oldest first. */
  comments: readonly ReviewComment[];
  isSincePush: (id: CommentId) => boolean;
  /** For a comment from before the last push: those of `changedPaths` that were changed in the same way then. */
  unchangedSince: (id: CommentId) => Promise<readonly string[]>;
  canWrite: (user: string) => Promise<boolean>;
  /** Of the base branch. */
  owners: Owners;
  /** With both paths of a renamed file. */
  changedPaths: readonly string[];
}

export interface Hold {
  author: string;
  reason?: string;
}

/** A comment has one for each command, however often it gives that, as it gets one reply for each. */
export interface Action {
  command: 'retest' | 'revert' | 'promote' | 'help' | 'confirm-prune';
  commentId: CommentId;
  author: string;
  /** What each /promote of the comment names. A bare one names nothing. */
  instances?: (string | undefined)[];
}

export interface Refusal {
  command: CommandName;
  commentId: CommentId;
  author: string;
  reason: string;
}

export type Missing =
  | { type: 'ok-to-test' }
  | { type: 'lgtm' }
  | ({ type: 'approval' } & Ownership)
  | ({ type: 'hold' } & Hold)
  | { type: 'changes'; author: string };

export interface Review {
  mayPreview: boolean;
  /** The comment with which every changed path had a /confirm-prune from one of its approvers. */
  pruneConfirmation: CommentId | undefined;
  /** All that were ever accepted. The caller knows which it has answered. */
  actions: Action[];
  refusals: Refusal[];
  /** Empty when the review allows a merge. */
  missing: Missing[];
}
