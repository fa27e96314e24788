import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { amendRecord } from '@tenantry/apply';
import { readReleases } from '@tenantry/helm';
import { eventually } from '@tenantry/sandbox';
import { toolPath } from '@tenantry/toolchain';
import { expect, test } from 'vitest';
import { diffSnapshot } from '../diff.ts';
import { openSource } from '../source/open-source.ts';
import { changesOf, textOf, unitOf, useBench } from '../testing/bench.ts';
import { endJob, stepwise } from '../testing/hooks.ts';
import { chart, configMap, configMapPath, namespace, tenant } from '../testing/objects.ts';

const bench = useBench();

const SETTINGS = `apiVersion: v1
kind: ConfigMap
metadata: {name: "{{ .Release.Name }}"}
data: {word: "{{ .Values.word }}"}`;

function release(name, values, spec = {}, annotations = undefined) {
  const metadata = { name, namespace: 'default', annotations };
  return {
    apiVersion: 'tenantry.dev/v1alpha1',
    kind: 'Release',
    metadata,
    spec: { chart: './chart', values, ...spec },
  };
}

function marks(events, weight, policy) {
  return { 'helm.sh/hook': events, 'helm.sh/hook-weight': weight, 'helm.sh/hook-delete-policy': policy };
}

/** `managedBy` keeps the Job controller away, so that the test says how the Job ends. */
function job(name, annotations, spec = {}) {
  const pod = { restartPolicy: 'Never', containers: [{ name: 'a', image: 'tool:{{ .Values.word }}' }] };
  const body = { managedBy: 'example.org/test', template: { spec: pod }, ...spec };
  return textOf({ apiVersion: 'batch/v1', kind: 'Job', metadata: { name, annotations }, spec: body });
}

const jobPath = (name, inNamespace = 'default') => `/apis/batch/v1/namespaces/${inNamespace}/jobs/${name}`;
const uidOf = async (path) => (await bench.sandbox.get(path))?.metadata.uid;
const wordOf = async (name) => (await bench.sandbox.get(configMapPath(name)))?.data.word;
const recordsOf = (name) => bench.withCluster(({ client }) => readReleases(client, { name }));

const end = (path, outcome = undefined) => endJob(bench, path, outcome);
const repositoryOf = (name, files, settings = {}, id = undefined) => stepwise(bench, name, files, settings, id);

async function helm(program, ...args) {
  const { stdout } = await promisify(execFile)(toolPath(program), [...args, '--kubeconfig', bench.sandbox.kubeconfig]);
  return stdout;
}

async function writesDuring(work) {
  const before = (await bench.sandbox.writes()).length;
  await work();
  return (await bench.sandbox.writes()).slice(before);
}

test.each(['helm3', 'helm'])('%s reads the record, and goes on from it once the unit is let go', async (program) => {
  const name = `leave-${program}`;
  const repository = await repositoryOf(name, {
    ...chart({
      'a.yaml': SETTINGS,
      'b.yaml': textOf(configMap(`${name}-h`, {}, { annotations: marks('post-delete') })),
    }),
    'chart/Chart.yaml': { apiVersion: 'v2', name: 'site', version: '1.0.0', appVersion: 1.5 },
    'r.yaml': release(name, { word: 'one' }),
  });
  const directory = join(repository.source, 'chart');
  await helm(program, 'install', name, directory, '--set', 'word=one');
  await repository.apply();
  expect(await recordsOf(name)).toMatchObject([{ revision: 1, content: { apply_method: 'csa' } }]);

  await repository.write({ 'r.yaml': release(name, { word: 'two' }) });
  expect(JSON.stringify((await repository.diff()).units)).not.toMatch(/meta\.helm\.sh|managed-by/);
  expect(changesOf(await repository.apply())).toEqual([`update ConfigMap ${name}`]);
  expect(await writesDuring(() => repository.apply())).toEqual([]);
  const [list, history, values, manifest, hooks] = await Promise.all([
    helm(program, 'list', '--filter', `^${name}$`, '-o', 'json'),
    helm(program, 'history', name, '-o', 'json'),
    helm(program, 'get', 'values', name, '-o', 'json'),
    helm(program, 'get', 'manifest', name),
    helm(program, 'get', 'hooks', name),
  ]);
  expect(JSON.parse(list)).toMatchObject([
    { revision: '2', status: 'deployed', chart: 'site-1.0.0', app_version: '1.5' },
  ]);
  expect(JSON.parse(history).map(({ status }) => status)).toEqual(['superseded', 'deployed']);
  expect(JSON.parse(values)).toEqual({ word: 'two' });
  expect(manifest).toContain('word: two');
  expect(hooks).toContain('helm.sh/hook: post-delete');

  const uid = await uidOf(configMapPath(name));
  await repository.apply({ 'r.yaml': release(name, { word: 'two' }, {}, { 'tenantry.dev/prune': 'disabled' }) });
  expect(await repository.says({ 'r.yaml': null })).toBeUndefined();
  await helm(program, 'upgrade', name, directory, '--set', 'word=three');
  expect([await wordOf(name), await uidOf(configMapPath(name))]).toEqual(['three', uid]);
  expect(await recordsOf(name)).toMatchObject([{ revision: 3, status: 'deployed' }]);
  expect(await uidOf(configMapPath(`${name}-h`))).toBeUndefined();
  if (program === 'helm3') return;
  await helm(program, 'upgrade', name, directory, '--set', 'word=four', '--server-side=true', '--force-conflicts');
  expect(await wordOf(name)).toBe('four');
});

