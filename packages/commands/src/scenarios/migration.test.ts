import { execFile } from 'node:child_process';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { localStages, Reconciler } from '@tenantry/pipeline';
import { eventually } from '@tenantry/sandbox';
import { toolPath } from '@tenantry/toolchain';
import { beforeAll, expect, test } from 'vitest';
import { ADDONS } from '../addons.ts';
import { GATES } from '../gates.ts';
import { importCluster } from '../import/import-cluster.ts';
import { changesOf, statesOf, textOf, unitOf, useBench } from '../testing/bench.ts';
import { configMap, configMapPath, deployment, flavor, namespace, operatorsCrd, tenant } from '../testing/objects.ts';

const bench = useBench();

const EXAMPLE = join(import.meta.dirname, '../../../../examples/migration');
const FINALIZER = 'finalizer.tenantnamespace.miscscripts.pnnl.gov';
const flavorRef = { group: 'miscscripts.pnnl.gov', kind: 'TenantNamespaceFlavor', name: 'small' };

const definitionPath = (name) => `/apis/miscscripts.pnnl.gov/v1beta1/tenantnamespaces/${name}`;
const workloadPath = (name, at = `${name}-admin`) =>
  `/apis/apps/v1/namespaces/${at}/deployments/${name}-ingress-controller`;
const servicePath = (name) => `/api/v1/namespaces/${name}-admin/services/${name}-ingress-controller`;
const pathsOf = (name) => [
  workloadPath(name),
  servicePath(name),
  ...[name, `${name}-admin`].map((one) => `/api/v1/namespaces/${one}`),
];
const get = (path) => bench.sandbox.get(path);
const getAll = (paths) => Promise.all(paths.map(get));
const create = (objects) => bench.sandbox.kubectl(['create', '-f', '-'], { input: textOf(objects) });
const containerOf = ({ spec }) => spec.template.spec.containers[0];
const runImport = (name, options = {}) =>
  bench.withCluster((cluster) => importCluster(cluster, { name, releases: [], ...options }));
const filesOf = ({ files }) =>
  Object.fromEntries([...files].map(([path, content]) => [path, Buffer.from(content).toString()]));

async function send(method, path, body) {
  expect((await bench.sandbox.request(method, path, body)).status).toBeLessThan(300);
}

function helmInstall(helm, name, at, values) {
  const chart = join(EXAMPLE, 'charts/tenant-1.0.0');
  const settings = Object.entries(values).flatMap(([key, value]) => ['--set-json', `${key}=${JSON.stringify(value)}`]);
  const place = ['-n', at, '--create-namespace', '--kubeconfig', bench.sandbox.kubeconfig];
  return promisify(execFile)(toolPath(helm), ['install', name, chart, ...place, ...settings]);
}

/** What the operator leaves, with the references that it adds unless it is told not to. */
async function asOperator(helm, name, ip) {
  const definition = tenant(name, { flavorRef, logLevel: 'debug' });
  await bench.sandbox.kubectl(['apply', '-f', '-'], { input: textOf(definition) });
  await send('PATCH', `${definitionPath(name)}?fieldManager=ansible-operator`, {
    metadata: { finalizers: [FINALIZER] },
  });
  await send('PATCH', `${definitionPath(name)}/status`, { status: { loadBalancerIP: ip } });
  for (const [one, type] of [
    [name, 'user'],
    [`${name}-admin`, 'admin'],
  ]) {
    const labels = { name: one, 'miscscripts.pnnl.gov/namespace-type': type, obsolete: 'yes' };
    await send('POST', '/api/v1/namespaces?fieldManager=OpenAPI-Generator', { metadata: { name: one, labels } });
  }
  const ingress = { nginx: { clusterRole: 'old-ic' }, controller: { service: { loadBalancerIP: ip } } };
  await helmInstall(helm, name, `${name}-admin`, { replicas: 2, logLevel: 'debug', ingress });
  await send('PATCH', `${servicePath(name)}/status`, { status: { loadBalancer: { ingress: [{ ip }] } } });

  const {
    apiVersion,
    kind,
    metadata: { uid },
  } = await get(definitionPath(name));
  const annotations = {
    'operator-sdk/primary-resource': `/${name}`,
    'operator-sdk/primary-resource-type': 'TenantNamespace.miscscripts.pnnl.gov',
  };
  for (const path of pathsOf(name)) {
    const marks = path.includes('/deployments/') ? {} : { annotations };
    const metadata = { ownerReferences: [{ apiVersion, kind, name, uid }], labels: { mesh: 'on' }, ...marks };
    await send('PATCH', `${path}?fieldManager=another-controller`, { metadata });
  }
}

