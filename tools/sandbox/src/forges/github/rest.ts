import type { StoredComment, StoredPull } from '../repository.ts';
import { type Call, field, FORK, ok, type Pager, refuse, type Reply, REPOSITORY, type Routes } from '../routes.ts';
import type { GitHubState } from './state.ts';

const INVALID = refuse(422, 'Validation Failed');
const STATES = { pending: 'pending', success: 'success', failure: 'failure', error: 'failure' } as const;

export function timeOf(ms: number): string {
  return new Date(ms).toISOString().replace(/\.\d+/, '');
}

/** The repository's routes, for a caller that has the right. Like the API of 2026-03-10, they give no `merge_commit_sha`. */
export function restRoutes(state: GitHubState, page: Pager, login: string): Routes {
  const { store } = state;
  const repo = `/repos/${REPOSITORY}`;
  const withPull =
    (handle: (call: Call, pull: StoredPull) => Reply) =>
    (call: Call, number = '') => {
      const pull = store.pull(number);
      return pull && handle(call, pull);
    };
  const isValidBody = (call: Call): boolean => field(call, 'body') !== '' && field(call, 'body').length <= 65_536;
  const showPull = ({ url }: Call, pull: StoredPull): object => ({
    node_id: `PR_${pull.number}`,
    number: pull.number,
    html_url: `${url.origin}/${REPOSITORY}/pull/${pull.number}`,
    title: pull.title,
    body: pull.description || null,
    user: { login: pull.author },
    state: pull.merged ? 'closed' : 'open',
    draft: false,
    merged_at: pull.merged ? timeOf(pull.merged.at) : null,
    updated_at: timeOf(pull.updatedAt),
    head: { ref: pull.branch, sha: pull.head, repo: { full_name: pull.fork ? FORK : REPOSITORY } },
    base: { ref: pull.base, sha: pull.merged?.onto ?? store.tip(pull.base), repo: { full_name: REPOSITORY } },
  });

  return {
    'GET /users/([^/]+)': (_, name = '') => ok({ id: 7, login: decodeURIComponent(name) }),
    [`GET ${repo}/collaborators/([^/]+)/permission`]: (_, user = '') =>
      store.roles.has(user) ? ok({ permission: store.canWrite(user) ? 'write' : 'read' }) : undefined,
    [`GET /repos/(${REPOSITORY}|${FORK})/activity`]: (call, name) => {
      const pushes = store.pushesTo(call.url.searchParams.get('ref')?.replace('refs/heads/', '') ?? '', name === FORK);
      return page(call, pushes.toReversed(), (slice) =>
        slice.map(({ sha, at, by }) => ({
          after: sha,
          timestamp: timeOf(at),
          activity_type: sha === pushes[0]?.sha ? 'branch_creation' : 'push',
          actor: { login: by },
        })),
      );
    },
    [`GET ${repo}/git/matching-refs/(.+)`]: (_, prefix) => {
      const branches = state.queue.flatMap(({ branch }) =>
        `heads/${branch}`.startsWith(prefix) ? (branch ?? []) : [],
      );
      return ok(branches.map((branch) => ({ ref: `refs/heads/${branch}`, object: { sha: store.tip(branch) } })));
    },
    [`POST ${repo}/git/refs`]: (call) => {
      const [ref, sha] = [field(call, 'ref'), store.resolve(field(call, 'sha'))];
      if (!sha || store.resolve(ref)) return INVALID;
      store.moveBranch(ref.replace('refs/heads/', ''), sha, login);
      return ok({ ref }, 201);
    },
    [`GET ${repo}/pulls`]: (call) => {
      const query = call.url.searchParams;
      const pulls = store.pulls.filter(
        (pull) => pull.base === query.get('base') && !!pull.merged === (query.get('state') === 'closed'),
      );
      if (query.get('sort') === 'updated') pulls.sort((a, b) => a.updatedAt - b.updatedAt);
      return page(call, pulls.reverse(), (slice) => slice.map((pull) => showPull(call, pull)));
    },
    [`POST ${repo}/pulls`]: (call) => {
      const [title = '', description = '', branch = '', base = ''] = ['title', 'body', 'head', 'base'].map((name) =>
        field(call, name),
      );
      const pull = title && store.open({ author: login, title, description, branch, base, fork: false });
      return pull ? ok(showPull(call, pull), 201) : INVALID;
    },
    [`GET ${repo}/pulls/(\\d+)`]: withPull((call, pull) =>
      ok({ ...showPull(call, pull), mergeable_state: state.isClean(pull) ? 'clean' : 'unstable' }),
    ),
    [`GET ${repo}/pulls/(\\d+)/commits`]: withPull((call, pull) =>
      page(call, store.commitsOf(pull), (slice) => slice.map(({ sha, message }) => ({ sha, commit: { message } }))),
    ),
    [`GET ${repo}/pulls/(\\d+)/reviews`]: withPull((call, pull) =>
      page(
        call,
        state.reviews.filter(({ number }) => number === pull.number),
        (slice) =>
          slice.map((review) => ({
            id: review.id,
            node_id: `PRR_${review.id}`,
            user: { login: review.author },
            body: review.body,
            state: review.state,
            commit_id: review.commit,
            ...(review.state !== 'PENDING' && { submitted_at: timeOf(review.at) }),
          })),
      ),
    ),
    [`PUT ${repo}/pulls/(\\d+)/merge`]: withPull((call, pull) => {
      if ((field(call, 'sha') || pull.head) !== pull.head) return refuse(409, 'Head branch was modified');
      if (state.queueRequires) return refuse(405, 'Changes must be made through the merge queue');
      const merged = !pull.merged && store.merge(pull, field(call, 'merge_method') || 'merge', login);
      return merged ? ok({ merged }) : refuse(405, 'Pull Request is not mergeable');
    }),
    [`GET ${repo}/issues/(\\d+)/comments`]: withPull((call, pull) =>
      page(call, pull.comments, (slice) => slice.map(showComment)),
    ),
    [`POST ${repo}/issues/(\\d+)/comments`]: withPull((call, pull) => {
      if (!isValidBody(call)) return INVALID;
      pull.updatedAt = store.now();
      return ok(showComment(store.addComment(pull, login, field(call, 'body'))), 201);
    }),
    [`PATCH ${repo}/issues/comments/(\\d+)`]: (call, id) => {
      for (const pull of store.pulls) {
        const comment = pull.comments.find((each) => each.id === Number(id));
        if (!comment) continue;
        if (!isValidBody(call)) return INVALID;
        store.editComment(comment, field(call, 'body'));
        pull.updatedAt = store.now();
        return ok(showComment(comment));
      }
      return undefined;
    },
    [`GET ${repo}/commits/([^/]+)/statuses`]: (call, sha) =>
      page(call, state.statuses.filter((status) => status.sha === sha).reverse(), (slice) =>
        slice.map(({ id, context, state, description, url }) => ({
          id,
          context,
          state,
          description,
          target_url: url ?? null,
        })),
      ),
    [`GET ${repo}/commits/([^/]+)/check-runs`]: (call, sha) => {
      const runs = state.checkRuns.flatMap(({ name, conclusion, ...run }, id) =>
        run.sha === sha
          ? { id, name, conclusion, status: conclusion ? 'completed' : 'queued', check_suite: { id }, output: {} }
          : [],
      );
      return page(call, runs, (slice) => ({ total_count: runs.length, check_runs: slice }));
    },
    [`POST ${repo}/statuses/(\\w+)`]: (call, sha = '') => {
      const wanted = Object.entries(STATES).find(([name]) => name === field(call, 'state'))?.[1];
      const description = field(call, 'description');
      if (!wanted || description.length > 140 || !store.resolve(sha)) return INVALID;
      const url = field(call, 'target_url') || undefined;
      state.setStatus(sha, { context: field(call, 'context') || 'default', state: wanted, description, url });
      return ok({ state: wanted }, 201);
    },
  };
}

function showComment({ id, author, body, createdAt, updatedAt }: StoredComment): object {
  return {
    id,
    node_id: `IC_${id}`,
    user: { login: author },
    body,
    created_at: timeOf(createdAt),
    updated_at: timeOf(updatedAt),
  };
}
