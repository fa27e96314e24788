import { execFile } from 'node:child_process';
import { mkdir, writeFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { localStages, Reconciler } from '@tenantry/pipeline';
import { createTempDirectory, eventually } from '@tenantry/sandbox';
import { toolPath } from '@tenantry/toolchain';
import { expect, test, vi } from 'vitest';
import { ADDONS } from '../addons.ts';
import { GATES } from '../gates.ts';
import { changesOf, statesOf, textOf, unitOf, useBench } from '../testing/bench.ts';
import {
  chart,
  configMap,
  flavor,
  namespace,
  operatorsCrd,
  tenant,
  volumeClaim,
  volumeClaimPath,
} from '../testing/objects.ts';

const bench = useBench();

const mirrorPath = (name) => `/apis/miscscripts.pnnl.gov/v1beta1/tenantnamespaces/${name}`;
const quotaPath = (name) => `/api/v1/namespaces/${name}/resourcequotas/${name}`;
const creationOf = (name) => new RegExp(`^PATCH /api/v1/namespaces/${name}\\?(?!.*dryRun)`);
const create = (objects) => bench.sandbox.kubectl(['create', '-f', '-'], { input: textOf(objects) });

test('a tenant gets its namespaces, its flavor’s values and a mirror that kubectl can wait on', async () => {
  const repository = await bench.repository('basic', {
    'a.yaml': [flavor('small', { quota: { pods: 7 } }), tenant('shop', { flavorRef: { name: 'small' } })],
  });
  expect(statesOf(await repository.apply())).toEqual({ 'tenant/shop': 'Ready' });
  expect((await bench.sandbox.get(quotaPath('shop'))).spec.hard.pods).toBe('7');
  expect((await bench.sandbox.get('/api/v1/namespaces/shop-admin')).metadata.labels).toMatchObject({
    name: 'shop-admin',
    'miscscripts.pnnl.gov/namespace-type': 'admin',
  });
  await bench.sandbox.kubectl(['wait', '--for=condition=Ready', 'tenantnamespace/shop', '--timeout=30s']);
  expect(await bench.sandbox.kubectl(['get', 'tenantnamespaces'])).toMatch(/shop +small +Ready/);

  const before = (await bench.sandbox.writes()).length;
  const render = vi.spyOn(bench.renderer, 'run');
  expect((await repository.apply({ 'README.md': 'no unit' })).units).toMatchObject([{ state: 'Ready', changes: [] }]);
  expect(render).not.toHaveBeenCalled();
  expect((await bench.sandbox.writes()).slice(before)).toEqual([]);
});

test('a missing flavor blocks its tenant alone, which keeps all it has', async () => {
  const repository = await bench.repository('flavors', {
    'f.yaml': flavor('small'),
    'a.yaml': tenant('search', { flavorRef: { name: 'small' } }),
  });
  await repository.apply();
  const result = await repository.apply({
    'a.yaml': tenant('search', { flavorRef: { name: 'smal' } }),
    'b.yaml': tenant('mail'),
  });
  expect(statesOf(result)).toEqual({ 'tenant/mail': 'Ready', 'tenant/search': 'Blocked' });
  expect(unitOf(result, 'tenant/search')).toMatchObject({
    changes: [],
    message: 'a.yaml:7: flavor "smal" does not exist; did you mean "small"?',
  });
  expect((await bench.sandbox.get(mirrorPath('search'))).status.conditions).toMatchObject([
    { type: 'Ready', status: 'False', reason: 'Blocked' },
  ]);
});

test('a removed tenant loses its role bindings at once, and comes back with the same UIDs', async () => {
  const repository = await bench.repository('retiring', { 'a.yaml': tenant('leaver'), 'b.yaml': tenant('stayer') });
  await repository.apply();
  await create(volumeClaim('data', { namespace: 'leaver' }));
  const uids = () =>
    Promise.all(
      ['/api/v1/namespaces/leaver', quotaPath('leaver'), volumeClaimPath('data', 'leaver')].map(
        async (path) => (await bench.sandbox.get(path))?.metadata.uid,
      ),
    );
  const before = await uids();

  await repository.write({ 'a.yaml': null });
  expect(unitOf(await repository.diff(), 'tenant/leaver').changes).toContainEqual(
    expect.objectContaining({
      kind: 'Namespace',
      name: 'leaver',
      grace: '24h',
      loses: 'everything in it, with the volume claim data',
    }),
  );
  const removed = await repository.apply();
  expect(changesOf(removed)).toEqual(['delete RoleBinding ci-admin', 'delete RoleBinding rbac-admin-group']);
  expect((await bench.sandbox.get(mirrorPath('leaver'))).status.state).toBe('Retiring');
  const writes = (await bench.sandbox.writes()).length;
  expect(unitOf(await repository.apply(), 'tenant/leaver').state).toBe('Retiring');
  expect((await bench.sandbox.writes()).slice(writes)).toEqual([]);

  const back = await repository.apply({ 'a.yaml': tenant('leaver') });
  expect(changesOf(back)).toEqual(['create RoleBinding ci-admin', 'create RoleBinding rbac-admin-group']);
  expect(unitOf(back, 'tenant/leaver')).toMatchObject({ state: 'Ready', message: '' });
  expect(await uids()).toEqual(before);

  await repository.apply({ 'tenantry.yaml': { name: 'retiring', prune: { grace: '0s' } } });
  await repository.apply({ 'a.yaml': null }, { wait: true });
  expect(await uids()).toEqual([undefined, undefined, undefined]);
  expect(await bench.sandbox.get(mirrorPath('leaver'))).toBeUndefined();
  expect(statesOf(await repository.status())).toEqual({ 'tenant/stayer': 'Ready' });
});

test('a retired tenant whose namespace is still in use keeps its quota and isolation', async () => {
  const repository = await bench.repository(
    'in-use',
    { 't.yaml': tenant('used'), 'a/a.yaml': configMap('lodger', undefined, { namespace: 'used' }) },
    { prune: { grace: '0s' } },
  );
  await repository.apply();
  await repository.apply({ 't.yaml': null });
  expect(await bench.sandbox.get(quotaPath('used'))).toBeDefined();
  expect(await bench.sandbox.get('/apis/networking.k8s.io/v1/namespaces/used/networkpolicies/default')).toBeDefined();
  expect((await bench.sandbox.get('/api/v1/namespaces/used')).status.phase).toBe('Active');
});

test('a tenant takes over a namespace that someone else made only when it says adopt', async () => {
  await create(namespace('taken'));
  const repository = await bench.repository('takeover', { 'a.yaml': tenant('taken') });
  const refused = await repository.apply();
  expect(refused.units).toMatchObject([
    {
      state: 'Blocked',
      changes: [],
      message: expect.stringContaining('Namespace taken: it exists and was not made for this tenant'),
    },
  ]);
  expect(await bench.sandbox.get('/api/v1/namespaces/taken-admin')).toBeUndefined();
  expect(statesOf(await repository.apply({ 'a.yaml': tenant('taken', {}, { 'tenantry.dev/adopt': 'true' }) }))).toEqual(
    { 'tenant/taken': 'Ready' },
  );
});

test('a new tenant does not inherit a retiring tenant’s admin namespace', async () => {
  const repository = await bench.repository('heirs', { 'a.yaml': tenant('old') });
  await repository.apply();
  const result = await repository.apply({ 'a.yaml': tenant('old-admin') });
  expect(unitOf(result, 'tenant/old-admin')).toMatchObject({
    state: 'Blocked',
    message: expect.stringContaining('it belongs to tenant/old'),
  });
});

test('a tenant’s own Helm release proves only the namespaces that it holds', async () => {
  const directory = await createTempDirectory('release');
  await mkdir(`${directory.path}/templates`);
  await writeFile(`${directory.path}/Chart.yaml`, 'apiVersion: v2\nname: old\nversion: 1.0.0\n');
  await writeFile(
    `${directory.path}/templates/a.yaml`,
    `{{ if eq .Release.Name "helmed" }}\n${textOf(namespace('helmed'))}{{ end }}\n---\n${textOf(configMap('x', undefined, { namespace: undefined }))}`,
  );
  for (const name of ['helmed', 'claimed']) {
    await promisify(execFile)(toolPath('helm'), [
      'install',
      name,
      directory.path,
      '-n',
      `${name}-admin`,
      '--create-namespace',
      '--kubeconfig',
      bench.sandbox.kubeconfig,
    ]);
  }
  await Promise.all([directory.remove(), create(namespace('claimed'))]);
  const repository = await bench.repository('released', { 'a.yaml': [tenant('helmed'), tenant('claimed')] });
  const result = await repository.apply({}, { confirmPrune: true });
  expect(statesOf(result)).toEqual({ 'tenant/claimed': 'Blocked', 'tenant/helmed': 'Ready' });
});

test('the load-balancer address is saved, and outlives its Service', async () => {
  const service = `apiVersion: v1
kind: Service
metadata: {name: "{{ .Release.Name }}-ingress-controller"}
spec:
  type: LoadBalancer
  ports: [{port: 80}]
  {{- with (.Values.ingress.controller.service | default dict).loadBalancerIP }}
  loadBalancerIP: {{ . }}
  {{- end }}`;
  const path = '/api/v1/namespaces/sticky-admin/services/sticky-ingress-controller';
  const repository = await bench.repository(
    'addresses',
    { ...chart({ 'a.yaml': service }), 't.yaml': tenant('sticky') },
    { tenants: { chart: './chart' } },
  );
  expect(statesOf(await repository.apply())).toEqual({ 'tenant/sticky': 'Progressing' });
  await bench.sandbox.request('PATCH', `${path}/status`, {
    status: { loadBalancer: { ingress: [{ ip: '192.0.2.7' }] } },
  });
  expect(statesOf(await repository.apply())).toEqual({ 'tenant/sticky': 'Ready' });
  expect((await bench.sandbox.get(mirrorPath('sticky'))).status.loadBalancerIP).toBe('192.0.2.7');

  await bench.sandbox.request('DELETE', path);
  await repository.apply();
  expect((await bench.sandbox.get(path)).spec.loadBalancerIP).toBe('192.0.2.7');
});

test('namespaces survive the TenantNamespace CRD, and the mirrors come back', async () => {
  const repository = await bench.repository('survivor', { 'a.yaml': tenant('survivor') });
  await repository.apply();
  await create(volumeClaim('data', { namespace: 'survivor' }));
  await bench.sandbox.kubectl(['delete', 'crd', 'tenantnamespaces.miscscripts.pnnl.gov']);
  await eventually(async () =>
    expect((await repository.apply()).units).toMatchObject([{ state: 'Ready', changes: [] }]),
  );

  const { metadata, status } = await bench.sandbox.get('/api/v1/namespaces/survivor');
  expect([metadata.ownerReferences, status.phase]).toEqual([undefined, 'Active']);
  expect(await bench.sandbox.get(volumeClaimPath('data', 'survivor'))).toBeDefined();
  expect((await bench.sandbox.get(mirrorPath('survivor'))).status.state).toBe('Ready');
});

test('mirrors go on when their CRD is that of an earlier release, which had a status subresource', async () => {
  await bench.sandbox.kubectl(['delete', 'crd', 'tenantnamespaces.miscscripts.pnnl.gov', '--ignore-not-found']);
  await create(operatorsCrd('TenantNamespace'));
  const repository = await bench.repository('earlier', { 'a.yaml': tenant('earlier'), 'b.yaml': tenant('later') });
  await repository.apply();
  await bench.sandbox.request('PATCH', `${mirrorPath('earlier')}/status`, { status: { loadBalancerIP: '192.0.2.9' } });

  const mark = 'tenantry.dev/installed-digest=earlier';
  await bench.sandbox.kubectl(['annotate', 'crd', 'tenantnamespaces.miscscripts.pnnl.gov', mark]);
  await repository.apply();
  await eventually(async () => expect(await bench.sandbox.get(`${mirrorPath('earlier')}/status`)).toBeUndefined());
  await repository.apply({ 'a.yaml': tenant('earlier', { quota: { pods: 3 } }), 'b.yaml': null });
  const [changed, removed] = await Promise.all(['earlier', 'later'].map((name) => bench.sandbox.get(mirrorPath(name))));
  expect(changed).toMatchObject({
    spec: { quota: { pods: 3 } },
    status: { state: 'Ready', loadBalancerIP: '192.0.2.9' },
  });
  expect(removed.status.state).toBe('Retiring');
  for (const { metadata, status } of [changed, removed]) expect(status.observedGeneration).toBe(metadata.generation);
});

test('a namespace that someone creates just before a tenant does is left as it is', async () => {
  const repository = await bench.repository('racing', { 'a.yaml': tenant('racing') });
  bench.proxy.intercept(creationOf('racing'), () => create(namespace('racing')), { times: 1 });
  expect(unitOf(await repository.apply(), 'tenant/racing').message).toContain('Namespace racing: ');
  expect(statesOf(await repository.apply())).toEqual({ 'tenant/racing': 'Blocked' });
  expect(await bench.sandbox.get(quotaPath('racing'))).toBeUndefined();

  await repository.apply({ 'a.yaml': null }, { confirmPrune: true });
  await bench.endGrace('racing');
  await repository.apply();
  const { metadata } = await bench.sandbox.get('/api/v1/namespaces/racing');
  expect([metadata.labels['tenantry.dev/instance'], metadata.deletionTimestamp]).toEqual([undefined, undefined]);
});

test('a tenant knows its own namespace when the answer to creating it was lost', async () => {
  const repository = await bench.repository('resent', { 'a.yaml': tenant('resent') });
  const marks = {
    labels: { 'tenantry.dev/instance': 'resent' },
    annotations: { 'tenantry.dev/unit': 'tenant/resent' },
  };
  bench.proxy.intercept(
    creationOf('resent'),
    async (_, response) => {
      await bench.sandbox.request('POST', '/api/v1/namespaces', { metadata: { name: 'resent', ...marks } });
      response.destroy();
    },
    { times: 1 },
  );
  expect(statesOf(await repository.apply())).toEqual({ 'tenant/resent': 'Ready' });
});

test('a restored mirror whose status is a generation ahead settles', async () => {
  const repository = await bench.repository('restored', { 'a.yaml': tenant('restored') });
  await repository.apply();
  const { metadata, status } = await bench.sandbox.get(mirrorPath('restored'));
  const ahead = { observedGeneration: metadata.generation + 2 };
  await bench.sandbox.request('PATCH', mirrorPath('restored'), {
    status: { ...ahead, conditions: [{ ...status.conditions[0], ...ahead }] },
  });
  await repository.apply();
  const settled = await bench.sandbox.get(mirrorPath('restored'));
  expect(settled.status.observedGeneration).toBe(settled.metadata.generation);
});

test('many new tenants cost no read or dry-run of their own, and a task that is sent twice finds its record', async () => {
  const names = Array.from({ length: 10 }, (_, index) => `cheap-${index}`);
  const repository = await bench.repository('cheap', { 'a.yaml': [...names, 'occupied'].map((name) => tenant(name)) });
  await create(namespace('occupied'));
  const outcomes = await bench.withCluster(async (cluster) => {
    const local = localStages(cluster, bench.renderer, ADDONS);
    const tasks = [];
    const stages = { ...local, apply: (task) => (tasks.push(task), local.apply(task)) };
    const reconciler = await Reconciler.open({
      gates: GATES,
      addons: ADDONS,
      instance: 'cheap',
      cluster,
      renderer: bench.renderer,
      stages,
    });
    // The fence's second never ends.
    const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now());
    const { result } = await reconciler.sync(await repository.snapshot()).finally(() => clock.mockRestore());
    expect(Object.values(statesOf(result))).toEqual([...names.map(() => 'Ready'), 'Blocked']);
    expect(bench.proxy.requests(/^GET .*cheap-\d/)).toEqual([]);
    expect(bench.proxy.requests(/^GET .*instances\/cheap/)).toHaveLength(3);
    expect(bench.proxy.requests(/^GET \/api\/v1\/namespaces\?/)).toHaveLength(1);
    expect(bench.proxy.requests(/cheap-\d.*dryRun/)).toEqual([]);
    expect(bench.proxy.requests(/^(POST|PUT) .*\/units/)).toHaveLength(2 * names.length + 1);
    expect(bench.proxy.requests(/tenantnamespaces\/cheap-/)).toHaveLength(names.length);
    expect(await bench.sandbox.get('/api/v1/namespaces/occupied-admin')).toBeUndefined();
    return { first: reconciler.view.records.get(tasks[0].unit), again: await local.apply(tasks[0]) };
  });
  expect(outcomes.again).toMatchObject({ superseded: false, changes: [], record: outcomes.first });
});
