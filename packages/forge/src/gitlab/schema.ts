import * as z from 'zod';
import { Text, Time } from '../fields.ts';
import type { PullRequest } from '../forge.ts';

export const DEVELOPER = 30;

export const User = z.object({ id: z.number(), username: z.string() });
export const OwnAccount = z.object({ name: z.string(), email: z.string(), commit_email: z.string().nullish() });
export const Member = z.object({
  access_level: z.number(),
  state: z.string(),
  membership_state: z.string().default('active'),
});
export const MergeRights = z.object({ user: z.object({ can_merge: z.boolean() }) });
export const Commit = z.object({ message: z.string() });
export const Version = z.object({ id: z.number(), head_commit_sha: Text, created_at: Time });
export const Note = z.object({
  id: z.number(),
  author: User,
  body: Text,
  system: z.boolean(),
  created_at: Time,
  updated_at: Time,
});
export type Note = z.infer<typeof Note>;
export const Edits = z.object({
  project: z.object({
    mergeRequest: z.object({
      notes: z.object({
        nodes: z.array(z.object({ id: z.string(), lastEditedBy: z.object({}).nullable() })),
        pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
      }),
    }),
  }),
});
export const Project = z.object({ merge_trains_enabled: z.boolean().nullish() });
export const Token = z.object({ scopes: z.array(z.string()) });
export const Branch = z.object({ protected: z.boolean(), can_push: z.boolean(), developers_can_merge: z.boolean() });
export const Protection = z.object({
  name: z.string(),
  merge_access_levels: z.array(
    z.object({ access_level: z.number().nullish(), user_id: z.number().nullish(), group_id: z.number().nullish() }),
  ),
});
export const Pipeline = z.object({
  id: z.number(),
  sha: Text,
  ref: Text,
  source: Text,
  status: z.string(),
  web_url: Text,
});

/** A job of a pipeline, or a status that was posted from outside. */
export const Status = z.object({
  id: z.number(),
  name: z.string(),
  status: z.string(),
  allow_failure: z.boolean().nullish(),
  description: Text,
  target_url: Text,
  pipeline_id: z.number().nullish(),
});
export type Status = z.infer<typeof Status>;

export const MergeRequest = z.object({
  iid: z.number(),
  web_url: z.string(),
  title: z.string(),
  description: Text,
  author: User,
  state: z.enum(['opened', 'locked', 'closed', 'merged']),
  draft: z.boolean(),
  source_project_id: z.number().nullable(),
  target_project_id: z.number(),
  source_branch: z.string(),
  target_branch: z.string(),
  /** Missing while the source branch does not exist. */
  sha: Text,
  merge_commit_sha: Text,
  squash_commit_sha: Text,
  merged_at: Time.nullish(),
  updated_at: z.string(),
  user_notes_count: z.number(),
});
export type MergeRequest = z.infer<typeof MergeRequest>;

/** A merge request is locked while it is being merged. */
const STATES = { opened: 'open', locked: 'open', closed: 'closed', merged: 'merged' } as const;

export function toPullRequest(request: z.infer<typeof MergeRequest>): PullRequest {
  return {
    number: request.iid,
    url: request.web_url,
    title: request.title,
    description: request.description,
    author: request.author.username,
    state: STATES[request.state],
    draft: request.draft,
    fromFork: request.source_project_id !== request.target_project_id,
    baseBranch: request.target_branch,
    headBranch: request.source_branch,
    head: request.sha,
    headRef: `refs/merge-requests/${request.iid}/head`,
    // A fast-forward makes no merge commit: it ends at the squashed commit, or else at the head.
    ...(request.state === 'merged' && {
      mergedAs: request.merge_commit_sha || request.squash_commit_sha || request.sha,
    }),
    ...(request.merged_at && { mergedAt: request.merged_at }),
    version: `${request.updated_at} ${request.sha} ${request.user_notes_count}`,
  };
}
