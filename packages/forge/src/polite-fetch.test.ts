import { expect, it } from 'vitest';
import { createPoliteFetch } from './polite-fetch.ts';
import { rateLimitWait } from './rate-limit.ts';

const API = 'https://forge.example/api';
const answer = (status, headers = {}, body = null) => new Response(body, { status, headers });

function setUp(respond, options = {}) {
  const sent = [];
  async function fetch(url, init) {
    sent.push({ url: String(url), headers: new Headers(init.headers) });
    return respond(sent.length, init);
  }
  return { sent, fetch: createPoliteFetch({ network: { fetch }, apiUrl: API, ...options }) };
}

const NOW = 1_800_000_000_000;
it.each([
  [429, { 'retry-after': '7', 'ratelimit-reset': '9' }, '', 7000],
  [429, { 'retry-after': new Date(NOW + 5000).toUTCString() }, '', 5000],
  [429, { 'ratelimit-reset': '1800000009' }, '', 9000],
  [403, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1800000020' }, '', 20_000],
  [403, { 'x-ratelimit-remaining': '9', 'x-ratelimit-reset': '1800003000' }, 'secondary rate limit', 60_000],
  [403, {}, 'forbidden', undefined],
])('reads the wait from %i %j', (status, headers, body, wait) => {
  expect(rateLimitWait(status, new Headers(headers), Buffer.from(body), NOW)).toBe(wait);
});

it('fails on a long wait with its end, and sends nothing more', async () => {
  const { fetch, sent } = setUp(() => answer(429, { 'retry-after': '900' }));
  await expect(fetch(API)).rejects.toThrow(/until \d{4}-/);
  await expect(fetch(API, { method: 'POST' })).rejects.toThrow(/until \d{4}-/);
  expect(sent).toHaveLength(1);
});

it.each([
  ['GET', 4],
  ['POST', 1],
  ['PUT', 1],
])('sends a failing %s %i times', async (method, times) => {
  const { fetch, sent } = setUp(() => answer(502));
  expect((await fetch(API, { method })).status).toBe(502);
  expect(sent).toHaveLength(times);
});

it('writes one at a time, also after a failure', async () => {
  const events = [];
  const { fetch } = setUp(async (n) => {
    events.push(`start ${n}`);
    await new Promise(setImmediate);
    events.push(`end ${n}`);
    return answer(n === 1 ? 401 : 201);
  });
  await Promise.allSettled([fetch(API, { method: 'POST' }), fetch(API, { method: 'POST' })]);
  expect(events).toEqual(['start 1', 'end 1', 'start 2', 'end 2']);
});

it('revalidates by ETag, and forgets the oldest answer', async () => {
  const { fetch, sent } = setUp((n) => (n === 2 ? answer(304) : answer(200, { etag: 'e' }, `body ${n}`)), {
    cacheBytes: 5000,
  });
  const bodies = [];
  for (const path of ['a', 'a', 'b', 'a']) bodies.push(await (await fetch(`${API}/${path}`)).text());
  expect(bodies).toEqual(['body 1', 'body 1', 'body 3', 'body 4']);
  expect(sent.map(({ headers }) => headers.get('if-none-match'))).toEqual([null, 'e', null, null]);
});

it('follows a redirect within the forge only', async () => {
  const { fetch, sent } = setUp((n) => answer(301, { location: n === 1 ? '/api/new' : 'https://other.example/' }));
  await expect(fetch(API)).rejects.toThrow('points to https://other.example');
  expect(sent.map(({ url }) => url)).toEqual([API, `${API}/new`]);
});

it('stops at the size cap, the deadline and the signal', async () => {
  await expect(setUp(() => answer(200, {}, 'large'), { largestBytes: 4 }).fetch(API)).rejects.toThrow('4 bytes');
  const hang = (_, { signal }) => new Promise((_resolve, reject) => signal.addEventListener('abort', reject));
  await expect(setUp(hang, { deadlineMs: 10 }).fetch(API)).rejects.toMatchObject({ name: 'UnreachableError' });
  const { fetch } = setUp(() => answer(429, { 'retry-after': '50' }), { signal: AbortSignal.timeout(20) });
  await expect(fetch(API)).rejects.toThrow(/abort/);
});
