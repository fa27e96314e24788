import { digestOf } from '@tenantry/model';
import * as z from 'zod';
import { Time } from '../fields.ts';
import type { Comment, CommitStatus, PullRequest } from '../forge.ts';

export const userSchema = z.object({ id: z.number(), login: z.string() });

export const ownAccountSchema = userSchema.extend({ full_name: z.string(), email: z.string() });

const branchSchema = z.object({ label: z.string(), sha: z.string(), repo_id: z.number() });

export const pullSchema = z.object({
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: z.string(),
  user: userSchema.nullable(),
  state: z.enum(['open', 'closed']),
  draft: z.boolean().default(false),
  merged: z.boolean(),
  merge_commit_sha: z.string().nullish(),
  merged_at: Time.nullish(),
  base: branchSchema,
  head: branchSchema,
  comments: z.number().default(0),
  updated_at: z.string(),
});

/** A comment, a review, a push or anything else that happened. They share one series of ids. */
export const eventSchema = z.object({
  id: z.number(),
  type: z.string(),
  user: userSchema.nullish(),
  body: z.string(),
  review_id: z.number(),
  created_at: z.string(),
  updated_at: z.string(),
});

export const reviewSchema = z.object({
  id: z.number(),
  state: z.string(),
  commit_id: z.string(),
  dismissed: z.boolean(),
});

export function toReview({ state, commit_id: head, dismissed }: z.infer<typeof reviewSchema>): Comment['review'] {
  if (dismissed) return { verdict: 'dismissed', head };
  return {
    verdict: state === 'APPROVED' ? 'approved' : state === 'REQUEST_CHANGES' ? 'changes-requested' : 'commented',
    head,
  };
}

export const statusSchema = z.object({
  id: z.number(),
  context: z.string(),
  status: z.string(),
  description: z.string(),
  target_url: z.string(),
});

export const commitSchema = z.object({ commit: z.object({ message: z.string() }) });
export const refsSchema = z.array(z.object({ ref: z.string(), object: z.object({ sha: z.string() }) }));
export const pushSchema = z.object({ commit_ids: z.array(z.string()).nullish() });

export function toPullRequest(pull: z.infer<typeof pullSchema>): PullRequest {
  const fields = {
    number: pull.number,
    url: pull.html_url,
    title: pull.title,
    description: pull.body,
    author: pull.user?.login ?? '',
    state: pull.merged ? ('merged' as const) : pull.state,
    draft: pull.draft,
    fromFork: pull.head.repo_id !== pull.base.repo_id,
    // `ref` stops naming a branch once that is deleted.
    baseBranch: pull.base.label,
    headBranch: pull.head.label,
    head: pull.head.sha,
    headRef: `refs/pull/${pull.number}/head`,
    ...(pull.merged && pull.merge_commit_sha && { mergedAs: pull.merge_commit_sha }),
    ...(pull.merged_at && { mergedAt: pull.merged_at }),
  };
  // The time alone counts whole seconds.
  return { ...fields, version: digestOf([fields, pull.updated_at, pull.comments]) };
}

export function toCommitStatus(status: z.infer<typeof statusSchema>): CommitStatus {
  const state = status.status === 'skipped' ? 'success' : status.status;
  return {
    context: status.context,
    state: state === 'success' || state === 'pending' ? state : 'failure',
    description: status.description,
    ...(status.target_url && { url: status.target_url }),
  };
}

export const ownRightsSchema = z.object({ permissions: z.object({ push: z.boolean() }) });
export const branchRightsSchema = z.object({ user_can_merge: z.boolean() });
