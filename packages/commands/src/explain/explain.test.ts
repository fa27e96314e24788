import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { stringifyJson, UnreachableError } from '@tenantry/model';
import { createRenderer, merge } from '@tenantry/render';
import { toolPath } from '@tenantry/toolchain';
import { expect, onTestFinished, test } from 'vitest';
import { checkSnapshot } from '../check.ts';
import { explainUnit } from '../explain.ts';
import { openSource } from '../source/open-source.ts';
import { suspendUnits } from '../suspend.ts';
import { textOf, useBench } from '../testing/bench.ts';
import { configMap, deployment, tenant, volumeClaim } from '../testing/objects.ts';
import { rolloutRepository } from '../testing/rollouts.ts';

const bench = useBench();
const { renderer } = bench;
const offline = async (repository, id) => explainUnit(await repository.snapshot(), id, { renderer });
const explain = (repository, id, options = {}) =>
  bench.withCluster(async (cluster) =>
    explainUnit(await repository.snapshot(), id, { renderer, connect: async () => cluster, ...options }),
  );
const settings = ({ values }) =>
  Object.fromEntries(
    values.map(({ path, overrides, ...winner }) => [
      path.join('.'),
      [winner, ...overrides].map(
        ({ value, layer, file, line }) => `${stringifyJson(value)} ${file ? `${file}:${line}` : layer}`,
      ),
    ]),
  );

