import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { keyOfObject, readYaml, stringifyJson } from '@tenantry/model';
import { toolPath } from '@tenantry/toolchain';
import { expect, test } from 'vitest';
import { checkSnapshot } from '../../check.ts';
import { explainUnit } from '../../explain.ts';
import { changesOf, statesOf, textOf, unitOf, useBench } from '../../testing/bench.ts';
import { chart, configMap, configMapPath, crd, deployment, flavor, namespace, tenant } from '../../testing/objects.ts';
import { helm, previewOf, release, secretOf } from '../../testing/releases.ts';

const bench = useBench();
const get = (path) => bench.sandbox.get(path);
const placesOf = ({ diagnostics }) => diagnostics.map(({ file, line, code }) => `${file}:${line} ${code}`);
const from = (name, spec, metadata) => release(name, { chart: undefined, ...spec }, metadata);
const patch = (target, content) => ({ target, patch: stringifyJson(content) });
const add = (target, path, value) => patch(target, [{ op: 'add', path, value }]);
const bare = (name, data, metadata) => configMap(name, data, { namespace: undefined, ...metadata });
const NAMED = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "{{ .Release.Name }}"}\ndata: {a: "1"}';

test('patches give what kustomize gives, whatever a release is made from', async () => {
  const web = deployment('web', {}, { env: [{ name: 'A', value: 'yes' }] }, { namespace: undefined });
  const objects = [web, bare('gone'), bare('kept', { a: '1.10' }, { annotations: { tier: 'a' } })];
  const containers = [{ name: 'web', env: [{ name: 'B', value: '007' }] }];
  const patches = [
    patch(undefined, { ...web, spec: { template: { spec: { containers } } } }),
    patch({ name: 'go.*' }, { ...bare('any'), $patch: 'delete' }),
    add({ group: 'apps', version: 'v1', kind: 'Deployment' }, '/metadata/labels', { late: 'x' }),
    add({ labelSelector: 'late=x' }, '/spec/replicas', 3),
    patch({ annotationSelector: 'tier in (a)' }, [{ op: 'replace', path: '/metadata/name', value: 'renamed' }]),
  ];
  const repository = await bench.repository('alike', {
    ...chart({ 'all.yaml': textOf(objects) }),
    'plain/all.yaml': objects,
    'base/all.yaml': objects,
    'base/kustomization.yaml': { resources: ['all.yaml'] },
    't.yaml': { apiVersion: 'v1', kind: 'Template', objects },
    '.real/kustomization.yaml': { resources: ['../base'], namespace: 'default', patches },
    'releases.yaml': [
      release('a', { patches }, { namespace: 'a' }),
      from('b', { directory: 'plain', patches }, { namespace: 'b' }),
      from('c', { kustomize: './base', patches }, { namespace: 'c' }),
      from('d', { template: 't.yaml', patches }, { namespace: 'd' }),
    ],
  });
  const printed = execFileSync(toolPath('kustomize'), ['build', join(repository.source, '.real')]).toString();
  const real = readYaml(printed, { file: 'real', duplicateKeys: 'error' }).documents.map(({ value }) => value);
  expect(real.map(({ metadata }) => metadata.name)).toEqual(['renamed', 'web']);

  const { result, objects: rendered } = await checkSnapshot(await repository.snapshot(), bench);
  expect(result.diagnostics).toEqual([]);
  const byKey = (all) => Object.fromEntries(all.map((object) => [keyOfObject(object), object]));
  const moved = (name) => real.map((object) => ({ ...object, metadata: { ...object.metadata, namespace: name } }));
  expect(byKey(rendered)).toEqual(byKey(['a', 'b', 'c', 'd'].flatMap(moved)));
  const { notes } = await explainUnit(await repository.snapshot(), 'release/b/b', bench);
  expect(notes).toContainEqual(expect.stringMatching(/patches at (releases.yaml:\d+(, |$)){5}/));
});

