import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { fastify } from 'fastify';
import { expect, onTestFinished, test } from 'vitest';
import { webFilesRoute } from './web-files.ts';

async function serve(files: Record<string, string>) {
  const dist = await mkdtemp(join(tmpdir(), 'tenantry-web-'));
  onTestFinished(() => rm(dist, { recursive: true }));
  await mkdir(join(dist, 'web/assets'), { recursive: true });
  for (const [path, text] of Object.entries(files)) await writeFile(join(dist, path), text);
  return fastify().register(webFilesRoute(pathToFileURL(join(dist, 'web/'))));
}

test('the page is asked for each time and under a strict policy, and its assets are kept', async () => {
  const server = await serve({ 'web/index.html': '<p>', 'web/assets/index-a_1.js': 'run()' });
  const page = await server.inject('/');
  expect(page).toMatchObject({ body: '<p>', headers: { 'cache-control': 'no-cache' } });
  expect(page.headers['content-security-policy']).toMatch(/^default-src 'none'; script-src 'self';/);
  expect(await server.inject('/assets/index-a_1.js')).toMatchObject({
    body: 'run()',
    headers: { 'content-type': 'text/javascript; charset=utf-8', 'cache-control': 'max-age=31536000, immutable' },
  });
});

test('nothing else is served, and no refusal is kept', async () => {
  const server = await serve({ 'tenantry.js': '', 'web/assets/.draft-1': '', 'web/assets/notes.txt': '' });
  for (const name of ['gone.js', '.draft-1', 'notes.txt', '..%2F..%2Ftenantry.js', '%252e%252e%2F..%2Ftenantry.js']) {
    const { statusCode, headers } = await server.inject(`/assets/${name}`);
    expect([name, statusCode, headers['cache-control']]).toEqual([name, 404, undefined]);
  }
  expect(await server.inject('/')).toMatchObject({ statusCode: 404, body: expect.stringContaining('npm run build') });
});
