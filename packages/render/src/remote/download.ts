import { inMebibytes } from '@tenantry/model';
import { describeNetworkError, isRedirect, type Network, readBody } from '@tenantry/net';
import { codeOf, FetchFault } from './fault.ts';
import { hostOf, isLoopback } from './hosts.ts';
import type { Logins } from './logins.ts';

const MAX_REDIRECTS = 5;
/** A host that kept us waiting is left alone for this many times as long, so that its charts do not each wait. */
const REST_FACTOR = 4;

export interface DownloadOptions {
  network: Pick<Network, 'fetch'>;
  logins: Logins;
  /** Rejects for a host that must not be asked. */
  admit: (host: string) => Promise<void>;
  /** Shared between downloads. */
  silentHosts: Map<string, { until: number; fault: FetchFault }>;
  /** For the whole download. An answer must begin within a sixth of it. */
  timeoutMs: number;
}

export interface Request {
  /** For messages, as in "its index". */
  what: string;
  bytes: number;
  accept?: string;
  /** Goes to the origin of the URL alone. */
  authorization?: string;
}

export interface DownloadResponse {
  /** After redirects. */
  url: URL;
  status: number;
  challenge: string;
  link: string;
  digest: string | undefined;
  /** Empty unless the status is 200. */
  body: Buffer;
}

/** A server that was asked for TLS and does not speak it. */
export class NoTlsFault extends FetchFault {}

/** The requests that getting one chart takes. */
export class Download {
  /** Every host that had a part in it. */
  readonly hosts = new Set<string>();
  readonly logins: Logins;
  readonly #deadline: AbortSignal;

  constructor(private readonly options: DownloadOptions) {
    this.logins = options.logins;
    this.#deadline = AbortSignal.timeout(options.timeoutMs);
  }

  async admit(host: string): Promise<void> {
    await this.options.admit(host);
    this.hosts.add(host);
  }

  async get(start: URL, request: Request): Promise<DownloadResponse> {
    let [url, { authorization }] = [start, request];
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      await this.admit(hostOf(url));
      const answer = await this.#ask(url, { ...request, authorization });
      if (typeof answer !== 'string') return answer;
      url = onwardUrl(answer, url);
      if (url.origin !== start.origin) authorization = undefined;
    }
    throw new FetchFault(`${hostOf(start)} redirects more than ${MAX_REDIRECTS} times for ${request.what}`);
  }

  /** The body of a good answer to a request that was made of `asked`. */
  bodyOf({ url, status, body }: DownloadResponse, asked: URL, what: string): Buffer {
    if (status === 200) return body;
    const advice = url.origin === asked.origin ? this.logins.adviceFor(url) : `a login goes to ${hostOf(asked)} alone`;
    const isRefusal = status === 401 || status === 403;
    throw new FetchFault(`${hostOf(url)} answered HTTP ${status} for ${what}${isRefusal ? `; ${advice}` : ''}`);
  }

  /** Gives the location of a redirect. */
  async #ask(url: URL, { what, bytes, accept = '*/*', authorization }: Request): Promise<DownloadResponse | string> {
    const { network, silentHosts, timeoutMs } = this.options;
    const [host, startedAt] = [hostOf(url), Date.now()];
    const silence = silentHosts.get(host);
    if (silence && silence.until > startedAt) throw silence.fault;
    silentHosts.delete(host);

    const ending = new AbortController();
    const timeOut = (): void => ending.abort(new DOMException('', 'TimeoutError'));
    const patience = setTimeout(timeOut, timeoutMs / 6);
    this.#deadline.addEventListener('abort', timeOut, { once: true });
    if (this.#deadline.aborted) timeOut();
    try {
      const response = await network.fetch(url, {
        headers: { accept, 'user-agent': 'tenantry', ...(authorization && { authorization }) },
        redirect: 'manual',
        signal: ending.signal,
      });
      clearTimeout(patience);
      const { status, headers } = response;
      const body = status === 200 ? await readBody(response, bytes) : Buffer.alloc(0);
      if (!body) throw new FetchFault(`${what} is larger than ${inMebibytes(bytes)}`);
      const location = isRedirect(status) ? headers.get('location') : null;
      const [challenge, link] = [headers.get('www-authenticate') ?? '', headers.get('link') ?? ''];
      return (
        location ?? { url, status, challenge, link, digest: headers.get('docker-content-digest') ?? undefined, body }
      );
    } catch (error) {
      if (error instanceof FetchFault) throw error;
      const message = `${host} cannot be reached: ${describeNetworkError(error)}`;
      if (isPlainHttp(error)) throw new NoTlsFault(message);
      const [fault, waited] = [new FetchFault(message), Date.now() - startedAt];
      if (waited >= timeoutMs / 24) silentHosts.set(host, { until: Date.now() + waited * REST_FACTOR, fault });
      throw fault;
    } finally {
      clearTimeout(patience);
      this.#deadline.removeEventListener('abort', timeOut);
      // Drops a body that was not read.
      ending.abort();
    }
  }
}

/** A URL that the server at `from` gave, if it is one to follow. */
export function onwardUrl(written: string, from: URL): URL {
  const url = URL.canParse(written, from.href) ? new URL(written, from) : undefined;
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:') {
    throw new FetchFault(`${hostOf(from)} points to something other than an HTTP URL`);
  }
  if (from.protocol === 'https:' && url.protocol === 'http:') {
    throw new FetchFault(`${hostOf(from)} points from https to plain http at ${hostOf(url)}, which is not followed`);
  }
  if (isLoopback(url) && !isLoopback(from)) {
    throw new FetchFault(`${hostOf(from)} points to this machine's loopback, which is not followed`);
  }
  return Object.assign(url, { username: '', password: '' });
}

function isPlainHttp(error: unknown): boolean {
  if (!(error instanceof Error)) return false;
  return /^ERR_SSL_(WRONG_VERSION|PACKET_LENGTH)/.test(codeOf(error)) || isPlainHttp(error.cause);
}
