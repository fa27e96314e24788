import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gunzipSync, gzipSync } from 'node:zlib';
import { previewChange } from '@tenantry/pipeline';
import { createRenderer } from '@tenantry/render';
import { startGitea } from '@tenantry/sandbox';
import { toolPath } from '@tenantry/toolchain';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { ADDONS } from '../../addons.ts';
import { GATES } from '../../gates.ts';
import { checkSnapshot } from '../../check.ts';
import { changesOf, statesOf, unitOf, useBench } from '../../testing/bench.ts';
import { configMapPath, tenant } from '../../testing/objects.ts';
import { secretPath } from '../../testing/releases.ts';

const bench = useBench();
const renderers = [];
const requests = [];
let [gitea, host, home, repo, pinned, login] = [];

const CONFIG_MAP = `apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}-{{ .Chart.Name }}"}
data: {version: "{{ .Chart.Version }}"}
`;
const chart = (path, metadata) => ({
  [`${path}/Chart.yaml`]: { apiVersion: 'v2', version: '1.0.0', ...metadata },
  [`${path}/templates/a.yaml`]: CONFIG_MAP,
});
const release = (name, written) => ({
  apiVersion: 'tenantry.dev/v1alpha1',
  kind: 'Release',
  metadata: { name, namespace: 'default' },
  spec: { chart: written },
});

function rendererOf(cache, env = login) {
  const fetch = (url, init) => (requests.push(url.href), bench.network.fetch(url, init));
  renderers.push(
    createRenderer({ helm: toolPath('helm'), env, remote: { network: { fetch }, cacheDirectory: join(home, cache) } }),
  );
  return renderers.at(-1);
}

beforeAll(async () => {
  gitea = await startGitea();
  await gitea.api('POST', '/orgs', { username: 'ops', visibility: 'private' });
  [host, repo] = [new URL(gitea.url).host, `${gitea.url}/api/packages/ops/helm`];
  ({ source: home } = await bench.repository('published', chart('shop', { name: 'shop' })));
  login = { HOME: home };
  const helm = (...args) => promisify(execFile)(toolPath('helm'), args, { cwd: home, env: login });
  await helm('registry', 'login', host, '--plain-http', '-u', gitea.user, '-p', gitea.token);
  for (const version of ['1.0.0', '1.1.0+b']) {
    await helm('package', 'shop', '--version', version);
    const { stdout, stderr } = await helm('push', `shop-${version}.tgz`, `oci://${host}/ops`, '--plain-http');
    pinned ??= /Digest: (\S+)/.exec(stdout + stderr)[1];
    const body = await readFile(join(home, `shop-${version}.tgz`));
    const headers = { authorization: `token ${gitea.token}` };
    expect((await fetch(`${repo}/api/charts`, { method: 'POST', headers, body })).status).toBe(201);
  }
});
afterAll(() => Promise.all([gitea?.stop(), ...renderers.map((renderer) => renderer.close())]));

test('every form of chart renders, with aliased and nested dependencies', async () => {
  const repository = await bench.repository('forms', {
    'releases.yaml': [
      release('http', { repo, name: 'shop', version: '1.0.0' }),
      release('oci', `oci://${host}/ops/shop:1.1.0+b`),
      release('pinned', `oci://${host}/ops/shop@${pinned}`),
      release('http-built', { repo, name: 'shop', version: '1.1.0' }),
      release('oci-built', `oci://${host}/ops/shop:1.1.0`),
      release('short', { repo, name: 'shop', version: '1.0' }),
      release('local', './app'),
      release('no-http', { repo, name: 'shop', version: '1.0.1' }),
      release('no-oci', { repo: `oci://${host}/ops`, name: 'shop', version: '1.0.1' }),
    ],
    ...chart('app', {
      name: 'app',
      dependencies: [
        { name: 'shop', repository: repo, version: '^1.0.0', alias: 'one' },
        { name: 'shop', repository: repo, version: '^1.0.0', alias: 'two' },
        { name: 'lib', repository: 'file://../lib', version: '1.0.0', alias: 'base' },
      ],
    }),
    'app/Chart.lock': { dependencies: [{ name: 'shop', repository: repo, version: '1.0.0' }] },
    ...chart('lib', { name: 'lib', dependencies: [{ name: 'shop', repository: `oci://${host}/ops`, version: '1.x' }] }),
    'lib/Chart.lock': { dependencies: [{ name: 'shop', repository: `oci://${host}/ops`, version: '1.1.0+b' }] },
  });
  const { result, objects } = await checkSnapshot(await repository.snapshot(), { renderer: rendererOf('forms') });
  expect(result.diagnostics.map(({ file, code }) => `${file} ${code}`)).toEqual([
    'releases.yaml chart-not-found',
    'releases.yaml chart-not-found',
  ]);
  for (const name of ['no-http', 'no-oci']) {
    const message = expect.stringContaining('the nearest are 1.0.0, 1.1.0+b');
    expect(unitOf(result, `release/default/${name}`)).toMatchObject({ state: 'Blocked', message });
  }
  expect(Object.fromEntries(objects.map(({ metadata, data }) => [metadata.name, data.version]))).toEqual({
    'http-shop': '1.0.0',
    'oci-shop': '1.1.0+b',
    'pinned-shop': '1.0.0',
    'http-built-shop': '1.1.0+b',
    'oci-built-shop': '1.1.0+b',
    'short-shop': '1.0.0',
    'local-app': '1.0.0',
    'local-one': '1.0.0',
    'local-two': '1.0.0',
    'local-base': '1.0.0',
    'local-shop': '1.1.0+b',
  });

  const anonymous = await checkSnapshot(await repository.snapshot(), { renderer: rendererOf('anonymous', {}) });
  expect(anonymous.objects).toEqual([]);
  for (const name of ['http', 'oci']) {
    const message = expect.stringContaining(`add a login for ${host}`);
    expect(unitOf(anonymous.result, `release/default/${name}`)).toMatchObject({ state: 'Failed', message });
  }
});

