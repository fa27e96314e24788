import { randomUUID } from 'node:crypto';
import { type MockForge, type MockOptions, type Pages, startMockForge, type Status } from '../mock-forge.ts';
import type { HostedRepository } from '../repository.ts';
import { type Call, createPager, field, ok, refuse, type Reply, route } from '../routes.ts';
import type { Behaviour, RateLimit } from '../server.ts';
import { restRoutes } from './rest.ts';
import { GitLabState } from './state.ts';

const MINUTE_MS = 60_000;
const EVENTS = {
  push: 'Push Hook',
  pull: 'Merge Request Hook',
  comment: 'Note Hook',
  review: 'Merge Request Hook',
  status: 'Pipeline Hook',
};
const STATES: Partial<Record<string, Status['state']>> = { success: 'success', failed: 'failure' };

/** A 304 counts like any other answer. */
export const GITLAB_LIMITS: readonly RateLimit[] = [
  {
    name: 'API requests a minute',
    most: 2000,
    windowMs: MINUTE_MS,
    cost: ({ line }) => Number(line.includes(' /api/')),
  },
  { name: 'notes a minute', most: 60, windowMs: MINUTE_MS, cost: ({ line }) => Number(/^POST .*\/notes$/.test(line)) },
];
/** Proposed for the Free tier, and not enforced unless they are added to `limits`. Git over HTTPS counts too. */
export const GITLAB_FREE_LIMITS: readonly RateLimit[] = [
  { name: 'requests a minute', most: 100, windowMs: MINUTE_MS, cost: () => 1 },
  { name: 'requests an hour', most: 5000, windowMs: 60 * MINUTE_MS, cost: () => 1 },
];

interface Extras {
  readonly state: GitLabState;
  /** Personal, project and group tokens are alike here. By default it is the Maintainer `bot`'s, with `api`. */
  createToken(token?: { login?: string; scopes?: string[] }): string;
}
export type MockGitLab = MockForge & Extras;

/** GitLab, with a private project. */
export async function startGitLab(options: MockOptions = {}): Promise<MockGitLab> {
  const [mock, { extras }] = await startMockForge(
    (number) => `refs/merge-requests/${number}/head`,
    (store) => createGitLab(store, options),
    options,
  );
  return { ...mock, ...extras };
}

function createGitLab(
  store: HostedRepository,
  { pageSize = 100 }: MockOptions,
): Behaviour & Pages & { extras: Extras } {
  const state = new GitLabState(store);
  const page = createPager(20, pageSize);
  const tokens = new Map<string, { login: string; scopes: string[] }>();
  store.roles.set('bot', 'maintain');
  store.onPush = (pull, { by }) => state.systemNote(pull, by, 'added 1 commit\n\n<ul></ul>');

  const createToken: Extras['createToken'] = ({ login = 'bot', scopes = ['api'] } = {}) => {
    const secret = randomUUID();
    tokens.set(secret, { login, scopes });
    return secret;
  };

  /** Knows only the query for who edited a merge request's notes. */
  function answerGraphql(call: Call): Reply {
    if (!field(call, 'query').includes('lastEditedBy')) throw new Error('the query is unknown');
    const { iid, after } = call.body.variables as { iid: string; after: string | null };
    const [all, start] = [store.pull(iid)?.comments ?? [], Number(after)];
    const nodes = all.slice(start, start + pageSize).map(({ id, edited }) => ({
      id: `gid://gitlab/Note/${id}`,
      lastEditedBy: edited ? { id: 'gid://gitlab/User/1' } : null,
    }));
    const pageInfo = { hasNextPage: start + pageSize < all.length, endCursor: String(start + pageSize) };
    return ok({ data: { project: { mergeRequest: { notes: { nodes, pageInfo } } } } });
  }

  return {
    extras: { state, createToken },
    limits: [...GITLAB_LIMITS],
    loginOf: (secret) => tokens.get(secret)?.login,
    answer(call) {
      const token = tokens.get(call.token);
      if (!token) return refuse(401, '401 Unauthorized');
      const { login, scopes } = token;
      const isQuery = call.url.pathname === '/api/graphql';
      if (call.url.pathname === '/api/v4/personal_access_tokens/self') return ok({ scopes });
      if (!scopes.includes('api') && !(scopes.includes('read_api') && (isQuery || call.method === 'GET')))
        return { status: 403, body: { error: 'insufficient_scope' } };
      return isQuery ? answerGraphql(call) : route(restRoutes(state, page, login), '/api/v4', call);
    },
    guardGit({ url, token: secret }, { fork, service, hasSuffix, advertise }): Reply | undefined {
      const location = url.href.replace('/info/refs', '.git/info/refs');
      if (!hasSuffix) return advertise ? { status: 301, headers: { location } } : refuse(404, '404 Not Found');
      const token = tokens.get(secret);
      if (!token) return { status: 401, headers: { 'www-authenticate': 'Basic realm="GitLab"' } };
      const pushes = service === 'receive-pack';
      const scopes = ['api', 'write_repository', ...(pushes ? [] : ['read_repository'])];
      const allowed =
        token.scopes.some((scope) => scopes.includes(scope)) && (!pushes || fork || store.canWrite(token.login));
      return allowed ? undefined : refuse(403, 'You are not allowed to do this');
    },
    limited: (_, wait) => ({
      ...refuse(429, 'Retry later'),
      headers: { 'retry-after': String(wait), 'ratelimit-remaining': '0' },
    }),
    webhookHeaders: (secret, event) => ({ 'x-gitlab-event': EVENTS[event], 'x-gitlab-token': secret }),

    addToken: (login) => createToken({ login }),
    comment: (pull, author, body) => state.comment(pull, author, body)?.id ?? 0,
    edit(pull, comment, body) {
      store.editComment(comment, body);
      state.touch(pull);
    },
    review(pull, author, verdict, body) {
      if (body) state.comment(pull, author, body);
      if (verdict !== 'commented') state.setApproval(pull, author, verdict === 'approved');
      if (verdict !== 'approved')
        state.systemNote(pull, author, verdict === 'commented' ? 'left review comments' : 'requested changes');
    },
    dismiss(pull, reviewer) {
      if (state.approvers(pull).has(reviewer)) state.setApproval(pull, reviewer, false);
      else state.systemNote(pull, reviewer, `removed review request for @${reviewer}`);
    },
    setStatus(commit, { context: name, state: wanted, description, url = null }) {
      state.pipelines.post(
        commit,
        { name, status: wanted.replace('failure', 'failed'), description, target_url: url },
        () => true,
      );
    },
    statuses(commit) {
      const jobs = new Map(state.pipelines.jobsOf(commit).map((job) => [job.name, job]));
      return [...jobs.values()].map(({ name, status, description = '', target_url: url }) => {
        return { context: name, state: STATES[status] ?? 'pending', description, url: url ?? undefined };
      });
    },
  };
}
