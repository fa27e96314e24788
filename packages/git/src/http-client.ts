import { UnreachableError, UsageError } from '@tenantry/model';
import { describeNetworkError, isRedirect } from '@tenantry/net';
import { TooLargeError } from './errors.ts';
import type { RemoteUrl } from './remote-url.ts';
import type { TransportSettings } from './transport.ts';
import type { RepositoryOptions } from './types.ts';

export interface GitRequest {
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body?: Buffer;
  /** A longer answer is broken off, with a TooLargeError. */
  readonly maxBytes?: number;
}

export interface GitResponse {
  readonly contentType: string;
  readonly body: Buffer;
}

/** Gives the whole of a successful answer, or throws. isomorphic-git reads a stream that breaks as one that ended. */
export type HttpClient = (request: GitRequest) => Promise<GitResponse>;

const MAX_REDIRECTS = 5;
/** GitHub demands this name for an App's token. Gitea and GitLab take any with an access token. */
const TOKEN_USERNAME = 'x-access-token';

export function createHttpClient(
  remote: RemoteUrl,
  { network, token, username, forTeam }: RepositoryOptions,
  { stallTimeoutMs, deadlineMs, maxBytes: mostBytes = Infinity, signal: closing }: TransportSettings,
): HttpClient {
  const dispatcher = network.dispatcher();
  const home = new URL(remote.address);
  /** Where the last listing of refs was redirected to. GitLab redirects nothing else, so the rest goes there, as with git. */
  let base = remote.address;
  closing.addEventListener('abort', () => void dispatcher.destroy(), { once: true });

  async function authorization(): Promise<string | undefined> {
    const password = remote.password ?? (typeof token === 'function' ? await token().catch(noToken) : token)?.trim();
    if (!password && !remote.username) return undefined;
    const login = `${remote.username ?? username ?? TOKEN_USERNAME}:${password ?? ''}`;
    return `Basic ${Buffer.from(login).toString('base64')}`;
  }

  function noToken(error: unknown): never {
    throw error instanceof UsageError ? error : failure(`no token could be had: ${describeNetworkError(error)}`);
  }

  function isHome(url: URL): boolean {
    return url.origin === home.origin || (home.port === '' && url.origin === `https://${home.hostname}`);
  }

  function failure(problem: string): UnreachableError {
    return new UnreachableError(`cannot reach ${remote.address}: ${problem}`);
  }

  async function exchange(url: URL, { headers, body, maxBytes = mostBytes }: GitRequest): Promise<GitResponse & Head> {
    try {
      const response = await dispatcher.request({
        origin: url.origin,
        path: url.pathname + url.search,
        method: body ? 'POST' : 'GET',
        // Some hosts speak the smart protocol only to an agent that starts with "git/".
        headers: { ...headers, 'user-agent': 'git/tenantry' },
        body,
        headersTimeout: stallTimeoutMs,
        bodyTimeout: stallTimeoutMs,
        signal: AbortSignal.timeout(deadlineMs),
      });
      const chunks: Buffer[] = [];
      let bytes = 0;
      for await (const chunk of response.body as AsyncIterable<Buffer>) {
        chunks.push(chunk);
        if ((bytes += chunk.length) > maxBytes) throw new TooLargeError();
      }
      return {
        status: response.statusCode,
        location: response.headers.location?.toString(),
        contentType: String(response.headers['content-type']),
        body: Buffer.concat(chunks),
      };
    } catch (error) {
      closing.throwIfAborted();
      if (error instanceof TooLargeError) throw error;
      throw failure(describeNetworkError(error));
    }
  }

  return async (request) => {
    const login = await authorization();
    const path = request.url.slice(remote.address.length);
    let url = new URL(request.body ? base + path : request.url);
    for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
      const headers = { ...request.headers, ...(login && isHome(url) && { authorization: login }) };
      const { status, location, ...response } = await exchange(url, { ...request, headers });
      if (status === 200 && response.contentType.startsWith('application/x-git-')) {
        if (!request.body && url.href.endsWith(path)) base = url.href.slice(0, -path.length);
        return response;
      }
      if (!isRedirect(status) || !location || !URL.canParse(location, url.href)) {
        const moved = `it redirects to ${url.origin}, which gets no credentials and answers HTTP ${status}`;
        const remedy = remedyFor(forTeam, request.url.endsWith('git-receive-pack'));
        throw failure(isHome(url) ? describeStatus(status, login !== undefined, remedy) : `${moved}; use the new URL`);
      }
      const next = new URL(location, url);
      if (next.protocol !== 'https:' && next.protocol !== url.protocol) {
        throw failure("it redirects to an address without TLS; correct the server's public URL");
      }
      if (forTeam && !isHome(next)) throw failure(`it redirects to ${next.origin}; name the new URL in the Source`);
      url = next;
    }
    throw failure('it redirects in a loop; check the URL');
  };
}

interface Head {
  readonly status: number;
  readonly location: string | undefined;
}

function remedyFor(forTeam: RepositoryOptions['forTeam'], pushing: boolean): string {
  if (forTeam === 'platform')
    return `give Tenantry's account ${pushing ? 'write' : 'read'} access to the repository, or the Source a secretRef`;
  const variable = pushing ? 'TENANTRY_FORGE_TOKEN' : 'TENANTRY_GIT_TOKEN';
  const place = forTeam ? "the password of the Source's secretRef" : variable;
  return `set ${place} to a token that may ${pushing ? 'write to' : 'read'} the repository`;
}

function describeStatus(status: number, authenticated: boolean, remedy: string): string {
  if (status === 401 || status === 403) {
    const cause = authenticated ? 'the credentials were refused' : 'it needs credentials';
    return `${cause} (HTTP ${status}); ${remedy}`;
  }
  if (status === 404) return `no such repository (HTTP 404); check the URL, and if it is right, ${remedy}`;
  if (status < 300) return 'the answer is not from a git server; use the clone URL';
  return `the server answered HTTP ${status}${status === 429 || status >= 500 ? '; try again later' : ''}`;
}
