import { unless } from '../forge-error.ts';
import type { Forge, QueuedCommit } from '../forge.ts';
import { type GitHubClient, graphqlRefusalOf, type Repo, statusOf } from './client.ts';
import { QueueState, Ref } from './schema.ts';

const QUEUE_STATE = `query ($owner: String!, $repo: String!, $number: Int!) {
  repository(owner: $owner, name: $repo) {
    pullRequest(number: $number) { id isMergeQueueEnabled mergeQueueEntry { enqueuer { login } } }
  }
}`;
const ENQUEUE = `mutation ($id: ID!, $sha: GitObjectID!) {
  enqueuePullRequest(input: { pullRequestId: $id, expectedHeadOid: $sha }) { clientMutationId }
}`;
const DEQUEUE = 'mutation ($id: ID!) { dequeuePullRequest(input: { id: $id }) { clientMutationId } }';

/** It asks about a queue first, as an account that may bypass the rules would otherwise jump it. */
export async function mergeOrEnqueue(
  { api }: GitHubClient,
  here: Repo,
  ...[number, sha, method]: Parameters<Forge['mergePull']>
): ReturnType<Forge['mergePull']> {
  const { pullRequest } = QueueState.parse(await api.graphql(QUEUE_STATE, { ...here, number })).repository;
  try {
    if (!pullRequest.isMergeQueueEnabled) {
      await api.pulls.merge({ ...here, pull_number: number, sha, merge_method: method });
      return {};
    }
    if (!pullRequest.mergeQueueEntry) await api.graphql(ENQUEUE, { id: pullRequest.id, sha });
    return { queued: true };
  } catch (error) {
    if ([403, 405, 409, 422].includes(statusOf(error) ?? 0)) return { refusal: (error as Error).message };
    const refusal = graphqlRefusalOf(error);
    if (refusal === undefined) throw error;
    return { refusal };
  }
}

export async function dequeue({ api, login }: GitHubClient, here: Repo, number: number): Promise<void> {
  const { id, mergeQueueEntry } = QueueState.parse(await api.graphql(QUEUE_STATE, { ...here, number })).repository
    .pullRequest;
  // GraphQL may name a bot without its suffix.
  if (mergeQueueEntry && [login, login.replace(/\[bot]$/, '')].includes(mergeQueueEntry.enqueuer))
    await api.graphql(DEQUEUE, { id });
}

/** By the queue's branches, because asking for an unchanged list of refs is free. */
export async function listQueued({ api }: GitHubClient, here: Repo, branch: string): Promise<QueuedCommit[]> {
  const prefix = `heads/gh-readonly-queue/${branch}/pr-`;
  // A token that may not read the contents can still preview.
  const response = await unless([403], api.git.listMatchingRefs({ ...here, ref: prefix }));
  return Ref.array()
    .parse(response?.data ?? [])
    .flatMap(({ ref, object }) => {
      const number = /^(\d+)-[0-9a-f]+$/.exec(ref.slice(`refs/${prefix}`.length))?.[1];
      return number ? { number: Number(number), commit: object.sha } : [];
    });
}
