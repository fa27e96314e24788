import { randomUUID } from 'node:crypto';
import { openCluster } from '@tenantry/kube';
import { createNetwork } from '@tenantry/net';
import { eventually, startApiProxy, startCluster } from '@tenantry/sandbox';
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Controllers } from './controllers.ts';

const FINALIZER = 'test.example/clean';
const TREE = { revision: '', files: new Map(), read: () => Promise.reject(new Error('no files')) };
const CONFIG_MAP = { apiVersion: 'v1', kind: 'ConfigMap' };
const SERVICE = { apiVersion: 'v1', kind: 'Service' };
const CLUSTER_ROLE = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole' };
const CORE = '/api/v1/namespaces/default';

const network = createNetwork({ env: {} });
let sandbox, proxy, cluster;
beforeAll(async () => {
  sandbox = await startCluster({ controllers: false });
  proxy = await startApiProxy(sandbox);
  cluster = await openCluster({ kubeconfig: proxy.kubeconfig, env: {}, network });
});
afterEach(() => proxy.reset());
afterAll(async () => {
  await Promise.all([cluster.close(), network.close(), proxy.stop()]);
  await sandbox.stop();
});

async function call(method, path, body) {
  const response = await sandbox.request(method, path, body);
  expect(response.status, JSON.stringify(response.body)).toBeLessThan(300);
  return response.body;
}

/** The kind has no status subresource, so that a write of its status moves its generation. */
async function defineKind(kind) {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  await call('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: `${plural}.test.example` },
    spec: {
      group: 'test.example',
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  const path = `/apis/test.example/v1/namespaces/default/${plural}`;
  await eventually(() => call('GET', path));
  await eventually(async () =>
    expect((await cluster.discovery.refresh()).lookup({ apiVersion: 'test.example/v1', kind }).status).toBe('served'),
  );
  return objectsAt(path, { apiVersion: 'test.example/v1', kind });
}

function objectsAt(path, type) {
  return {
    create: (name, metadata = {}, rest = {}) =>
      call('POST', path, { ...type, metadata: { name, ...metadata }, ...rest }),
    patch: (name, patch) => call('PATCH', `${path}/${name}`, patch),
    remove: (name) => call('DELETE', `${path}/${name}`),
  };
}

/** One run at a time, so that runs come in the order of their events. */
async function start(spec, { outcome = () => undefined, queue = () => undefined, substituted = [], idleMs } = {}) {
  const { kind, group = 'test.example' } = spec;
  const env = { [`WORKER_${kind}_${group}`.toUpperCase().replaceAll('.', '_')]: '1' };
  const [runs, verdicts, errors] = [[], [], []];
  const controllers = new Controllers({
    cluster,
    env,
    idleMs,
    async run({ object, spec }, { withdrawn }) {
      await queue(spec, withdrawn);
      runs.push(object.name);
      return { result: 'succeeded', dependents: [], ...(await outcome(object.name)) };
    },
    onChange: (id) => verdicts.push(controllers.unitStatusOf(id)),
    onRun: () => undefined,
    onError: (_, message) => errors.push(message),
  });
  onTestFinished(() => controllers.close());
  function change(more, finalizeIn = spec.namespaces) {
    const defaults = { group, version: 'v1', selector: '', blacklist: [], reconcilePeriodMs: 0 };
    const content = { entry: {}, files: new Map(), rolesPaths: [], digest: '' };
    const definition = { spec: { ...defaults, watchDependentResources: true, ...spec, ...more }, content };
    return controllers.run({ id: 'watch', digest: JSON.stringify(more), definition, substituted }, TREE, finalizeIn);
  }
  await change({});
  return {
    controllers,
    change,
    runs,
    verdicts,
    errors,
    /** Waits for exactly these runs since the last call. */
    async ran(...names) {
      await eventually(() => expect(runs.length).toBeGreaterThanOrEqual(names.length), { timeoutMs: 30_000 });
      expect(runs.splice(0).sort()).toEqual(names.sort());
    },
  };
}

const watching = (plural) =>
  eventually(() => expect(proxy.requests(new RegExp(`/${plural}\\?watch=`))).not.toEqual([]));
const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid }],
});