/** Tenantry's own records aside. */
async function writesDuring(work) {
  bench.proxy.reset();
  await work();
  return bench.proxy
    .requests(({ method, path, query }) => method !== 'GET' && !query.has('dryRun') && !path.includes('tenantry'))
    .map(({ method, path }) => `${method} ${path}`);
}

beforeAll(async () => {
  await create([operatorsCrd('TenantNamespace'), operatorsCrd('TenantNamespaceFlavor')]);
  await eventually(() => create(flavor('small', { replicas: 2 })));
});

test('tenants of Helm 3 and 4 are imported, wait for the operator to stop, and are taken over in place', async () => {
  await Promise.all([asOperator('helm3', 'shop', '192.0.2.7'), asOperator('helm', 'mail', '192.0.2.8')]);
  const operator = deployment('operator', {}, { image: 'registry.example.org/x/tenant-namespace-operator:0.1' });
  await create(operator);
  const names = ['shop', 'mail'];
  const before = await getAll(names.flatMap(pathsOf));

  bench.proxy.reset();
  const imported = await runImport('migration');
  expect(bench.proxy.requests(({ method }) => method !== 'GET')).toEqual([]);
  expect(imported.notes).toEqual([]);
  expect(imported.tasks.join()).toContain("export INGRESS_CLUSTERROLE='old-ic'");
  const files = filesOf(imported);
  for (const path of ['tenantry.yaml', 'flavors/small.yaml', 'tenants/shop.yaml'])
    expect(files[path]).toBe((await readFile(join(EXAMPLE, path), 'utf8')).replaceAll("'", '"'));
  const repository = await bench.repository('migration', { ...files, 'new.yaml': tenant('newcomer') });

  const refusal = async () => unitOf(await repository.diff(), 'tenant/shop').message;
  const refused = await writesDuring(async () =>
    expect(unitOf(await repository.apply(), 'tenant/shop')).toMatchObject({
      state: 'Failed',
      message: expect.stringContaining('still runs, as Deployment default/operator; scale it to 0'),
    }),
  );
  expect(refused.filter((write) => !write.includes('newcomer') || write.includes('tenantnamespaces'))).toEqual([]);
  await send('PATCH', '/apis/apps/v1/namespaces/default/deployments/operator', { spec: { replicas: 0 } });
  await send('POST', '/api/v1/namespaces/default/pods', {
    metadata: { name: 'old' },
    spec: operator.spec.template.spec,
  });
  expect(await refusal()).toContain('as Pod default/old');
  await send('DELETE', '/api/v1/namespaces/default/pods/old');
  const leases = '/apis/coordination.k8s.io/v1/namespaces/default/leases';
  const lock = {
    holderIdentity: 'a',
    leaseDurationSeconds: 3600,
    renewTime: new Date().toISOString().replace('Z', '000Z'),
  };
  await send('POST', leases, { metadata: { name: 'tenant-namespace-operator' }, spec: lock });
  expect(await refusal()).toContain('still holds Lease');
  await send('PATCH', `${leases}/tenant-namespace-operator`, { spec: { renewTime: '2020-01-01T00:00:00.000000Z' } });
  await repository.write({
    'op/watches.yaml': '- {group: miscscripts.pnnl.gov, version: v1beta1, kind: TenantNamespace, playbook: p.yml}',
    'op/p.yml': '- {hosts: localhost, tasks: []}',
  });
  expect(await refusal()).toMatch(/watch\/\S+ acts on every TenantNamespace/);
  await repository.write({ 'op/watches.yaml': null, 'op/p.yml': null });

  let diff;
  expect(await writesDuring(async () => (diff = await repository.diff()))).toEqual([]);
  expect(diff.diagnostics).toEqual([]);
  const predicted = (kind) => unitOf(diff, 'tenant/shop').changes.find((change) => change.kind === kind).after;
  expect(predicted('TenantNamespace').metadata.finalizers).toBeUndefined();

  // Cut short among the references, and then between handing fields over and applying.
  bench.proxy.fail(/^PATCH \/api\/v1\/namespaces\/shop-admin\?fieldManager=tenantry$/, 403);
  bench.proxy.fail(/^PATCH .*mail-ingress-controller\?.*Strict$/, 403);
  expect(statesOf(await repository.apply())).toMatchObject({ 'tenant/shop': 'Failed', 'tenant/mail': 'Failed' });
  expect((await get(definitionPath('shop'))).metadata.finalizers).toEqual([FINALIZER]);
  bench.proxy.reset();
  expect((await repository.apply()).diagnostics).toEqual([]);

  const after = await getAll(names.flatMap(pathsOf));
  for (const [index, { kind, metadata, spec, status }] of after.entries()) {
    const old = before[index];
    expect([metadata.uid, spec, status]).toEqual([old.metadata.uid, old.spec, old.status]);
    // A Deployment counts a new annotation as a generation, though its pods stay.
    expect(metadata.generation).toBe(kind === 'Deployment' ? old.metadata.generation + 1 : old.metadata.generation);
    expect(metadata.labels).toMatchObject({ mesh: 'on', 'tenantry.dev/instance': 'migration' });
    expect(JSON.stringify(metadata)).not.toMatch(/ownerReferences|operator-sdk|obsolete|"manager":"(helm|OpenAPI)/);
  }
  for (const { kind, spec } of after.slice(0, 2)) expect(predicted(kind).spec).toEqual(spec);
  expect(predicted('Namespace').metadata.labels).toEqual(after[3].metadata.labels);
  expect(predicted('Namespace').metadata.ownerReferences).toBeUndefined();
  for (const { metadata } of await getAll([...names, 'newcomer'].map(definitionPath)))
    expect([metadata.labels, metadata.finalizers]).toEqual([{ 'tenantry.dev/instance': 'migration' }, undefined]);

  await repository.apply(
    Object.fromEntries(names.map((name) => [`tenants/${name}.yaml`, tenant(name, { flavorRef })])),
  );
  for (const name of names) {
    expect(containerOf(await get(workloadPath(name))).env).toBeUndefined();
    expect((await get(definitionPath(name))).spec).toEqual({ flavorRef });
  }
  expect((await get(servicePath('shop'))).spec).toEqual(before[1].spec);

  const {
    apiVersion,
    kind,
    metadata: { uid },
  } = await get(definitionPath('shop'));
  await create(configMap('canary', undefined, { ownerReferences: [{ apiVersion, kind, name: 'shop', uid }] }));
  await send('DELETE', definitionPath('shop'));
  await eventually(
    async () => expect(await getAll([definitionPath('shop'), configMapPath('canary')])).toEqual([undefined, undefined]),
    { timeoutMs: 90_000 },
  );
  expect((await getAll(pathsOf('shop'))).map(({ metadata }) => metadata.deletionTimestamp)).toEqual(
    Array(4).fill(undefined),
  );
}, 400_000);

test('a takeover that drops objects writes nothing until it is confirmed, and they get the grace period', async () => {
  await asOperator('helm3', 'docs', '192.0.2.9');
  const repository = await bench.repository('dropping', { 't.yaml': tenant('docs') });
  const diff = unitOf(await repository.diff(), 'tenant/docs');
  expect(diff.message).toContain('would lose Deployment docs-admin/docs-ingress-controller, Service docs-admin/');
  expect(diff.changes.filter(({ action }) => action === 'delete')).toMatchObject([{ grace: '24h' }, { grace: '24h' }]);

  await bench.withCluster(async (cluster) => {
    const { renderer } = bench;
    const reconciler = await Reconciler.open({
      gates: GATES,
      addons: ADDONS,
      instance: 'dropping',
      cluster,
      renderer,
      stages: localStages(cluster, renderer, ADDONS),
    });
    const snapshot = await repository.snapshot();
    const sync = async (source) => unitOf((await reconciler.sync(source)).result, 'tenant/docs');
    expect(await writesDuring(async () => expect((await sync(snapshot)).state).toBe('Blocked'))).toEqual([]);
    expect(await sync({ ...snapshot, confirmed: async (units) => units })).toMatchObject({
      state: 'Ready',
      message: expect.stringContaining('2 objects will be deleted from'),
    });
  });
  expect((await get(workloadPath('docs'))).metadata.ownerReferences).toBeUndefined();
  await bench.endGrace('dropping');
  const late = await repository.apply();
  expect([late.diagnostics, (await get(definitionPath('docs'))).spec]).toEqual([[], {}]);
  expect(changesOf(late)).toEqual([
    'delete Deployment docs-ingress-controller',
    'delete Service docs-ingress-controller',
  ]);

  bench.proxy.reset();
  await repository.apply({ 'u.yaml': tenant('fresh') });
  expect(bench.proxy.requests(/^GET .*(tenantnamespaces\/fresh|fresh-admin\/secrets)/)).toEqual([]);
}, 200_000);

test('a release is imported without its secrets, refused while pending, and loses what its values no longer give', async () => {
  await create({ ...namespace('apps'), metadata: { name: 'apps', labels: { team: 'web' } } });
  const settings = { greeting: 'open-sesame', motto: 'hunter-two' };
  await Promise.all([
    helmInstall('helm', 'web', 'apps', { logLevel: 'debug', settings, apiToken: 'unused-token' }),
    create(tenant('vault', { runnerToken: 'runner-token' })),
  ]);
  await expect(runImport('apps', { releases: ['apps/wbe'] })).rejects.toThrow('did you mean "apps/web"');
  const pinned = filesOf(await runImport('apps', { releases: 'all', chartRepo: 'https://charts.example.org/' }));
  expect(pinned['releases/apps.web.yaml']).toContain('repo: https://charts.example.org\n    name: tenant\n');

  const imported = await runImport('apps', { releases: ['apps/web'] });
  const files = filesOf(imported);
  expect(JSON.stringify([files, pinned, imported.notes, imported.tasks])).not.toMatch(/sesame|hunter|unused-|runner-/);
  expect(files['namespaces/apps.yaml']).toContain('team: web');
  const repository = await bench.repository('apps', files);
  const early = await repository.apply();
  expect(unitOf(early, 'tenant/vault').message).toContain('suspended');
  expect(unitOf(early, 'release/apps/web').message).toContain('web-imported-values');
  expect((await get(definitionPath('vault'))).spec.runnerToken).toBe('runner-token');

  const [secret] = imported.secrets;
  await create(secret);
  const record = '/api/v1/namespaces/apps/secrets/sh.helm.release.v1.web.v1';
  const { data } = await get(record);
  const pending = JSON.stringify({ name: 'web', info: { status: 'pending-upgrade' } });
  await send('PATCH', record, { data: { release: btoa(btoa(pending)) } });
  expect(unitOf(await repository.apply(), 'release/apps/web')).toMatchObject({
    state: 'Failed',
    message: expect.stringContaining('it is pending-upgrade'),
  });
  await send('PATCH', record, { data });

  const values = Buffer.from(secret.data['values.yaml'], 'base64')
    .toString()
    .replace(/ *motto.*\n/, '');
  await send('PATCH', '/api/v1/namespaces/apps/secrets/web-imported-values', { stringData: { 'values.yaml': values } });
  await repository.write({ 'releases/apps.web.yaml': files['releases/apps.web.yaml'].replace('debug', '""') });
  const { uid } = (await get(workloadPath('web', 'apps'))).metadata;
  const diff = await repository.diff();
  expect(diff.diagnostics.map(({ code }) => code)).toContain('takeover-restarts');
  await repository.apply();
  const workload = await get(workloadPath('web', 'apps'));
  expect([workload.metadata.uid, containerOf(workload).env]).toEqual([uid, undefined]);
  expect(unitOf(diff, 'release/apps/web').changes.find(({ kind }) => kind === 'Deployment').after.spec).toEqual(
    workload.spec,
  );
  expect((await get('/api/v1/namespaces/apps/secrets/web-settings')).data).toEqual({ greeting: btoa('open-sesame') });
}, 200_000);

test('an object from kubectl apply loses what git lacks, even a field that clashes with a new one', async () => {
  const probed = (livenessProbe) => deployment('probed', {}, { livenessProbe });
  await bench.sandbox.kubectl(['apply', '-f', '-'], {
    input: textOf([probed({ tcpSocket: { port: 80 } }), configMap('old', { a: '1', b: '2' })]),
  });
  const repository = await bench.repository('kubectl', {
    'a.yaml': [
      probed({ exec: { command: ['true'] } }),
      configMap('old', undefined, { annotations: { 'tenantry.dev/adopt': 'true' } }),
    ],
  });
  await repository.apply();
  const { data, metadata } = await get(configMapPath('old'));
  expect([data, Object.keys(metadata.annotations)]).toEqual([{ a: '1' }, ['tenantry.dev/adopt', 'tenantry.dev/unit']]);
  expect(
    containerOf(await get('/apis/apps/v1/namespaces/default/deployments/probed')).livenessProbe,
  ).not.toHaveProperty('tcpSocket');
});
