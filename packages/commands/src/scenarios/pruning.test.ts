import { eventually } from '@tenantry/sandbox';
import { expect, test } from 'vitest';
import { changesOf, statesOf, textOf, unitOf, useBench } from '../testing/bench.ts';
import {
  chart,
  configMap,
  configMapPath,
  crd,
  deadApiService,
  namespace,
  tenant,
  volumeClaim,
  volumeClaimPath,
} from '../testing/objects.ts';

const bench = useBench();
const AT_ONCE = { prune: { grace: '0s' } };

async function uidAt(path) {
  const object = await bench.sandbox.get(path);
  return object?.metadata.deletionTimestamp ? 'deleting' : object?.metadata.uid;
}

function directories(prefix, count) {
  return Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`${prefix}${index}/a.yaml`, configMap(`${prefix}${index}`)]),
  );
}

function removing(files) {
  return Object.fromEntries(Object.keys(files).map((path) => [path, null]));
}

test('what leaves git is deleted, unless it is protected or no longer the recorded object', async () => {
  const annotations = { 'tenantry.dev/prune': 'disabled' };
  const repository = await bench.repository(
    'plain',
    {
      'a.yaml': [
        configMap('stays'),
        configMap('goes'),
        configMap('remade'),
        configMap('protected', undefined, { annotations }),
      ],
    },
    AT_ONCE,
  );
  await repository.apply();
  const {
    metadata: { labels, annotations: marks },
  } = await bench.sandbox.get(configMapPath('remade'));
  await bench.sandbox.request('DELETE', configMapPath('remade'));
  await bench.sandbox.kubectl(['create', '-f', '-'], {
    input: textOf(configMap('remade', undefined, { labels, annotations: marks })),
  });

  await repository.write({ 'a.yaml': configMap('stays') });
  expect(changesOf(await repository.diff())).toEqual(['delete ConfigMap goes']);
  const result = await repository.apply();
  expect(changesOf(result)).toEqual(['delete ConfigMap goes']);
  expect(result.units).toMatchObject([{ state: 'Ready', message: '', objects: [{ name: 'stays' }] }]);
  for (const name of ['remade', 'protected']) expect(await bench.sandbox.get(configMapPath(name))).toBeDefined();
});

test('renaming a file, and then its directory, deletes nothing', async () => {
  const objects = [configMap('renamed'), volumeClaim('renamed')];
  const repository = await bench.repository(
    'renames',
    { 'old/a.yaml': objects, 'other/a.yaml': configMap('other') },
    { prune: { grace: '0s', confirmAbove: 0 } },
  );
  await repository.apply();
  const uids = () =>
    Promise.all([configMapPath('renamed'), volumeClaimPath('renamed'), configMapPath('other')].map(uidAt));
  const before = await uids();

  expect(changesOf(await repository.apply({ 'old/a.yaml': null, 'old/b.yaml': objects }))).toEqual([]);
  const moved = await repository.apply({
    'old/b.yaml': null,
    'other/a.yaml': null,
    'new/b.yaml': objects,
    'another/a.yaml': configMap('other'),
  });
  expect(changesOf(moved).filter((change) => !change.startsWith('update'))).toEqual([]);
  expect(statesOf(await repository.status())).toEqual({ 'manifests/another': 'Ready', 'manifests/new': 'Ready' });
  expect(await uids()).toEqual(before);
});

test('a claim that moves between units keeps its UID, even when the unit that loses it runs first', async () => {
  const repository = await bench.repository(
    'moving',
    { 'a/a.yaml': [configMap('in-a'), volumeClaim('moving')], 'b/b.yaml': configMap('in-b') },
    AT_ONCE,
  );
  await repository.apply();
  const uid = await uidAt(volumeClaimPath('moving'));

  await repository.apply(
    { 'a/a.yaml': configMap('in-a'), 'b/b.yaml': [configMap('in-b'), volumeClaim('moving')] },
    { units: ['manifests/a'] },
  );
  expect(await uidAt(volumeClaimPath('moving'))).toBe(uid);
  const { units } = await repository.apply();
  expect(units.map(({ objects, message }) => [message, ...objects.map(({ name }) => name)])).toEqual([
    ['', 'in-a'],
    ['', 'in-b', 'moving'],
  ]);
  expect(await uidAt(volumeClaimPath('moving'))).toBe(uid);
});

