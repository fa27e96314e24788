import { listRecords } from '@tenantry/kube';
import { expect, test } from 'vitest';
import { localStages } from './stages.ts';
import { Reconciler } from './sync/reconciler.ts';
import { changesOf, statesOf, textOf, unitOf, useBench } from './testing/bench.ts';
import { chart, configMap, crd, deployment, namespace, tenant, volumeClaim } from './testing/objects.ts';

const bench = useBench();
const AT_ONCE = { prune: { grace: '0s' } };
const OWN_CHART = { ...AT_ONCE, tenants: { chart: './chart' } };

async function retiredIn(instance) {
  const records = await bench.withCluster(({ client }) => listRecords(client, instance));
  return records.flatMap(({ inventory }) => inventory.filter(({ retiredAt }) => retiredAt).map(({ name }) => name));
}

/** One reconciler for many commits, as the service has. */
function serving(instance, repository, work) {
  return bench.withCluster(async (cluster) => {
    const { renderer } = bench;
    const reconciler = await Reconciler.open({ instance, cluster, renderer, stages: localStages(cluster, renderer) });
    await work(async (files = {}, options = {}, snapshot = {}) => {
      await repository.write(files);
      return (await reconciler.sync({ ...(await repository.snapshot()), ...snapshot }, options)).result;
    });
  });
}

test('what comes back stops its grace period, even when it cannot be applied', async () => {
  const repository = await bench.repository('back', {
    'a/a.yaml': volumeClaim('whole'),
    'b/b.yaml': [configMap('back'), volumeClaim('part')],
  });
  await repository.apply();
  await repository.apply({ 'a/a.yaml': null, 'b/b.yaml': configMap('back') });
  expect((await retiredIn('back')).sort()).toEqual(['part', 'whole']);
  const result = await repository.apply({
    'a/a.yaml': [volumeClaim('whole'), deployment('bad-a', { replicas: -1 })],
    'b/b.yaml': [volumeClaim('part'), deployment('bad-b', { replicas: -1 })],
  });
  expect(Object.values(statesOf(result))).toEqual(['Blocked', 'Blocked']);
  expect(await retiredIn('back')).toEqual([]);
});

test('an object that leaves, returns and leaves again is noticed both times', async () => {
  const [both, one] = [{ 'a.yaml': [configMap('twice'), volumeClaim('twice')] }, { 'a.yaml': configMap('twice') }];
  await serving('twice', await bench.repository('twice', both), async (sync) => {
    for (const files of [both, one, both, one]) await sync(files);
  });
  expect(await retiredIn('twice')).toEqual(['twice']);
});

test('a mass removal that is reverted before it was applied blocks nothing', async () => {
  const all = { 'a.yaml': [configMap('hasty'), configMap('hasty-too')] };
  await serving('hasty', await bench.repository('hasty', all, { prune: { confirmAbove: 0 } }), async (sync) => {
    await sync();
    const stop = new AbortController();
    const onProgress = ({ activity }) => activity === 'applying' && stop.abort();
    const held = await sync({ 'a.yaml': configMap('hasty') }, { signal: stop.signal, onProgress });
    expect(held.units).toMatchObject([{ state: 'Blocked' }]);
    expect((await sync(all)).units).toMatchObject([{ state: 'Ready', message: '' }]);
  });
});

test('R08: a file that is unreadable for a while does not confirm a mass removal', async () => {
  const template = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: precious}';
  const repository = await bench.repository(
    'doubt',
    { ...chart({ 'a.yaml': template }), 't.yaml': tenant('doubt') },
    OWN_CHART,
  );
  await repository.apply();
  await repository.apply(chart({ 'a.yaml': '' }));
  await repository.apply({ 'x/x.yaml': 'name: precious\n  : [' });
  const result = await repository.apply({ 'x/x.yaml': null });
  expect([statesOf(result)['tenant/doubt'], changesOf(result)]).toEqual(['Blocked', []]);
});

