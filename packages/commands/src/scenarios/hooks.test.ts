import { setTimeout as sleep } from 'node:timers/promises';
import { amendRecord } from '@tenantry/apply';
import { eventually } from '@tenantry/sandbox';
import { expect, test } from 'vitest';
import { changesOf, statesOf, textOf, useBench } from '../testing/bench.ts';
import { endJob, stepwise } from '../testing/hooks.ts';
import {
  chart,
  configMap,
  configMapPath,
  crd,
  deployment,
  deploymentPath,
  namespace,
  tenant,
  volumeClaim,
} from '../testing/objects.ts';
import { helm, previewOf, release, secret, secretOf, secretPath } from '../testing/releases.ts';

const bench = useBench();

const core = (kind, name, rest = {}, annotations = undefined) => ({
  apiVersion: 'v1',
  kind,
  metadata: { name, namespace: 'default', annotations },
  ...rest,
});

test('accounts are written before their tokens, in any unit, and Services and claims before workloads', async () => {
  const token = (name) =>
    core(
      'Secret',
      name,
      { type: 'kubernetes.io/service-account-token' },
      { 'kubernetes.io/service-account.name': name },
    );
  const names = Array.from({ length: 12 }, (_, index) => `robot-${index}`);
  const repository = await bench.repository('ordered', {
    'a/t.yaml': token('elsewhere'),
    'b/t.yaml': [
      ...names.flatMap((name) => [token(name), core('ServiceAccount', name)]),
      core('ServiceAccount', 'elsewhere'),
      deployment('reader'),
      core('Service', 'read', { spec: { ports: [{ port: 80 }] } }),
      volumeClaim('read'),
    ],
  });
  // What is sent at the same time as these overtakes them.
  bench.proxy.intercept(/^PATCH .*\/(serviceaccounts|services|persistentvolumeclaims)\//, () => sleep(50));
  await repository.apply();
  const order = (await bench.sandbox.writes()).map(({ uri }) => uri.split('?')[0].split('/').at(-2));
  expect(order.lastIndexOf('serviceaccounts')).toBeLessThan(order.indexOf('secrets'));
  for (const first of ['services', 'persistentvolumeclaims'])
    expect(order.indexOf(first)).toBeLessThan(order.indexOf('deployments'));
  for (const name of [...names, 'elsewhere'])
    await eventually(async () => expect((await bench.sandbox.get(secretPath(name))).data.token).toBeDefined());
});

const argo = (hook, wave = undefined, policy = undefined) => ({
  'argocd.argoproj.io/hook': hook,
  'argocd.argoproj.io/sync-wave': wave,
  'argocd.argoproj.io/hook-delete-policy': policy,
});
const inWave = (wave) => ({ annotations: argo(undefined, wave) });

function job(name, annotations, metadata = {}) {
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'tool:1' }] } };
  const identity = name.endsWith('-') ? { generateName: name } : { name };
  const head = { apiVersion: 'batch/v1', kind: 'Job' };
  const spec = { managedBy: 'example.org/test', template };
  return { ...head, metadata: { ...identity, namespace: 'default', annotations, ...metadata }, spec };
}

const JOBS = '/apis/batch/v1/namespaces/default/jobs';
const uidOf = async (path) => (await bench.sandbox.get(path))?.metadata.uid;
const jobsLike = async (prefix) =>
  (await bench.sandbox.get(JOBS)).items.map(({ metadata }) => metadata.name).filter((name) => name.startsWith(prefix));
const end = (name, outcome = undefined) => endJob(bench, `${JOBS}/${name}`, outcome);

