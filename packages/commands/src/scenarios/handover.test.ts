import { join } from 'node:path';
import { objectsIn } from '@tenantry/helm';
import { expect, test } from 'vitest';
import { statesOf, textOf, unitOf, useBench } from '../testing/bench.ts';
import { chart, configMap, configMapPath, crd, deployment, deploymentPath, namespace } from '../testing/objects.ts';
import { applyAsArgo, applyAsFlux, follow, installOtherTools, resource, write } from '../testing/other-tools.ts';
import { helm, previewOf, release, secret, secretOf } from '../testing/releases.ts';

const bench = useBench();

const ADOPT = { annotations: { 'tenantry.dev/adopt': 'true' } };
const CASCADE = { finalizers: ['resources-finalizer.argocd.argoproj.io'] };
const AUTOMATED = { destination: { server: 'https://kubernetes.default.svc' }, syncPolicy: { automated: {} } };
const OTHERS = /fluxcd|argocd|(?:kustomize|helm)-controller|last-applied|app\.kubernetes\.io\/instance/;

const get = (path) => bench.sandbox.get(path);
const web = (name, container = { env: [{ name: 'A', value: '1' }] }) => deployment(name, { replicas: 0 }, container);
const messageOf = (result, id) => unitOf(result, id).message;
const hooksOf = (result) => result.units.flatMap(({ hooks }) => hooks ?? []);
const identityOf = ({ metadata, spec }) => [metadata.uid, spec];
const patch = (kind, name, change) =>
  bench.sandbox.kubectl(['patch', kind, name, '--type=merge', '-p', JSON.stringify(change)]);

test("another tool's definitions get a hint to convert where they are not served", async () => {
  const files = { 'a/a.yaml': resource('HelmRelease', 'a'), 'b/b.yaml': resource('Application', 'b') };
  const result = await (await bench.repository('hint', files)).diff();
  expect(messageOf(result, 'manifests/a')).toContain('"tenantry convert flux"');
  expect(messageOf(result, 'manifests/b')).toContain('"tenantry convert argocd"');
  await installOtherTools(bench);
});

test('a Kustomization keeps its objects until it is suspended for good, and then they are taken in place', async () => {
  const objects = [web('flux'), secret('flux', { password: 'p', old: 'o' })];
  const status = await applyAsFlux(bench, 'apps', objects);
  const apps = resource('Kustomization', 'apps', { spec: { prune: true }, status });
  const root = resource('Kustomization', 'root');
  await write(bench, [{ ...root, status: await applyAsFlux(bench, 'root', [apps, root]) }], '--server-side');
  const before = await get(deploymentPath('flux'));
  const repository = await bench.repository('flux', { 'a.yaml': objects, 'r.yaml': configMap('flux-new') });
  const id = 'manifests/.';

  const adopting = { 'a.yaml': deployment('flux', {}, {}, ADOPT) };
  expect(messageOf(await previewOf(bench, repository, adopting), id)).toContain(
    "Flux's Kustomization default/apps, which can still",
  );
  await patch('kustomization', 'apps', { spec: { suspend: true } });
  const [planned, refused] = [await repository.diff(), await repository.apply()];
  expect(unitOf(refused, id)).toMatchObject({ state: 'Failed', message: expect.stringContaining('can undo that') });
  expect(unitOf(planned, id)).toMatchObject({ state: 'Failed', message: messageOf(refused, id) });
  expect(await get(deploymentPath('flux'))).toEqual(before);
  expect(await get(configMapPath('flux-new'))).toBeUndefined();
  // The parent goes on with its other applications.
  expect(await follow(bench, messageOf(refused, id))).toEqual(['kustomization apps']);

  const ready = (status) => ({ status: { conditions: [{ type: 'Ready', status, lastTransitionTime: new Date() }] } });
  await patch('kustomization', 'apps', ready('Unknown'));
  expect(messageOf(await repository.diff(), id)).toContain('has not ended its last run');
  await patch('kustomization', 'apps', ready('True'));

  await repository.apply();
  const after = await get(deploymentPath('flux'));
  expect(identityOf(after)).toEqual(identityOf(before));
  expect(JSON.stringify(after)).not.toMatch(OTHERS);

  await repository.apply({ 'a.yaml': [web('flux', {}), secret('flux', { password: 'p' })] });
  expect((await get(deploymentPath('flux'))).spec.template.spec.containers[0].env).toBeUndefined();
  expect(await secretOf(bench, 'flux')).toEqual({ password: 'p' });
});

