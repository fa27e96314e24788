import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { readFile, stat, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { createNetwork } from '@tenantry/net';
import { createTempDirectory } from '@tenantry/sandbox';
import { afterAll, expect, test } from 'vitest';
import { findAccess } from '../api/kubeconfig.ts';
import { logIn, logOut } from './login.ts';

const TOKEN = 'sha256~demo-token';
const TOKEN_PATH =
  '/apis/oauth.openshift.io/v1/useroauthaccesstokens/sha256~fEPvWuIdQ84nQ_dwxo4k3vGkPuL0FtJDhBDIr3ry_yw';
const basic = (pair) => `Basic ${Buffer.from(pair).toString('base64')}`;
const oauth = { issuer: '', challenge: '', live: false };

/** Stands in for OpenShift's API and OAuth servers, by their documented flow. */
async function answer({ method, url, headers }, body) {
  const { pathname, searchParams: query } = new URL(url, server);
  if (pathname === '/.well-known/oauth-authorization-server') {
    return [
      200,
      {},
      { authorization_endpoint: `${oauth.issuer}/oauth/authorize`, token_endpoint: `${oauth.issuer}/oauth/token` },
    ];
  }
  if (pathname === '/oauth/authorize' && query.get('client_id') === 'openshift-challenging-client') {
    if (headers.authorization !== basic('developer:pä:ss') || !headers['x-csrf-token']) return [401];
    oauth.challenge = query.get('code_challenge');
    return [302, { location: `/oauth/token/implicit?code=once&state=${query.get('state')}` }];
  }
  if (
    method === 'POST' &&
    pathname === '/oauth/token' &&
    headers.authorization === basic('openshift-challenging-client:')
  ) {
    const form = new URLSearchParams(body);
    const proof = createHash('sha256').update(form.get('code_verifier')).digest('base64url');
    oauth.live =
      form.get('code') === 'once' && form.get('grant_type') === 'authorization_code' && proof === oauth.challenge;
    return oauth.live ? [200, {}, { access_token: TOKEN }] : [400];
  }
  if (method !== 'DELETE' || pathname !== TOKEN_PATH || headers.authorization !== `Bearer ${TOKEN}`) return [404];
  oauth.live = false;
  return [200];
}

const listener = createServer(async (request, response) => {
  const [status, headers, body] = await answer(request, await text(request));
  response.writeHead(status, headers).end(JSON.stringify(body));
}).listen(0, '127.0.0.1');
await once(listener, 'listening');
const server = `http://127.0.0.1:${listener.address().port}`;
const [directory, network] = [await createTempDirectory('login'), createNetwork({ env: {} })];
afterAll(async () => {
  await Promise.all([network.close(), directory.remove()]);
  listener.close();
});

function optionsFor(name, issuer = server) {
  oauth.issuer = issuer;
  return {
    server,
    network,
    env: {},
    kubeconfig: `${directory.path}/${name}`,
    username: 'developer',
    password: 'pä:ss',
  };
}

test('logging in twice and out keeps the rest of the kubeconfig, and revokes the token', async () => {
  const options = optionsFor('existing');
  await writeFile(
    options.kubeconfig,
    `# Mine\nclusters:\n  - name: lab\n    cluster: {server: "${server}/"}\nusers:\n  - name: other\n    user: {token: theirs}\ncontexts:\n`,
  );
  await logIn(options);
  expect(await logIn({ ...options, server: undefined })).toMatchObject({ context: 'default/lab/developer' });
  expect(await findAccess(options)).toMatchObject({ server, user: { token: TOKEN } });
  expect((await readFile(options.kubeconfig, 'utf8')).split(TOKEN)).toHaveLength(2);
  expect((await stat(options.kubeconfig)).mode & 0o777).toBe(0o600);

  await logOut(options);
  expect(oauth.live).toBe(false);
  const left = await readFile(options.kubeconfig, 'utf8');
  expect([left.includes(TOKEN), left.includes('# Mine'), left.includes('theirs')]).toEqual([false, true, true]);
  await expect(logOut(options)).rejects.toThrow('has no token');
});

test('a cluster whose name an earlier file gives to another server does not send that one the token', async () => {
  const [first, second] = [`${directory.path}/first`, `${directory.path}/second`];
  await writeFile(first, 'clusters: [{name: cluster, cluster: {server: "https://other.invalid"}}]');
  await writeFile(second, `clusters: [{name: cluster, cluster: {server: "${server}"}}]`);
  const options = { ...optionsFor(''), kubeconfig: undefined, env: { KUBECONFIG: `${first}:${second}` } };
  await logIn(options);
  expect(await findAccess(options)).toMatchObject({ server, user: { token: TOKEN } });
});

test('a first login makes the file, and a wrong password makes nothing', async () => {
  const options = optionsFor('new/config');
  await expect(logIn({ ...options, password: 'wrong' })).rejects.toThrow('refused that user name or password');
  await expect(stat(options.kubeconfig)).rejects.toThrow('ENOENT');
  await logIn(options);
  expect((await findAccess(options)).user.token).toBe(TOKEN);
});

test('a token that the server will not revoke stays', async () => {
  const options = optionsFor('foreign');
  await logIn(options);
  await writeFile(options.kubeconfig, (await readFile(options.kubeconfig, 'utf8')).replace(TOKEN, 'of-an-account'));
  await expect(logOut(options)).rejects.toThrow('did not revoke the token');
  expect((await findAccess(options)).user.token).toBe('of-an-account');
});

test('the password is not sent to an OAuth server without TLS', async () => {
  await expect(logIn(optionsFor('plain', 'ftp://127.0.0.1:1'))).rejects.toThrow('only over https');
});