test.each([
  ['{target: {kind: Job}, patch: "- {op: remove, path: /a}"}', 'patch-unmatched', 'matches no object'],
  [`{patch: '${stringifyJson(bare('absent'))}'}`, 'invalid-patch', 'matches no object'],
  ['{target: {kind: Secret}, patch: "- {op: remove, path: /stringData/b}"}', 'invalid-patch', '/stringData/b'],
  ['{target: {kind: Secret}, patch: "- {op: add, path: /stringData/b, value: 1}"}', 'invalid-patch', 'quote'],
  ['{target: {kind: Secret}, patch: "{kind: a, metadata: {name: a}, stringData: [b]}"}', 'invalid-patch', 'kind'],
  ['{target: {labelSelector: "a b"}, patch: "- {op: remove, path: /a}"}', 'invalid-patch', 'parse requirement'],
  ['{target: {}, patch: "type: a"}', 'invalid-patch', 'needs a kind'],
  ['{patch: "[{op: remove, path: /a}]"}', 'invalid-patch', 'needs a target'],
  ['{patch: ../tenantry.yaml}', 'invalid-patch', 'part of an object'],
  ['{patch: "a: ["}', 'invalid-patch', 'line 1 of this patch'],
  ['{patch: "[]", path: ../tenantry.yaml}', 'invalid-release', 'is not read'],
])('the patch %s is reported at its line, without secrets', async (written, code, words) => {
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 's' }, stringData: { a: 'canary' } };
  const good = `    - ${stringifyJson(add({ kind: 'Secret' }, '/type', 'Opaque'))}\n`;
  const withPatches = (name, source) => `${textOf(from(name, source))}  patches:\n${good}    - ${written}\n${good}`;
  const repository = await bench.repository('faults', {
    ...chart({ 'all.yaml': textOf(secret) }),
    'plain/all.yaml': secret,
    'a.yaml': withPatches('a', { chart: './chart' }),
    'b.yaml': withPatches('b', { directory: 'plain' }).replace('namespace: default', 'namespace: other'),
  });
  const result = await repository.check();
  expect(placesOf(result)).toEqual([`a.yaml:10 ${code}`, `b.yaml:10 ${code}`]);
  for (const { message } of result.diagnostics) expect(message).toContain(words);
  expect(stringifyJson(result)).not.toMatch(/canary|tenantry-kustomize/);
});

test("hooks, crds/ and Helm's record are patched, random values stay, and skipping crds/ deletes none", async () => {
  const hook = (event) => bare('hook', { event }, { annotations: { 'helm.sh/hook': event } });
  const patches = [
    add({}, '/metadata/labels', { patched: 'yes' }),
    patch(undefined, bare('hook', { more: 'x' })),
    patch({ kind: 'Secret' }, [{ op: 'copy', from: '/stringData/word', path: '/stringData/again' }]),
  ];
  const repository = await bench.repository('charted', {
    ...chart({
      'hooks.yaml': textOf([hook('pre-install'), hook('pre-upgrade')]),
      'secret.yaml': 'apiVersion: v1\nkind: Secret\nmetadata: {name: word}\nstringData: {word: {{ randAlpha 20 }} }',
    }),
    'chart/crds/a.yaml': crd('Dial', 'patched.example'),
    'chart/templates/crd.yaml': crd('Knob', 'patched.example'),
  });
  const apply = (spec, files) => repository.apply({ 'r.yaml': release('charted', spec), ...files });
  const crdOf = (plural) => get(`/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${plural}.patched.example`);
  await apply({});
  const { word } = await secretOf(bench, 'word');

  expect(statesOf(await apply({ patches }))).toEqual({ 'release/default/charted': 'Ready' });
  expect(await secretOf(bench, 'word')).toEqual({ word, again: word });
  expect((await get(configMapPath('hook'))).data).toEqual({ event: 'pre-upgrade', more: 'x' });
  expect((await crdOf('dials')).metadata.labels.patched).toBe('yes');
  const manifest = await helm(bench, 'get', 'manifest', 'charted');
  expect([manifest.includes('patched: "yes"'), manifest.includes('Dial')]).toEqual([true, false]);
  expect((await helm(bench, 'get', 'hooks', 'charted')).match(/more: x/g)).toHaveLength(2);
  expect(changesOf(await repository.diff())).toEqual([]);

  // One of them moves into crds/ at the same time, and so still bears Helm's marks.
  const skipping = {
    'r.yaml': release('charted', { patches, crds: 'skip' }),
    'tenantry.yaml': { name: 'charted', prune: { grace: '0s' } },
    'chart/templates/crd.yaml': null,
    'chart/crds/b.yaml': crd('Knob', 'patched.example'),
  };
  for (const offline of [true, false])
    expect(changesOf(await previewOf(bench, repository, skipping, { offline }))).toEqual([]);
  expect(unitOf(await repository.apply(skipping), 'release/default/charted')).toMatchObject({
    state: 'Ready',
    changes: [],
  });
  for (const plural of ['dials', 'knobs']) expect((await crdOf(plural)).metadata.deletionTimestamp).toBeUndefined();
});

