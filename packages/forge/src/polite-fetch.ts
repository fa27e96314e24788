import { setTimeout as sleep } from 'node:timers/promises';
import { backoffMs, UnreachableError, withAnySignal } from '@tenantry/model';
import { describeNetworkError, isRedirect, type Network, readBody } from '@tenantry/net';
import { LRUCache } from 'lru-cache';
import type { Allowance } from './allowance.ts';
import { ForgeError } from './forge-error.ts';
import { rateLimitWait } from './rate-limit.ts';

export interface PoliteFetchOptions {
  network: Pick<Network, 'fetch'>;
  /** Nothing is sent to any other origin. */
  apiUrl: string;
  signal?: AbortSignal | undefined;
  writeGapMs?: number;
  deadlineMs?: number;
  largestBytes?: number;
  cacheBytes?: number;
  allowance?: Allowance | undefined;
}

interface Outgoing {
  url: URL;
  method: string;
  headers: Headers;
  body: Buffer | null;
  signal: AbortSignal;
}

/** A response that has been read whole. */
interface HttpResponse {
  status: number;
  headers: Headers;
  body: Buffer;
}

const MIB = 1024 * 1024;
/** Allows for a cached answer's key and headers, which also bounds the number of answers. */
const ENTRY_OVERHEAD_BYTES = 4096;
const RETRIES = 3;
const MAX_REDIRECTS = 3;
const LONGEST_PAUSE_MS = 60_000;
const FIRST_BACKOFF_MS = 250;
/** Not PUT: GitHub and GitLab merge with it, and a repeat would report a merge that landed as refused. */
const REPEATABLE = ['GET', 'HEAD', 'PATCH'];

/**
 * The fetch that every forge client uses. It throws UnreachableError for a network failure, a 401 and a rate limit
 * that it cannot wait out. Other refusals are returned, as only the client knows what they mean.
 */