const own = (kind, name, spec) => ({
  apiVersion: 'tenantry.dev/v1alpha1',
  kind,
  metadata: { name, namespace: 'default' },
  spec,
});
const secret = (name, stringData) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace: 'default' },
  stringData,
});
const after = (id) => ({ annotations: { 'tenantry.dev/depends-on': id } });
const chart = (values) => ({
  'chart/Chart.yaml': { apiVersion: 'v2', name: 'echo', version: '1.0.0' },
  'chart/values.yaml': values,
  'chart/templates/a.yaml': textOf(configMap('echo', { values: '@' })).replace(
    /["']@["']/,
    '{{ toJson .Values | quote }}',
  ),
});

test('a tenant has the values that Helm sees, each with its line and what it overrode', async () => {
  const definition = (kind, spec) =>
    `apiVersion: miscscripts.pnnl.gov/v1beta1\nkind: ${kind}\nmetadata: {name: shop}\nspec:\n${spec}`;
  const repository = await bench.repository(
    'layers',
    {
      ...chart('size: 1\nlist: [a]\ngone: {x: 1}\nkept: {x: 1, z: 1}\n'),
      'flavor.yaml': definition('TenantNamespaceFlavor', '  size: 2\n  list: [b, c]\n  kept: null\n'),
      'tenant.yaml': definition(
        'TenantNamespace',
        '  flavorRef: {name: shop}\n  size: 3\n  gone: null\n  kept: {x: 3}\n  namespace: mine\n',
      ),
    },
    { tenants: { chart: './chart' } },
  );
  const explanation = await offline(repository, 'tenant/shop');
  expect(explanation).toMatchObject({
    state: 'Unknown',
    message: 'no cluster was asked',
    file: 'tenant.yaml',
    next: [],
  });
  expect(settings(explanation)).toMatchObject({
    size: ['3 tenant.yaml:6', '2 flavor.yaml:5', '1 chart/values.yaml:1'],
    list: ['["b","c"] flavor.yaml:6', '["a"] chart/values.yaml:2'],
    gone: ['null tenant.yaml:7', '{"x":1} chart/values.yaml:3'],
    'kept.z': ['1 chart/values.yaml:4'],
    namespace: [`"shop" Tenantry's forced values`, '"mine" tenant.yaml:9'],
  });

  const { objects } = await checkSnapshot(await repository.snapshot(), { renderer });
  const told = explanation.values
    .filter(({ value }) => value !== null)
    .map(({ path, value }) => path.reduceRight((inner, key) => ({ [key]: inner }), value));
  expect(told.reduce(merge, {})).toEqual(JSON.parse(objects.find(({ kind }) => kind === 'ConfigMap').data.values));

  await repository.write({ 'flavor.yaml': 'kind: [' });
  const { diagnostics, next } = await offline(repository, 'tenant/shop');
  expect(diagnostics.map(({ code }) => code)).toEqual(['yaml-syntax', 'unknown-flavor']);
  expect(next).toEqual(['Fix flavor.yaml:1, tenant.yaml:5.']);
});

test('parameters and variables have their sources, and a mistyped id gets advice', async () => {
  const source = fileURLToPath(new URL('../../../../examples/templates', import.meta.url));
  const repository = { snapshot: () => openSource({ source, network: bench.network }) };
  expect(settings(await offline(repository, 'release/shop/shop'))).toMatchObject({
    NAME: ['"shop" shop/release.yaml:9'],
    REPLICAS: ['"2" shop/production.env:2', '"1" shop/template.yaml:11'],
    ADMIN_PASSWORD: ['"***" shop/template.yaml:15'],
  });
  for (const id of ['release/shop/shpo', 'shop/shop']) {
    await expect(offline(repository, id)).rejects.toThrow('did you mean "release/shop/shop"?');
  }
  const connect = () => Promise.reject(new UnreachableError('no answer'));
  expect(await explainUnit(await repository.snapshot(), 'release/shop/shop', { renderer, connect })).toMatchObject({
    state: 'Unknown',
    message: 'the cluster cannot be asked: no answer',
    values: { length: 4 },
  });
});

test('no value of a Secret or an encrypted file is shown, with or without the key', async () => {
  const run = (tool, args, input) => execFileSync(toolPath(tool), args, { input, stdio: 'pipe' }).toString();
  const key = run('age-keygen', []);
  const flags = ['encrypt', '--age', /age1\w+/.exec(key)[0], '--filename-override', 'a.yaml'];
  const secrets = await bench.repository('keeper', {
    'a.yaml': secret('live', { 'values.yaml': 'pin: 77\nboth: canary-live\n', zone: 'canary-zone' }),
  });
  await secrets.apply();
  const repository = await bench.repository('secrets', {
    ...chart('pin: 0\n'),
    'sealed.yaml': run('sops', flags, 'short: q7\nboth: canary-sops\n'),
    'release.yaml': own('Release', 'echo', {
      chart: './chart',
      valuesFiles: ['./sealed.yaml'],
      valuesFrom: [{ kind: 'Secret', name: 'live' }],
      values: { both: 'plain' },
    }),
    'play.yaml': own('Play', 'dns', {
      playbook: { hosts: 'all' },
      varsFrom: [{ secret: 'live' }],
      vars: { zone: { a: 1 } },
    }),
  });
  const withKey = createRenderer({ env: { PATH: process.env.PATH, TENANTRY_AGE_KEY: key } });
  onTestFinished(() => withKey.close());

  const decrypted = await explain(repository, 'release/default/echo', { renderer: withKey });
  expect(settings(decrypted)).toEqual({
    both: [
      expect.stringMatching(/^"plain" release/),
      expect.stringMatching(/^"\*\*\*" release/),
      '"***" sealed.yaml:2',
    ],
    pin: [expect.stringMatching(/^"\*\*\*" release/), '0 chart/values.yaml:1'],
    short: ['"***" sealed.yaml:1'],
  });
  const keyless = await explain(repository, 'release/default/echo');
  expect(settings(keyless).short).toEqual(['"***" sealed.yaml:1']);
  expect(keyless.diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
  const play = await explain(repository, 'play/default/dns');
  expect(play.values.at(-1)).toMatchObject({
    path: ['zone'],
    value: { a: 1 },
    overrides: [{ value: '***', layer: 'Secret default/live' }],
  });
  expect(stringifyJson([decrypted, keyless, play])).not.toMatch(/canary|ENC\[/);
});

test('the state is explained from the records, and nothing is written', async () => {
  const repository = await bench.repository(
    'states',
    {
      'web/a.yaml': [deployment('one'), deployment('two')],
      'middle/a.yaml': configMap('middle', {}, after('manifests/web')),
      'last/a.yaml': configMap('last', {}, after('manifests/middle')),
      'broken/a.yaml': configMap('broken', { a: 1 }),
      'held/a.yaml': configMap('held', {}, after('manifests/broken')),
      'data/a.yaml': volumeClaim('data'),
      'edited/a.yaml': configMap('edited'),
    },
    { drift: 'report' },
  );
  await repository.apply({}, { timeoutMs: 0 });
  await bench.sandbox.kubectl(['patch', 'configmap', 'edited', '-p', '{"data":{"a":"2"}}']);
  await repository.apply({ 'data/a.yaml': null }, { timeoutMs: 0 });
  await bench.withCluster((cluster) => suspendUnits(cluster, 'states', ['manifests/edited'], 'incident'));
  await repository.write({ 'edited/a.yaml': configMap('edited', { a: '3' }), 'new/a.yaml': configMap('new') });
  bench.proxy.reset();

  expect(await explain(repository, 'manifests/last')).toMatchObject({
    state: 'Progressing',
    cluster: { sync: 'same' },
    waitsFor: [{ id: 'manifests/middle' }, { id: 'manifests/web', message: expect.stringContaining('Deployment') }],
    next: [expect.stringContaining('tenantry explain manifests/web')],
  });
  expect(await explain(repository, 'manifests/web')).toMatchObject({
    unhealthy: [{ name: 'one' }, { name: 'two' }],
    next: [expect.stringContaining('kubectl describe deployment one -n default')],
  });
  expect(await explain(repository, 'manifests/held')).toMatchObject({
    state: 'Blocked',
    waitsFor: [{ id: 'manifests/broken', state: 'Blocked' }],
    diagnostics: [],
  });
  expect(await explain(repository, 'manifests/broken')).toMatchObject({
    diagnostics: [{ file: 'broken/a.yaml', line: 7 }],
    next: ['Fix broken/a.yaml:7.'],
  });
  const { retiring, ...removed } = await explain(repository, 'manifests/data');
  expect(removed).toMatchObject({
    state: 'Retiring',
    cluster: { sync: 'same' },
    next: [expect.stringContaining(retiring.deleteAt), expect.stringContaining('tenantry prune manifests/data')],
  });
  expect(retiring.objects).toMatchObject([{ kind: 'PersistentVolumeClaim' }]);
  expect(removed.message).toContain(retiring.deleteAt);
  expect(await explain(repository, 'manifests/edited')).toMatchObject({
    cluster: { sync: 'differs' },
    suspension: { reason: 'incident' },
    drift: [{ name: 'edited', outcome: 'reported' }],
    next: ['resume manifests/edited', 'diff --unit manifests/edited', 'ignore-fields'].map((text) =>
      expect.stringContaining(text),
    ),
  });
  expect(await explain(repository, 'manifests/new')).toMatchObject({ state: 'Unknown', cluster: { sync: 'new' } });
  expect(new Set(bench.proxy.requests().map(({ method }) => method))).toEqual(new Set(['GET']));
});

test("a unit of a team's repository that cannot be fetched has that as its problem", async () => {
  const text = textOf(configMap('a', {}, { namespace: undefined }));
  const files = new Map([['a.yaml', { type: 'file', oid: 'a' }]]);
  let checkout = { tree: { revision: 'theirs', files, read: async () => Buffer.from(text) } };
  const source = {
    ...own('Source', '', { repo: 'https://git.example/a' }),
    metadata: { name: 'app', namespace: 'far' },
  };
  const repository = await rolloutRepository(
    bench,
    { 'tenantry.yaml': { name: 'unread' }, 'far.yaml': tenant('far'), 'app.yaml': source },
    { fetch: async () => checkout, promptly: (work) => work },
  );
  const instance = repository.instance('unread');
  await instance.reload();
  await instance.pass({});

  checkout = { fault: 'it needs credentials' };
  instance.reread();
  const { diagnostics } = await explain(instance, 'manifests/@far/app');
  expect(diagnostics).toMatchObject([{ code: 'source-unreadable', message: 'it needs credentials' }]);
});
