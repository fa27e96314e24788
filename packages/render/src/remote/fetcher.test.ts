import { once } from 'node:events';
import { readdir, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { writeYaml } from '@tenantry/model';
import { createNetwork } from '@tenantry/net';
import { createTempDirectory } from '@tenantry/sandbox';
import tar from 'tar-stream';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test, vi } from 'vitest';
import { ChartIndex } from './chart-index.ts';
import { sha256Of } from './digest.ts';
import { ChartFetcher } from './fetcher.ts';
import { chooseVersion } from './versions.ts';

const LOGIN = `Basic ${btoa('me:canary')}`;
const network = createNetwork({ env: {} });
let [routes, requests, cacheDirectory, scratch, archive, caches] = [{}, [], '', undefined, undefined, 0];

/** One loopback server plays every host, so that schemes and names can differ. */
const server = createServer((request, response) => {
  const url = request.headers['x-url'];
  requests.push(`${url}${request.headers.authorization ? ` ${request.headers.authorization}` : ''}`);
  const route = routes[url] ?? routes[url.split('?')[0]];
  if (typeof route === 'function') route(response, request.headers.authorization);
  else response.writeHead(route === undefined ? 404 : 200).end(route);
});
const toServer = (url, init) =>
  network.fetch(`http://127.0.0.1:${server.address().port}`, {
    ...init,
    headers: { ...init.headers, 'x-url': url.href },
  });

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  scratch = await createTempDirectory('charts');
  archive = await pack([{ name: 'shop/values.yaml' }, { name: 'shop/.helmignore' }]);
});
beforeEach(() => void ([routes, requests, cacheDirectory] = [{}, [], join(scratch.path, String(++caches))]));
afterEach(() => vi.useRealTimers());
afterAll(async () => {
  await Promise.all([network.close(), scratch.remove()]);
  server.close();
});

async function pack(entries) {
  const packer = tar.pack();
  for (const header of [{ name: 'shop/Chart.yaml' }, ...entries])
    packer.entry(header, header.type ? undefined : 'a: 1');
  packer.finalize();
  return gzipSync(await buffer(packer));
}

const answer = (status, headers) => (response) => response.writeHead(status, headers).end('canary');
const redirect = (location) => answer(302, { location });
const configOf = (logins) => ({
  TENANTRY_REGISTRY_CONFIG: JSON.stringify({
    auths: Object.fromEntries(logins.map((host) => [host, { auth: btoa('me:canary') }])),
  }),
});

function fetcherOf(env = {}, timeoutMs = undefined) {
  const fetcher = new ChartFetcher(env, { network: { fetch: toServer }, cacheDirectory, timeoutMs });
  return async (reference = {}, base = undefined) => {
    const pulls = [{ reference: { ...SHOP, ...reference }, source: { file: 'a.yaml', line: 3, column: 1 } }];
    const { chart, state, diagnostics } = await fetcher.fetch(
      { type: 'remote', digest: '', files: new Map(), pulls },
      base,
    );
    const message = diagnostics.map((diagnostic) => diagnostic.message).join();
    expect(message).not.toMatch(new RegExp(`canary|${LOGIN}`));
    return { state: state ?? 'fetched', message, chart };
  };
}

const SHOP = { repo: 'https://a.test/c', name: 'shop', version: '1.0.0' };
const OCI = { repo: 'oci://r.test/c' };
const INDEX = 'https://a.test/c/index.yaml';
const faulty = (state, text) => ({ state, message: expect.stringContaining(text) });

function publish({ url = 'shop.tgz', content = archive, versions = ['1.0.0'], digest = sha256Of(content) } = {}) {
  const shop = versions.map((version) => ({ digest, urls: [url], version }));
  routes[INDEX] = writeYaml({ apiVersion: 'v1', entries: { shop } });
  routes[new URL(url, INDEX).href] = content;
}

/** As the distribution specification has it. */
function push({ challenge = '', accepted = undefined, origin = 'https://r.test' } = {}) {
  const digest = `sha256:${sha256Of(archive)}`;
  const manifest = JSON.stringify({
    layers: [{ mediaType: 'application/vnd.cncf.helm.chart.content.v1.tar+gzip', digest }],
  });
  const guarded = (route) => (response, authorization) =>
    authorization === accepted ? route(response) : answer(401, { 'www-authenticate': challenge })(response);
  routes[`${origin}/v2/c/shop/manifests/1.0.0`] = guarded((response) => response.end(manifest));
  routes[`${origin}/v2/c/shop/blobs/${digest}`] = guarded(redirect('https://cdn.test/blob?signature=canary'));
  routes['https://cdn.test/blob'] = archive;
  return manifest;
}