test('a new tenant’s record costs one request, and Helm goes on from it without deleting a namespace', async () => {
  const repository = await bench.repository('cheap', {
    't.yaml': tenant('cheap', {}, { 'tenantry.dev/prune': 'disabled' }),
  });
  await repository.apply();
  expect(bench.proxy.requests(/\/secrets/).map(({ method }) => method)).toEqual(['POST']);
  const manifest = await helm('helm', 'get', 'manifest', 'cheap', '-n', 'cheap-admin');
  expect(manifest).toContain('kind: ResourceQuota');
  expect(manifest).not.toMatch(/kind: Namespace\nmetadata:\n {2}name: cheap-admin/);
  expect((await bench.sandbox.get('/api/v1/namespaces/cheap/resourcequotas/cheap')).metadata).toMatchObject({
    labels: { 'app.kubernetes.io/managed-by': 'Helm' },
    annotations: { 'meta.helm.sh/release-name': 'cheap', 'meta.helm.sh/release-namespace': 'cheap-admin' },
  });

  await repository.apply({ 't.yaml': null });
  const builtin = fileURLToPath(new URL('../../../render/chart', import.meta.url));
  await helm('helm', 'upgrade', 'cheap', builtin, '-n', 'cheap-admin', '--reuse-values', '--set', 'quota.pods=3');
  expect((await bench.sandbox.get('/api/v1/namespaces/cheap/resourcequotas/cheap')).spec.hard.pods).toBe('3');
  for (const name of ['cheap', 'cheap-admin'])
    expect((await bench.sandbox.get(`/api/v1/namespaces/${name}`)).status.phase).toBe('Active');
});

