import { listRecords } from '@tenantry/apply';
import { eventually } from '@tenantry/sandbox';
import { afterEach, expect, test, vi } from 'vitest';
import { diffAgainstBase } from '../diff.ts';
import { listWaiting, pruneNow } from '../prune.ts';
import { suspendUnits } from '../suspend.ts';
import { changesOf, statesOf, textOf, unitOf, useBench } from '../testing/bench.ts';
import {
  chart,
  configMap,
  configMapPath,
  crd,
  deployment,
  namespace,
  tenant,
  volumeClaim,
  volumeClaimPath,
} from '../testing/objects.ts';

const bench = useBench();
const AT_ONCE = { prune: { grace: '0s' } };
const HOUR = 3_600_000;
const ROOT = 'manifests/.';
const REPLACE = { 'tenantry.dev/replace': 'true' };
afterEach(() => void vi.useRealTimers());

function object(apiVersion, kind, name, rest = {}, metadata = {}) {
  return { apiVersion, kind, metadata: { name, namespace: 'default', ...metadata }, ...rest };
}

const secret = (name, rest = {}, metadata = {}) => object('v1', 'Secret', name, rest, metadata);
const secretPath = (name) => `/api/v1/namespaces/default/secrets/${name}`;
const statefulSetPath = (name) => `/apis/apps/v1/namespaces/default/statefulsets/${name}`;
const crdPath = ({ metadata }) => `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${metadata.name}`;
const release = (name, annotations = undefined) =>
  object('tenantry.dev/v1alpha1', 'Release', name, { spec: { chart: './chart' } }, { annotations });
const create = (...objects) => bench.sandbox.kubectl(['create', '-f', '-'], { input: textOf(objects) });

function statefulSet(name, spec = {}, pod = {}, metadata = {}) {
  const { selector, template } = deployment(name).spec;
  const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: volumeClaim('data').spec }];
  const body = { selector, template: { ...template, spec: { ...template.spec, ...pod } }, volumeClaimTemplates };
  return object('apps/v1', 'StatefulSet', name, { spec: { ...body, ...spec } }, metadata);
}

function job(name, annotations) {
  const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'job', image: 'job:1' }] } };
  return object('batch/v1', 'Job', name, { spec: { template } }, { annotations });
}

function networkPolicy(name, app) {
  const spec = { podSelector: { matchLabels: { app } }, policyTypes: ['Ingress'] };
  return object('networking.k8s.io/v1', 'NetworkPolicy', name, { spec });
}

async function isThere(path) {
  const live = await bench.sandbox.get(path);
  return live !== undefined && !live.metadata.deletionTimestamp;
}

async function ownedBy(path) {
  const { apiVersion, kind, metadata } = await bench.sandbox.get(path);
  return { ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }] };
}

function delayedIn({ units }) {
  return changesOf({ units: units.map((unit) => ({ ...unit, changes: unit.changes.filter(({ grace }) => grace) })) });
}

/** What `diff --offline` says of these changes, which it also writes. */
async function diffOffline(repository, changes) {
  const base = await repository.snapshot();
  await repository.write(changes);
  return diffAgainstBase({ base, merge: { snapshot: await repository.snapshot() } }, { renderer: bench.renderer });
}

test('removing more than half of the units waits for a confirmation, if three or more go', async () => {
  const units = (from, to, content) =>
    Object.fromEntries(Array.from({ length: to - from }, (_, at) => [`u${from + at}/a.yaml`, content(from + at)]));
  const repository = await bench.repository(
    'half',
    units(0, 10, (index) => configMap(`half${index}`)),
  );
  await repository.apply();
  const held = await repository.apply(units(1, 10, () => null));
  expect(changesOf(held)).toEqual([]);
  expect(unitOf(held, 'manifests/u1').message).toContain('9 of 10 units would be removed');

  await repository.apply(units(1, 10, (index) => configMap(`half${index}`)));
  expect(changesOf(await repository.apply(units(5, 10, () => null)))).toHaveLength(5);
  expect(changesOf(await repository.apply(units(3, 5, () => null)))).toHaveLength(2);
  expect(changesOf(await repository.apply(units(1, 3, () => null)))).toHaveLength(2);
});