test('a chart is fetched once for all who ask, and a restart needs no server', async () => {
  publish();
  const fetch = fetcherOf();
  const [first] = await Promise.all(Array.from({ length: 1000 }, () => fetch()));
  expect([...first.chart.fetched[0].keys()]).toEqual(['Chart.yaml', 'values.yaml']);
  expect((await fetch()).chart.digest).toBe(first.chart.digest);
  expect((await fetcherOf()()).chart.digest).toBe(first.chart.digest);
  expect(requests).toEqual([INDEX, 'https://a.test/c/shop.tgz']);

  await writeFile(join(cacheDirectory, `${sha256Of(archive)}.tgz`), await pack([]));
  expect((await fetcherOf()()).chart.digest).toBe(first.chart.digest);
  expect(requests).toHaveLength(4);
});

test('a cache that cannot be written is a warning', async () => {
  publish();
  await writeFile(cacheDirectory, '');
  expect(await fetcherOf()()).toMatchObject(faulty('fetched', 'cannot be written to the cache'));
});

test('a failure is shared, and tried again after a growing delay', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  routes[INDEX] = answer(503);
  const fetch = fetcherOf();
  const counts = [];
  for (const seconds of [0, 4, 2, 6, 5]) {
    vi.setSystemTime(Date.now() + seconds * 1000);
    for (let tenant = 0; tenant < 200; tenant++) expect(await fetch()).toMatchObject(faulty('Failed', 'HTTP 503'));
    counts.push(requests.length);
  }
  expect(counts).toEqual([1, 1, 2, 2, 3]);
  publish();
  vi.setSystemTime(Date.now() + 21_000);
  expect((await fetch()).state).toBe('fetched');
});

test('a silent host costs one wait, and an answer that never ends meets the deadline', async () => {
  routes[INDEX] = () => undefined;
  routes['https://b.test/index.yaml'] = (response) => response.write('entries:');
  const fetch = fetcherOf({}, 1500);
  const late = faulty('Failed', 'did not answer in time');
  expect(await fetch()).toMatchObject(late);
  vi.useFakeTimers({ toFake: ['Date'] });
  expect(await fetch({ repo: 'https://a.test/other' })).toMatchObject(late);
  expect(await fetch({ repo: 'https://b.test' })).toMatchObject(late);
  expect(requests).not.toContain('https://a.test/other/index.yaml');
});

test('a missing version or chart names what is near, and a new one is seen at once', async () => {
  publish({ versions: ['0.1.0', '1.8.0', '1.9.0', 'v1.11.0', '2.0.0', '3.0.0'] });
  const fetch = fetcherOf();
  expect(await fetch({ version: '1.10.0' })).toMatchObject(faulty('Blocked', 'are 1.8.0, 1.9.0, v1.11.0, 2.0.0'));
  expect(await fetch({ name: 'shpo' })).toMatchObject(faulty('Blocked', 'did you mean "shop"'));
  expect((await fetch({ version: '1.11.0' })).state).toBe('fetched');
  publish({ versions: ['4.0.0'] });
  expect((await fetch({ version: '4.0.0' })).state).toBe('fetched');
});

test.each([
  ['1.0', ['1.0.0', '1.0', '1.0.7'], '1.0'],
  ['1.0', ['1.0.0', '1.0.7', '1.0.8-rc1', '1.1.0'], '1.0.7'],
  ['1.0.0', ['1.0', '1.0.1'], '1.0'],
  ['1.2.3', ['1.2.3+up4', '1.2.3-rc1', '1.2.4'], '1.2.3+up4'],
])('as in Helm, the version %s among %j is %s', async (wanted, offered, chosen) => {
  expect(await chooseVersion(wanted, offered)).toBe(chosen);
});

test.each([
  ['a path out', () => pack([{ name: 'shop/../../x' }]), 'Blocked', 'leads out of the chart'],
  ['an absolute path', () => pack([{ name: '/shop/x' }]), 'Blocked', 'leads out of the chart'],
  ['a symlink', () => pack([{ name: 'shop/x', type: 'symlink', linkname: 'y' }]), 'Blocked', 'is a link'],
  ['a hard link', () => pack([{ name: 'shop/x', type: 'link', linkname: 'y' }]), 'Blocked', 'is a link'],
  [
    'too many entries',
    () => pack(Array.from({ length: 20_000 }, () => ({ name: 'shop/x', type: 'directory' }))),
    'Blocked',
    'entries',
  ],
  ['too much within', () => Buffer.concat(Array(101).fill(gzipSync(Buffer.alloc(2 ** 20)))), 'Blocked', '100 MiB'],
  ['too many bytes', () => Buffer.alloc(21 * 2 ** 20), 'Failed', 'larger than 20 MiB'],
  ['no chart', () => gzipSync(Buffer.alloc(1024)), 'Blocked', 'has no Chart.yaml'],
  ['its end cut off', () => archive.subarray(0, -20), 'Failed', 'not a whole .tgz'],
])('an archive with %s is refused, and not cached', async (_, make, state, text) => {
  publish({ content: await make() });
  expect(await fetcherOf()()).toMatchObject(faulty(state, text));
  await expect(readdir(cacheDirectory)).rejects.toThrow('ENOENT');
});