test('--unit never removes other units', async () => {
  const repository = await bench.repository('narrow', directories('narrow', 3));
  await repository.apply();
  const result = await repository.apply({ 'narrow0/a.yaml': null }, { units: ['manifests/narrow1'] });
  expect(statesOf(result)).toEqual({ 'manifests/narrow1': 'Ready' });
  expect(await bench.sandbox.get(configMapPath('narrow0'))).toBeDefined();
  expect(changesOf(await repository.apply({}, { units: ['manifests/narrow0'] }))).toEqual(['delete ConfigMap narrow0']);
  await expect(repository.apply({}, { units: ['manifests/narow1'] })).rejects.toThrow(
    'did you mean "manifests/narrow1"?',
  );
});

test('while a file cannot be read, no unit is removed and nothing that it may define is deleted', async () => {
  const repository = await bench.repository('unreadable', {
    'a/a.yaml': [configMap('sibling'), configMap('migrant'), configMap('unrelated')],
    'b/b.yaml': configMap('in-broken'),
    'c/c.yaml': configMap('removed-meanwhile'),
  });
  await repository.apply();
  const fixed = textOf([configMap('in-broken'), configMap('migrant')]);
  const result = await repository.apply({
    'a/a.yaml': configMap('sibling', { a: '2' }),
    'b/b.yaml': `${fixed}  : [`,
    'c/c.yaml': null,
  });
  expect(statesOf(result)).toEqual({ 'manifests/a': 'Ready', 'manifests/b': 'Blocked', 'manifests/c': 'Blocked' });
  expect(changesOf(result)).toEqual(['delete ConfigMap unrelated', 'update ConfigMap sibling']);
  expect(unitOf(result, 'manifests/a').message).toBe(
    'not all is deleted: b/b.yaml cannot be read, and may define ConfigMap migrant',
  );

  expect(changesOf(await repository.apply({ 'b/b.yaml': fixed }))).toEqual([
    'delete ConfigMap removed-meanwhile',
    'update ConfigMap migrant',
  ]);
});

test('files that are in git but no longer read keep their objects, until they are deleted or excluded', async () => {
  const release = (name, spec) => ({
    apiVersion: 'tenantry.dev/v1alpha1',
    kind: 'Release',
    metadata: { name, namespace: 'default' },
    spec,
  });
  const maps = ['a', 'a/b', 'a/c', 'app/d', 'app/e', 'role/f'];
  const repository = await bench.repository('hidden', {
    ...Object.fromEntries(maps.map((path) => [`${path}/x.yaml`, configMap(`hid-${path.at(-1)}`)])),
    'a/t.yaml': tenant('hid'),
    'nested/r.yaml': release('app', { directory: '../app' }),
  });
  await repository.apply();
  const apply = (files) => repository.apply(files, { confirmPrune: true });
  const hidden = await apply({
    'a/kustomization.yaml': { resources: ['x.yaml'] },
    'a/c/x.yaml': null,
    'app/d/Chart.yaml': { apiVersion: 'v2', name: 'd', version: '1.0.0' },
    'role/tasks/main.yml': '- debug: {}',
  });
  expect(changesOf(hidden)).toEqual(['delete ConfigMap hid-c']);
  for (const id of ['manifests/a', 'manifests/a/b', 'tenant/hid'])
    expect(unitOf(hidden, id)).toMatchObject({
      state: 'Blocked',
      message: expect.stringContaining('a/kustomization.yaml keeps'),
    });

  const taken = await apply({ 'r.yaml': release('a', { kustomize: './a' }), 'nested/tenantry.yaml': { name: 'n' } });
  expect(changesOf(taken).filter((change) => change.startsWith('delete'))).toEqual([]);
  expect(unitOf(taken, 'release/default/app').message).toContain('nested/tenantry.yaml keeps nested/r.yaml');
  expect(statesOf(await repository.status())).not.toHaveProperty(['manifests/a']);
  const meant = await apply({ 'a/b/x.yaml': null, 'tenantry.yaml': { name: 'hidden', exclude: ['role/**'] } });
  expect(changesOf(meant)).toEqual(['delete ConfigMap hid-b', 'delete ConfigMap hid-f']);
});

