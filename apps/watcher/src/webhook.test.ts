import { createHmac } from 'node:crypto';
import { request as httpRequest } from 'node:http';
import { LIMITS } from '@tenantry/model';
import { fastify } from 'fastify';
import { expect, onTestFinished, test, vi } from 'vitest';
import { webhookRoute } from './webhook.ts';

const KEY = Buffer.from('0123456789abcdef');
const SECRET = `whsec_${KEY.toString('base64')}`;
/** Not JSON, which must not matter. */
const BODY = '{"ref": ';

const hmac = (key, text, encoding) => createHmac('sha256', key).update(text).digest(encoding);
const standard = (key, time) => ({
  'webhook-id': 'id',
  'webhook-timestamp': String(time),
  'webhook-signature': `v1,old v1,${hmac(key, `id.${time}.${BODY}`, 'base64')}`,
});
const now = () => Math.floor(Date.now() / 1000);

async function deliver(options, headers, payload = BODY) {
  let hints = 0;
  const server = fastify().register(webhookRoute({ secret: SECRET, ...options, onHint: () => hints++ }));
  const request = { method: 'POST', url: '/webhook', payload };
  const { statusCode } = await server.inject({
    ...request,
    headers: { 'content-type': 'application/json', ...headers },
  });
  return [statusCode, hints];
}

test.each([
  ['gitea', (secret) => ({ 'x-gitea-signature': hmac(secret, BODY, 'hex') })],
  ['github', (secret) => ({ 'x-hub-signature-256': `sha256=${hmac(secret, BODY, 'hex')}` })],
  ['gitlab', (secret) => ({ 'x-gitlab-token': secret })],
  ['gitlab', (secret) => standard(secret === SECRET ? KEY : secret, now())],
])('%s: only the right secret gives a hint', async (forge, sign) => {
  expect(await deliver({ forge }, sign(SECRET))).toEqual([202, 1]);
  expect(await deliver({}, sign(SECRET))).toEqual([202, 1]);
  expect(await deliver({ forge }, sign('wrong'))).toEqual([401, 0]);
  expect(await deliver({ forge: forge === 'gitea' ? 'github' : 'gitea' }, sign(SECRET))).toEqual([401, 0]);
  expect(await deliver({ forge, secret: undefined }, sign(''))).toEqual([403, 0]);
});

test('an unsigned, changed, stale or huge delivery is refused', async () => {
  expect(await deliver({}, {})).toEqual([401, 0]);
  expect(await deliver({}, standard(KEY, now()), '{}')).toEqual([401, 0]);
  expect(await deliver({}, standard(KEY, now() - 3600))).toEqual([401, 0]);
  expect(await deliver({}, { 'x-gitlab-token': SECRET }, Buffer.alloc(26 * 2 ** 20))).toEqual([413, 0]);
});

test('a flood of unsigned and forged deliveries does not shut out the signed ones', async () => {
  let hints = 0;
  const route = webhookRoute({ secret: SECRET, forge: 'gitea', onHint: () => hints++ });
  const server = fastify({ forceCloseConnections: true }).register(route);
  const url = `${await server.listen({ host: '127.0.0.1', port: 0 })}/webhook`;
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now());
  onTestFinished(() => (clock.mockRestore(), server.close()));
  /** With `open`, the body is of no stated length and never ends. */
  const post = (signature, body, { open = false } = {}) =>
    new Promise((resolve, reject) => {
      const headers = { 'content-type': 'application/json', ...(signature && { 'x-gitea-signature': signature }) };
      const request = httpRequest(url, { method: 'POST', headers }, (answer) => resolve(answer.resume().statusCode));
      request.on('error', reject)[open ? 'write' : 'end'](body);
    });
  const signed = (body, options) => post(hmac(SECRET, body, 'hex'), body, options);
  const large = Buffer.alloc(LIMITS.webhookBytesInFlood + 1);

  expect(await post(undefined, BODY, { open: true })).toBe(401);
  for (let count = 1; count < LIMITS.webhookRefusalsPerMinute; count++) expect(await post('0', BODY)).toBe(401);
  const flood = Array.from({ length: 40 }, (_, index) => post(index % 2 ? '0' : undefined, BODY));
  expect(await Promise.all([signed(BODY), ...flood, signed(BODY)])).toEqual([202, ...flood.map(() => 429), 202]);
  expect(await signed(large, { open: true })).toBe(429);

  clock.mockReturnValue(Date.now() + 60_000);
  expect([await signed(large), await post('0', BODY), hints]).toEqual([202, 401, 3]);
});

test.each([
  ['{"repository": {"full_name": "pay/app"}}', 'pay/app'],
  ['{"project": {"path_with_namespace": "org/pay/app"}, "repository": {"name": "app"}}', 'org/pay/app'],
  [`payload=${encodeURIComponent('{"repository": {"full_name": "pay/app"}}')}`, 'pay/app'],
  ['{"repository": {"full_name": 1}}', undefined],
  ['null', undefined],
  [BODY, undefined],
])('%s is about %s', async (payload, repository) => {
  const onHint = vi.fn();
  const server = fastify().register(webhookRoute({ secret: SECRET, forge: 'gitlab', onHint }));
  const headers = { 'content-type': 'application/json', 'x-gitlab-token': SECRET };
  await server.inject({ method: 'POST', url: '/webhook', headers, payload });
  expect(onHint.mock.calls).toEqual([[repository]]);
});