test('a StatefulSet that would take its claims with it is replaced without them', async () => {
  const policy = { persistentVolumeClaimRetentionPolicy: { whenDeleted: 'Delete' } };
  const files = (spec) => ({ 'a.yaml': statefulSet('swap', { ...policy, ...spec }, {}, { annotations: REPLACE }) });
  const repository = await bench.repository('swap', files({}));
  await repository.apply();
  const owner = await ownedBy(statefulSetPath('swap'));
  await create(volumeClaim('data-swap-0', owner));

  const selector = { matchExpressions: [{ key: 'app', operator: 'Exists' }] };
  expect((await repository.apply(files({ selector }))).units).toMatchObject([
    { state: 'Blocked', changes: [], message: expect.stringContaining('the volume claim data-swap-0') },
  ]);

  await repository.apply(files({ podManagementPolicy: 'Parallel' }), { wait: false });
  await eventually(async () => {
    await repository.apply();
    expect((await bench.sandbox.get(statefulSetPath('swap'))).spec.podManagementPolicy).toBe('Parallel');
  });
  const { metadata } = await bench.sandbox.get(volumeClaimPath('data-swap-0'));
  expect([metadata.deletionTimestamp, metadata.ownerReferences]).toEqual([undefined, undefined]);
});

test('an object is not replaced, nor is that advised, if it holds what git cannot bring back', async () => {
  const fixed = { type: 'string', 'x-kubernetes-validations': [{ rule: 'self == oldSelf', message: 'is immutable' }] };
  const files = (value, annotations) => ({
    'filled/a.yaml': secret('filled', { type: `example.org/${value}` }, { annotations }),
    'plain/a.yaml': secret('plain', { type: `example.org/${value}`, stringData: { a: value } }, { annotations }),
    'owner/a.yaml': { ...configMap('owner', { value }, { annotations }), immutable: true },
    'bucket/a.yaml': object(
      'swap.example.org/v1',
      'Bucket',
      'photos',
      { spec: { region: value } },
      { annotations, finalizers: ['example.org/empty'] },
    ),
  });
  const repository = await bench.repository('unswapped', {
    'a.yaml': crd('Bucket', 'swap.example.org', { type: 'object', properties: { region: fixed } }),
    ...files('one'),
  });
  await repository.apply();
  await bench.sandbox.request('PATCH', secretPath('filled'), { stringData: { password: 'by hand' } });
  await create(volumeClaim('of-owner', await ownedBy(configMapPath('owner'))));

  const advice = await repository.apply(files('two'));
  const advised = advice.units.filter(({ message }) => message.includes('tenantry.dev/replace'));
  expect(advised.map(({ id }) => id)).toEqual(['manifests/plain']);

  const result = await repository.apply(files('two', REPLACE));
  expect(changesOf(result)).toEqual(['update Secret plain']);
  expect(['filled', 'owner', 'bucket'].map((name) => unitOf(result, `manifests/${name}`).message)).toEqual([
    expect.stringContaining('would lose the key password'),
    expect.stringContaining('would lose the volume claim of-owner'),
    expect.stringContaining('would lose what its finalizer cleans up'),
  ]);
});

