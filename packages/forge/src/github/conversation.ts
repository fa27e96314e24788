import { LRUCache } from 'lru-cache';
import type { Comment } from '../forge.ts';
import type { GitHubClient, Repo } from './client.ts';
import { Edits, IssueComment, Review } from './schema.ts';

const VERDICTS: Partial<Record<string, NonNullable<Comment['review']>['verdict']>> = {
  APPROVED: 'approved',
  CHANGES_REQUESTED: 'changes-requested',
  DISMISSED: 'dismissed',
};
const EDITS = 'query ($ids: [ID!]!) { nodes(ids: $ids) { ... on Comment { id lastEditedAt } } }';
const MOST_NODES = 100;
const REVIEW_ID_STEP = 1e-4;

export interface Entry {
  comment: Comment;
  at: number;
  /** Set if its text may have been edited. */
  doubt?: { node: string; updatedAt?: number };
}

/**
 * Comments and reviews, oldest first. GitHub numbers the two apart, so a review takes the id of the comment before it,
 * plus a fraction for its place among the reviews. In a tie the review goes first, so that its id never rises.
 */
export async function readConversation({ api, login }: GitHubClient, here: Repo, number: number): Promise<Entry[]> {
  const paged = { ...here, per_page: 100 };
  const comments = IssueComment.array()
    .parse(await api.paginate(api.issues.listComments, { ...paged, issue_number: number }))
    .map(({ id, node_id: node, user, body, created_at: at, updated_at: updatedAt }) => ({
      at,
      ...(updatedAt !== at && { doubt: { node, updatedAt } }),
      comment: { id, author: user, body, createdAt: at, edited: false, own: user === login },
    }));
  const reviews = Review.array()
    .parse(await api.paginate(api.pulls.listReviews, { ...paged, pull_number: number }))
    .flatMap(({ submitted_at: at, ...review }) => (at ? { ...review, at } : []))
    .sort((a, b) => a.at - b.at)
    .map(({ node_id: node, user, body, state, commit_id: head, at }, index) => ({
      at,
      ...(body && { doubt: { node } }),
      comment: {
        id: (comments.findLast((earlier) => earlier.at < at)?.comment.id ?? 0) + (index + 1) * REVIEW_ID_STEP,
        author: user,
        body,
        createdAt: at,
        edited: false,
        // We write no reviews, and could not edit one as a comment.
        own: false,
        review: { verdict: VERDICTS[state] ?? 'commented', head },
      },
    }));
  return [...comments, ...reviews].sort((a, b) => a.comment.id - b.comment.id);
}

/** `updated_at` moves for more than edits, and a review has none. Only GraphQL tells whether a text was edited. */
export class EditRecord {
  /** By node: the `updated_at` at which it was found unedited, or `edited`, which is final. */
  readonly #known = new LRUCache<string, number | 'edited'>({ max: 10_000 });

  async comments({ api }: GitHubClient, entries: readonly Entry[]): Promise<Comment[]> {
    const doubts = entries.flatMap(({ doubt }) => doubt ?? []);
    const unknown = doubts.filter(
      ({ node, updatedAt }) => updatedAt === undefined || this.#known.get(node) !== updatedAt,
    );
    const ids = unknown.map(({ node }) => node).filter((node) => this.#known.get(node) !== 'edited');
    while (ids.length > 0) {
      const { nodes } = Edits.parse(await api.graphql(EDITS, { ids: ids.splice(0, MOST_NODES) }));
      for (const { node, updatedAt = 0 } of unknown) {
        const found = nodes.find((each) => each?.id === node);
        if (found) this.#known.set(node, found.lastEditedAt ? 'edited' : updatedAt);
      }
    }
    return entries.map(({ comment, doubt }) =>
      doubt ? { ...comment, edited: this.#known.get(doubt.node) !== (doubt.updatedAt ?? 0) } : comment,
    );
  }
}
