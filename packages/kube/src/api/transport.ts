import { EventEmitter } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs, formatDuration, type JsonObject, retryAfterMs, textAt, UnreachableError } from '@tenantry/model';
import { describeNetworkError, type Network } from '@tenantry/net';
import pLimit from 'p-limit';
import type { Dispatcher } from 'undici';
import type { Credentials, CredentialSource } from './credentials.ts';
import { errorFromResponse, parseObject } from './errors.ts';
import type { Access } from './kubeconfig.ts';
import { CONNECTIONS, Pools } from './pools.ts';
import { type ForeignAnswer, type ForeignRequest, type HeaderMap, identityOf, relay, withIdentity } from './relay.ts';

const RETRIES = 4;
const LONGEST_PAUSE_MS = 10_000;
const RESET_CODES = ['ECONNRESET', 'EPIPE', 'UND_ERR_SOCKET'];

export interface ApiRequest {
  method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  /** With its query. */
  path: string;
  accept?: string;
  body?: { type: string; text: string };
  /** False when doing it twice differs from doing it once. */
  idempotent?: boolean;
  retries?: number;
  timeoutMs?: number;
  signal?: AbortSignal;
  onWarning?: (text: string) => void;
  /** The user to act as, instead of ourselves. */
  as?: string;
}

export type Connection = Pick<Transport, keyof Transport>;

interface HttpResponse {
  status: number;
  headers: Dispatcher.ResponseData['headers'];
  text: string;
}

interface TransportOptions {
  access: Access;
  credentials: CredentialSource;
  network: Network;
  timeoutMs: number;
}

/** HTTP to one API server: credentials, deadlines, retries and errors. */
export class Transport {
  readonly server: string;
  readonly #origin: string;
  readonly #prefix: string;
  readonly #credentials: CredentialSource;
  readonly #pools: Pools;
  readonly #timeoutMs: number;
  /** Requests queue here and not in the pool, so that waiting for a turn does not count against a deadline. */
  readonly #limit = pLimit(CONNECTIONS);
  #closed = false;
  #clockOffsetMs = 0;

  constructor({ access, credentials, network, timeoutMs }: TransportOptions) {
    this.server = access.server;
    const { origin, pathname } = new URL(access.server);
    this.#origin = origin;
    this.#prefix = pathname === '/' ? '' : pathname;
    this.#credentials = credentials;
    this.#pools = new Pools(network, access.cluster);
    this.#timeoutMs = timeoutMs;
  }

  get closed(): boolean {
    return this.#closed;
  }

  /** How far the server's clock is ahead of this machine's, as its answers have shown. */
  get clockOffsetMs(): number {
    return this.#clockOffsetMs;
  }

  async request(request: ApiRequest): Promise<JsonObject> {
    const { status, headers, text } = await this.#sendWithRetries(request);
    if (request.onWarning) for (const warning of warningsIn(headers.warning)) request.onWarning(warning);
    if (status >= 300) throw this.#refusal(status, text);
    const body = parseObject(text);
    if (!body) throw this.#unreachable('its answer is not JSON; check that the address is that of an API server');
    return body;
  }

