import { LRUCache } from 'lru-cache';
import type { Comment, PullRequest } from '../forge.ts';
import type { GitLabClient } from './client.ts';
import { Edits, type MergeRequest, Note, toPullRequest } from './schema.ts';

/** A review leaves a system note in the reviewer's name. So does the quick action `/approve`. */
const VERDICTS = new Map<string, NonNullable<Comment['review']>['verdict']>([
  ['approved this merge request', 'approved'],
  ['requested changes', 'changes-requested'],
]);
/**
 * System notes that end reviews, and the verdict that each one ends. One that names nobody ends its author's. As in
 * GitLab's own merge check, nobody gets past a request for changes by swapping the reviewer out.
 */
const DISMISSALS = [
  { pattern: /^unapproved this merge request$/, verdict: 'approved' },
  { pattern: /^reset approvals from (.+)/, verdict: 'approved' },
  {
    pattern: /^(?:requested review from .+ )?removed review request for (.+)/,
    verdict: 'changes-requested',
    onlyOwn: true,
  },
];
/** For a minute after `updated_at`, a note does not move it. The rest allows for a list's pages, and for clocks. */
const THROTTLE_MS = 70_000;
const EDITS = `query ($project: ID!, $iid: String!, $after: String) {
  project(fullPath: $project) {
    mergeRequest(iid: $iid) {
      notes(first: 100, after: $after) { nodes { id lastEditedBy { id } } pageInfo { hasNextPage endCursor } }
    }
  }
}`;

/** Reads merge requests' notes, and what GitLab's timestamps do not tell of them. */
export class Notes {
  /** By note: the `updated_at` at which it was found unedited, or `edited`, which is final. */
  readonly #edits = new LRUCache<number, number | 'edited'>({ max: 10_000 });
  /** By merge request. */
  readonly #newest = new LRUCache<number, { note: string; finalFor?: string }>({ max: 10_000 });

  constructor(
    private readonly api: GitLabClient,
    private readonly project: string,
  ) {}

  /** Oldest first. */
  async all(number: number): Promise<Note[]> {
    const notes = await this.api.notes.all(this.project, number, { perPage: 100, sort: 'asc', orderBy: 'created_at' });
    return Note.array()
      .parse(notes)
      .sort((a, b) => a.id - b.id);
  }

  async comments(number: number, ownId: number): Promise<Comment[]> {
    const notes = await this.all(number);
    const edited = await this.#edited(number, notes);
    const comments: Comment[] = [];
    for (const { id, author, body, system, created_at: createdAt } of notes) {
      const said = { id, author: author.username, createdAt, edited: edited.has(id) };
      const verdict = VERDICTS.get(body);
      if (!system) comments.push({ ...said, body, own: author.id === ownId });
      else if (verdict) comments.push({ ...said, body: '', own: false, review: { verdict } });
      else dismiss(comments, body, author.username);
    }
    return comments;
  }

  noteEdit(id: number): void {
    this.#edits.set(id, 'edited');
  }

  /** While `updated_at` may hide a review, the newest note is part of the version. After that, it costs no request. */
  async withVersion(request: MergeRequest, listedAt: number): Promise<PullRequest> {
    const { iid, updated_at: updatedAt } = request;
    const isThrottled = listedAt < Date.parse(updatedAt) + THROTTLE_MS;
    let newest = this.#newest.get(iid);
    if (isThrottled || (newest && newest.finalFor !== updatedAt)) {
      const query = { perPage: 1, maxPages: 1, sort: 'desc', orderBy: 'updated_at' } as const;
      const [note] = Note.array().parse(await this.api.notes.all(this.project, iid, query));
      newest = { note: `${note?.id} ${note?.updated_at}`, ...(!isThrottled && { finalFor: updatedAt }) };
      this.#newest.set(iid, newest);
    }
    const pull = toPullRequest(request);
    return { ...pull, version: `${pull.version} ${newest?.note ?? ''}` };
  }

  /** A reaction, or resolving a thread, moves a note's `updated_at` too. Only GraphQL tells those from an edit. */
  async #edited(number: number, notes: readonly Note[]): Promise<Set<number>> {
    const touched = notes.filter((note) => !note.system && note.updated_at !== note.created_at);
    const unknown = touched.filter(({ id, updated_at: at }) => ![at, 'edited'].includes(this.#edits.get(id) ?? ''));
    let after: string | null = null;
    for (let more = unknown.length > 0; more;) {
      const answer = await this.api.graphql(EDITS, { project: this.project, iid: String(number), after });
      const { nodes, pageInfo } = Edits.parse(answer).project.mergeRequest.notes;
      for (const { id, updated_at: at } of unknown) {
        const node = nodes.find((each) => each.id.endsWith(`Note/${id}`));
        if (node) this.#edits.set(id, node.lastEditedBy ? 'edited' : at);
      }
      [more, after] = [pageInfo.hasNextPage, pageInfo.endCursor];
    }
    return new Set(touched.filter(({ id, updated_at: at }) => this.#edits.get(id) !== at).map(({ id }) => id));
  }
}

function dismiss(comments: readonly Comment[], systemNote: string, by: string): void {
  for (const { pattern, verdict, onlyOwn } of DISMISSALS) {
    const match = pattern.exec(systemNote);
    if (!match) continue;
    const names: string[] = (match[1] ?? `@${by}`).match(/(?<=@)[\w.-]+/g) ?? [];
    for (const { author, review } of comments)
      if (review?.verdict === verdict && names.includes(author) && (!onlyOwn || author === by))
        review.verdict = 'dismissed';
  }
}

/** Whether it is one of the comments that `Notes` gives. */
export function isComment({ system, body }: Note): boolean {
  return !system || VERDICTS.has(body);
}