test('digests are verified: of an index, a pinned manifest and a layer', async () => {
  const mismatch = faulty('Failed', 'does not match its digest');
  publish({ digest: 'f'.repeat(64) });
  expect(await fetcherOf()()).toMatchObject(mismatch);
  const version = `sha256:${'f'.repeat(64)}`;
  routes[`https://r.test/v2/c/shop/manifests/${version}`] = push();
  expect(await fetcherOf()({ ...OCI, version })).toMatchObject(mismatch);
  routes['https://cdn.test/blob'] = await pack([]);
  expect(await fetcherOf()(OCI)).toMatchObject(mismatch);
});

test.each([
  ['https://a.test/other/shop.tgz', ` ${LOGIN}`],
  ['https://a.test:8443/shop.tgz', ''],
  ['https://sub.a.test/shop.tgz', ''],
  ['https://b.test/shop.tgz', ''],
])('a login follows an index or a redirect only to its own origin: %s', async (url, sent) => {
  for (const redirected of [false, true]) {
    cacheDirectory += 'x';
    publish({ url: redirected ? 'moved.tgz' : url });
    Object.assign(routes, { 'https://a.test/c/moved.tgz': redirect(url), [url]: archive });
    expect((await fetcherOf(configOf(['a.test', 'b.test']))()).state).toBe('fetched');
    expect([requests[0], requests.at(-1)]).toEqual([`${INDEX} ${LOGIN}`, url + sent]);
  }
});

test.each([
  ['http://a.test/c/index.yaml', 'to plain http'],
  ['https://localhost/canary', 'loopback'],
  ['file:///canary', 'other than an HTTP URL'],
  [INDEX, 'redirects more than 5 times'],
])('a redirect to %s is not followed', async (location, text) => {
  routes[INDEX] = redirect(location);
  expect(await fetcherOf()()).toMatchObject(faulty('Failed', text));
  expect(new Set(requests)).toEqual(new Set([INDEX]));
});

test('a login is not sent in the clear', async () => {
  routes['http://a.test:8080/index.yaml'] = answer(401);
  const outcome = await fetcherOf(configOf(['a.test:8080']))({ repo: 'http://a.test:8080' });
  expect(outcome).toMatchObject(faulty('Failed', 'over https only'));
  expect(requests).toEqual(['http://a.test:8080/index.yaml']);
});

test("logins come from a file, or from Helm's, and a bad one is not quoted", async () => {
  const file = join(scratch.path, 'config.json');
  await writeFile(file, '{"auths": {"https://r.test/v1/": {"username": "me", "password": "canary"}}}');
  push({ challenge: 'Basic realm="r"', accepted: LOGIN });
  for (const [env, outcome] of [
    [{}, faulty('Failed', 'add a login for r.test')],
    [{ TENANTRY_REGISTRY_CONFIG: 'canary' }, faulty('Failed', 'must be JSON')],
    [{ TENANTRY_REGISTRY_CONFIG_FILE: join(scratch.path, 'canary') }, faulty('Failed', 'ENOENT')],
    [{ TENANTRY_REGISTRY_CONFIG_FILE: file }, { state: 'fetched' }],
    [{ HELM_REGISTRY_CONFIG: file }, { state: 'fetched' }],
  ]) {
    cacheDirectory += 'x';
    expect(await fetcherOf(env)(OCI)).toMatchObject(outcome);
  }
  expect(requests.at(-1)).toBe('https://cdn.test/blob?signature=canary');
});

test.each([
  ['r.test', 'r.test', ['r.test'], true],
  ['r.test', 'auth.test', ['r.test'], false],
  ['r.test', 'auth.test', ['auth.test'], false],
  ['r.test', 'auth.test', ['r.test', 'auth.test'], true],
  ['docker.io', 'auth.docker.io', ['https://index.docker.io/v1/'], true],
])('%s has its token service at %s; with logins for %j, one is sent: %s', async (host, service, logins, isSent) => {
  const origin = `https://${host.replace('docker', 'registry-1.docker')}`;
  push({ origin, challenge: `Bearer realm="https://${service}/token",service="r",scope="*"`, accepted: 'Bearer t' });
  routes[`https://${service}/token`] = (response, login) => response.writeHead(login ? 200 : 401).end('{"token":"t"}');
  const { state } = await fetcherOf(configOf(logins))({ repo: `oci://${host}/c` });
  const asked = `https://${service}/token?service=r&scope=repository%3Ac%2Fshop%3Apull`;
  expect([state, requests[1]]).toEqual(isSent ? ['fetched', `${asked} ${LOGIN}`] : ['Failed', asked]);
});