test('a preview pulls only from hosts that the base uses or allows, and logs in only for its charts', async () => {
  const allowing = { charts: { allowHosts: [host] } };
  const added = { 'a.yaml': release('a', `oci://${host}/ops/shop:1.0.0`) };
  const snapshot = await (await bench.repository('head', added, { ...allowing, name: 'p' })).snapshot();
  const renderer = rendererOf('previews');
  async function previewOn(name, files, settings) {
    const base = await (await bench.repository(name, files, { ...settings, name: 'p' })).snapshot();
    const { units } = await previewChange({
      gates: GATES,
      addons: ADDONS,
      base,
      merge: { snapshot, head: 'head', conflicts: [] },
      renderer,
    });
    return units.find(({ id }) => id === 'release/default/a');
  }
  const refused = { state: 'Blocked', changes: [], message: expect.stringContaining('charts.allowHosts') };
  const created = { changes: [{ action: 'create', name: 'a-shop' }] };
  requests.length = 0;
  expect(await previewOn('bare', {})).toMatchObject(refused);
  expect(requests).toEqual([]);
  const dependencies = [{ name: 'shop', repository: `oci://${host}/ops`, version: '1.1.0+b' }];
  const using = { ...chart('app', { name: 'app', dependencies }), 'b.yaml': release('b', './app') };
  expect(await previewOn('using', using)).toMatchObject(created);
  // The chart is in the cache by now.
  const unread = { state: 'Progressing', changes: [], message: expect.stringContaining('after the merge') };
  expect(await previewOn('allowing', {}, allowing)).toMatchObject(unread);
  expect(await previewOn('other', { 'b.yaml': release('b', `oci://${host}/ops/other:1.0.0`) })).toMatchObject(unread);
  expect(await previewOn('bare', {})).toMatchObject(refused);
});

test("a team has the login for the platform's own charts, and for the hosts that the platform lists", async () => {
  const renderer = rendererOf('teams');
  async function open(name, version, settings, files = {}) {
    const own = { ...release('a', { repo, name: 'shop', version }), metadata: { name: 'a' } };
    const all = { 'pay.yaml': tenant('pay'), 'teams/pay/a.yaml': own, ...files };
    return (await bench.repository(name, all, { ...settings, teams: './teams', name: 'p' })).snapshot();
  }
  const checked = async (snapshot) => unitOf((await checkSnapshot(snapshot, { renderer })).result, 'release/pay/a');
  const platform = (name) => ({ 'b.yaml': release('b', { repo, name, version: '1.0.0' }) });
  expect((await checked(await open('shared', '1.0.0', {}, platform('shop')))).state).toBe('Ready');
  expect(await checked(await open('unlisted', '1.0.0', {}, platform('other')))).toMatchObject({
    state: 'Failed',
    message: expect.stringContaining('charts.allowHosts'),
  });

  const listing = { charts: { allowHosts: [host] } };
  const [base, snapshot] = [await open('listed', '1.0.0', listing), await open('bumped', '1.1.0', listing)];
  const merge = { snapshot, head: 'head', conflicts: [] };
  const preview = await previewChange({ gates: GATES, addons: ADDONS, base, merge, renderer });
  expect(changesOf(preview)).toEqual(['update ConfigMap a-shop']);
});

