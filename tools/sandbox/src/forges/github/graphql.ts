import { buildClientSchema, graphql, type GraphQLSchema, type IntrospectionQuery } from 'graphql';
import type { StoredPull } from '../repository.ts';
import { type Call, field, ok, type Reply } from '../routes.ts';
import type { GitHubState } from './state.ts';

let published: Promise<GraphQLSchema> | undefined;

/** Runs a request against GitHub's published schema, which so checks both the request and the reply. */
export async function answerGraphql(state: GitHubState, call: Call, login: string, mayMerge: boolean): Promise<Reply> {
  published ??= import('@octokit/graphql-schema').then(({ schema }) =>
    buildClientSchema(schema.json as IntrospectionQuery, { assumeValid: true }),
  );
  const { store } = state;
  const showPull = (pull: StoredPull): object => {
    const entry = state.queue.find((each) => each.pull === pull);
    return {
      __typename: 'PullRequest',
      id: `PR_${pull.number}`,
      mergeCommit: pull.merged && { oid: pull.merged.sha },
      isMergeQueueEnabled: state.queueRequires !== undefined,
      mergeQueueEntry: entry && { enqueuer: { __typename: 'Bot', login: entry.by.replace('[bot]', '') } },
    };
  };
  function showNode(id: string): object | undefined {
    const pull = store.pull(id.replace('PR_', ''));
    if (pull) return showPull(pull);
    const comment = store.pulls.flatMap(({ comments }) => comments).find((each) => `IC_${each.id}` === id);
    const said = comment ?? state.reviews.find((each) => `PRR_${each.id}` === id);
    const lastEditedAt = said?.edited ? new Date(store.now()).toISOString() : null;
    return said && { __typename: comment ? 'IssueComment' : 'PullRequestReview', id, lastEditedAt };
  }
  function toChange(id: string): StoredPull {
    const pull = store.pull(id.replace('PR_', ''));
    if (!mayMerge) throw new Error('Resource not accessible');
    if (!pull || pull.merged || !state.queueRequires) throw new Error('Pull request cannot be queued');
    return pull;
  }
  const rootValue = {
    viewer: { login },
    nodes: ({ ids }: { ids: string[] }) => ids.map(showNode),
    repository: { pullRequest: ({ number }: { number: number }) => showNode(`PR_${number}`) },
    enqueuePullRequest({ input }: { input: { pullRequestId: string; expectedHeadOid?: string } }) {
      const pull = toChange(input.pullRequestId);
      if ((input.expectedHeadOid ?? pull.head) !== pull.head) throw new Error('The head has changed');
      state.enqueue(pull, login);
      return {};
    },
    dequeuePullRequest({ input }: { input: { id: string } }) {
      state.dequeue(toChange(input.id));
      return {};
    },
  };
  const variableValues = call.body.variables as Call['body'] | undefined;
  return ok(await graphql({ schema: await published, source: field(call, 'query'), rootValue, variableValues }));
}