export function createPoliteFetch(options: PoliteFetchOptions): typeof fetch {
  const { network, writeGapMs = 0, deadlineMs = 30_000, largestBytes = 32 * MIB, cacheBytes = 16 * MIB } = options;
  const { origin } = new URL(options.apiUrl);
  // Answers to revalidate by their ETag.
  const cache = new LRUCache<string, HttpResponse>({
    maxSize: cacheBytes,
    sizeCalculation: ({ body }) => body.length + ENTRY_OVERHEAD_BYTES,
  });
  let limitedUntil = 0;
  let nextWriteAt = 0;
  let lastWrite: Promise<unknown> = Promise.resolve();

  async function exchange({ url, method, headers, body, signal }: Outgoing): Promise<HttpResponse> {
    signal.throwIfAborted();
    const deadline = new AbortController();
    const timer = setTimeout(() => {
      deadline.abort();
    }, deadlineMs);
    try {
      return await withAnySignal([signal, deadline.signal], async (either) => {
        const response = await network.fetch(url, {
          method,
          headers: [...headers],
          body,
          redirect: 'manual',
          signal: either,
        });
        const received = await readBody(response, largestBytes);
        if (!received) throw new ForgeError(response.status, `more than ${largestBytes} bytes came`);
        return { status: response.status, headers: new Headers([...response.headers]), body: received };
      });
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ForgeError) throw error;
      const cause = deadline.signal.aborted ? `no answer in ${deadlineMs / 1000} s` : describeNetworkError(error);
      throw new UnreachableError(`Cannot reach the forge at ${origin}: ${cause}`);
    } finally {
      clearTimeout(timer);
    }
  }

  /** A renamed repository redirects. Fetch itself would take GitLab's token header to any host. */
  async function follow(request: Outgoing): Promise<HttpResponse> {
    let { url } = request;
    for (let hops = 0; ; hops++) {
      if (url.origin !== origin) {
        throw new UnreachableError(
          `The forge at ${origin} points to ${url.origin}. If that is right, set --forge-url.`,
        );
      }
      options.allowance?.require();
      const answer = await exchange({ ...request, url });
      options.allowance?.spend(!isRead(request) && !isQuery(request), answer);
      const location = answer.headers.get('location');
      if (location === null || !isRedirect(answer.status)) return answer;
      if (hops === MAX_REDIRECTS || (answer.status < 307 && !isRead(request))) {
        throw new ForgeError(answer.status, `${url.pathname} has moved. Use the repository's present URL`);
      }
      url = new URL(location, url);
    }
  }

  async function persist(request: Outgoing): Promise<HttpResponse> {
    const limited = (): UnreachableError =>
      new UnreachableError(`The forge at ${origin} limits our requests until ${new Date(limitedUntil).toISOString()}.`);
    for (let attempt = 0; ; attempt++) {
      while (limitedUntil > Date.now()) {
        if (limitedUntil - Date.now() > LONGEST_PAUSE_MS) throw limited();
        await pauseUntil(limitedUntil, request.signal);
      }
      const answer = await follow(request);
      const wait = rateLimitWait(answer.status, answer.headers, answer.body, Date.now());
      if (wait !== undefined) {
        limitedUntil = Math.max(limitedUntil, Date.now() + wait);
        if (attempt === RETRIES) throw limited();
      } else if (
        answer.status >= 500 &&
        attempt < RETRIES &&
        (REPEATABLE.includes(request.method) || isQuery(request))
      ) {
        await pauseUntil(Date.now() + backoffMs(attempt, FIRST_BACKOFF_MS), request.signal);
      } else {
        return answer;
      }
    }
  }

  async function read(request: Outgoing): Promise<HttpResponse> {
    const key = `${request.method} ${request.url.href} ${request.headers.get('accept') ?? ''}`;
    const known = cache.get(key);
    if (known) request.headers.set('if-none-match', known.headers.get('etag') ?? '');
    let answer = await persist(request);
    if (known && answer.status === 304) {
      // A full page can stay the same while another appears behind it, so fresh headers win.
      const headers = new Headers(known.headers);
      for (const [name, value] of answer.headers) if (!name.startsWith('content-')) headers.set(name, value);
      answer = { ...known, headers };
    }
    if (answer.status === 200 && answer.headers.has('etag')) cache.set(key, answer);
    else cache.delete(key);
    return answer;
  }

  function write(request: Outgoing): Promise<HttpResponse> {
    const turn = lastWrite.then(async () => {
      await pauseUntil(nextWriteAt, request.signal);
      return persist(request).finally(() => (nextWriteAt = Date.now() + writeGapMs));
    });
    lastWrite = turn.catch(() => undefined);
    return turn;
  }

  function send(request: Outgoing): Promise<HttpResponse> {
    return (isRead(request) ? read : isQuery(request) ? persist : write)(request);
  }

  return async (input, init) => {
    const given = new Request(input, init);
    const request = {
      url: new URL(given.url),
      method: given.method,
      headers: new Headers(given.headers),
      body: given.body && Buffer.from(await given.arrayBuffer()),
    };
    const { status, headers, body } = await withAnySignal([init?.signal ?? given.signal, options.signal], (signal) =>
      send({ ...request, signal }),
    );
    if (status === 401) {
      throw new UnreachableError(`The forge at ${origin} refuses our credentials. Check that they have not expired.`);
    }
    const response = new Response(body.length > 0 ? body : null, { status, headers });
    // Octokit's paging reads it.
    return Object.defineProperty(response, 'url', { value: given.url });
  };
}

function isRead({ method }: Outgoing): boolean {
  return method === 'GET' || method === 'HEAD';
}

/** GraphQL reads with a POST. */
function isQuery({ url, body }: Outgoing): boolean {
  return url.pathname.endsWith('/graphql') && String(body).startsWith('{"query":"query');
}

async function pauseUntil(time: number, signal: AbortSignal): Promise<void> {
  if (time > Date.now()) await sleep(time - Date.now(), undefined, { signal });
}