test("a Template's generated value stays under patches, and a pull request's patch cannot read it", async () => {
  const objects = [{ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'made' }, stringData: { a: '${A}' } }];
  const parameters = [{ name: 'A', generate: 'expression', from: '[a-z]{20}' }];
  const withPatches = (...patches) => ({ 'r.yaml': from('made', { template: 't.yaml', patches }) });
  const repository = await bench.repository('templated', {
    't.yaml': { apiVersion: 'v1', kind: 'Template', parameters, objects },
  });
  await repository.apply(withPatches());
  const { a } = await secretOf(bench, 'made');
  const more = add({ name: 'made' }, '/stringData/b', 'b');
  expect(changesOf(await repository.apply(withPatches(more)))).toEqual(['update Secret made']);
  expect(await secretOf(bench, 'made')).toEqual({ a, b: 'b' });

  const rename = patch({ name: 'made' }, [{ op: 'copy', from: '/stringData/a', path: '/metadata/name' }]);
  const preview = await previewOf(bench, repository, withPatches(more, rename));
  expect(changesOf(preview)).toEqual([expect.stringMatching(/^create Secret/), 'delete Secret made']);
  expect(stringifyJson(preview)).not.toContain(a);
});

test("a team's patches and directories stay within its confinement", async () => {
  const own = (name, spec) => from(name, { directory: 'app', ...spec }, { namespace: undefined });
  const repository = await bench.repository(
    'confined',
    {
      'pay.yaml': tenant('pay'),
      'platform/a.yaml': configMap('a'),
      'teams/pay/app/a.yaml': bare('a'),
      'teams/pay/wide/a.yaml': namespace('wide'),
      'teams/pay/all.yaml': [
        own('fine', { createNamespace: true, patches: [patch(undefined, bare('a', { b: '2' }))] }),
        own('moved', { patches: [add({}, '/metadata/namespace', 'kube-system')] }),
        own('quota', { patches: [add({}, '/kind', 'ResourceQuota')] }),
        own('wide', { directory: 'wide' }),
        own('reader', { directory: '../../platform' }),
      ],
    },
    { teams: './teams' },
  );
  const { units } = await repository.check();
  expect(Object.fromEntries(units.map(({ id, message }) => [id, message]))).toEqual({
    'manifests/platform': '',
    'tenant/pay': '',
    'release/pay/fine': '',
    'release/pay/moved': expect.stringContaining('outside the namespace "pay"'),
    'release/pay/quota': expect.stringContaining("a team's directory cannot hold it"),
    'release/pay/wide': expect.stringContaining('cluster-scoped'),
    'release/pay/reader': expect.stringContaining("out of this team's reach"),
  });
});

