import { createHmac, generateKeyPairSync, randomUUID } from 'node:crypto';
import { type MockForge, type MockOptions, type Pages, startMockForge } from '../mock-forge.ts';
import type { HostedRepository } from '../repository.ts';
import { type Call, createPager, ok, refuse, type Reply, REPOSITORY, route, type Routes } from '../routes.ts';
import type { Behaviour, RateLimit } from '../server.ts';
import { answerGraphql } from './graphql.ts';
import { restRoutes, timeOf } from './rest.ts';
import { GitHubState } from './state.ts';
import { isJwtOf, PERMISSIONS, refusalOf, type Token } from './tokens.ts';

const [MINUTE_MS, HOUR_MS] = [60_000, 3_600_000];
const API = '/api/v3';
const APP_ID = '7';
const REVIEW_STATES = { approved: 'APPROVED', 'changes-requested': 'CHANGES_REQUESTED', commented: 'COMMENTED' };
const EVENTS = {
  push: 'push',
  pull: 'pull_request',
  comment: 'issue_comment',
  review: 'pull_request_review',
  status: 'status',
};

const isRest = ({ line }: { line: string }): boolean => line.includes(` ${API}/`);
const POINTS = { read: 1, unchanged: 1, query: 0, write: 5, fetch: 0, push: 0 };
export const GITHUB_LIMITS: readonly RateLimit[] = [
  {
    name: 'REST requests an hour',
    most: 5000,
    windowMs: HOUR_MS,
    cost: (each) => Number(isRest(each) && each.kind !== 'unchanged'),
  },
  {
    name: 'GraphQL points an hour',
    most: 5000,
    windowMs: HOUR_MS,
    cost: ({ line }) => Number(line === 'POST /api/graphql'),
  },
  {
    name: 'REST points a minute',
    most: 900,
    windowMs: MINUTE_MS,
    cost: (each) => (isRest(each) ? POINTS[each.kind] : 0),
  },
  { name: 'writes a minute', most: 80, windowMs: MINUTE_MS, cost: ({ kind }) => Number(kind === 'write') },
  { name: 'writes an hour', most: 500, windowMs: HOUR_MS, cost: ({ kind }) => Number(kind === 'write') },
];

interface Extras {
  readonly state: GitHubState;
  /** The installed App. Tokens that it gets later have its `permissions` of then. */
  readonly app: { appId: string; privateKey: string; permissions: NonNullable<Token['permissions']> };
  /** By default a fine-grained one of the writer `bot`, with the permissions that the manual asks for. */
  createToken(token?: Partial<Token>): string;
}
export type MockGitHub = MockForge & Extras;

/** GitHub Enterprise Server, with a private repository. */
export async function startGitHub(options: MockOptions = {}): Promise<MockGitHub> {
  const [mock, { extras }] = await startMockForge(
    (number) => `refs/pull/${number}/head`,
    (store) => createGitHub(store, options),
    options,
  );
  return { ...mock, ...extras };
}