test('it waits for its kind, then runs for what matters and not for status, finalizers or labels', async () => {
  const watch = await start({ kind: 'Shop', selector: 'tier=gold', finalizer: { name: FINALIZER } });
  await eventually(() =>
    expect(watch.verdicts).toMatchObject([{ state: 'Progressing', message: expect.stringMatching(/kind Shop/) }]),
  );
  const shops = await defineKind('Shop');
  const gold = { labels: { tier: 'gold' } };
  await shops.create('a', gold);
  await shops.create('b');
  await watch.ran('a');
  expect(watch.controllers.unitStatusOf('watch')).toEqual({ state: 'Ready', message: '' });

  await shops.patch('a', { status: { ok: true } });
  await shops.patch('a', { metadata: { finalizers: [FINALIZER], labels: { x: 'y' }, annotations: { x: 'y' } } });
  await shops.patch('b', { metadata: gold });
  await watch.ran('b');
  await shops.patch('a', { spec: { size: 2 } });
  await watch.ran('a');

  await watch.change({ watchAnnotationsChanges: true });
  await watch.ran('a', 'b');
  await shops.patch('b', { metadata: { annotations: { x: 'z' } } });
  await watch.ran('b');

  await shops.patch('a', { metadata: { labels: { tier: null } } });
  await shops.patch('a', { spec: { size: 3 } });
  await shops.remove('b');
  await shops.create('c', gold);
  await watch.ran('c');
  await shops.remove('a');
  await watch.ran('a');
});

test('a kind with no generation runs on any update but our own; paused, it runs only the finalizers named', async () => {
  const secrets = objectsAt(`${CORE}/secrets`, { apiVersion: 'v1', kind: 'Secret' });
  const { metadata } = await secrets.create('a');
  await secrets.create('b', { finalizers: [FINALIZER] });
  const watch = await start({ group: '', kind: 'Secret', finalizer: { name: FINALIZER } });
  await watch.ran('a', 'b');
  await secrets.patch('a', { metadata: { finalizers: [FINALIZER] } });
  await secrets.patch('b', { metadata: { labels: { x: 'y' } } });
  await watch.ran('b');

  watch.controllers.finalizeOnly('watch', [metadata.uid]);
  await secrets.create('c');
  await secrets.remove('b');
  await secrets.remove('a');
  await watch.ran('a');
  await watch.change({});
  await watch.ran('a', 'b', 'c');
});

test('the period, its annotation and requeue_after bring runs back; failures are retried, and told once', async () => {
  const clocks = await defineKind('Clock');
  const outcomes = {
    annotated: () => ({ periodMs: 1 }),
    requeued: () => ({ requeueAfterMs: 1 }),
    broken: () => Promise.reject(new Error(`no hunter2 at ${randomUUID()}`)),
    calm: () => undefined,
  };
  for (const name of Object.keys(outcomes)) await clocks.create(name);
  const watch = await start({ kind: 'Clock' }, { outcome: (name) => outcomes[name](), substituted: ['hunter2'] });
  const count = (name) => watch.runs.filter((run) => run === name).length;
  await eventually(() => expect(Math.min(...['annotated', 'requeued', 'broken'].map(count))).toBeGreaterThan(1));
  expect(count('calm')).toBe(1);
  expect(watch.verdicts.map(({ message }) => message)).toEqual([
    '',
    expect.stringMatching(/^1 object is failing: Clock default\/broken: no \*\*\* at /),
  ]);

  await clocks.remove('broken');
  await watch.change({ reconcilePeriodMs: 1 });
  await eventually(() => expect(count('calm')).toBeGreaterThan(2));
  expect(watch.controllers.unitStatusOf('watch')).toEqual({ state: 'Ready', message: '' });
});

test('dependents: changes and deletions count, also before their watch began; creations and status do not', async () => {
  const farms = await defineKind('Farm');
  const [a, b] = [await farms.create('a'), await farms.create('b')];
  const maps = objectsAt(`${CORE}/configmaps`, CONFIG_MAP);
  const services = objectsAt(`${CORE}/services`, SERVICE);
  const roles = objectsAt('/apis/rbac.authorization.k8s.io/v1/clusterroles', CLUSTER_ROLE);
  const annotations = {
    'operator-sdk/primary-resource': 'default/b',
    'operator-sdk/primary-resource-type': 'Farm.test.example',
  };
  await maps.create('early', ownedBy(a));
  await roles.create('farm', { annotations });

  const held = proxy.hold(/configmaps/);
  const made = { a: [CONFIG_MAP], b: [] };
  const blacklist = [{ group: '', version: 'v1', kind: 'Secret' }];
  const watch = await start({ kind: 'Farm', blacklist }, { outcome: (name) => ({ dependents: made[name] }) });
  await watch.ran('a', 'b');
  await maps.remove('early');
  held.remove();
  await watch.ran('a');

  made.a = [SERVICE, CLUSTER_ROLE, { apiVersion: 'v1', kind: 'Secret' }];
  await maps.create('own', ownedBy(a));
  await maps.create('annotated', { annotations });
  await maps.remove('annotated');
  await watch.ran('b');
  await maps.patch('own', { data: { x: 'y' } });
  await eventually(() => expect(watch.runs).toEqual(['a', 'a']));
  await watch.ran('a', 'a');
  expect(proxy.requests(/clusterroles|secrets/)).toEqual([]);

  const spec = { ports: [{ port: 80 }] };
  await services.create('a', ownedBy(a), { spec });
  await services.create('b', ownedBy(b), { spec });
  const condition = { type: 'X', status: 'True', reason: 'X', message: '', lastTransitionTime: '2020-01-01T00:00:00Z' };
  await services.patch('a/status', { status: { conditions: [condition] } });
  await services.patch('b', { spec: { ports: [{ port: 81 }] } });
  await watch.ran('b');

  made.a = [CLUSTER_ROLE];
  await watch.change({ watchClusterScopedResources: true });
  await watching('clusterroles');
  await watch.ran('a', 'a', 'b');
  await roles.remove('farm');
  await watch.ran('b');
});