test('the Flux Operator and Terraform count as owners and as parents', async () => {
  const of = (group, name) => ({ labels: { [`${group}/name`]: name, [`${group}/namespace`]: 'default' } });
  const [ofSet, ofInstance] = [of('resourceset.fluxcd.controlplane.io', 'set'), of('fluxcd.controlplane.io', 'flux')];
  const child = async (name, metadata?) =>
    resource('Kustomization', name, { status: await applyAsFlux(bench, name, [configMap(name)]) }, metadata);
  const writeAs = (manager, objects) => write(bench, objects, '--server-side', `--field-manager=${manager}`);
  await write(bench, [resource('ResourceSet', 'set'), resource('FluxInstance', 'flux')]);
  await writeAs('flux-operator', [
    configMap('in-set', undefined, ofSet),
    await child('below-set', ofSet),
    await child('below-instance', ofInstance),
  ]);
  await writeAs('Terraform', [configMap('in-state'), await child('below-state')]);
  for (const name of ['below-set', 'below-instance', 'below-state'])
    await patch('kustomization', name, { spec: { suspend: true } });
  const names = ['in-set', 'below-set', 'below-instance', 'in-state', 'below-state'];
  const files = (metadata?) =>
    Object.fromEntries(names.map((name) => [`${name}/a.yaml`, configMap(name, undefined, metadata)]));
  const repository = await bench.repository('parents', files());
  const states = (result) => names.map((name) => statesOf(result)[`manifests/${name}`]);

  const refused = await repository.apply();
  expect(states(refused)).toEqual(['Failed', 'Failed', 'Failed', 'Blocked', 'Blocked']);
  expect(await follow(bench, messageOf(refused, 'manifests/below-set'))).toEqual(['resourceset set']);
  expect(await follow(bench, messageOf(refused, 'manifests/below-instance'))).toEqual(['fluxinstance flux']);
  expect(new Set(states(await repository.apply(files(ADOPT))))).toEqual(new Set(['Ready']));
  expect(JSON.stringify(await get(configMapPath('in-set')))).not.toMatch(OTHERS);
});

test('who counts as an owner', async () => {
  const names = ['from-git', 'twice', 'gone', 'by-hand', 'syncing', 'elsewhere'];
  const suspended = async (name) =>
    resource('Kustomization', name, {
      spec: { suspend: true },
      status: await applyAsFlux(bench, name, [configMap(name)]),
    });
  const synced = async (name, fields) =>
    resource('Application', name, { ...fields, status: await applyAsArgo(bench, name, [configMap(name)]) });
  const other = resource('Kustomization', 'other', { status: await applyAsFlux(bench, 'other', [configMap('twice')]) });
  const parent = resource('Kustomization', 'parent', {
    status: await applyAsFlux(bench, 'parent', [await suspended('from-git')]),
  });
  await applyAsFlux(bench, 'gone', [configMap('gone')]);
  const elsewhere = await synced('elsewhere', { spec: { ...AUTOMATED, syncPolicy: {} } });
  await write(bench, [
    ...[other, parent, await suspended('twice')],
    await synced('by-hand', { spec: { ...AUTOMATED, syncPolicy: { automated: { enabled: false } } } }),
    await synced('syncing', { operation: { sync: {} } }),
    { ...elsewhere, metadata: { ...elsewhere.metadata, annotations: { 'argocd.argoproj.io/skip-reconcile': 'true' } } },
    resource('Application', 'remote', {
      spec: { ...AUTOMATED, destination: { name: 'eu' } },
      status: elsewhere.status,
    }),
  ]);
  const files = (metadata?) =>
    Object.fromEntries(names.map((name) => [`${name}/a.yaml`, configMap(name, undefined, metadata)]));
  const repository = await bench.repository('owners', files());
  const states = (result) => names.map((name) => statesOf(result)[`manifests/${name}`]);

  const result = await repository.apply();
  expect(states(result)).toEqual(['Ready', 'Failed', 'Blocked', 'Blocked', 'Failed', 'Ready']);
  expect(messageOf(result, 'manifests/twice')).toContain('Kustomization default/other');
  expect(states(await repository.apply(files(ADOPT)))).toEqual([
    'Ready',
    'Failed',
    'Ready',
    'Ready',
    'Failed',
    'Ready',
  ]);
});