function createGitHub(
  store: HostedRepository,
  { pageSize = 100 }: MockOptions,
): Behaviour & Pages & { extras: Extras } {
  const state = new GitHubState(store);
  const page = createPager(30, pageSize);
  const keys = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const privateKey = keys.privateKey.export({ type: 'pkcs1', format: 'pem' }).toString();
  const app = { appId: APP_ID, privateKey, permissions: PERMISSIONS };
  const tokens = new Map<string, Token>();
  store.roles.set('bot', 'write');
  store.onPush = (pull) => state.dequeue(pull);

  function createToken(token: Partial<Token> = {}): string {
    const secret = randomUUID();
    tokens.set(secret, { login: 'bot', kind: 'fine-grained', scopes: ['repo'], permissions: PERMISSIONS, ...token });
    return secret;
  }
  function tokenOf(secret: string): Token | undefined {
    const token = tokens.get(secret);
    return (token?.expiresAt ?? Infinity) > Date.now() ? token : undefined;
  }
  const refusal = (token: Token, path: string, writes: boolean): Reply | undefined =>
    refusalOf(token, store.canWrite(token.login), path, writes);

  const appRoutes: Routes = {
    'GET /app': () => ok({ id: Number(APP_ID), slug: 'tenantry' }),
    [`GET /repos/${REPOSITORY}/installation`]: () => ok({ id: 42 }),
    'POST /app/installations/42/access_tokens': () => {
      const [{ permissions }, expiresAt] = [app, Date.now() + HOUR_MS];
      const token = createToken({ login: 'tenantry[bot]', kind: 'installation', permissions, expiresAt });
      return ok({ token, expires_at: timeOf(expiresAt), permissions, repository_selection: 'all' }, 201);
    },
  };

  function answerRest(call: Call, token: Token): Reply {
    const { login, kind } = token;
    const isPerson = kind !== 'installation';
    if (call.url.pathname === `${API}/user`)
      return isPerson ? ok({ login }) : refuse(403, 'Resource not accessible by integration');
    const permissions = { admin: false, pull: isPerson, push: isPerson && store.canWrite(login) };
    const routes = { [`GET /repos/${REPOSITORY}`]: () => ok({ permissions }), ...restRoutes(state, page, login) };
    return refusal(token, call.url.pathname, call.method !== 'GET') ?? route(routes, API, call);
  }

  return {
    extras: { state, app, createToken },
    limits: [...GITHUB_LIMITS],
    loginOf: (secret) => tokenOf(secret)?.login,
    answer(call) {
      const token = tokenOf(call.token);
      const version = call.headers['x-github-api-version'];
      if (!call.token)
        return { ...refuse(401, 'Must authenticate'), headers: { 'x-github-enterprise-version': '3.19.0' } };
      if (call.url.pathname.startsWith(API) && version !== '2022-11-28')
        throw new Error(`the API version is ${String(version)}`);
      if (!token)
        return isJwtOf(APP_ID, keys.publicKey, call.token)
          ? route(appRoutes, API, call)
          : refuse(401, 'Bad credentials');
      if (call.url.pathname === '/api/graphql')
        return answerGraphql(state, call, token.login, !refusal(token, '/merge', true));
      const reply = answerRest(call, token);
      return {
        ...reply,
        headers: {
          ...reply.headers,
          ...(token.kind === 'classic' && { 'x-oauth-scopes': token.scopes?.join(', ') ?? '' }),
        },
      };
    },
    guardGit(call, { fork, service }) {
      const token = tokenOf(call.token);
      if (!token) return { status: 401, headers: { 'www-authenticate': 'Basic realm="GitHub"' } };
      return refusal(token, '/git/', service === 'receive-pack' && !fork) && refuse(403, 'Permission denied');
    },
    limited: ({ name }, wait, now): Reply =>
      /^(REST requests|GraphQL)/.test(name)
        ? {
            ...refuse(403, 'API rate limit exceeded'),
            headers: { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(Math.ceil(now / 1000) + wait) },
          }
        : { ...refuse(403, 'You have exceeded a secondary rate limit'), headers: { 'retry-after': String(wait) } },
    webhookHeaders: (secret, event, body) => ({
      'x-github-event': EVENTS[event],
      'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
    }),

    addToken: (login) => createToken({ login, kind: 'classic' }),
    comment(pull, author, body) {
      pull.updatedAt = store.now();
      return store.addComment(pull, author, body).id;
    },
    edit(pull, comment, body) {
      pull.updatedAt = store.now();
      store.editComment(comment, body);
    },
    review(pull, author, verdict, body) {
      const at = (pull.updatedAt = store.now());
      // Reviews have their own series of ids.
      const id = state.reviews.length + 1;
      state.reviews.push({
        id,
        number: pull.number,
        author,
        body,
        state: REVIEW_STATES[verdict],
        commit: pull.head,
        at,
      });
    },
    dismiss(pull, reviewer) {
      pull.updatedAt = store.now();
      const review = state.reviews.findLast(
        ({ number, author, state }) => number === pull.number && author === reviewer && state !== 'COMMENTED',
      );
      if (review) review.state = 'DISMISSED';
    },
    setStatus: (commit, status) => state.setStatus(commit, status),
    statuses: (commit) => state.latestStatuses(commit),
  };
}