test.each([
  ['silence', 'Mute', () => undefined, 1000],
  ['a 410', 'Gap', (response) => response.end('{"type":"ERROR","object":{"code":410}}\n'), undefined],
])('%s hides no edit, creation or deletion of objects or dependents', async (_, kind, interrupt, idleMs) => {
  const objects = await defineKind(kind);
  const maps = objectsAt(`${CORE}/configmaps`, CONFIG_MAP);
  for (const name of ['edited', 'deleted', 'untouched']) await objects.create(name);
  await maps.create(kind.toLowerCase(), ownedBy(await objects.create('owner')));
  const streams = [];
  const deaf = proxy.intercept(/watch=/, (_request, response) => {
    response.writeHead(200).flushHeaders();
    const pulse = setInterval(() => response.write('\n'), 50);
    streams.push(() => (clearInterval(pulse), interrupt(response)));
  });
  const outcomes = { owner: { dependents: [CONFIG_MAP] } };
  const watch = await start({ kind }, { idleMs, outcome: (name) => outcomes[name] });
  await watch.ran('edited', 'deleted', 'untouched', 'owner', 'owner');

  delete outcomes.owner;
  await objects.patch('edited', { spec: { size: 2 } });
  await objects.remove('deleted');
  await objects.create('created');
  await maps.remove(kind.toLowerCase());
  deaf.remove();
  for (const end of streams) end();
  await watch.ran('edited', 'created', 'owner');

  watch.controllers.pause('watch');
  await watch.change({});
  await watch.ran('edited', 'created', 'untouched', 'owner');
  expect(watch.errors).toEqual([]);
});

test.each([
  [403, 'Failed'],
  [500, 'Progressing'],
])('a list that keeps getting %i is %s until that is over', async (status, state) => {
  const refusal = proxy.fail(/limitranges/, status, { message: 'forbidden', headers: { 'retry-after': '0' } });
  const watch = await start({ group: '', kind: 'LimitRange' });
  await eventually(() => expect(watch.verdicts).toEqual([{ state, message: 'cannot watch LimitRange: forbidden' }]), {
    timeoutMs: 60_000,
  });
  refusal.remove();
  await eventually(() => expect(watch.verdicts.at(-1).state).toBe('Ready'), { timeoutMs: 60_000 });
});

test('it lists and watches only its namespaces, and finalizes also in those that it had', async () => {
  await defineKind('Stall');
  const inside = (namespace) =>
    objectsAt(`/apis/test.example/v1/namespaces/${namespace}/stalls`, { apiVersion: 'test.example/v1', kind: 'Stall' });
  const made = {};
  for (const name of ['north', 'south', 'foreign']) {
    await call('POST', '/api/v1/namespaces', { metadata: { name } });
    made[name] = await inside(name).create(name, { finalizers: [FINALIZER] });
  }
  const maps = objectsAt('/api/v1/namespaces/north/configmaps', CONFIG_MAP);
  await maps.create('own', ownedBy(made.north));
  const spec = { kind: 'Stall', namespaces: ['north', 'south'], finalizer: { name: FINALIZER } };
  const watch = await start(spec, { outcome: (name) => name === 'north' && { dependents: [CONFIG_MAP] } });
  await watch.ran('north', 'north', 'south');
  await maps.remove('own');
  await watch.ran('north');

  await watch.change({ namespaces: ['north'], watchDependentResources: false }, spec.namespaces);
  await watch.ran('north');
  await inside('foreign').remove('foreign');
  await inside('south').create('late');
  await inside('south').remove('south');
  await watch.ran('south');
  expect(proxy.requests(/v1\/(stalls|configmaps)|foreign/)).toEqual([]);
});