test('a challenge from plain http, or from where a redirect led, gets nothing', async () => {
  push({ challenge: 'Bearer realm="http://r.test/token"', accepted: 'Bearer t' });
  expect(await fetcherOf(configOf(['r.test']))(OCI)).toMatchObject(faulty('Failed', 'to plain http'));
  routes['https://r.test/v2/c/shop/manifests/1.0.0'] = redirect('https://b.test/m');
  routes['https://b.test/m'] = answer(401, { 'www-authenticate': 'Bearer realm="https://r.test/token"' });
  expect(await fetcherOf(configOf(['r.test']))(OCI)).toMatchObject(faulty('Failed', 'goes to r.test alone'));
  expect(requests.join()).not.toMatch(/token|Basic/);
});

test('tags come in pages, and an index may point into a registry', async () => {
  push();
  routes['https://r.test/v2/c/shop/tags/list?n=1000'] = (response) =>
    response.writeHead(200, { link: '</v2/c/shop/tags/list?last=a>; rel="next"' }).end('{"tags":["0.9.0","a"]}');
  routes['https://r.test/v2/c/shop/tags/list?last=a'] = '{"tags":["1.0.0"]}';
  expect(await fetcherOf()({ ...OCI, version: '2.0.0' })).toMatchObject(
    faulty('Blocked', 'the nearest are 0.9.0, 1.0.0'),
  );
  publish({ url: 'oci://r.test/c/shop:1.0.0' });
  expect((await fetcherOf()()).state).toBe('fetched');
});

test('a preview asks only the hosts of its base, whatever is cached', async () => {
  publish({ url: 'https://cdn.test/shop.tgz', versions: ['1.0.0', '2.0.0'] });
  const fetch = fetcherOf();
  const baseOf = (allowHosts, references = []) => ({ allowHosts, references, ofTeams: [] });
  const refused = (host) => faulty('Blocked', `${host} is not a host that the base branch uses`);
  const elsewhere = [{ ...SHOP, repo: 'https://a.test:8443' }];
  expect(await fetch({}, baseOf(['*.a.test'], elsewhere))).toMatchObject(refused('a.test'));
  expect(await fetch({ repo: 'http://a.test/c' }, baseOf(['a.test']))).toMatchObject(refused('a.test:80'));
  expect(requests).toEqual([]);
  expect(await fetch({}, baseOf(['a.test']))).toMatchObject(refused('cdn.test, which'));
  expect(requests).toEqual([INDEX]);

  expect((await fetch()).state).toBe('fetched');
  for (const cached of [fetch, fetcherOf()]) {
    expect(await cached({}, baseOf([]))).toMatchObject(refused('a.test'));
    expect(await cached({}, baseOf(['a.test']))).toMatchObject(refused('cdn.test, which'));
    expect((await cached({}, baseOf(['*.test']))).state).toBe('fetched');
  }
  // The base's own chart comes by way of cdn.test.
  cacheDirectory += 'x';
  expect((await fetcherOf()({ version: '2.0.0' }, baseOf([], [SHOP]))).state).toBe('fetched');
});

test.each([
  [
    'Helm',
    'entries:\n  a:\n  - version: 9.0.0\n  shop:\n  - dependencies:\n    - version: 9.0.0\n    notes: |\n      version: 9.0.0\n    urls:\n    - u\n    version: "1.0.0"\n  z:\n  - version: 9.0.0\ngenerated: x\n',
  ],
  ['deep indents', 'entries:\r\n    shop:\r\n        - version: 1.0.0\r\n          urls: [u]\r\n'],
  ['an alias', 'entries:\n  a:\n  - urls: &u [u]\n    version: 9.0.0\n  shop:\n  - urls: *u\n    version: 1.0.0\n'],
  ['brackets', 'entries:\n  shop: [{version: 1.0.0, urls: [u]}]\n'],
  ['JSON', '{"entries": {"shop": [{"version": "1.0.0", "urls": ["u"]}]}}'],
])('an index is read in the style of %s', (_, text) => {
  const versions = new ChartIndex(text).versionsOf('shop');
  expect(Array.from(versions, ([version, read]) => [version, read().url])).toEqual([['1.0.0', 'u']]);
});

test('an index too large to parse is read all the same, and a web page is no index', () => {
  const entry = (_, minor) =>
    `  - description: ${'x'.repeat(2000)}\n    urls: [u${minor}]\n    version: 1.${minor}.0\n`;
  const index = new ChartIndex(`entries:\n  shop:\n${Array.from({ length: 10_000 }, entry).join('')}`);
  expect(index.versionsOf('shop').get('1.9999.0')().url).toBe('u9999');
  expect(() => new ChartIndex('<html>').versionsOf('shop')).toThrow('not the index of a chart repository');
});
