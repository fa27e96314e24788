import type { Comment } from '../forge.ts';
import type { GitHubClient, Repo } from './client.ts';
import { Edits, IssueComment, Review } from './schema.ts';

const VERDICTS: Partial<Record<string, NonNullable<Comment['review']>['verdict']>> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changes-requested',
  DISMISSED: 'dismissed',
};
const MOST_NODES = 100;
const REVIEW_ID_STEP = 1e-4;

export interface Entry {
  comment: Comment;
  at: number;
  /** Of a review with a text. */
  nodeId?: string;
}

/**
 * Comments and reviews, oldest first. GitHub numbers the two apart, so a review takes the id of the comment before it,
 * plus a fraction for its place among the reviews. In a tie the review goes first, so that its id never rises.
 */
export async function readConversation({ api, login }: GitHubClient, here: Repo, number: number): Promise<Entry[]> {
  const paged = { ...here, per_page: 100 };
  const comments = IssueComment.array()
    .parse(await api.paginate(api.issues.listComments, { ...paged, issue_number: number }))
    .map(({ id, user, body, created_at: at, updated_at }) => ({
      at,
      comment: { id, author: user, body, edited: updated_at !== at, own: user === login },
    }));
  const reviews = Review.array()
    .parse(await api.paginate(api.pulls.listReviews, { ...paged, pull_number: number }))
    .flatMap(({ submitted_at: at, ...review }) => (at ? { ...review, at } : []))
    .sort((a, b) => a.at - b.at)
    .map(({ node_id: nodeId, user, body, state, commit_id: head, at }, index) => ({
      at,
      ...(body && { nodeId }),
      comment: {
        id: (comments.findLast((earlier) => earlier.at < at)?.comment.id ?? 0) + (index + 1) * REVIEW_ID_STEP,
        author: user,
        body,
        edited: false,
        // We write no reviews, and could not edit one as a comment.
        own: false,
        review: { verdict: VERDICTS[state] ?? 'commented', head },
      },
    }));
  return [...comments, ...reviews].sort((a, b) => a.comment.id - b.comment.id);
}

/** Only GraphQL tells whether a review's text was edited. */
export async function withEdits({ api }: GitHubClient, entries: readonly Entry[]): Promise<Comment[]> {
  const query = 'query ($ids: [ID!]!) { nodes(ids: $ids) { ... on PullRequestReview { id lastEditedAt } } }';
  const ids = entries.flatMap(({ nodeId }) => nodeId ?? []);
  const unedited = new Set<string>();
  while (ids.length > 0) {
    const { nodes } = Edits.parse(await api.graphql(query, { ids: ids.splice(0, MOST_NODES) }));
    for (const node of nodes) if (node && !node.lastEditedAt) unedited.add(node.id);
  }
  return entries.map(({ comment, nodeId }) => (nodeId ? { ...comment, edited: !unedited.has(nodeId) } : comment));
}