test('looser limits hold neither for the removals that come with them, nor for those that wait', async () => {
  const names = ['waits', 'along', 'failing', 'later'];
  const repository = await bench.repository(
    'loosened',
    Object.fromEntries(names.map((name) => [`${name}/a.yaml`, [volumeClaim(name), configMap(`by-${name}`)]])),
    { prune: { confirmAbove: 1 } },
  );
  await repository.apply({ 'x/a.yaml': configMap('mass-x'), 'y/a.yaml': configMap('mass-y') });
  await repository.apply({ 'waits/a.yaml': configMap('by-waits') });
  await repository.write({
    'tenantry.yaml': { name: 'loosened', ...AT_ONCE },
    'along/a.yaml': configMap('by-along'),
    'failing/a.yaml': configMap('by-failing', { 'not a key': '' }),
    'x/a.yaml': null,
    'y/a.yaml': null,
  });
  expect(unitOf(await repository.diff(), 'manifests/along').changes).toMatchObject([{ grace: '24h' }]);
  expect(changesOf(await repository.apply())).toEqual([]);
  const next = await repository.apply({
    'failing/a.yaml': configMap('by-failing'),
    'later/a.yaml': configMap('by-later'),
  });
  expect(changesOf(next)).toEqual(['delete PersistentVolumeClaim later']);
});

test('a render that fails or becomes empty, and a file cut to nothing, delete nothing', async () => {
  const template =
    '{{ range until 5 }}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: "five-{{ . }}"}\n{{ end }}';
  const files = { ...chart({ 'five.yaml': template }), 't.yaml': tenant('five'), 'cut/a.yaml': configMap('cut') };
  const repository = await bench.repository('empty', files, { ...AT_ONCE, tenants: { chart: './chart' } });
  await repository.apply();

  const failed = await repository.apply(chart({ 'five.yaml': '{{ fail "broken" }}' }));
  expect([statesOf(failed)['tenant/five'], changesOf(failed)]).toEqual(['Blocked', []]);
  const empty = await repository.apply({ ...chart({ 'five.yaml': '' }), 'cut/a.yaml': '' });
  expect(changesOf(empty)).toEqual([]);
  expect(empty.units).toMatchObject([
    { state: 'Blocked', message: expect.stringContaining('its files are now empty') },
    { state: 'Blocked', message: expect.stringContaining('its chart now renders nothing') },
  ]);
  expect(changesOf(await repository.apply({}, { confirmPrune: true }))).toHaveLength(6);
});

test('a mass removal waits for a confirmation, which a later commit does not stand in for', async () => {
  const many = directories('many', 3);
  const repository = await bench.repository(
    'mass',
    { ...many, ...directories('few', 2) },
    { prune: { confirmAbove: 2 } },
  );
  await repository.apply();
  await repository.write(removing(many));
  expect(unitOf(await repository.diff(), 'manifests/many0')).toMatchObject({
    state: 'Blocked',
    changes: [{ action: 'delete' }],
  });
  const held = await repository.apply();
  expect(changesOf(held)).toEqual([]);
  expect(unitOf(held, 'manifests/many0').message).toContain('3 units would be removed, and prune.confirmAbove is 2');

  const later = await repository.apply(directories('many', 1));
  expect(changesOf(later)).toEqual([]);
  expect(statesOf(later)).toMatchObject({
    'manifests/many0': 'Ready',
    'manifests/many1': 'Blocked',
    'manifests/many2': 'Blocked',
  });
  expect(changesOf(await repository.apply({}, { confirmPrune: true }))).toEqual([
    'delete ConfigMap many1',
    'delete ConfigMap many2',
  ]);
});