test('createNamespace makes a namespace that nothing owns, for every unit that needs it', async () => {
  const creating = (name, inNamespace, annotations) =>
    release(name, { createNamespace: true }, { namespace: inNamespace, annotations });
  const repository = await bench.repository(
    'creating',
    { ...chart({ 'a.yaml': NAMED }), 'stays.yaml': configMap('stays'), 'ns/a.yaml': namespace('defined') },
    { prune: { grace: '0s' } },
  );
  await repository.write({
    'first/a.yaml': configMap('first', {}, { namespace: 'fresh' }),
    'r.yaml': [
      creating('one', 'fresh', { 'tenantry.dev/depends-on': 'manifests/first' }),
      creating('two', 'fresh'),
      creating('three', 'defined'),
    ],
  });
  const planned = await repository.diff();
  expect(await get('/api/v1/namespaces/fresh')).toBeUndefined();
  const applied = await repository.apply();
  expect(new Set(Object.values({ ...statesOf(planned), ...statesOf(applied) }))).toEqual(new Set(['Ready']));
  expect(changesOf(planned)).toEqual(changesOf(applied));
  expect(changesOf(applied)).toContain('create Namespace fresh');
  const { metadata } = await get('/api/v1/namespaces/fresh');
  expect(metadata.labels).toEqual({ name: 'fresh', 'kubernetes.io/metadata.name': 'fresh' });

  // The manifest is no longer needed, and its namespace is let go.
  expect(changesOf(await repository.apply({ 'ns/a.yaml': null }))).toEqual([]);
  const removed = await repository.apply({ 'r.yaml': null, 'first/a.yaml': null }, { confirmPrune: true });
  expect(changesOf(removed)).toEqual(['first', 'one', 'three', 'two'].map((name) => `delete ConfigMap ${name}`));
});

test("releaseName takes over Helm's release, belongs to one unit, and stays", async () => {
  const repository = await bench.repository('named', chart({ 'a.yaml': NAMED }));
  await helm(bench, 'install', 'legacy', join(repository.source, 'chart'));
  const { uid } = (await get(configMapPath('legacy'))).metadata;
  const app = release('app', { releaseName: 'legacy' });
  expect(statesOf(await repository.apply({ 'r.yaml': app }))).toEqual({ 'release/default/app': 'Ready' });

  const twice = await repository.apply({ 'r.yaml': [app, release('legacy')] });
  expect(statesOf(twice)).toEqual({ 'release/default/app': 'Ready', 'release/default/legacy': 'Blocked' });
  expect(placesOf(await repository.check())).toEqual(['r.yaml:1 duplicate-release', 'r.yaml:10 duplicate-release']);

  await repository.apply({ 'r.yaml': app });
  const renaming = { 'r.yaml': release('app', { releaseName: 'other' }) };
  for (const offline of [true, false])
    expect(placesOf(await previewOf(bench, repository, renaming, { offline }))).toEqual(['r.yaml:1 release-renamed']);
  expect(unitOf(await repository.apply(renaming), 'release/default/app')).toMatchObject({
    state: 'Blocked',
    changes: [],
  });

  const moved = await repository.apply({ 'r.yaml': release('shop', { releaseName: 'legacy' }) });
  expect(unitOf(moved, 'release/default/shop').state).toBe('Ready');
  expect((await get(configMapPath('legacy'))).metadata.uid).toBe(uid);
  expect(JSON.parse(await helm(bench, 'history', 'legacy', '-o', 'json'))).toMatchObject([{ status: 'deployed' }]);
});

