import { expect, it } from 'vitest';
import { locate, parseRemote } from './locate.ts';
import { openForge } from './open.ts';
import { probeForge } from './probe.ts';

it.each([
  ['github', 'git@github.com:o/r.git', undefined, 'https://api.github.com', 'o/r'],
  ['github', 'ssh://git@ssh.github.com:443/o/r', undefined, 'https://api.github.com', 'o/r'],
  ['github', 'https://acme.ghe.com/o/r', undefined, 'https://api.acme.ghe.com', 'o/r'],
  ['github', 'https://me:pw@git.example/o/r.git/', undefined, 'https://git.example/api/v3', 'o/r'],
  ['gitlab', 'https://gitlab.com/a/b/c.git', undefined, 'https://gitlab.com/api/v4', 'a/b/c'],
  ['gitlab', 'https://git.example/lab/a/b', 'https://git.example/lab/', 'https://git.example/lab/api/v4', 'a/b'],
  ['gitea', 'http://git.example:3000/tea/o/r', undefined, 'http://git.example:3000/tea/api/v1', 'o/r'],
  ['gitea', 'ssh://git@ssh.example:22/tea/r', 'https://git.example/tea', 'https://git.example/tea/api/v1', 'tea/r'],
])('finds %s from %s', (name, repoUrl, forgeUrl, apiUrl, repository) => {
  expect(locate(name, parseRemote(repoUrl, forgeUrl))).toMatchObject({ apiUrl, repository });
});

it.each(['/srv/a:b/r.git', '../r', 'file:///srv/o/r', 'git@git.example:o/r'])(
  'opens nothing for %s',
  async (repoUrl) => {
    expect(await openForge({ repoUrl, credentials: { token: 't' }, network: {} })).toBeUndefined();
  },
);

it.each([
  ['gitea', 'v1', 403, {}, '{"message":"Only signed in user is allowed to call APIs."}'],
  ['github', 'v3', 401, { 'x-github-enterprise-version': '3.17.0' }, ''],
  ['gitlab', 'v4', 401, {}, '{"message":"401 Unauthorized"}'],
  [undefined, 'v1', 200, {}, '<html>'],
])('probes its way to %s', async (name, version, status, headers, body) => {
  const fetch = async (url) =>
    url.includes(`/api/${version}/`) ? new Response(body, { status, headers }) : new Response('', { status: 404 });
  expect(await probeForge(parseRemote('https://git.example/o/r'), { fetch })).toBe(name);
});