test("a HelmRelease's history moves to the release's namespace, and no hook runs", async () => {
  const hook = configMap('ran', undefined, {
    namespace: 'shop',
    annotations: { 'helm.sh/hook': 'pre-install,pre-upgrade' },
  });
  const repository = await bench.repository('helm', {
    ...chart({ 'a.yaml': textOf({ ...web('shop'), metadata: { name: 'shop' } }), 'b.yaml': textOf(hook) }),
    'r.yaml': release('shop', {}, { namespace: 'shop' }),
  });
  // Flux keeps the namespace, as one application moves at a time.
  await repository.write({ 'base/a.yaml': namespace('shop') });
  await write(bench, [
    resource('Kustomization', 'base', { status: await applyAsFlux(bench, 'base', [namespace('shop')]) }),
  ]);
  const labelled = await bench.repository('labelled', {});
  const labels = { 'helm.toolkit.fluxcd.io/name': 'shop', 'helm.toolkit.fluxcd.io/namespace': 'default' };
  await labelled.write(
    chart({ 'a.yaml': textOf({ ...web('shop'), metadata: { name: 'shop', labels } }), 'b.yaml': textOf(hook) }),
  );
  await helm(bench, 'install', 'shop', join(labelled.source, 'chart'), '-n', 'shop');

  // As the controller leaves it: its own field manager, and the record beside the HelmRelease.
  const [path, records] = ['/apis/apps/v1/namespaces/shop/deployments/shop', '/api/v1/namespaces/shop/secrets'];
  const managedFields = (await get(path)).metadata.managedFields.map((entry) => ({
    ...entry,
    manager: 'helm-controller',
  }));
  await bench.sandbox.kubectl([
    '-n',
    'shop',
    'patch',
    'deployment',
    'shop',
    '--type=merge',
    '-p',
    JSON.stringify({ metadata: { managedFields } }),
  ]);
  const { metadata, ...record } = await get(`${records}/sh.helm.release.v1.shop.v1`);
  await bench.sandbox.request('POST', '/api/v1/namespaces/default/secrets', {
    ...record,
    metadata: { name: metadata.name, labels: metadata.labels },
  });
  await bench.sandbox.request('DELETE', `${records}/${metadata.name}`);
  const status = { storageNamespace: 'default', history: [{ name: 'shop', namespace: 'shop' }] };
  await write(bench, [resource('HelmRelease', 'shop', { spec: { targetNamespace: 'shop' }, status })]);
  const [before, ran] = [await get(path), await get(configMapPath('ran', 'shop'))];

  const refused = await repository.apply();
  expect((await get(records)).items).toEqual([]);
  expect(await follow(bench, messageOf(refused, 'release/shop/shop'))).toEqual(['helmrelease shop']);
  expect(hooksOf(await repository.diff())).toEqual([]);
  await repository.apply();

  expect(identityOf(await get(path))).toEqual(identityOf(before));
  expect(JSON.stringify(await get(path))).not.toMatch(OTHERS);
  expect(await get(configMapPath('ran', 'shop'))).toEqual(ran);
  const history = JSON.parse(await helm(bench, 'history', 'shop', '-n', 'shop', '-o', 'json'));
  expect(history.map((each) => each.status)).toEqual(['superseded', 'deployed']);
  expect((await get(`/api/v1/namespaces/default/secrets/${metadata.name}`)).data).toEqual(record.data);
});

test("Argo CD's objects are taken in place however it tracks and applies them, once no parent undoes its stop", async () => {
  const ways = [
    ['label'],
    ['label', '--server-side'],
    ['annotation'],
    ['annotation', '--server-side'],
    ['annotation+label'],
    ['annotation+label', '--server-side'],
  ];
  const widgets = crd('Widget', 'handover.example.org');
  const hook = configMap('argo-hook', undefined, { annotations: { 'argocd.argoproj.io/hook': 'PreSync' } });
  const resources = [];
  for (const [index, way] of ways.entries())
    resources.push(
      ...(await applyAsArgo(bench, 'site', [web(`argo-${index}`), ...(index ? [] : [widgets])], ...way)).resources,
    );
  await applyAsArgo(bench, 'site', [hook]);
  const set = resource('ApplicationSet', 'sites', { spec: { template: { metadata: CASCADE } } });
  await write(bench, [
    resource('Application', 'root', { spec: AUTOMATED, status: await applyAsArgo(bench, 'root', [set]) }, CASCADE),
  ]);
  const { uid } = (await get('/apis/argoproj.io/v1/namespaces/default/applicationsets/sites')).metadata;
  const ownerReferences = [{ apiVersion: set.apiVersion, kind: set.kind, name: 'sites', uid, controller: true }];
  await write(bench, [
    resource('Application', 'site', { spec: AUTOMATED, status: { resources } }, { ...CASCADE, ownerReferences }),
  ]);

  const files = (container?) => ({
    'a.yaml': [widgets, hook, ...ways.map((_, index) => web(`argo-${index}`, container))],
  });
  const live = () => Promise.all(ways.map((_, index) => get(deploymentPath(`argo-${index}`))));
  const repository = await bench.repository('argo', files());
  const [before, ran] = [await live(), await get(configMapPath('argo-hook'))];
  const stopped = await follow(bench, messageOf(await repository.apply(), 'manifests/.'));
  expect(stopped).toEqual(['application root', 'applicationset sites', 'application site']);

  await repository.write(files({ image: 'web:2' }));
  const differing = await repository.diff();
  expect(differing.diagnostics.filter(({ code }) => code === 'takeover-restarts')).toHaveLength(ways.length);
  expect(hooksOf(differing)).toHaveLength(1);
  await repository.write(files());
  expect(hooksOf(await repository.diff())).toEqual([]);

  await repository.apply();
  expect((await live()).map(identityOf)).toEqual(before.map(identityOf));
  expect(JSON.stringify(await live())).not.toMatch(OTHERS);
  expect((await get(configMapPath('argo-hook'))).metadata.uid).toBe(ran.metadata.uid);

  await bench.sandbox.kubectl(['delete', 'application', 'site', 'root']);
  await repository.apply(files({}));
  expect((await live()).map(({ spec }) => spec.template.spec.containers[0].env)).toEqual(ways.map(() => undefined));
  expect((await get(configMapPath('argo-hook'))).metadata.uid).not.toBe(ran.metadata.uid);
});