test('a custom resource with a finalizer or a Secret, and keys that git lacks, wait for the grace period', async () => {
  const database = (name, metadata) => object('cloud.example.org/v1', 'Database', name, {}, metadata);
  const stays = [crd('Database', 'cloud.example.org'), object('v1', 'ServiceAccount', 'robot')];
  const token = { 'kubernetes.io/service-account.name': 'robot' };
  const repository = await bench.repository('cloud', {
    'a.yaml': stays,
    'b.yaml': [
      database('orders'),
      database('declared', { finalizers: ['example.org/drop'] }),
      database('idle'),
      database('local'),
      secret('certificate', { stringData: { a: '1' } }),
      secret('all-in-git', { stringData: { a: '1' } }),
      secret('token', { type: 'kubernetes.io/service-account-token' }, { annotations: token }),
      configMap('notes'),
    ],
  });
  await repository.apply();
  await bench.sandbox.request('PATCH', '/apis/cloud.example.org/v1/namespaces/default/databases/orders', {
    metadata: { finalizers: ['example.org/drop'] },
  });
  for (const name of ['certificate', 'token'])
    await bench.sandbox.request('PATCH', secretPath(name), { stringData: { key: 'issued' } });
  await create(secret('local', {}, await ownedBy('/apis/cloud.example.org/v1/namespaces/default/databases/local')));
  await bench.sandbox.request('PATCH', configMapPath('notes'), { data: { b: 'by hand' } });

  expect(delayedIn(await diffOffline(repository, { 'b.yaml': null }))).toEqual(['delete Database declared']);
  const waiting = ['ConfigMap notes', 'Database declared', 'Database local', 'Database orders', 'Secret certificate'];
  expect(delayedIn(await repository.diff())).toEqual(waiting.map((name) => `delete ${name}`));
  expect(changesOf(await repository.apply())).toEqual([
    'delete Database idle',
    'delete Secret all-in-git',
    'delete Secret token',
  ]);
});

test('a hook’s delete policy takes nothing that git lacks, and pre-delete hooks wait for the grace period', async () => {
  const hook = (event, name) => configMap(name, undefined, { annotations: { 'helm.sh/hook': event } });
  const files = (a) => ({
    ...chart({
      'a.yaml': textOf([configMap('hooked', { a }), volumeClaim('hooked')]),
      'b.yaml': textOf([hook('pre-install,pre-upgrade', 'state'), hook('pre-delete', 'wipe')]),
    }),
    'r.yaml': release('hooked'),
  });
  const repository = await bench.repository('hooked', files('1'));
  await repository.apply();
  await bench.sandbox.request('PATCH', configMapPath('state'), { data: { written: 'by a Job' } });
  await repository.apply(files('2'));
  expect((await bench.sandbox.get(configMapPath('state'))).data.written).toBe('by a Job');

  const waiting = ['delete ConfigMap hooked', 'delete PersistentVolumeClaim hooked'];
  expect(delayedIn(await diffOffline(repository, { 'r.yaml': null }))).toEqual(waiting);
  // Only the cluster shows what a hook has left.
  expect(delayedIn(await repository.diff())).toEqual(waiting.toSpliced(1, 0, 'delete ConfigMap state'));
  expect(changesOf(await repository.apply())).toEqual([]);
  expect(await isThere(configMapPath('wipe'))).toBe(false);
  await bench.endGrace('hooked');
  await repository.apply();
  expect(bench.proxy.requests(/^PATCH .*configmaps\/wipe/)).toHaveLength(1);
});

test('a chart’s crds/ stay when they leave it, and when its release is removed', async () => {
  const [first, second, templated] = ['First', 'Second', 'Third'].map((kind) => crd(kind, 'shipped.example.org'));
  // Charts that began on Helm 2 still say so.
  second.metadata.annotations = { 'helm.sh/hook': 'crd-install' };
  const repository = await bench.repository(
    'shipped',
    {
      ...chart({ 'a.yaml': textOf([configMap('shipped'), templated]) }),
      'chart/crds/a.yaml': [first, second],
      'r.yaml': release('shipped'),
    },
    AT_ONCE,
  );
  await repository.apply();
  expect(changesOf(await repository.apply({ 'chart/crds/a.yaml': first }))).toEqual([]);

  const deleted = ['delete ConfigMap shipped', `delete CustomResourceDefinition ${templated.metadata.name}`];
  expect(changesOf(await diffOffline(repository, { 'r.yaml': null }))).toEqual(deleted);
  expect(changesOf(await repository.diff())).toEqual(deleted);
  expect(changesOf(await repository.apply({}, { wait: true }))).toEqual(deleted);
  expect(await Promise.all([first, second].map(crdPath).map(isThere))).toEqual([true, true]);
  expect((await repository.status()).units).toEqual([]);
});