test('replacing all units, or dropping many objects from one, is a mass removal too', async () => {
  const all = await bench.repository('all', directories('all', 2));
  await all.apply();
  expect(changesOf(await all.apply({ ...removing(directories('all', 2)), ...directories('fresh', 1) }))).toEqual([
    'create ConfigMap fresh0',
  ]);
  expect(changesOf(await all.apply())).toEqual([]);

  const objects = Array.from({ length: 12 }, (_, index) => configMap(`bulk${index}`));
  const bulk = await bench.repository('bulk', { 'a.yaml': objects }, { prune: { confirmAbove: 1 } });
  await bulk.apply();
  expect((await bulk.apply({ 'a.yaml': objects[0] })).units).toMatchObject([
    { state: 'Blocked', changes: [], message: expect.stringContaining('11 objects would be deleted') },
  ]);
  expect((await bulk.apply({ 'a.yaml': objects })).units).toMatchObject([{ state: 'Ready', changes: [], message: '' }]);
});

test('an object stays recorded until it is seen to be gone', async () => {
  const finalizers = ['example.org/cleanup'];
  const repository = await bench.repository('refused', {
    'a.yaml': [configMap('anchor'), configMap('stubborn', undefined, { finalizers })],
  });
  await repository.apply();
  const refusal = bench.proxy.fail(/^DELETE .*stubborn/, 403, { message: 'not today' });
  const refused = await repository.apply({ 'a.yaml': configMap('anchor') });
  expect(refused.units).toMatchObject([
    { state: 'Failed', message: 'deleting ConfigMap default/stubborn: not today', objects: [{}, { name: 'stubborn' }] },
  ]);

  refusal.remove();
  expect((await repository.apply()).units).toMatchObject([
    { message: expect.stringContaining('waiting for the finalizer example.org/cleanup'), objects: [{}, {}] },
  ]);
  await bench.sandbox.request('PATCH', configMapPath('stubborn'), { metadata: { finalizers: null } });
  expect((await repository.apply()).units).toMatchObject([
    { state: 'Ready', message: '', objects: [{ name: 'anchor' }] },
  ]);
});

test('what git cannot bring back waits for the grace period, and a revert finds it there', async () => {
  await bench.sandbox.kubectl(['create', '-f', '-'], { input: textOf(configMap('adopted')) });
  const durable = [
    namespace('durable'),
    crd('Gadget', 'grace.example.org'),
    volumeClaim('durable'),
    configMap('adopted'),
    configMap('claim-owner'),
  ];
  const repository = await bench.repository('grace', {
    'a.yaml': [configMap('remains'), configMap('cheap'), ...durable],
  });
  await repository.apply();
  const ownerOf = async (name) => [
    { apiVersion: 'v1', kind: 'ConfigMap', name, uid: await uidAt(configMapPath(name)) },
  ];
  await bench.sandbox.kubectl(['create', '-f', '-'], {
    input: textOf(configMap('between', undefined, { ownerReferences: await ownerOf('claim-owner') })),
  });
  await bench.sandbox.kubectl(['create', '-f', '-'], {
    input: textOf(volumeClaim('owned', { ownerReferences: await ownerOf('between') })),
  });

  await repository.write({ 'a.yaml': configMap('remains') });
  const planned = unitOf(await repository.diff(), 'manifests/.').changes;
  expect(planned.filter(({ grace }) => grace === '24h')).toHaveLength(5);
  expect(planned.find(({ name }) => name === 'claim-owner').loses).toBe('the volume claim owned');
  const result = await repository.apply();
  expect(changesOf(result)).toEqual(['delete ConfigMap cheap']);
  expect(result.units).toMatchObject([
    { state: 'Ready', message: expect.stringMatching(/^5 objects will be deleted from 20/) },
  ]);
  expect(changesOf(await repository.diff())).toEqual([]);

  expect((await repository.apply({ 'a.yaml': [configMap('remains'), ...durable] })).units).toMatchObject([
    { message: '', changes: [] },
  ]);
  await repository.apply({ 'a.yaml': configMap('remains') });
  await bench.endGrace('grace');
  const expired = await repository.apply();
  expect(changesOf(expired)).toHaveLength(5);
});