test('a chart that Argo CD rendered keeps its generated values and its pods, and is not installed again', async () => {
  const hook = (name, event) => textOf(configMap(name, undefined, { annotations: { 'helm.sh/hook': event } }));
  const kept = '(dig "data" "key" (randAlphaNum 16 | b64enc) (lookup "v1" "Secret" "default" "kept"))';
  const summed = (name) => {
    const { spec, ...rest } = web(name);
    const annotations = { sum: `{{ include (print $.Template.BasePath "/${name}.yaml") . | sha256sum }}` };
    const template = { ...spec.template, metadata: { ...spec.template.metadata, annotations } };
    return JSON.stringify({ ...rest, spec: { ...spec, template } }).replaceAll('\\"', '"');
  };
  const repository = await bench.repository('rendered', {
    ...chart({
      'drawn.yaml': textOf(secret('drawn', { key: 'VALUE' })).replace('VALUE', '{{ randAlphaNum 16 | quote }}'),
      'kept.yaml': `apiVersion: v1\nkind: Secret\nmetadata: {name: kept, namespace: default}\ndata:\n  key: {{ ${kept} | quote }}\n`,
      'a.yaml': `${summed('drawn')}\n---\n${textOf(web('kept'))}`,
      'hooks.yaml': `${hook('on-install', 'post-install')}---\n${hook('on-upgrade', 'pre-upgrade')}`,
    }),
    'r.yaml': release('db'),
  });
  const objects = objectsIn(await helm(bench, 'template', 'db', join(repository.source, 'chart'), '--no-hooks'));
  const status = await applyAsArgo(bench, 'db', objects);
  await write(bench, [resource('Application', 'db', { spec: AUTOMATED, status }, CASCADE)]);
  const state = () =>
    Promise.all(
      ['drawn', 'kept'].map(async (name) => [await secretOf(bench, name), identityOf(await get(deploymentPath(name)))]),
    );
  const before = await state();

  await follow(bench, messageOf(await repository.apply(), 'release/default/db'));
  const planned = await repository.diff();
  expect(planned.diagnostics.map(({ code }) => code)).not.toContain('takeover-restarts');
  expect(hooksOf(planned)).toEqual([]);
  // The first try is cut short when the objects no longer show who had them.
  bench.proxy.fail(/^POST .*namespaces\/default\/secrets/, 500, { message: 'not now' });
  expect(statesOf(await repository.apply())).toEqual({ 'release/default/db': 'Failed' });
  bench.proxy.reset();
  await repository.apply();
  expect(await state()).toEqual(before);
  expect([await get(configMapPath('on-install')), await get(configMapPath('on-upgrade'))]).toEqual([
    undefined,
    undefined,
  ]);
  expect(await helm(bench, 'list', '-q', '--deployed')).toContain('db');

  await repository.apply({ 'r.yaml': release('db', { values: { other: 1 } }) });
  expect(await state()).toEqual(before);
  expect(await get(configMapPath('on-upgrade'))).toBeDefined();
  expect(await get(configMapPath('on-install'))).toBeUndefined();
});