  /** The body of a long answer. Both it and the wait for it fail after `idleMs` of silence. */
  async stream(path: string, accept: string, idleMs: number, signal: AbortSignal, as?: string): Promise<Readable> {
    const credentials = await this.#credentials.current();
    let refusal: Error;
    try {
      const { statusCode, body } = await this.#poolsFor(credentials).watches.request({
        ...this.#dispatchOptions({ method: 'GET', path, accept, as }, credentials),
        headersTimeout: idleMs,
        bodyTimeout: idleMs,
        signal,
      });
      if (statusCode === 200) return body;
      if (statusCode === 401) this.#credentials.discard(credentials);
      refusal = this.#refusal(statusCode, await body.text());
    } catch (error) {
      throw this.connectionFailure(error);
    }
    throw refusal;
  }

  /** Sends another program's request over our connection. That program decides about deadlines and retries. */
  async forward(request: ForeignRequest): Promise<ForeignAnswer> {
    for (let renewed = false; ; renewed = true) {
      const credentials = await this.#credentials.current();
      const headers = withIdentity(request, credentials.headers);
      const answer = await relay(this.#poolsFor(credentials).watches, this.#origin, {
        ...request,
        path: this.#prefix + request.path,
        headers,
      }).catch((error: unknown) => {
        throw this.connectionFailure(error);
      });
      if (answer.status !== 401 || renewed) return answer;
      this.#credentials.discard(credentials);
      answer.body.resume();
    }
  }

  connectionFailure(error: unknown): UnreachableError {
    if (error instanceof UnreachableError) return error;
    // A kubeconfig that names an authority is trusted alone, so that is where the fix belongs.
    const reason = describeNetworkError(error).replace('with --ca-file', "as the kubeconfig's certificate-authority");
    return this.#unreachable(reason, error);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#pools.destroy();
  }

  async #sendWithRetries(request: ApiRequest): Promise<HttpResponse> {
    const { idempotent = true, retries = RETRIES, signal } = request;
    let renewed = false;
    for (let failures = 0; ; failures++) {
      let pause = backoffMs(failures, 100, LONGEST_PAUSE_MS, 0.5);
      try {
        const answer = await this.#limit(() => this.#send(request));
        if (answer.status === 401 && !renewed) {
          renewed = true;
          continue;
        }
        const retryAfter = retryAfterMs(answer.headers['retry-after']?.toString(), Date.now());
        // A bare 503 can come from a gateway after the server has done the work.
        const busy = answer.status === 429 || (answer.status === 503 && (idempotent || retryAfter !== undefined));
        if (!busy || failures >= retries) return answer;
        pause += Math.min(retryAfter ?? 0, LONGEST_PAUSE_MS);
      } catch (error) {
        if (!idempotent || failures >= retries || !wasReset(error)) throw error;
      }
      await sleep(pause, undefined, { signal });
    }
  }

  async #send(request: ApiRequest): Promise<HttpResponse> {
    const credentials = await this.#credentials.current();
    const { timeoutMs = this.#timeoutMs, signal } = request;
    signal?.throwIfAborted();
    // undici takes an emitter as a signal, which is far cheaper to make than an AbortController.
    const stop = Object.assign(new EventEmitter(), { late: false });
    const abort = (): boolean => stop.emit('abort');
    const deadline = setTimeout(() => {
      stop.late = true;
      abort();
    }, timeoutMs);
    signal?.addEventListener('abort', abort, { once: true });
    try {
      const pool = this.#poolsFor(credentials).requests;
      const options = { ...this.#dispatchOptions(request, credentials), headersTimeout: 0, bodyTimeout: 0 };
      const sentAt = Date.now();
      const { statusCode, headers, body } = await pool.request({ ...options, signal: stop });
      if (statusCode < 300 || statusCode === 404) this.#readClock(String(headers.date), sentAt);
      if (statusCode === 401) this.#credentials.discard(credentials);
      return { status: statusCode, headers, text: await body.text() };
    } catch (error) {
      if (!stop.late) throw this.connectionFailure(error);
      throw this.#unreachable(`no answer within ${formatDuration(timeoutMs)}; check the network and the server's load`);
    } finally {
      clearTimeout(deadline);
      signal?.removeEventListener('abort', abort);
    }
  }

  /** A Date header gives only the second, so the offset moves no further than it must. Clocks that agree keep 0. */
  #readClock(header: string, sentAt: number): void {
    const date = Date.parse(header);
    if (Number.isNaN(date)) return;
    this.#clockOffsetMs = Math.min(Math.max(this.#clockOffsetMs, date - Date.now()), date + 1000 - sentAt);
  }

  #poolsFor({ tls }: Credentials): ReturnType<Pools['for']> {
    if (this.#closed) throw this.#unreachable('the client is closed');
    return this.#pools.for(tls);
  }

  #dispatchOptions(request: ApiRequest, credentials: Credentials): Dispatcher.RequestOptions {
    const { method, path, accept = 'application/json', body, as } = request;
    const headers: HeaderMap = { ...identityOf(credentials.headers, as), accept, 'user-agent': 'tenantry' };
    if (body) headers['content-type'] = body.type;
    return { origin: this.#origin, path: this.#prefix + path, method, headers, body: body?.text };
  }

  #refusal(status: number, text: string): Error {
    if (status === 401) {
      return new UnreachableError(
        `the cluster at ${this.server} refuses the credentials (401); log in again, or choose another --context`,
      );
    }
    if (status < 400) return this.#unreachable(`it redirects (${status}); give the API server's own address`);
    return errorFromResponse(status, text);
  }

  #unreachable(reason: string, cause?: unknown): UnreachableError {
    return new UnreachableError(`cannot reach the cluster at ${this.server}: ${reason}`, { cause });
  }
}

function wasReset(error: unknown): boolean {
  return error instanceof Error && (RESET_CODES.includes(textAt(error, 'code') ?? '') || wasReset(error.cause));
}

/** Each has the form `299 - "text"`, and a proxy may join several with commas. */
function warningsIn(header: string | string[] = []): string[] {
  const text = Buffer.from([header].flat().join(), 'latin1').toString();
  return [...text.matchAll(/299 \S+ "((?:[^"\\]|\\.)*)"/g)].map(([, quoted = '']) => quoted.replace(/\\(.)/g, '$1'));
}
