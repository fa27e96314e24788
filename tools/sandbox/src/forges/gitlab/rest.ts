import type { StoredComment, StoredPull } from '../repository.ts';
import { type Call, field, ok, type Pager, refuse, type Reply, REPOSITORY, type Routes } from '../routes.ts';
import type { GitLabState } from './state.ts';

const STATES = ['pending', 'running', 'success', 'failed', 'canceled'];

function timeOf(ms: number): string {
  return new Date(ms).toISOString();
}

export function restRoutes(state: GitLabState, page: Pager, login: string): Routes {
  const { store, pipelines } = state;
  const names = [...store.roles.keys()];
  const showUser = (username: string): object => ({ id: names.indexOf(username) + 1, username });
  const showPull = ({ url }: Call, pull: StoredPull): object => ({
    iid: pull.number,
    web_url: `${url.origin}/${REPOSITORY}/-/merge_requests/${pull.number}`,
    title: pull.title,
    description: pull.description || null,
    author: showUser(pull.author),
    state: pull.merged ? 'merged' : 'opened',
    draft: false,
    source_project_id: pull.fork ? 2 : 1,
    target_project_id: 1,
    source_branch: pull.branch,
    target_branch: pull.base,
    sha: pull.head,
    merge_commit_sha: pull.merged?.method === 'merge' ? pull.merged.sha : null,
    squash_commit_sha: pull.merged?.method === 'squash' ? pull.merged.sha : null,
    merged_at: pull.merged ? timeOf(pull.merged.at) : null,
    updated_at: timeOf(pull.updatedAt),
    user_notes_count: pull.comments.filter((note) => !note.system).length,
  });
  const showNote = ({ id, author, body, system, createdAt, updatedAt }: StoredComment): object => {
    return { id, author: showUser(author), body, system, created_at: timeOf(createdAt), updated_at: timeOf(updatedAt) };
  };
  const withPull =
    (handle: (call: Call, pull: StoredPull, id?: string) => Reply | undefined) =>
    (call: Call, number?: string, id?: string) => {
      const pull = store.pull(number);
      return pull && handle(call, pull, id);
    };
  const checkBody = (call: Call): Reply | undefined =>
    !field(call, 'body') || field(call, 'body').length > 1_000_000
      ? refuse(400, { note: ['is missing or too long'] })
      : undefined;
  const project = `/projects/${encodeURIComponent(REPOSITORY)}`;
  const request = `${project}/merge_requests/(\\d+)`;

  return {
    'GET /user': () => ok({ ...showUser(login), name: login, email: `${login}@example.org` }),
    'GET /users': (call) =>
      page(
        call,
        names.filter((name) => name === call.url.searchParams.get('username')),
        (slice) => slice.map(showUser),
      ),
    [`GET ${project}`]: () => ok({ id: 1, merge_trains_enabled: state.mergeTrains }),
    [`GET ${project}/members/all/(\\d+)`]: (_, id) => {
      const level = state.levelOf(names[Number(id) - 1] ?? '');
      return level ? ok({ state: 'active', access_level: level }) : undefined;
    },
    [`GET ${project}/repository/branches/([^/]+)`]: (_, name = '') =>
      store.tip(name)
        ? ok({
            name,
            protected: name === 'main',
            can_push: state.may(login, 'push', name),
            developers_can_merge: name === 'main' && state.main.merge <= 30,
          })
        : undefined,
    [`GET ${project}/protected_branches`]: () =>
      state.levelOf(login) < 40
        ? refuse(403, '403 Forbidden')
        : ok([{ name: 'ma*', merge_access_levels: [{ access_level: state.main.merge > 40 ? 0 : state.main.merge }] }]),
    [`GET ${project}/merge_requests`]: (call) => {
      const query = call.url.searchParams;
      const pulls = store.pulls.filter(
        ({ merged, base }) =>
          !!merged === (query.get('state') === 'merged') && base === (query.get('target_branch') ?? base),
      );
      if (query.get('order_by') === 'updated_at') pulls.sort((a, b) => a.updatedAt - b.updatedAt);
      return page(call, pulls.reverse(), (slice) => slice.map((pull) => showPull(call, pull)));
    },
    [`POST ${project}/merge_requests`]: (call) => {
      const [title = '', description = '', branch = '', base = ''] = [
        'title',
        'description',
        'source_branch',
        'target_branch',
      ].map((name) => field(call, name));
      const pull = title && store.open({ author: login, title, description, branch, base, fork: false });
      return pull ? ok(showPull(call, pull), 201) : refuse(400, 'A parameter is missing');
    },
    [`GET ${request}`]: withPull((call, pull) =>
      ok({ ...showPull(call, pull), user: { can_merge: state.may(login, 'merge', pull.base) } }),
    ),
    [`GET ${request}/commits`]: withPull((call, pull) =>
      page(call, store.commitsOf(pull).reverse(), (slice) => slice.map(({ sha, message }) => ({ id: sha, message }))),
    ),
    [`GET ${request}/versions`]: withPull((call, { pushes, createdAt }) => {
      const versions = pushes.slice(pushes.findLastIndex(({ at }) => at <= createdAt)).reverse();
      return page(call, versions, (slice) =>
        slice.map(({ id, sha, at }) => ({ id, head_commit_sha: sha, created_at: timeOf(at) })),
      );
    }),
    [`GET ${request}/pipelines`]: withPull((call, { branch, number }) => {
      const own = pipelines.all.filter(({ ref }) => ref === branch || ref.startsWith(`refs/merge-requests/${number}/`));
      return page(call, own.reverse(), (slice) =>
        slice.map((each) => ({
          id: each.id,
          sha: each.sha,
          ref: each.ref,
          source: each.source,
          status: pipelines.statusOf(each),
        })),
      );
    }),
    [`PUT ${request}/merge`]: withPull((call, pull) => {
      if (!state.may(login, 'merge', pull.base)) return refuse(401, '401 Unauthorized');
      if ((field(call, 'sha') || pull.head) !== pull.head)
        return refuse(409, 'SHA does not match HEAD of source branch');
      const merged = !pull.merged && store.merge(pull, call.body.squash ? 'squash' : 'merge', login);
      return merged ? ok(showPull(call, pull)) : refuse(405, '405 Method Not Allowed');
    }),
    [`GET ${request}/notes`]: withPull((call, { comments }) => {
      const query = call.url.searchParams;
      const notes =
        query.get('order_by') === 'updated_at' ? comments.toSorted((a, b) => a.updatedAt - b.updatedAt) : comments;
      return page(call, query.get('sort') === 'asc' ? notes : notes.toReversed(), (slice) => slice.map(showNote));
    }),
    [`POST ${request}/notes`]: withPull((call, pull) => {
      const refusal = checkBody(call);
      if (refusal) return refusal;
      const note = state.comment(pull, login, field(call, 'body'));
      return note ? ok(showNote(note), 201) : ok({}, 202);
    }),
    [`PUT ${request}/notes/(\\d+)`]: withPull((call, pull, id) => {
      const note = pull.comments.find((each) => each.id === Number(id));
      if (!note || checkBody(call)) return checkBody(call);
      store.editComment(note, field(call, 'body'));
      state.touch(pull);
      return ok(showNote(note));
    }),
    [`GET ${project}/repository/commits/(\\w+)/statuses`]: (call, sha = '') =>
      page(call, pipelines.jobsOf(sha), (slice) => slice),
    [`POST ${project}/statuses/(\\w+)`]: (call, sha = '') => {
      if (state.conflicts-- > 0) return refuse(409, 'Another update to this commit status is in progress');
      const [status, description] = [field(call, 'state'), field(call, 'description')];
      if (!STATES.includes(status) || description.length > 255) return refuse(400, 'A parameter is invalid');
      const posted = {
        name: field(call, 'name') || 'default',
        status,
        description,
        target_url: field(call, 'target_url') || null,
      };
      const place = { ref: field(call, 'ref') || undefined, pipelineId: call.body.pipeline_id };
      return pipelines.post(
        sha,
        { ...posted, ...place },
        (ref) => state.may(login, 'push', ref) || state.may(login, 'merge', ref),
      );
    },
  };
}