test('a write that is cut short leaves nothing pending, ten revisions are kept, and size is no failure', async () => {
  const repository = await repositoryOf('many', {
    ...chart({ 'a.yaml': SETTINGS }),
    'r.yaml': release('many', { word: 'a' }),
  });
  await repository.apply();
  const [{ secret }] = await recordsOf('many');
  for (let version = 2; version <= 10; version++) {
    const labels = { ...secret.metadata.labels, version: String(version) };
    const metadata = { name: `sh.helm.release.v1.many.v${version}`, labels, annotations: secret.metadata.annotations };
    await bench.sandbox.request('POST', '/api/v1/namespaces/default/secrets', { ...secret, metadata });
  }
  async function statuses() {
    const { items } = await bench.sandbox.get('/api/v1/namespaces/default/secrets?labelSelector=name=many');
    return Object.fromEntries(items.map(({ metadata: { labels } }) => [labels.version, labels.status]));
  }
  const fault = bench.proxy.fail(/^PUT .*\/secrets\//, 403);
  expect(await repository.says({ 'r.yaml': release('many', { word: 'b' }) })).toMatch(/^Failed/);
  expect(new Set(Object.values(await statuses()))).toEqual(new Set(['deployed']));
  fault.remove();
  expect(await repository.says()).toBe('Ready: ');
  const superseded = Array.from({ length: 9 }, (_, index) => [index + 2, 'superseded']);
  expect(await statuses()).toEqual({ ...Object.fromEntries(superseded), 11: 'deployed' });

  const large = await repository.apply({
    'r.yaml': release('many', { word: 'c', ballast: randomBytes(850_000).toString('base64') }),
  });
  expect(large.units).toMatchObject([{ state: 'Ready' }]);
  expect(large.diagnostics).toMatchObject([{ severity: 'warning', message: expect.stringContaining('1 MiB') }]);
  await repository.apply({ 'r.yaml': null });
  expect(await statuses()).toEqual({});
});

test('no record is attempted in a namespace that does not exist', async () => {
  const role = textOf({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    metadata: { name: 'homeless' },
  });
  const definition = { ...release('homeless', {}), metadata: { name: 'homeless', namespace: 'nowhere' } };
  const result = await (
    await bench.repository('homeless', { ...chart({ 'a.yaml': role }), 'r.yaml': definition })
  ).apply();
  expect(result.units).toMatchObject([{ state: 'Ready' }]);
  expect(result.diagnostics).toContainEqual(expect.objectContaining({ code: 'helm-record', severity: 'warning' }));
  expect(bench.proxy.requests(/^POST .*\/secrets/)).toEqual([]);
});

test('hooks run in order around an install, an upgrade and a deletion, and never for drift', async () => {
  const helper = configMap('z-helper', {}, { annotations: marks('pre-install,pre-upgrade', '-5', 'hook-succeeded') });
  const repository = await repositoryOf('flow', {
    ...chart({
      'a.yaml': SETTINGS,
      'helper.yaml': textOf(helper),
      'migrate.yaml': job('migrate', marks('pre-install,pre-upgrade')),
      'seed.yaml': job('seed', marks('post-install'), { ttlSecondsAfterFinished: 3600 }),
      'drain.yaml': job('drain', marks('pre-delete')),
      'tidy.yaml': job('tidy', marks('post-delete')),
    }),
    'r.yaml': release('flow', { word: 'one' }),
  });
  const planning = await writesDuring(async () =>
    expect(await repository.plannedHooks()).toEqual([
      'pre-install hook ConfigMap z-helper',
      'pre-install hook Job migrate',
      'post-install hook Job seed',
    ]),
  );
  expect(planning).toEqual([]);

  const first = await repository.pass();
  expect(first.says).toBe('Progressing: waiting for the pre-install hook Job migrate');
  expect(first.wakeAt).toBeLessThanOrEqual(Date.now() + 5000);
  expect(await writesDuring(repository.pass)).toEqual([]);
  expect([await wordOf('flow'), await uidOf(configMapPath('z-helper'))]).toEqual([undefined, expect.any(String)]);
  await end(jobPath('migrate'));
  expect(await repository.says()).toBe('Progressing: waiting for the post-install hook Job seed');
  expect([await wordOf('flow'), await uidOf(configMapPath('z-helper'))]).toEqual(['one', undefined]);
  expect((await bench.sandbox.get(jobPath('seed'))).spec.ttlSecondsAfterFinished).toBeUndefined();
  await end(jobPath('seed'));
  expect(await repository.says()).toBe('Ready: ');
  expect((await bench.sandbox.get(jobPath('seed'))).spec.ttlSecondsAfterFinished).toBe(3600);

  const installed = await uidOf(jobPath('migrate'));
  await Promise.all(
    [configMapPath('flow'), jobPath('seed')].map((path) =>
      bench.sandbox.request('DELETE', `${path}?propagationPolicy=Background`),
    ),
  );
  expect(changesOf(await repository.apply())).toEqual(['create ConfigMap flow']);
  expect([await uidOf(jobPath('migrate')), await uidOf(jobPath('seed'))]).toEqual([installed, undefined]);

  const [upgrade] = await Promise.all([
    repository.apply({ 'r.yaml': release('flow', { word: 'two' }) }),
    end(jobPath('migrate')),
  ]);
  expect(upgrade.units).toMatchObject([{ state: 'Ready', changes: [{ action: 'update', name: 'flow' }] }]);
  expect(await recordsOf('flow')).toMatchObject([{ revision: 2 }]);

  await repository.write({ 'r.yaml': null, 'tenantry.yaml': { name: 'flow', prune: { confirmAbove: 0 } } });
  expect(await repository.says()).toMatch(/^Blocked: nothing is deleted yet/);
  expect(await uidOf(jobPath('drain'))).toBeUndefined();
  await repository.write({ 'tenantry.yaml': { name: 'flow' } });
  expect(await repository.plannedHooks()).toEqual(['pre-delete hook Job drain', 'post-delete hook Job tidy']);
  const removal = repository.apply({}, { confirmPrune: true });
  await eventually(async () => expect(await uidOf(jobPath('drain'))).toBeDefined());
  expect(await wordOf('flow')).toBe('two');
  await end(jobPath('drain'));
  expect((await removal).units).toMatchObject([
    { state: 'Retiring', message: 'waiting for the post-delete hook Job tidy' },
  ]);
  expect(await wordOf('flow')).toBeUndefined();
  await end(jobPath('tidy'));
  expect(await repository.says()).toBeUndefined();
  const left = await Promise.all(['migrate', 'drain', 'tidy'].map((name) => uidOf(jobPath(name))));
  expect([...left.filter(Boolean), ...(await recordsOf('flow'))]).toEqual([]);
});

test('a hook that fails or is late keeps the earlier objects, and a newer commit lets a running one end', async () => {
  const files = (word, spec = {}) => ({ 'r.yaml': release('risky', { word }, spec) });
  const path = jobPath('check');
  const repository = await repositoryOf('risky', {
    ...chart({ 'a.yaml': SETTINGS, 'b.yaml': job('check', marks('pre-upgrade', '0', 'hook-failed')) }),
    ...files('one'),
  });
  expect(await repository.says()).toBe('Ready: ');

  // The Job is created, and the record that says so is not written.
  bench.proxy.intercept(/^PATCH .*\/jobs\/check/, () => void bench.proxy.fail(/^PUT .*\/units\//, 403), { times: 1 });
  await expect(repository.pass(files('two'))).rejects.toThrow();
  bench.proxy.reset();
  const uid = await uidOf(path);
  expect(await repository.says()).toBe('Progressing: waiting for the pre-upgrade hook Job check');
  expect(await repository.says(files('three'))).toBe('Progressing: waiting for the pre-upgrade hook Job check');
  expect(await uidOf(path)).toBe(uid);
  await end(path);
  await repository.pass();
  expect((await bench.sandbox.get(path)).spec.template.spec.containers[0].image).toBe('tool:three');

  await end(path, 'Failed');
  expect(await repository.says()).toMatch(
    /^Failed: the pre-upgrade hook Job check failed: .*by the test; it runs again from 20/,
  );
  expect(await writesDuring(repository.pass)).toEqual([]);
  expect([await wordOf('risky'), await uidOf(path)]).toEqual(['one', undefined]);
  await bench.withCluster(({ client }) =>
    amendRecord(client, { instance: 'risky', unit: 'release/default/risky' }, ({ helm: state }) => ({
      helm: { ...state, run: { ...state.run, failure: { message: '', retryAt: '2020-01-01T00:00:00Z' } } },
    })),
  );
  expect(await repository.says()).toMatch(/^Progressing/);

  const late = await repository.apply(files('four', { hookTimeout: '1s' }));
  expect(late.units).toMatchObject([
    { state: 'Failed', message: expect.stringContaining('pre-upgrade hook Job check has not ended after 1s') },
  ]);
  expect(await repository.says(files('one'))).toBe('Ready: ');
  expect(await recordsOf('risky')).toMatchObject([{ revision: 1 }]);
});

test('a tenant’s hooks get their namespace first, and its delete hooks wait for the grace period', async () => {
  const hooks = ['pre-install', 'pre-delete'].map((event) =>
    textOf(configMap(event, {}, { namespace: undefined, annotations: marks(event) })),
  );
  const settings = { tenants: { chart: './chart' } };
  const files = {
    ...chart({ 'a.yaml': SETTINGS, 'b.yaml': hooks.join('---\n'), 'c.yaml': job('last', marks('post-delete')) }),
    't.yaml': tenant('hooked'),
  };
  const repository = await repositoryOf('hooked', files, settings, 'tenant/hooked');
  const hookUids = () =>
    Promise.all(['pre-install', 'pre-delete'].map((name) => uidOf(configMapPath(name, 'hooked-admin'))));
  expect(await repository.says()).toBe('Ready: ');
  expect(await repository.says({ 't.yaml': null })).toMatch(/^Retiring: 3 objects will be deleted/);
  expect(await hookUids()).toEqual([expect.any(String), undefined]);

  await bench.endGrace('hooked');
  expect(await repository.says()).toBe('Retiring: waiting for the post-delete hook Job last');
  expect(await hookUids()).toEqual([expect.any(String), expect.any(String)]);
  await end(jobPath('last', 'hooked-admin'));
  await repository.pass();
  expect((await bench.sandbox.get('/api/v1/namespaces/hooked-admin'))?.status.phase).not.toBe('Active');
});

test('delete hooks that were not applied from git are not run, and what Helm would keep is kept', async () => {
  const kept = textOf(configMap('kept', {}, { annotations: { 'helm.sh/resource-policy': 'keep' } }));
  const hook = textOf(configMap('bye-{{ .Values.word }}', {}, { annotations: marks('pre-delete') }));
  const files = { 'r.yaml': release('edited', { word: 'git' }) };
  const repository = await repositoryOf(
    'edited',
    {
      ...chart({ 'a.yaml': SETTINGS, 'b.yaml': kept, 'c.yaml': hook }),
      ...files,
    },
    { prune: { grace: '0s' } },
  );
  await repository.pass();
  await helm('helm', 'upgrade', 'edited', join(repository.source, 'chart'), '--set', 'word=hand');
  expect(await repository.says({ 'r.yaml': null })).toMatch(/^Failed: .* are not those that were applied/);
  expect(await repository.says(files)).toBe('Ready: ');
  expect(await repository.says({ 'r.yaml': null })).toBeUndefined();
  expect(bench.proxy.requests(/^PATCH .*\/bye-/).map(({ path }) => path)).toEqual([configMapPath('bye-git')]);
  expect([await wordOf('edited'), await uidOf(configMapPath('kept'))]).toEqual([undefined, expect.any(String)]);
  expect(await recordsOf('edited')).toEqual([]);
});

test('what the cluster says of a failing delete hook holds none of the release’s values', async () => {
  const refused = job('refused', marks('pre-delete'), { completionMode: '{{ .Values.word }}' });
  for (const [name, hook] of Object.entries({ refused, failing: job('failing', marks('pre-delete')) })) {
    const files = { ...chart({ 'a.yaml': SETTINGS, 'b.yaml': hook }), 'r.yaml': release(name, { word: 'test' }) };
    const repository = await repositoryOf(name, files);
    await repository.pass();
    await repository.pass({ 'r.yaml': null });
    if (name === 'failing') await end(jobPath(name), 'Failed');
    const message = await repository.says();
    expect(message).toMatch(new RegExp(`^Failed: the pre-delete hook Job ${name} .*\\*\\*\\*`));
    expect(message).not.toContain('test');
  }
});

test('a namespace that leaves together with a release waits for its post-delete hook', async () => {
  const definition = { ...release('guest', { word: 'a' }), metadata: { name: 'guest', namespace: 'inn' } };
  const files = { ...chart({ 'a.yaml': SETTINGS, 'b.yaml': job('last', marks('post-delete')) }), 'r.yaml': definition };
  const repository = await bench.repository(
    'guest',
    { ...files, 'n.yaml': namespace('inn') },
    { prune: { grace: '0s' } },
  );
  const phase = async () => (await bench.sandbox.get('/api/v1/namespaces/inn'))?.status.phase;
  await repository.apply();
  await repository.apply({ 'r.yaml': null, 'n.yaml': null }, { confirmPrune: true });
  expect(await phase()).toBe('Active');
  await end(jobPath('last', 'inn'));
  await repository.apply();
  expect(await phase()).not.toBe('Active');
});

test('the example names its hooks', async () => {
  const source = fileURLToPath(new URL('../../../../examples/hooks', import.meta.url));
  const snapshot = await openSource({ source, network: bench.network });
  const result = await bench.withCluster((cluster) => diffSnapshot(snapshot, { cluster, renderer: bench.renderer }));
  expect(result.diagnostics).toEqual([]);
  expect(unitOf(result, 'release/shop/shop').hooks).toEqual([
    'pre-install hook ServiceAccount migrator',
    'pre-install hook Job migrate',
  ]);
});
