import * as z from 'zod';
import { Text, Time } from '../fields.ts';
import type { CommitStatus, PullRequest } from '../forge.ts';

export const Account = z.object({ login: z.string() });
/** GitHub shows a deleted account as "ghost". */
const Author = Account.nullable().transform((account) => account?.login ?? 'ghost');
const Side = z.object({ ref: z.string(), sha: z.string(), repo: z.object({ full_name: z.string() }).nullable() });

export const App = z.object({ slug: z.string() });
export const Installation = z.object({ id: z.number() });
export const Profile = z.object({ id: z.number() });
export const Viewer = z.object({ viewer: Account });
export const Permission = z.object({ permission: z.string() });
export const Commit = z.object({ commit: z.object({ message: z.string() }) });
export const Activity = z.object({ after: z.string(), timestamp: Time, activity_type: z.string(), actor: Author });
export type Activity = z.infer<typeof Activity>;
export const IssueComment = z.object({
  id: z.number(),
  node_id: z.string(),
  user: Author,
  body: Text,
  created_at: Time,
  updated_at: Time,
});
export type IssueComment = z.infer<typeof IssueComment>;

export const Review = z.object({
  node_id: z.string(),
  user: Author,
  body: Text,
  state: z.string(),
  commit_id: Text,
  /** A draft has none. */
  submitted_at: Time.nullish(),
});
export const Edits = z.object({ nodes: z.array(z.object({ id: z.string(), lastEditedAt: Text }).nullable()) });
export const MergeCommits = z.object({
  nodes: z.array(z.object({ id: z.string(), mergeCommit: z.object({ oid: z.string() }).nullable() }).nullable()),
});
export const Mergeability = z.object({ mergeable_state: z.string() });
export const Ref = z.object({ ref: z.string(), object: z.object({ sha: z.string() }) });
export const QueueState = z.object({
  repository: z.object({
    pullRequest: z.object({
      id: z.string(),
      isMergeQueueEnabled: z.boolean(),
      mergeQueueEntry: z.object({ enqueuer: Author }).nullable(),
    }),
  }),
});

export const Pull = z.object({
  node_id: z.string(),
  number: z.number(),
  html_url: z.string(),
  title: z.string(),
  body: Text,
  user: Author,
  state: z.enum(['open', 'closed']),
  draft: z.boolean().default(false),
  merged_at: Time.nullable(),
  updated_at: z.string(),
  head: Side,
  base: Side,
});
export type Pull = z.infer<typeof Pull>;

export function toPullRequest(pull: Pull, mergedAs?: string): PullRequest {
  return {
    number: pull.number,
    url: pull.html_url,
    title: pull.title,
    description: pull.body,
    author: pull.user,
    state: pull.merged_at ? 'merged' : pull.state,
    draft: pull.draft,
    fromFork: !pull.head.repo || pull.head.repo.full_name !== pull.base.repo?.full_name,
    baseBranch: pull.base.ref,
    headBranch: pull.head.ref,
    head: pull.head.sha,
    headRef: `refs/pull/${pull.number}/head`,
    ...(mergedAs && { mergedAs }),
    ...(pull.merged_at && { mergedAt: pull.merged_at }),
    version: `${pull.updated_at} ${pull.head.sha}`,
  };
}

export const Status = z.object({
  id: z.number(),
  context: z.string(),
  state: z
    .enum(['error', 'failure', 'pending', 'success'])
    .transform((state): CommitStatus['state'] => (state === 'error' ? 'failure' : state)),
  description: Text,
  target_url: Text,
});

export const CheckRun = z.object({
  id: z.number(),
  name: z.string(),
  status: z.string(),
  conclusion: Text,
  html_url: Text,
  check_suite: z.object({ id: z.number() }).nullable(),
  output: z.object({ title: Text }),
});
