import { listRecords } from '@tenantry/apply';
import { localStages, Reconciler } from '@tenantry/pipeline';
import { expect, test } from 'vitest';
import { ADDONS } from '../addons.ts';
import { GATES } from '../gates.ts';
import { changesOf, statesOf, textOf, unitOf, useBench } from '../testing/bench.ts';
import { chart, configMap, crd, deployment, namespace, tenant, volumeClaim } from '../testing/objects.ts';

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
    const reconciler = await Reconciler.open({
      gates: GATES,
      addons: ADDONS,
      instance,
      cluster,
      renderer,
      stages: localStages(cluster, renderer, ADDONS),
    });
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

test('a file that is unreadable for a while does not confirm a mass removal', async () => {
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

test('a finalizer does not keep a removed tenant’s role bindings', async () => {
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

test('an object that moves to a chart that is refused is kept on later passes too', async () => {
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
  expect(changesOf(await repository.apply({}, { confirmPrune: true }))).toEqual(planned);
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

test('an operator in other units outlasts a resource that waits and then finalizes, and the rest goes on', async () => {
  const rbac = { apiVersion: 'rbac.authorization.k8s.io/v1', metadata: { name: 'db-operator' } };
  const account = { kind: 'ServiceAccount', name: 'db-operator', namespace: 'db-system' };
  const operator = deployment('db-operator', {}, {}, { namespace: 'db-system' });
  operator.spec.template.spec.serviceAccountName = account.name;
  const metadata = { name: 'orders', namespace: 'db-data', finalizers: ['db.example.org/backup'] };
  const path = '/apis/db.example.org/v1/namespaces/db-data/databases/orders';
  const leaving = {
    'crd/a.yaml': crd('Database', 'db.example.org'),
    'operator/a.yaml': [namespace('db-system'), operator, configMap('db-settings', {}, { namespace: 'db-system' })],
    'role/a.yaml': {
      ...rbac,
      kind: 'ClusterRole',
      rules: [{ apiGroups: ['db.example.org'], resources: ['databases'], verbs: ['get', 'patch'] }],
    },
    'binding/a.yaml': {
      ...rbac,
      kind: 'ClusterRoleBinding',
      roleRef: { kind: 'ClusterRole', name: 'db-operator' },
      subjects: [account],
    },
    'data/a.yaml': [namespace('db-data'), { apiVersion: 'db.example.org/v1', kind: 'Database', metadata }],
    'bystander/a.yaml': deployment('bystander'),
  };
  const repository = await bench.repository('operated', { 'a.yaml': configMap('operated'), ...leaving });
  await repository.apply();
  // Owning a claim makes it wait for the grace period.
  const { uid } = (await bench.sandbox.get(path)).metadata;
  const ownerReferences = [{ apiVersion: 'db.example.org/v1', kind: 'Database', name: 'orders', uid }];
  const claim = volumeClaim('orders', { namespace: 'db-data', ownerReferences });
  await bench.sandbox.request('POST', '/api/v1/namespaces/db-data/persistentvolumeclaims', claim);

  const held =
    'is kept because Database db-data/orders of manifests/data must go first, and has the finalizer db.example.org/backup';
  const waiting = await repository.apply(Object.fromEntries(Object.keys(leaving).map((file) => [file, null])), {
    confirmPrune: true,
  });
  expect(changesOf(waiting)).toEqual(['delete Deployment bystander']);
  for (const unit of ['operator', 'role', 'binding'])
    expect(unitOf(waiting, `manifests/${unit}`).message).toContain(held);

  await bench.endGrace('operated');
  const finalizing = await repository.apply({}, { wait: true, timeoutMs: 0 });
  expect(changesOf(finalizing)).toEqual(['delete Database orders']);
  expect(unitOf(finalizing, 'manifests/data').message).toMatch(
    /^not ready after .*the finalizer db.example.org\/backup/,
  );
  expect(unitOf(finalizing, 'manifests/operator').message).toMatch(
    /^not ready after .*Deployment db-system\/db-operator is kept/,
  );

  const live = await bench.sandbox.get(path);
  expect(live.metadata.finalizers).toEqual(metadata.finalizers);
  await bench.sandbox.request('PUT', path, { ...live, metadata: { ...live.metadata, finalizers: [] } });
  expect(changesOf(await repository.apply())).toEqual([
    'delete ClusterRole db-operator',
    'delete ClusterRoleBinding db-operator',
    'delete ConfigMap db-settings',
    'delete CustomResourceDefinition databases.db.example.org',
    'delete Deployment db-operator',
    'delete Namespace db-data',
    'delete Namespace db-system',
  ]);
});

test('a Subscription, and a workload that came with the CRD, wait for its resources', async () => {
  const olm = { apiVersion: 'operators.coreos.com/v1', metadata: { name: 'queues', namespace: 'default' } };
  const open = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
  const kinds = ['Subscription', 'ClusterServiceVersion'].map((kind) => crd(kind, 'operators.coreos.com'));
  kinds[0].spec.versions[0].schema.openAPIV3Schema.properties.status = open;
  const queue = {
    apiVersion: 'mq.example.org/v1',
    kind: 'Queue',
    metadata: { name: 'jobs', namespace: 'default', finalizers: ['mq.example.org/drain'] },
  };
  const repository = await bench.repository(
    'subscribed',
    {
      'a.yaml': kinds,
      'operator/a.yaml': [crd('Queue', 'mq.example.org'), deployment('mq-operator')],
      'olm/a.yaml': { ...olm, kind: 'Subscription', spec: { name: 'queues' } },
      'data/a.yaml': queue,
    },
    AT_ONCE,
  );
  await repository.apply();
  // What OLM would write.
  const home = '/apis/operators.coreos.com/v1/namespaces/default';
  const spec = { customresourcedefinitions: { owned: [{ name: 'queues.mq.example.org' }] } };
  await bench.sandbox.request('POST', `${home}/clusterserviceversions`, {
    ...olm,
    kind: 'ClusterServiceVersion',
    spec,
  });
  const subscription = await bench.sandbox.get(`${home}/subscriptions/queues`);
  await bench.sandbox.request('PUT', `${home}/subscriptions/queues`, {
    ...subscription,
    status: { installedCSV: 'queues' },
  });

  const result = await repository.apply(
    { 'operator/a.yaml': null, 'olm/a.yaml': null, 'data/a.yaml': null },
    { confirmPrune: true },
  );
  expect(changesOf(result)).toEqual(['delete Queue jobs']);
  for (const unit of ['operator', 'olm'])
    expect(unitOf(result, `manifests/${unit}`).message).toContain('mq.example.org/drain');
});