test.each([
  ['Booth', false],
  ['Kiosk', true],
])('a queued run gives way to a new version, and to a suspension (%s, deleting: %s)', async (kind, deleting) => {
  const objects = await defineKind(kind);
  await objects.create('a', { finalizers: [FINALIZER] });
  if (deleting) await objects.remove('a');
  const queued = [];
  const queue = ({ vars }, withdrawn) =>
    new Promise((start, refuse) => {
      queued.push({ vars, start, withdrawn });
      withdrawn.addEventListener('abort', () => refuse(withdrawn.reason));
    });
  const watch = await start({ kind, vars: 'old', finalizer: { name: FINALIZER } }, { queue });
  const waiting = (vars) =>
    eventually(() => expect(queued.filter(({ withdrawn }) => !withdrawn.aborted).map((run) => run.vars)).toEqual(vars));
  await waiting(['old']);
  await watch.change({ vars: 'new' });
  await waiting(['new']);
  watch.controllers.pause('watch');
  await waiting([]);
  await watch.change({ vars: 'new' });
  await waiting(['new']);
  for (const run of queued) run.start();
  await watch.ran('a');
  expect(watch.controllers.unitStatusOf('watch')).toEqual({ state: 'Ready', message: '' });
});

test.each([
  [403, 'Failed'],
  [500, 'Progressing'],
])('a namespace whose list keeps getting %i is %s, however well another does', async (status, state) => {
  // Each watch expires at once, so both namespaces are listed again and again.
  proxy.intercept(/podtemplates\?watch=/, ({ path }, response) => {
    if (path.includes('kube-public'))
      proxy.fail(/kube-public\/podtemplates/, status, { message: 'no', headers: { 'retry-after': '0' } });
    response.writeHead(200).end('{"type":"ERROR","object":{"code":410}}\n');
  });
  const watch = await start({ group: '', kind: 'PodTemplate', namespaces: ['default', 'kube-public'] });
  const fault = { state, message: 'cannot watch PodTemplate in kube-public: no' };
  await eventually(() => expect(watch.verdicts.at(-1)).toEqual(fault), { timeoutMs: 60_000 });
  const lists = () => proxy.requests(/default\/podtemplates\?watch=/).length;
  if (status === 403) {
    const before = lists();
    await eventually(() => expect(lists()).toBeGreaterThan(before), { timeoutMs: 60_000 });
  }
  expect(watch.verdicts.slice(watch.verdicts.findIndex(({ message }) => message))).toEqual([fault]);
});

test('a kind of dependent that cannot be watched shows in the message', async () => {
  await (await defineKind('Barn')).create('a');
  const refusal = proxy.fail(/configmaps/, 403, { message: 'no' });
  const watch = await start({ kind: 'Barn' }, { outcome: () => ({ dependents: [CONFIG_MAP] }) });
  const shows = (message) =>
    eventually(() => expect(watch.verdicts.at(-1)).toEqual({ state: 'Ready', message }), { timeoutMs: 60_000 });
  await shows('cannot watch ConfigMap: no');
  refusal.remove();
  await shows('');
});

test('it is Failed while every object fails, unless all are in one namespace', async () => {
  const mills = await defineKind('Mill');
  const others = objectsAt('/apis/test.example/v1/namespaces/kube-public/mills', {
    apiVersion: 'test.example/v1',
    kind: 'Mill',
  });
  for (const name of ['a', 'b']) await mills.create(name);
  const outcome = (name) => name !== 'good' && { result: 'failed', message: 'no flour' };
  const watch = await start({ kind: 'Mill' }, { outcome });
  const status = () => watch.controllers.unitStatusOf('watch');
  await eventually(() => expect(watch.runs.length).toBeGreaterThan(2));
  expect(status()).toEqual({ state: 'Ready', message: expect.stringContaining('failing: Mill default/a: no flour') });

  await others.create('c');
  const message = 'every object is failing: Mill default/a: no flour';
  await eventually(() => expect(status()).toEqual({ state: 'Failed', message, retrying: true }));
  await others.create('good');
  await eventually(() => expect(status()).toEqual({ state: 'Ready', message: expect.stringMatching(/^3 objects/) }));
});

test('many streams put no warning of a leak into the log', async () => {
  const warnings = [];
  const note = ({ name }) => warnings.push(name);
  process.on('warning', note);
  onTestFinished(() => process.off('warning', note));
  await defineKind('Branch');
  const namespaces = Array.from({ length: 12 }, (_, index) => `town-${index}`);
  await start({ kind: 'Branch', namespaces });
  await eventually(() => expect(proxy.requests(/\/branchs\?watch=/).length).toBeGreaterThanOrEqual(12));
  expect(warnings).not.toContain('MaxListenersExceededWarning');
});
