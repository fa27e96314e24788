import type { CommandName } from './commands.ts';
import type { Owners, Ownership } from './owners.ts';

export type CommentId = number;

export interface ReviewComment {
  id: CommentId;
  author: string;
  body: string;
  edited: boolean;
  /** Written with our token. That may be a person's own, so it does not keep the comment's commands from counting. */
  own: boolean;
  /** Set for one of the forge's own reviews. */
  review?: { verdict: 'approved' | 'changes-requested' | 'commented' | 'dismissed' };
}

export interface ReviewInput {
  pull: { author: string; fromFork: boolean; state: 'open' | 'closed' | 'merged' };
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

export interface Action {
  command: 'retest' | 'revert' | 'promote' | 'help' | 'confirm-prune';
  commentId: CommentId;
  author: string;
  argument?: string;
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