test('a CRD with resources that git never held needs a confirmation, and their operator outlasts them', async () => {
  const definition = crd('Probe', 'shared.example.org');
  const probe = (name, metadata) => object('shared.example.org/v1', 'Probe', name, {}, metadata);
  const path = (name) => `/apis/shared.example.org/v1/namespaces/default/probes/${name}`;
  const repository = await bench.repository('shared', {
    'a.yaml': configMap('shared'),
    'b.yaml': [definition, deployment('prober'), probe('ours')],
  });
  await repository.apply();
  await create(probe('theirs', { finalizers: ['example.org/stop'] }), probe('child', await ownedBy(path('ours'))));

  await repository.apply({ 'tenantry.yaml': { name: 'shared', ...AT_ONCE } });
  await repository.write({ 'b.yaml': null });
  const blocked = { state: 'Blocked', message: expect.stringMatching(/Probe default\/theirs, .*--confirm-prune/) };
  expect((await repository.diff()).units).toMatchObject([blocked]);
  const held = await repository.apply();
  expect([held.units, changesOf(held)]).toMatchObject([[blocked], ['delete Probe ours']]);

  // A confirmation is kept, and does not end the grace period.
  expect(changesOf(await repository.apply({ 'tenantry.yaml': { name: 'shared' } }, { confirmPrune: true }))).toEqual(
    [],
  );
  await bench.endGrace('shared');
  expect(changesOf(await repository.apply())).toEqual([`delete CustomResourceDefinition ${definition.metadata.name}`]);
  await bench.sandbox.request('PATCH', path('theirs'), { metadata: { finalizers: null } });
  expect(changesOf(await repository.apply({}, { wait: true }))).toEqual(['delete Deployment prober']);
});

test('what waits keeps what confines it and what it needs, in whichever unit', async () => {
  const rbac = 'rbac.authorization.k8s.io';
  const binding = (name, subject) =>
    object(`${rbac}/v1`, 'RoleBinding', name, { roleRef: { kind: 'Role', name }, subjects: [subject] });
  const pod = {
    serviceAccountName: 'db',
    volumes: [{ name: 'settings', projected: { sources: [{ configMap: { name: 'db-settings' } }] } }],
    initContainers: [{ name: 'unused', image: 'init:1', envFrom: [{ secretRef: { name: 'db-login' } }] }],
  };
  const service = (name, app) => object('v1', 'Service', name, { spec: { selector: { app }, ports: [{ port: 80 }] } });
  const repository = await bench.repository('needy', {
    'a.yaml': configMap('needy'),
    'db/a.yaml': [
      statefulSet('db', {}, pod),
      object('v1', 'ServiceAccount', 'db'),
      object(`${rbac}/v1`, 'Role', 'db'),
      binding('db', { kind: 'ServiceAccount', name: 'db', namespace: 'default' }),
      binding('people', { kind: 'User', name: 'ann' }),
      configMap('db-settings'),
      configMap('unused'),
      secret('db-login'),
      service('db', 'db'),
      service('web', 'web'),
    ],
    'policies/a.yaml': [networkPolicy('db', 'db'), networkPolicy('web', 'web')],
  });
  await repository.apply();
  const waiting = ['ConfigMap db-settings', 'NetworkPolicy db', 'Role db', 'RoleBinding db', 'Secret db-login']
    .concat('Service db', 'ServiceAccount db', 'StatefulSet db')
    .map((name) => `delete ${name}`);
  expect(delayedIn(await diffOffline(repository, { 'db/a.yaml': null, 'policies/a.yaml': null }))).toEqual(waiting);
  expect(delayedIn(await repository.diff())).toEqual(waiting);
  expect(changesOf(await repository.apply())).toEqual([
    'delete ConfigMap unused',
    'delete NetworkPolicy web',
    'delete RoleBinding people',
    'delete Service web',
  ]);
  await bench.endGrace('needy');
  expect(changesOf(await repository.apply())).toEqual(waiting);
});

