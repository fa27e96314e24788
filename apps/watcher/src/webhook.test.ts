import { createHmac } from 'node:crypto';
import { fastify } from 'fastify';
import { expect, test } from 'vitest';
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