test('a removal that was held back gets the revision that carries it out', async () => {
  const repository = await bench.repository('dated', {
    'a/a.yaml': volumeClaim('dated'),
    'b/b.yaml': configMap('dated'),
  });
  await serving('dated', repository, async (sync) => {
    async function revisionAfter(revision, files) {
      await repository.write(files);
      const catalog = { ...(await repository.snapshot()).catalog, revision };
      return unitOf(await sync({}, {}, { catalog }), 'manifests/a').revision;
    }
    await revisionAfter('added', {});
    await revisionAfter('broken', { 'a/a.yaml': null, 'x/x.yaml': 'a: [' });
    expect(await revisionAfter('mended', { 'x/x.yaml': null })).toBe('mended');
    expect(await revisionAfter('later', {})).toBe('mended');
  });
});

test('R19: a finalizer does not keep a removed tenant’s role bindings', async () => {
  const template = `apiVersion: slow.example.org/v1
kind: Slow
metadata: {name: slow, finalizers: [example.org/never]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: people}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}`;
  const files = {
    ...chart({ 'a.yaml': template }),
    'crd/a.yaml': crd('Slow', 'slow.example.org'),
    't.yaml': tenant('slow'),
  };
  const repository = await bench.repository('slow', files, OWN_CHART);
  await repository.apply();
  expect(changesOf(await repository.apply({ 't.yaml': null }))).toEqual([
    'delete RoleBinding people',
    'delete Slow slow',
  ]);
});

test('R10: an object that moves to a chart that is refused is kept on later passes too', async () => {
  const moving = configMap('in-transit');
  const files = {
    ...chart({ 'a.yaml': textOf([moving, deployment('refused', { replicas: -1 })]) }),
    'a/a.yaml': [configMap('left'), moving],
  };
  await serving('transit', await bench.repository('transit', files, OWN_CHART), async (sync) => {
    await sync();
    const moved = await sync({ 'a/a.yaml': configMap('left'), 't.yaml': tenant('transit') });
    expect([statesOf(moved)['tenant/transit'], changesOf(moved)]).toEqual(['Blocked', []]);
    expect(changesOf(await sync())).toEqual([]);
  });
});

test('a namespace stays while an object in it cannot be read', async () => {
  const hidden = configMap('unread', undefined, { namespace: 'unread' });
  const repository = await bench.repository(
    'unread',
    { 'a.yaml': [configMap('reader'), namespace('unread'), hidden] },
    AT_ONCE,
  );
  await repository.apply();
  bench.proxy.fail(/^GET .*configmaps\/unread/, 403);
  expect(changesOf(await repository.apply({ 'a.yaml': configMap('reader') }))).toEqual([]);
});

test('with no grace period, diff and apply list the same deletions', async () => {
  const lodger = (name) => configMap('lodger', undefined, { namespace: name });
  const repository = await bench.repository(
    'alike',
    {
      't.yaml': ['free', 'held', 'freed'].map((name) => tenant(name)),
      'a/a.yaml': lodger('held'),
      'b/b.yaml': lodger('freed'),
    },
    AT_ONCE,
  );
  await repository.apply();
  await repository.write({ 't.yaml': null, 'b/b.yaml': null });
  const planned = changesOf(await repository.diff());
  expect(planned).toEqual(expect.arrayContaining(['delete Namespace freed', 'delete ResourceQuota free']));
  expect(changesOf(await repository.apply())).toEqual(planned);
  expect(changesOf(await repository.diff())).toEqual([]);
});

test('apply does not wait for a dependency that is suspended, however busy other units are', async () => {
  const annotated = (name, key, value) =>
    configMap(name, undefined, { annotations: { [`tenantry.dev/${key}`]: value } });
  const repository = await bench.repository('stalled', {
    'a/a.yaml': annotated('asleep', 'suspend', 'true'),
    'b/b.yaml': annotated('follower', 'depends-on', 'manifests/a'),
    'c/c.yaml': deployment('busy'),
  });
  expect(unitOf(await repository.apply(), 'manifests/b').message).toBe('not applied: waiting for manifests/a');
});