test('plain manifests become a release and keep their objects, also while it is broken', async () => {
  const repository = await bench.repository(
    'moving',
    {
      'web/a.yaml': [namespace('web'), configMap('inside', { a: '1' }, { namespace: 'web' })],
      'web/more/b.yaml': configMap('outside'),
    },
    { prune: { grace: '0s' } },
  );
  await repository.apply();
  const uids = () =>
    Promise.all(
      ['/api/v1/namespaces/web', configMapPath('inside', 'web'), configMapPath('outside')].map(
        async (path) => (await get(path)).metadata.uid,
      ),
    );
  const before = await uids();
  const web = (spec) => textOf(from('web', spec, { namespace: 'web' }));
  await repository.write({ 'web/c.yaml': bare('bare') });
  for (const broken of [
    web({ directory: '.', patches: [patch(undefined, bare('absent'))] }),
    web({ directory: '.', pathces: [] }),
    web({ directroy: '.' }),
    `${web({ directory: '.' })}  patches: [\n`,
  ]) {
    const result = await repository.apply({ 'web/release.yaml': broken });
    expect(Object.values(statesOf(result))).toContain('Blocked');
    expect(changesOf(result)).toEqual([]);
  }

  const moved = await repository.apply({ 'web/release.yaml': web({ directory: '.' }) });
  expect(moved.diagnostics).toEqual([]);
  expect(changesOf(moved).filter((change) => !change.startsWith('update'))).toEqual(['create ConfigMap bare']);
  expect(await uids()).toEqual(before);
  expect(await get(configMapPath('bare', 'web'))).toBeDefined();
  expect(statesOf(await repository.status())).toEqual({ 'release/web/web': 'Ready' });

  // Without the Release, its files do not say where they go.
  for (const files of [{ 'web/release.yaml': null }, {}]) {
    const orphaned = await repository.apply(files);
    expect(changesOf(orphaned).filter((change) => !change.startsWith('update'))).toEqual([]);
    expect(statesOf(orphaned)).toMatchObject({ 'manifests/web': 'Blocked', 'release/web/web': 'Blocked' });
  }
  const named = await repository.apply({ 'web/c.yaml': configMap('bare', {}, { namespace: 'web' }) });
  expect(changesOf(named).filter((change) => !change.startsWith('update'))).toEqual([]);
  expect(Object.keys(statesOf(await repository.status()))).toEqual(['manifests/web', 'manifests/web/more']);
});

test('a directory may be excluded from the instance, keeps the other excludes, and must hold plain manifests', async () => {
  const repository = await bench.repository(
    'excluded',
    {
      'apps/a/a.yaml': bare('a'),
      'apps/empty/README.md': 'Nothing',
      'apps/empty/b.draft.yaml': bare('b'),
      'apps/k/kustomization.yaml': { resources: [] },
      'r.yaml': ['a', 'empty', 'k'].map((name) => from(name, { directory: `apps/${name}` })),
    },
    { exclude: ['apps/**', '**/*.draft.yaml'] },
  );
  expect((await repository.check()).units.map(({ message }) => message)).toEqual([
    '',
    expect.stringContaining('holds no manifests'),
    expect.stringContaining('write "kustomize"'),
  ]);
});

test("a definition among a release's objects is an error", async () => {
  const inner = from('inner', { kustomize: './absent' });
  const repository = await bench.repository('nested', {
    ...chart({ 'a.yaml': textOf(inner) }),
    'overlay/kustomization.yaml': { resources: ['a.yaml'] },
    'overlay/a.yaml': { ...inner, metadata: { name: 'other' } },
    'plain/a.yaml': tenant('nested', { networkPolicy: { enabled: false } }),
    'r.yaml': [release('a'), from('b', { kustomize: './overlay' }), from('c', { directory: 'plain' })],
  });
  expect(placesOf(await repository.check())).toEqual(
    ['overlay/kustomization.yaml', 'plain/a.yaml', 'r.yaml'].map((file) => `${file}:1 nested-definition`),
  );
});

test('an edit to a parent flavor is previewed for the tenants of its children, and explained as a layer', async () => {
  const repository = await bench.repository('extending', {
    'base.yaml': flavor('base', { quota: { pods: 5 } }),
    'small.yaml': flavor('small', { extends: 'base', limitRange: { enabled: false } }),
    'shop.yaml': tenant('shop', { flavorRef: { name: 'small' } }),
  });
  await repository.apply();
  const preview = await previewOf(bench, repository, { 'base.yaml': flavor('base', { quota: { pods: 6 } }) });
  expect(changesOf(preview)).toEqual(['update ResourceQuota shop']);
  const { values } = await explainUnit(await repository.snapshot(), 'tenant/shop', bench);
  const layerOf = (path) => values.find((value) => value.path.join('.') === path)?.layer;
  expect(['quota.pods', 'limitRange.enabled', 'extends'].map(layerOf)).toEqual([
    'flavor base',
    'flavor small',
    undefined,
  ]);
});