async function setHealth(name, isStalled = false) {
  const { metadata } = await bench.sandbox.get(deploymentPath(name));
  const ready = isStalled ? 0 : 1;
  const conditions = isStalled ? [{ type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' }] : null;
  const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: ready, availableReplicas: ready };
  const status = { observedGeneration: metadata.generation, ...counts, conditions };
  await bench.sandbox.request('PATCH', `${deploymentPath(name)}/status`, { status });
}

test('plain manifests go through their hooks and waves once for each change, and leave in reverse', async () => {
  const files = (word) => ({
    'app/a.yaml': [
      job('migrate-', argo('PreSync')),
      core('ServiceAccount', 'z-migrator', {}, argo('PreSync', undefined, 'HookSucceeded')),
      deployment('base', {}, {}, inWave('-1')),
      job('between', argo('Sync')),
      configMap('top', { word }, inWave('1')),
      job('smoke', argo('PostSync', undefined, 'HookSucceeded')),
      job('drain', argo('PreDelete')),
      job('tidy', argo('PostDelete')),
      configMap('skipped', {}, { annotations: argo('Skip') }),
    ],
  });
  const bystander = { 'other/a.yaml': configMap('bystander') };
  const repository = await stepwise(bench, 'waves', { ...files('one'), ...bystander }, {}, 'manifests/app');
  const steps = (...waves) => [
    'pre-sync hook ServiceAccount z-migrator',
    'pre-sync hook Job migrate-',
    ...waves,
    'sync hook Job between',
    'sync wave 1',
    'post-sync hook Job smoke',
  ];
  expect(await repository.plannedHooks()).toEqual(steps('sync wave -1'));
  expect(await repository.says()).toMatch(/^Progressing: waiting for the pre-sync hook Job migrate-\w{5}$/);
  expect([await uidOf(deploymentPath('base')), await uidOf(configMapPath('bystander'))]).toEqual([
    undefined,
    expect.any(String),
  ]);
  const [first] = await jobsLike('migrate-');
  await end(first);
  expect(await repository.says()).toMatch(/^Progressing: waiting in sync wave -1: Deployment default\/base/);
  expect(await jobsLike('between')).toEqual([]);
  await setHealth('base');
  expect(await repository.says()).toBe('Progressing: waiting for the sync hook Job between');
  expect(await uidOf(configMapPath('top'))).toBeUndefined();
  await end('between');
  expect(await repository.says()).toBe('Progressing: waiting for the post-sync hook Job smoke');
  const account = '/api/v1/namespaces/default/serviceaccounts/z-migrator';
  expect(await uidOf(account)).toBeDefined();
  await end('smoke');
  expect(await repository.says()).toBe('Ready: ');
  expect([await uidOf(account), await uidOf(`${JOBS}/smoke`), await uidOf(configMapPath('skipped'))]).toEqual([
    undefined,
    undefined,
    undefined,
  ]);

  // A repair runs no hook, and waits for no wave.
  await Promise.all(
    [deploymentPath('base'), configMapPath('top')].map((path) => bench.sandbox.request('DELETE', path)),
  );
  expect(changesOf(await repository.apply())).toEqual(['create ConfigMap top', 'create Deployment base']);
  expect(await jobsLike('migrate-')).toEqual([first]);
  await setHealth('base');

  for (const offline of [false, true])
    expect((await previewOf(bench, repository, files('two'), { offline })).units[0].hooks).toEqual(steps());
  await repository.pass(files('two'));
  const again = await jobsLike('migrate-');
  expect([again.length, again.includes(first)]).toEqual([1, false]);
  for (const name of [...again, 'between', 'smoke']) {
    await end(name);
    await repository.pass();
  }
  expect((await bench.sandbox.get(configMapPath('top'))).data.word).toBe('two');

  const held = (finalizers) => bench.sandbox.request('PATCH', configMapPath('top'), { metadata: { finalizers } });
  await held(['example.org/hold']);
  await repository.write({ 'app/a.yaml': null });
  expect(await repository.plannedHooks()).toEqual(['pre-delete hook Job drain', 'post-delete hook Job tidy']);
  expect(await repository.says()).toBe('Retiring: waiting for the pre-delete hook Job drain');
  await end('drain');
  expect(await repository.says()).toMatch(/^Retiring: ConfigMap default\/top is being deleted/);
  expect(await uidOf(deploymentPath('base'))).toBeDefined();
  await held(null);
  expect(await repository.says()).toBe('Retiring: waiting for the post-delete hook Job tidy');
  await end('tidy');
  expect(await repository.says()).toBeUndefined();
  expect((await Promise.all(['migrate-', 'between', 'drain', 'tidy'].map(jobsLike))).flat()).toEqual([]);
  expect((await bench.sandbox.get('/api/v1/namespaces/tenantry-system/secrets')).items).toEqual([]);
});

test('in a chart, PostSync waits for health and Helm’s hooks do not, Helm’s annotation wins, and SyncFail runs once', async () => {
  const files = chart({
    'a.yaml': textOf([
      deployment('shaky'),
      configMap('both', {}, { annotations: { ...argo('Skip'), 'helm.sh/hook': 'post-install' } }),
      job('verify', argo('PostSync')),
      job('alarm', argo('SyncFail')),
    ]),
  });
  const repository = await stepwise(bench, 'shaky', { ...files, 'r.yaml': release('shaky') });
  expect(await repository.says()).toMatch(/^Progressing: waiting before the post-sync hooks: Deployment/);
  expect([await uidOf(configMapPath('both')), await jobsLike('verify')]).toEqual([expect.any(String), []]);
  await setHealth('shaky', true);
  expect(await repository.says()).toMatch(/^Failed: .*passed its deadline/);
  const alarm = await uidOf(`${JOBS}/alarm`);
  await end('alarm');
  expect(await repository.says()).toMatch(/^Failed: .*passed its deadline/);
  await setHealth('shaky');
  await repository.pass();
  await end('verify', 'Failed');
  expect(await repository.says()).toMatch(/^Failed: the post-sync hook Job verify failed/);
  expect(await uidOf(`${JOBS}/alarm`)).toBe(alarm);
  expect(await helm(bench, 'get', 'manifest', 'shaky')).toContain('name: verify');
});

test.each(['chart', 'directory'])(
  'what has left a %s waits for its pre-hooks, and not its post-hooks',
  async (from) => {
    const [before, after, old] = ['before', 'after', 'old'].map((name) => `${name}-${from}`);
    const name = `leaves-${from}`;
    const filesOf = (objects) =>
      from === 'chart'
        ? { ...chart({ 'a.yaml': textOf(objects) }), 'r.yaml': release(name) }
        : { 'app/a.yaml': objects };
    const id = from === 'chart' ? undefined : 'manifests/app';
    const repository = await stepwise(bench, name, filesOf([configMap(name), configMap(old)]), {}, id);
    expect(await repository.says()).toBe('Ready: ');

    const hook = (event) => ({ 'helm.sh/hook': event });
    await repository.pass(
      filesOf([configMap(name), job(before, hook('pre-upgrade')), job(after, hook('post-upgrade'))]),
    );
    expect(await uidOf(configMapPath(old))).toBeDefined();
    await end(before);
    expect(await repository.says()).toMatch(new RegExp(`^Progressing: waiting for the post-\\w+ hook Job ${after}$`));
    expect(await uidOf(configMapPath(old))).toBeUndefined();
    await end(after);
    expect(await repository.says()).toBe('Ready: ');
  },
);

test('what was applied as an ordinary object and is now a hook stays, and runs only with the next change', async () => {
  const files = (word) => ({
    'a.yaml': [configMap('older', { word }), job('once', { 'helm.sh/hook': 'pre-install,pre-upgrade' })],
  });
  const repository = await stepwise(bench, 'older', files('one'), {}, 'manifests/.');
  await repository.pass();
  await end('once');
  await repository.pass();
  const { metadata } = await bench.sandbox.get(`${JOBS}/once`);
  const entry = { apiVersion: 'batch/v1', kind: 'Job', namespace: 'default', name: 'once', uid: metadata.uid };
  await bench.withCluster(({ client }) =>
    amendRecord(client, { instance: 'older', unit: 'manifests/.' }, ({ inventory }) => ({
      hooks: undefined,
      inventory: [...inventory, entry],
    })),
  );
  await bench.sandbox.request('DELETE', configMapPath('older'));
  expect(changesOf(await repository.apply())).toEqual(['create ConfigMap older']);
  expect(await uidOf(`${JOBS}/once`)).toBe(metadata.uid);
  expect(await repository.says(files('two'))).toBe('Progressing: waiting for the pre-upgrade hook Job once');
});

test('a directory that is renamed takes its hooks along, and runs no delete hook', async () => {
  const hook = (name, event) => configMap(name, {}, { annotations: argo(event) });
  const hooks = [hook('greet', 'PreSync'), hook('farewell', 'PostDelete')];
  const repository = await bench.repository('renamed', { 'old/a.yaml': hooks });
  await repository.apply();
  await repository.apply({ 'old/a.yaml': null, 'new/a.yaml': hooks });
  expect(statesOf(await repository.status())).toEqual({ 'manifests/new': 'Ready' });
  expect(bench.proxy.requests(/farewell/)).toEqual([]);
  await repository.apply({ 'new/a.yaml': configMap('plain') });
  expect(await uidOf(configMapPath('greet'))).toBeUndefined();
});

test('a Release that is renamed and changed takes over what its hooks have left', async () => {
  const hook = configMap(
    'greeter',
    { a: '{{ .Values.a }}' },
    { annotations: { 'helm.sh/hook': 'pre-install,pre-upgrade' } },
  );
  const files = chart({ 'a.yaml': textOf(hook), 'b.yaml': textOf(configMap('greeted', { a: '{{ .Values.a }}' })) });
  const named = (name, a) => ({ 'r.yaml': release(name, { chart: './chart', releaseName: 'greets', values: { a } }) });
  const repository = await bench.repository('greets', { ...files, ...named('before', 'x') });
  await repository.apply();
  await repository.apply(named('after', 'z'));
  expect(statesOf(await repository.status())).toEqual({ 'release/default/after': 'Ready' });
  expect((await bench.sandbox.get(configMapPath('greeter'))).data).toEqual({ a: 'z' });

  await repository.apply({
    'plain/a.yaml': configMap('shared-hook', { a: 'plain' }, { annotations: argo('PreSync') }),
  });
  const clashing = { ...hook, metadata: { ...hook.metadata, name: 'shared-hook' } };
  expect(
    statesOf(await repository.apply({ 'chart/templates/c.yaml': textOf(clashing) }))['release/default/after'],
  ).toBe('Failed');
  expect((await bench.sandbox.get(configMapPath('shared-hook'))).data).toEqual({ a: 'plain' });
});

test('the tries of a hook that is refused leave nothing in the record', async () => {
  const files = { 'app/a.yaml': [job('refused-', argo('PreSync')), configMap('refused')] };
  const { says } = await stepwise(bench, 'refused', files, {}, 'manifests/app');
  bench.proxy.fail(/^PATCH .*\/jobs\/refused-/, 403);
  for (let tries = 0; tries < 2; tries++) expect(await says()).toMatch(/^Failed: .* cannot be created/);
  const query = 'labelSelector=tenantry.dev/instance=refused';
  const { items } = await bench.sandbox.get(`/apis/tenantry.dev/v1alpha1/namespaces/tenantry-system/units?${query}`);
  expect(items.map(({ status }) => status.hooks.hookObjects)).toEqual([undefined]);
});

test('a revert to a version whose post-hook never succeeded runs that hook', async () => {
  const version = (word, ...hooks) => ({
    'app/a.yaml': [configMap('owed', { word }), job('owed-post', argo('PostSync')), ...hooks],
  });
  const { says, pass } = await stepwise(bench, 'owed', version('one'), {}, 'manifests/app');
  async function ended(name, outcome = undefined) {
    await eventually(async () => expect(await says()).toMatch(new RegExp(`^Progressing: .* Job ${name}$`)));
    await end(name, outcome);
    return says();
  }
  expect(await ended('owed-post')).toBe('Ready: ');
  await pass(version('two'));
  expect(await ended('owed-post', 'Failed')).toMatch(/^Failed: the post-sync hook/);
  await pass(version('three', job('owed-pre', argo('PreSync'))));
  expect(await ended('owed-pre', 'Failed')).toMatch(/^Failed: the pre-sync hook/);
  await pass(version('two'));
  expect(await ended('owed-post')).toBe('Ready: ');
});

test("the revert of a chart's half-written upgrade is an upgrade", async () => {
  const templates = chart({
    'a.yaml': textOf([
      job('undo-pre', { 'helm.sh/hook': 'pre-upgrade' }),
      deployment('undo', {}, { image: 'web:{{ .Values.tag }}' }, inWave('0')),
      configMap('undo', { tag: '{{ .Values.tag }}' }, inWave('1')),
    ]),
  });
  const version = (tag) => ({ 'r.yaml': release('undo', { chart: './chart', values: { tag } }) });
  const { says, pass } = await stepwise(bench, 'undo', { ...templates, ...version('a') });
  await pass();
  await setHealth('undo');
  expect(await says()).toBe('Ready: ');
  await pass(version('b'));
  await end('undo-pre');
  expect(await says()).toMatch(/^Progressing: waiting in sync wave 0/);
  expect(await says(version('a'))).toBe('Progressing: waiting for the pre-upgrade hook Job undo-pre');
});

test.each(['chart', 'directory'])('a %s of hooks alone is let go with prune: disabled', async (from) => {
  const hook = (event) => configMap(`${from}-${event}`, {}, { annotations: { 'helm.sh/hook': event } });
  const hooks = textOf(['pre-install', 'pre-delete', 'post-delete'].map(hook));
  const source = from === 'chart' ? chart({ 'a.yaml': hooks }) : { 'hooks/a.yaml': hooks };
  const spec = from === 'chart' ? {} : { chart: undefined, directory: './hooks' };
  const defined = (annotations) => ({ 'r.yaml': release(`kept-${from}`, spec, { annotations }) });
  const repository = await bench.repository(`kept-${from}`, { ...source, ...defined({}), 'a.yaml': configMap(from) });
  await repository.apply();
  await repository.apply(defined({ 'tenantry.dev/prune': 'disabled' }));

  const removal = Object.fromEntries(['r.yaml', ...Object.keys(source)].map((path) => [path, null]));
  for (const offline of [true, false]) {
    const { units } = await previewOf(bench, repository, removal, { offline });
    expect(units.flatMap((unit) => unit.hooks ?? [])).toEqual([]);
  }
  await repository.apply(removal);
  expect(statesOf(await repository.status())).toEqual({ 'manifests/.': 'Ready' });
  expect(bench.proxy.requests(/configmaps\/.*-delete/)).toEqual([]);
  expect(await uidOf(configMapPath(`${from}-pre-install`))).toBeDefined();
});

test('a team’s hooks run as the team, also once git no longer has them, and its restart-on reads as the team', async () => {
  const hook = (name, event) => configMap(name, {}, { namespace: 'crew', annotations: argo(event) });
  const files = {
    't.yaml': tenant('crew'),
    'teams/README': '',
    'teams/crew/a.yaml': [hook('hello', 'PreSync'), hook('bye', 'PreDelete')],
  };
  const repository = await bench.repository('crew', files, { teams: './teams' });
  await repository.apply();
  await repository.apply({ 'teams/crew/a.yaml': null });
  const writes = bench.proxy.requests(/^PATCH .*\/configmaps\/(hello|bye)/);
  await repository.apply({ 'teams/crew/b.yaml': restartOn('web', 'Secret/named', 'crew') });
  const [read] = bench.proxy.requests(/^GET .*\/secrets\/named/);
  expect([...writes, read].map(({ headers }) => headers['impersonate-user'])).toEqual(
    Array(3).fill('system:serviceaccount:crew-admin:tenantry-team'),
  );
});

test('a misspelt hook is an error, and so is generateName on anything else', async () => {
  const repository = await bench.repository('misspelt', {
    'a/a.yaml': job('typo', argo('PreSinc')),
    'b/a.yaml': job('nameless-', {}),
    'c/a.yaml': configMap('fraction', {}, inWave('1.5')),
  });
  expect((await repository.check()).diagnostics).toMatchObject([
    { file: 'a/a.yaml', severity: 'error', message: expect.stringContaining('did you mean "PreSync"') },
    { file: 'b/a.yaml', severity: 'error', code: 'invalid-name' },
    { file: 'c/a.yaml', severity: 'warning', code: 'invalid-annotation' },
  ]);
});

test('a Template’s generated parameter is the same in its hook as in its objects', async () => {
  const hook = job('prepare', argo('PreSync'));
  hook.spec.template.spec.containers[0].args = ['${WORD}'];
  const template = {
    apiVersion: 'template.openshift.io/v1',
    kind: 'Template',
    metadata: { name: 'prepared' },
    parameters: [{ name: 'WORD', generate: 'expression', from: '[a-z]{16}' }],
    objects: [hook, secret('prepared', { word: '${WORD}' })],
  };
  const files = { 't/t.yaml': template, 'r.yaml': release('prepared', { chart: undefined, template: './t/t.yaml' }) };
  const repository = await stepwise(bench, 'prepared', files);
  await repository.pass();
  await end('prepare');
  expect(await repository.says()).toBe('Ready: ');
  const { args } = (await bench.sandbox.get(`${JOBS}/prepare`)).spec.template.spec.containers[0];
  expect(args).toEqual([(await secretOf(bench, 'prepared')).word]);
});

test('a later wave may have a kind that the operator of an earlier one brings', async () => {
  const annotations = {
    ...argo(undefined, '1'),
    'argocd.argoproj.io/sync-options': 'SkipDryRunOnMissingResource=true',
  };
  const gadget = { ...core('Gadget', 'one', {}, annotations), apiVersion: 'waves.example.org/v1' };
  const repository = await stepwise(bench, 'late', { 'a.yaml': [deployment('operator'), gadget] }, {}, 'manifests/.');
  expect(await repository.says()).toMatch(/^Progressing: waiting in sync wave 0/);
  await bench.sandbox.kubectl(['apply', '-f', '-'], { input: textOf(crd('Gadget', 'waves.example.org')) });
  await setHealth('operator');
  expect(changesOf(await repository.apply({}, { wait: true }))).toEqual(['create Gadget one']);
});

test('a hook with no time limit outlasts a newer commit only while its pod runs, and a preview checks the next', async () => {
  const files = (word) => ({ 'a.yaml': [configMap('slow', { word }), job('slow', argo('PreSync'))] });
  const repository = await stepwise(bench, 'slow', files('one'), {}, 'manifests/.');
  const path = `${JOBS}/slow`;
  await repository.pass();
  const since = '2020-01-01T00:00:00.000Z';
  await bench.sandbox.request('PATCH', path, { metadata: { annotations: { 'tenantry.dev/hook-started': since } } });
  await bench.withCluster(({ client }) =>
    amendRecord(client, { instance: 'slow', unit: 'manifests/.' }, ({ hooks }) => ({
      hooks: { ...hooks, run: { ...hooks.run, turn: { ...hooks.run.turn, since } } },
    })),
  );
  const uid = await uidOf(path);
  const setPods = (ready) => bench.sandbox.request('PATCH', `${path}/status`, { status: { active: 1, ready } });
  expect(await repository.says()).toBe('Progressing: waiting for the pre-sync hook Job slow');
  await setPods(1);
  await repository.pass(files('two'));
  expect(await uidOf(path)).toBe(uid);
  await setPods(0);
  await repository.pass();
  expect(await uidOf(path)).not.toBe(uid);

  const broken = job('slow', argo('PreSync'));
  broken.spec.template.spec.restartPolicy = 'Always';
  expect((await previewOf(bench, repository, { 'a.yaml': broken })).diagnostics).toMatchObject([
    { code: 'invalid-hook', message: expect.stringContaining('restartPolicy') },
  ]);
});

test('a chart’s hooks that have succeeded are deleted in reverse, as Helm does', async () => {
  const marks = { 'helm.sh/hook': 'pre-install', 'helm.sh/hook-delete-policy': 'hook-succeeded' };
  const hooks = ['swept-a', 'swept-b'].map((name) => configMap(name, {}, { annotations: marks }));
  const files = { ...chart({ 'a.yaml': textOf([...hooks, configMap('unswept')]) }), 'r.yaml': release('swept') };
  await (await bench.repository('swept', files)).apply();
  expect(bench.proxy.requests(/^DELETE .*swept/).map(({ path }) => path)).toEqual(
    ['swept-b', 'swept-a'].map((name) => configMapPath(name)),
  );
});

const restartOn = (name, value, inNamespace = 'default') =>
  deployment(name, {}, {}, { namespace: inNamespace, annotations: { 'tenantry.dev/restart-on': value } });
const restartsIn = ({ diagnostics }) =>
  diagnostics.filter(({ code }) => code === 'restart').map(({ message }) => message);

test.each(['heal', 'report'])(
  'a workload rolls once when data that it names changes, with drift: %s',
  async (drift) => {
    const place = { namespace: `roll-${drift}` };
    const files = (password, labels = undefined) => ({
      'a/a.yaml': [
        namespace(place.namespace),
        secret('db', { password }, { ...place, labels }),
        restartOn('near', 'Secret/db', place.namespace),
      ],
    });
    const far = restartOn('far', 'Secret/db, ConfigMap/outside', place.namespace);
    const ofChart = { ...chart({ 'a.yaml': textOf(far) }), 'r.yaml': release('far', {}, place) };
    const repository = await bench.repository(place.namespace, { ...files('one'), ...ofChart }, { drift });
    const workloads = async () =>
      (await bench.sandbox.get(`/apis/apps/v1/namespaces/${place.namespace}/deployments`)).items;
    const generations = async () => (await workloads()).map(({ metadata }) => metadata.generation);
    expect((await repository.apply()).diagnostics).toMatchObject([{ code: 'restart-on-missing' }]);
    await repository.apply(files('one', { tier: 'back' }));
    expect(await generations()).toEqual([1, 1]);
    const stamps = (await workloads()).map(
      ({ spec }) => spec.template.metadata.annotations['tenantry.dev/restarted-for'],
    );
    expect(new Set(stamps).size).toBe(2);

    const preview = await previewOf(bench, repository, files('two'));
    expect(restartsIn(preview).sort()).toEqual(
      ['far', 'near'].map(
        (name) => `Deployment ${place.namespace}/${name} would restart, as Secret ${place.namespace}/db changes`,
      ),
    );
    const { after } = preview.units[0].changes.find(({ name }) => name === 'near');
    expect(Object.values(after.spec.template.metadata.annotations)).toEqual(['Secret/db=(new value)']);
    await repository.apply(files('two'));
    expect(await generations()).toEqual([2, 2]);

    const path = configMapPath('outside', place.namespace);
    await bench.sandbox.request('POST', path.replace('/outside', ''), configMap('outside', { a: '1' }, place));
    await repository.apply();
    await bench.sandbox.request('PATCH', path, { data: { a: '2' } });
    expect(changesOf(await repository.apply())).toEqual(['update Deployment far']);
    await bench.sandbox.request('DELETE', path);
    await repository.apply();
    expect(await generations()).toEqual([4, 2]);
    expect(JSON.parse(await helm(bench, 'history', 'far', '-n', place.namespace, '-o', 'json'))).toHaveLength(1);
  },
);

test('a placeholder in a preview is no reason to restart, and a new value from valuesFrom is', async () => {
  await bench.sandbox.request('POST', '/api/v1/namespaces/default/secrets', secret('fed', { word: 'first-word' }));
  const valuesFrom = [{ kind: 'Secret', name: 'fed', key: 'word', targetPath: 'word' }];
  const objects = [secret('fed-copy', { word: '{{ .Values.word }}' }), restartOn('fed', 'Secret/fed-copy')];
  const sized = (size) => ({ 'r.yaml': release('fed', { valuesFrom, values: { size } }) });
  const repository = await bench.repository('fed', { ...chart({ 'a.yaml': textOf(objects) }), ...sized(1) });
  await repository.apply();
  const preview = await previewOf(bench, repository, sized(2));
  expect([changesOf(preview), restartsIn(preview)]).toEqual([[], []]);
  await bench.sandbox.request('PATCH', secretPath('fed'), { stringData: { word: 'second-word' } });
  expect(restartsIn(await repository.diff())).toEqual([expect.stringContaining('Deployment default/fed would')]);
});

test('a pull request that guesses a Secret which git does not have learns nothing from a restart', async () => {
  await bench.sandbox.request('POST', '/api/v1/namespaces/default/secrets', secret('foreign', { password: 'right' }));
  const workload = restartOn('curious', 'Secret/foreign');
  const repository = await bench.repository('curious', { 'a.yaml': workload });
  await repository.apply();
  const guess = async (password) => {
    const { units, diagnostics } = await previewOf(bench, repository, { 'b.yaml': secret('foreign', { password }) });
    return { units, diagnostics };
  };
  expect(await guess('right')).toEqual(await guess('wrong'));
});

test('restart-on is an error at its line unless a workload names objects of its own namespace', async () => {
  const annotations = { 'tenantry.dev/restart-on': 'Secret/db' };
  const misplaced = deployment('misplaced');
  misplaced.spec.template.metadata.annotations = annotations;
  const objects = [
    restartOn('a', 'Secrets/db'),
    restartOn('b', 'Secret/kube-system/db'),
    job('c', annotations),
    misplaced,
  ];
  const repository = await bench.repository('unrestarted', { 'a.yaml': objects });
  const lines = textOf(objects).split('\n');
  const { diagnostics } = await repository.check();
  expect(diagnostics.map(({ code, line }) => [code, lines[line - 1].includes('restart-on')])).toEqual(
    objects.map(() => ['invalid-annotation', true]),
  );
});