test('a namespace stays while another unit, another instance or a protected claim is in it', async () => {
  const names = ['by-unit', 'by-instance', 'by-claim'];
  const repository = await bench.repository(
    'landlord',
    {
      'a/a.yaml': [configMap('landlord'), ...names.map(namespace)],
      'b/b.yaml': configMap('lodger', undefined, { namespace: 'by-unit' }),
    },
    AT_ONCE,
  );
  await repository.apply();
  await (
    await bench.repository('lodger', { 'a.yaml': configMap('lodger', undefined, { namespace: 'by-instance' }) })
  ).apply();
  const claim = volumeClaim('precious', { namespace: 'by-claim', annotations: { 'tenantry.dev/prune': 'disabled' } });
  await bench.sandbox.kubectl(['create', '-f', '-'], { input: textOf(claim) });

  const held = await repository.apply({ 'a/a.yaml': configMap('landlord') });
  expect(changesOf(held)).toEqual([]);
  expect(unitOf(held, 'manifests/a').message).toContain(
    'Namespace by-claim is kept because PersistentVolumeClaim by-claim/precious has tenantry.dev/prune: disabled',
  );
  expect(changesOf(await repository.apply({ 'b/b.yaml': null }))).toEqual([
    'delete ConfigMap lodger',
    'delete Namespace by-unit',
  ]);
});

test('an API that does not answer holds up nothing else, and nothing that rests on it is pruned', async () => {
  const group = 'flaky.example.org';
  const gated = `{{ if .Capabilities.APIVersions.Has "${group}/v1/Gizmo" }}\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: gated}\n{{ end }}`;
  const always =
    'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: always}\ndata: {v: "{{ .Values.v }}", kube: "{{ .Capabilities.KubeVersion.Minor }}"}';
  const gizmo = (name) => ({ apiVersion: `${group}/v1`, kind: 'Gizmo', metadata: { name } });
  const repository = await bench.repository(
    'partial',
    {
      ...chart({ 'gated.yaml': gated, 'always.yaml': always }),
      't.yaml': tenant('gated'),
      'crd/a.yaml': crd('Gizmo', group),
      'a/a.yaml': [configMap('beside'), gizmo('kept')],
      'b/b.yaml': gizmo('dropped'),
    },
    { ...AT_ONCE, tenants: { chart: './chart' } },
  );
  expect(changesOf(await repository.apply())).toContain('create ConfigMap gated');
  const { minor } = await bench.sandbox.get('/version');
  expect((await bench.sandbox.get(configMapPath('always', 'gated-admin'))).data.kube).toBe(minor);

  // Refusing aggregated discovery makes the client ask group by group.
  bench.proxy.intercept(/^GET \/apis?(\?|$)/, (request) => void (request.headers.accept = 'application/json'));
  bench.proxy.fail(new RegExp(` /apis/${group}/v1`), 503, { headers: { 'retry-after': '0' } });
  const result = await repository.apply({
    't.yaml': tenant('gated', { v: 2 }),
    'a/a.yaml': [configMap('beside', { a: '2' }), gizmo('kept')],
    'b/b.yaml': null,
  });
  expect(changesOf(result)).toEqual(['update ConfigMap always', 'update ConfigMap beside']);
  expect(unitOf(result, 'manifests/a')).toMatchObject({
    state: 'Ready',
    objects: [{}, { name: 'kept', namespace: 'default' }],
  });
  expect(unitOf(result, 'manifests/b')).toMatchObject({ state: 'Failed', objects: [{ name: 'dropped' }] });

  bench.proxy.reset();
  expect(changesOf(await repository.apply())).toEqual(['delete Gizmo dropped']);
});

test('an extension server that is down does not stop a sync', async () => {
  await bench.sandbox.kubectl(['create', '-f', '-'], { input: textOf(deadApiService('down.example.org')) });
  const repository = await bench.repository('extension', {
    'a.yaml': [configMap('despite'), configMap('pruned-despite')],
  });
  await eventually(() =>
    bench.withCluster(async ({ discovery }) => expect((await discovery.current()).capabilities.partial).toBe(true)),
  );
  await repository.apply();
  expect(changesOf(await repository.apply({ 'a.yaml': configMap('despite') }))).toEqual([
    'delete ConfigMap pruned-despite',
  ]);
});
