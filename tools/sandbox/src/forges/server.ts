import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import type { ApiDescription } from './description.ts';
import { type GitRequest, parseGitRequest, serveGit } from './git-http.ts';
import type { HostedRepository } from './repository.ts';
import { type Call, refuse, type Reply } from './routes.ts';

export interface LoggedRequest {
  login: string;
  /** `unchanged` is a read that was answered 304. Each HTTP request of git counts. */
  kind: 'read' | 'unchanged' | 'write' | 'query' | 'fetch' | 'push';
  /** Method and path. */
  line: string;
  at: number;
}

export interface RateLimit {
  name: string;
  most: number;
  windowMs: number;
  cost(request: LoggedRequest): number;
}

/** What differs between forges. */
export interface Behaviour {
  limits: RateLimit[];
  loginOf(token: string): string | undefined;
  answer(call: Call): Reply | Promise<Reply>;
  /** Undefined lets git answer. */
  guardGit(call: Call, request: GitRequest): Reply | undefined;
  limited(limit: RateLimit, waitSeconds: number, now: number): Reply;
  webhookHeaders(secret: string, event: Event, body: string): Record<string, string>;
}

export type Event = 'push' | 'pull' | 'comment' | 'review' | 'status';

export interface MockServer {
  readonly url: string;
  /** Oldest first, without those that a rate limit refused. */
  readonly requests: LoggedRequest[];
  /** These are enforced, for each account apart. Change the list to lift or add one. */
  readonly limits: RateLimit[];
  /** Answers the next request to the API with 429 and `Retry-After: 1`. */
  limitNextRequest(): void;
  addWebhook(url: string, secret: string): void;
  /** Delivers an event to the webhooks. */
  announce(event: Event): void;
  /** Rejects if a request or a reply has departed from the API's description. */
  stop(): Promise<void>;
}

/** What these requests cost of a limit, as the forge counts them. */
export function costOf(requests: readonly LoggedRequest[], limit: RateLimit): number {
  return requests.reduce((sum, request) => sum + limit.cost(request), 0);
}

export async function serve(
  store: HostedRepository,
  forge: Behaviour,
  description?: ApiDescription,
): Promise<MockServer> {
  const requests: LoggedRequest[] = [];
  const webhooks: { url: string; secret: string }[] = [];
  const problems = new Set<string>();
  let limitNext = false;

  function announce(event: Event): void {
    const body = JSON.stringify({ event });
    for (const { url, secret } of webhooks) {
      const headers = { 'content-type': 'application/json', ...forge.webhookHeaders(secret, event, body) };
      // Neither forge delivers again.
      fetch(url, { method: 'POST', headers, body })
        .then((answer) => answer.text())
        .catch(() => undefined);
    }
  }

  function overLimit(next: LoggedRequest): Reply | undefined {
    for (const limit of forge.limits.filter((each) => each.cost(next) > 0)) {
      const recent = requests.filter(({ login, at }) => login === next.login && at > next.at - limit.windowMs);
      if (costOf([...recent, next], limit) <= limit.most) continue;
      return forge.limited(limit, Math.ceil(((recent[0]?.at ?? next.at) + limit.windowMs - next.at) / 1000), next.at);
    }
    return undefined;
  }

  async function answerApi(call: Call, logged: LoggedRequest): Promise<Reply> {
    const reply = await forge.answer(call);
    for (const problem of description?.check(call, reply) ?? []) problems.add(problem);
    if (call.method !== 'GET' || reply.status !== 200) return reply;
    const etag = `W/"${createHash('sha1').update(JSON.stringify(reply.body)).digest('hex')}"`;
    const headers = { ...reply.headers, etag };
    if (call.headers['if-none-match'] !== etag) return { ...reply, headers };
    logged.kind = 'unchanged';
    return { status: 304, headers };
  }

  async function handle(request: IncomingMessage, response: ServerResponse): Promise<Reply | undefined> {
    const url = new URL(request.url ?? '', origin);
    const { method = '', headers } = request;
    const [scheme, credential = ''] = headers.authorization?.split(' ') ?? [];
    const token = scheme === 'Basic' ? atob(credential).replace(/^[^:]*:/, '') : credential;
    const git = parseGitRequest(url);
    const body = JSON.parse((git ? '' : await text(request)) || '{}') as Call['body'];
    const call = { method, url, token, headers, body };
    const logged = {
      login: forge.loginOf(token) ?? '',
      kind: kindOf(call, git),
      line: `${method} ${url.pathname}`,
      at: store.now(),
    };
    if (limitNext && !git) {
      limitNext = false;
      return { ...refuse(429, 'Too many requests'), headers: { 'retry-after': '1' } };
    }
    const refusal = overLimit(logged);
    if (refusal) return refusal;
    requests.push(logged);
    if (!git) {
      const reply = await answerApi(call, logged);
      if (logged.kind === 'write' && reply.status < 300 && !url.pathname.includes('/statuses/')) announce('pull');
      return reply;
    }
    const guarded = forge.guardGit(call, git);
    if (guarded) return guarded;
    await serveGit(store.directory, git, request, response);
    if (git.service === 'receive-pack' && !git.advertise) {
      store.sync(logged.login);
      announce('push');
    }
    return undefined;
  }

  const server = createServer((request, response) => {
    void handle(request, response)
      .catch((error: unknown) => {
        if (!request.socket.destroyed) problems.add(`${request.url}: ${String(error)}`);
        return refuse(500, 'The mock failed');
      })
      .then((reply) => {
        if (!reply || response.headersSent) return response.end();
        const date = new Date(store.now()).toUTCString();
        return response
          .writeHead(reply.status, { 'content-type': 'application/json', date, ...reply.headers })
          .end(JSON.stringify(reply.body));
      });
  });
  // Its git blocks the process, so an idle connection could be closed just as it is used again.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin: string = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url: origin,
    requests,
    limits: forge.limits,
    announce,
    limitNextRequest: () => void (limitNext = true),
    addWebhook: (url, secret) => void webhooks.push({ url, secret }),
    async stop() {
      server.close().closeAllConnections();
      await once(server, 'close');
      if (problems.size > 0) throw new Error(`Unlike the forge's API:\n${[...problems].join('\n')}`);
    },
  };
}

function kindOf({ method, url, body }: Call, git: GitRequest | undefined): LoggedRequest['kind'] {
  if (git) return git.service === 'upload-pack' ? 'fetch' : 'push';
  if (url.pathname === '/api/graphql') return String(body.query).startsWith('mutation') ? 'write' : 'query';
  return method === 'GET' ? 'read' : 'write';
}