test('a range with no lock is an error that says how to lock it, and nothing is fetched', async () => {
  const dependencies = [{ name: 'shop', repository: repo, version: '^1.0.0' }];
  const files = { ...chart('app', { name: 'app', dependencies }), 'a.yaml': release('ranged', './app') };
  const repository = await bench.repository('ranged', files);
  const renderer = rendererOf('ranged');
  requests.length = 0;
  const result = await repository.apply({}, { renderer });
  const message = expect.stringContaining('run "helm dependency update app" and commit Chart.lock');
  expect(result.diagnostics).toMatchObject([{ severity: 'error', file: 'app/Chart.yaml', message }]);
  expect([statesOf(result), changesOf(result), requests]).toEqual([{ 'release/default/ranged': 'Blocked' }, [], []]);
});

test('a version that is published again is not applied without a commit', async () => {
  const { source, write } = await bench.repository('moving', chart('moving', { name: 'moving' }));
  async function publish(text) {
    await write({ 'moving/templates/a.yaml': CONFIG_MAP.replace('{{ .Chart.Version }}', text) });
    const helm = (...args) => promisify(execFile)(toolPath('helm'), args, { cwd: source, env: login });
    await helm('package', 'moving');
    const { stdout, stderr } = await helm('push', 'moving-1.0.0.tgz', `oci://${host}/ops`, '--plain-http');
    return /Digest: (\S+)/.exec(stdout + stderr)[1];
  }
  const repository = await bench.repository('moved', { 'a.yaml': release('a', `oci://${host}/ops/moving:1.0.0`) });
  await publish('first');
  await repository.apply({}, { renderer: rendererOf('first') });

  const digest = await publish('second');
  const renderer = rendererOf('second');
  for (const result of [await repository.apply({}, { renderer }), await repository.apply({}, { renderer })]) {
    const message = expect.stringContaining('has been published again with other content');
    expect(result.units).toMatchObject([{ state: 'Blocked', message, changes: [] }]);
  }
  const pinning = { 'a.yaml': release('a', `oci://${host}/ops/moving@${digest}`) };
  expect(changesOf(await repository.apply(pinning, { renderer }))).toEqual(['update ConfigMap a-moving']);
});

test("tenants outlast an outage: on the cache, or else on Helm's record", async () => {
  const settings = { tenants: { chart: { repo, name: 'shop', version: '1.0.0' } }, prune: { grace: '0s' } };
  const repository = await bench.repository('outage', { 'tenants.yaml': [tenant('a'), tenant('b')] }, settings);
  const apply = async (cache) => {
    requests.length = 0;
    return repository.apply({}, { renderer: rendererOf(cache) });
  };
  expect(changesOf(await apply('kept'))).toContain('create ConfigMap a-shop');
  expect(requests).toHaveLength(2);

  await gitea.stop();
  const restarted = await apply('kept');
  expect([statesOf(restarted), changesOf(restarted), requests]).toEqual([
    { 'tenant/a': 'Ready', 'tenant/b': 'Ready' },
    [],
    [],
  ]);

  const lost = await apply('lost');
  expect([statesOf(lost), changesOf(lost)]).toEqual([{ 'tenant/a': 'Ready', 'tenant/b': 'Ready' }, []]);
  expect(lost.diagnostics).toMatchObject([{ file: 'tenantry.yaml', severity: 'warning', code: 'chart-fetch-failed' }]);

  // Whoever can write Helm's record must not choose what is applied.
  const path = secretPath('sh.helm.release.v1.b.v1', 'b-admin');
  const stored = gunzipSync(Buffer.from(atob((await bench.sandbox.get(path)).data.release), 'base64')).toString();
  const forged = btoa(gzipSync(stored.replace('version:', 'forged:')).toString('base64'));
  await bench.sandbox.request('PATCH', path, { data: { release: forged } });
  for (const name of ['a', 'b']) await bench.sandbox.request('DELETE', configMapPath(`${name}-shop`, `${name}-admin`));
  const healed = await apply('lost');
  expect([statesOf(healed), changesOf(healed)]).toEqual([
    { 'tenant/a': 'Ready', 'tenant/b': 'Failed' },
    ['create ConfigMap a-shop'],
  ]);
  expect(unitOf(healed, 'tenant/b').objects).toContainEqual(expect.objectContaining({ name: 'b-shop' }));
  expect(changesOf(await apply('kept'))).toEqual(['create ConfigMap b-shop']);
  expect(await bench.sandbox.get(secretPath('sh.helm.release.v1.a.v2', 'a-admin'))).toBeUndefined();

  const back = await apply('kept');
  expect([statesOf(back), changesOf(back)]).toEqual([{ 'tenant/a': 'Ready', 'tenant/b': 'Ready' }, []]);
});