test('a CRD that waits keeps the webhook that converts its resources', async () => {
  const definition = crd('Disk', 'converted.example.org');
  const clientConfig = { service: { namespace: 'default', name: 'converter' } };
  const conversion = { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } };
  const repository = await bench.repository('converted', {
    'a.yaml': configMap('converted'),
    'operator/a.yaml': [
      { ...definition, spec: { ...definition.spec, conversion } },
      object('v1', 'Service', 'converter', { spec: { selector: { app: 'converter' }, ports: [{ port: 443 }] } }),
      deployment('converter', {}, { envFrom: [{ secretRef: { name: 'converter' } }] }),
      secret('converter'),
      deployment('console'),
    ],
  });
  await repository.apply();
  const waiting = [`CustomResourceDefinition ${definition.metadata.name}`]
    .concat('Deployment converter', 'Secret converter', 'Service converter')
    .map((name) => `delete ${name}`);
  expect(delayedIn(await diffOffline(repository, { 'operator/a.yaml': null }))).toEqual(waiting);
  expect(changesOf(await repository.apply())).toEqual(['delete Deployment console']);
  await bench.endGrace('converted');
  expect(changesOf(await repository.apply())).toEqual(waiting);
});

test('other tools’ marks against deletion are honoured', async () => {
  const argo = (options) => ({ annotations: { 'argocd.argoproj.io/sync-options': options } });
  const marks = {
    'argo-prune': argo('ServerSideApply=true, Prune=false'),
    'argo-delete': argo('Delete=false'),
    'flux-annotation': { annotations: { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' } },
    'flux-label': { labels: { 'kustomize.toolkit.fluxcd.io/prune': 'Disabled' } },
    'helm-keep': { annotations: { 'helm.sh/resource-policy': ' Keep' } },
    'argo-confirm': argo('Prune=confirm'),
    'argo-last': argo('PruneLast=true'),
  };
  const repository = await bench.repository('marked', {
    'a.yaml': configMap('marked'),
    'b.yaml': Object.entries(marks).map(([name, metadata]) => configMap(name, undefined, metadata)),
    ...chart({ 'a.yaml': textOf(configMap('of-marked-release')) }),
    'r.yaml': release('marked', argo('Prune=false').annotations),
  });
  await repository.apply();
  const offline = await diffOffline(repository, { 'b.yaml': null, 'r.yaml': null });
  expect(changesOf(offline)).toEqual(['delete ConfigMap argo-confirm', 'delete ConfigMap argo-last']);
  expect(statesOf(offline)[ROOT]).toBe('Blocked');

  const result = await repository.apply();
  expect(changesOf(result)).toEqual(['delete ConfigMap argo-last']);
  expect(unitOf(result, ROOT)).toMatchObject({ state: 'Blocked', message: expect.stringContaining('Prune=confirm') });
  expect(changesOf(await repository.apply({}, { confirmPrune: true }))).toEqual(['delete ConfigMap argo-confirm']);
});

test('a marked object keeps its namespace, even after it has left git', async () => {
  const metadata = { namespace: 'vault', annotations: { 'argocd.argoproj.io/sync-options': 'Prune=false' } };
  const files = { 'a.yaml': configMap('vault'), 'n.yaml': namespace('vault'), 'b/a.yaml': secret('key', {}, metadata) };
  const repository = await bench.repository('vault', files, AT_ONCE);
  await repository.apply();
  await repository.apply({ 'b/a.yaml': null });
  expect((await repository.apply({ 'n.yaml': null })).units).toMatchObject([
    { changes: [], message: expect.stringContaining('Namespace vault is kept because Secret vault/key has') },
  ]);
});

test('marks that cannot be honoured are errors, and no cleanup hook is started by applying', async () => {
  const argo = (hook) => ({ 'argocd.argoproj.io/hook': hook });
  const repository = await bench.repository('foreign', {
    'argo/a.yaml': job('drop-database', argo('PostDelete')),
    'helm/a.yaml': job('uninstall', { 'helm.sh/hook': 'pre-delete' }),
    'flux/a.yaml': secret('seeded', {}, { annotations: { 'kustomize.toolkit.fluxcd.io/ssa': 'IfNotPresent' } }),
    'wave/a.yaml': configMap('wave', undefined, {
      annotations: { 'argocd.argoproj.io/sync-wave': '2', 'kustomize.toolkit.fluxcd.io/ssa': 'Merge' },
    }),
    ...chart({
      'a.yaml': textOf([
        job('both', { ...argo('PostDelete'), 'helm.sh/hook': 'post-delete' }),
        job('argo-only', argo('PostDelete')),
        configMap('of-chart'),
      ]),
    }),
    'r.yaml': release('foreign'),
  });
  const { diagnostics } = await repository.check();
  expect(diagnostics.map(({ file, code }) => `${file} ${code}`)).toEqual(['flux/a.yaml unsupported-annotation']);
  expect(changesOf(await repository.apply())).toEqual(['create ConfigMap of-chart', 'create ConfigMap wave']);
  expect(bench.proxy.requests(/^PATCH .*\/jobs\//)).toEqual([]);
});

test('a superseded ConfigMap stays while the unit’s own pods use it', async () => {
  const settings = (word) => ({
    'app/kustomization.yaml': {
      resources: ['web.yaml'],
      configMapGenerator: [{ name: 'rolled', namespace: 'default', literals: [`word=${word}`] }],
    },
  });
  const repository = await bench.repository('rolled', {
    'r.yaml': { ...release('rolled'), spec: { kustomize: './app' } },
    'app/web.yaml': deployment('rolled', {}, { envFrom: [{ configMapRef: { name: 'rolled' } }] }),
    ...settings('one'),
  });
  await repository.apply();
  const path = '/apis/apps/v1/namespaces/default/deployments/rolled';
  const { selector, template } = (await bench.sandbox.get(path)).spec;
  const old = template.spec.containers[0].envFrom[0].configMapRef.name;
  const replicaSet = '/apis/apps/v1/namespaces/default/replicasets/rolled-old';
  await create(
    object('apps/v1', 'ReplicaSet', 'rolled-old', { spec: { replicas: 1, selector, template } }, await ownedBy(path)),
  );
  await create(
    object(
      'v1',
      'Pod',
      'rolled-old',
      { spec: template.spec },
      { ...template.metadata, ...(await ownedBy(replicaSet)) },
    ),
    object('v1', 'Pod', 'stranger', { spec: template.spec }),
  );

  const { message } = unitOf(await repository.apply(settings('two')), 'release/default/rolled');
  expect(message).toContain(`ConfigMap default/${old} is kept because Pod default/rolled-old still uses it`);
  // The ReplicaSet would make the pod again.
  await bench.sandbox.request('DELETE', '/api/v1/namespaces/default/pods/rolled-old');
  expect(changesOf(await repository.apply())).toEqual([]);
  await bench.sandbox.request('PATCH', replicaSet, { spec: { replicas: 0 } });
  expect(changesOf(await repository.apply())).toEqual([`delete ConfigMap ${old}`]);
});

test('the API server’s clock starts and ends a grace period, whatever this machine’s says', async () => {
  const repository = await bench.repository('clock', { 'a.yaml': configMap('clock'), 'b.yaml': volumeClaim('clock') });
  await repository.apply();
  const start = Date.now();
  vi.useFakeTimers({ toFake: ['Date'], now: start - 48 * HOUR, shouldAdvanceTime: true });
  await repository.apply({ 'b.yaml': null });
  for (const now of [start, start + 48 * HOUR]) {
    vi.setSystemTime(now);
    expect([changesOf(await repository.diff()), changesOf(await repository.apply())]).toEqual([[], []]);
  }
  const [{ removal }] = await bench.withCluster(({ client }) => listRecords(client, 'clock'));
  expect(Math.round((Date.parse(removal.deleteAt) - start) / HOUR)).toBe(24);
});

test('a hook’s time-out counts on the API server’s clock too', async () => {
  const hook = job('slow', { 'helm.sh/hook': 'post-install' });
  const repository = await bench.repository('slow', {
    ...chart({
      'a.yaml': textOf([configMap('slow'), { ...hook, spec: { ...hook.spec, managedBy: 'example.org/test' } }]),
    }),
    'r.yaml': release('slow'),
  });
  const running = [{ state: 'Progressing', message: 'waiting for the post-install hook Job slow' }];
  const start = Date.now();
  vi.useFakeTimers({ toFake: ['Date'], now: start - 48 * HOUR, shouldAdvanceTime: true });
  expect((await repository.apply()).units).toMatchObject(running);
  vi.setSystemTime(start + 48 * HOUR);
  expect((await repository.apply()).units).toMatchObject(running);
});

test('ending a wait deletes what was listed, and nothing that has been wanted again or is suspended', async () => {
  const [kept, both] = [{ 'a.yaml': configMap('ended') }, { 'a.yaml': [configMap('ended'), volumeClaim('ended')] }];
  const repository = await bench.repository('ended', { ...both, 'b/a.yaml': volumeClaim('paused') });
  await repository.apply();
  await repository.apply({ ...kept, 'b/a.yaml': null });
  await bench.withCluster(async (cluster) => {
    await suspendUnits(cluster, 'ended', ['manifests/b']);
    await expect(listWaiting(cluster, 'ended', 'manifests/b')).rejects.toThrow('while it is suspended');

    const stale = await listWaiting(cluster, 'ended', ROOT);
    expect(stale.deletions).toMatchObject([{ name: 'ended', loses: 'the data on its volume' }]);
    await repository.apply(both);
    await expect(pruneNow(cluster, stale)).rejects.toThrow('has changed since it was listed');

    // A sync begins between the confirmation and the first deletion.
    await repository.apply(kept);
    const listed = await listWaiting(cluster, 'ended', ROOT);
    bench.proxy.intercept(/^GET .*persistentvolumeclaims\/ended/, () => repository.apply(both), { times: 1 });
    await pruneNow(cluster, listed);
    expect(await isThere(volumeClaimPath('ended'))).toBe(true);

    expect(changesOf(await repository.apply(kept))).toEqual([]);
    await pruneNow(cluster, await listWaiting(cluster, 'ended', ROOT));
    expect(await Promise.all(['ended', 'paused'].map((name) => isThere(volumeClaimPath(name))))).toEqual([false, true]);
  });
});

test('ending a tenant’s wait runs its delete hooks, and the next sync deletes what had to stay', async () => {
  const hook = (event) => configMap(event, undefined, { namespace: undefined, annotations: { 'helm.sh/hook': event } });
  const repository = await bench.repository(
    'leaving',
    {
      ...chart({ 'a.yaml': textOf([hook('pre-install'), hook('pre-delete')]) }),
      't.yaml': tenant('leaving'),
      'a/a.yaml': configMap('lodger', undefined, { namespace: 'leaving' }),
      'b/a.yaml': configMap('leaving'),
    },
    { tenants: { chart: './chart' } },
  );
  await repository.apply();
  await repository.apply({ 't.yaml': null });
  const hold = 'manifests/a still has ConfigMap lodger';
  await bench.withCluster(async (cluster) => {
    const waiting = await listWaiting(cluster, 'leaving', 'tenant/leaving');
    expect(waiting).toMatchObject({
      deletions: [{ name: 'leaving', hold }, { name: 'leaving-admin' }, { name: 'pre-install' }],
      hooks: ['pre-delete hook ConfigMap pre-delete'],
    });
    await pruneNow(cluster, waiting);
  });
  expect(bench.proxy.requests(/^PATCH .*configmaps\/pre-delete/)).toHaveLength(1);
  const namespaces = () =>
    Promise.all(['leaving', 'leaving-admin'].map((name) => isThere(`/api/v1/namespaces/${name}`)));
  expect(await namespaces()).toEqual([true, false]);
  await repository.apply({ 'a/a.yaml': null });
  expect(await namespaces()).toEqual([false, false]);
});
