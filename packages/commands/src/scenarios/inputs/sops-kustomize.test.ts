import { execFileSync } from 'node:child_process';
import { cp, readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { CONFIG_MAPS, SECRETS } from '@tenantry/kube';
import { stringifyJson } from '@tenantry/model';
import { createRenderer } from '@tenantry/render';
import { toolPath } from '@tenantry/toolchain';
import { expect, onTestFinished, test, vi } from 'vitest';
import { checkSnapshot } from '../../check.ts';
import { diffAgainstBase, diffSnapshot } from '../../diff.ts';
import { changesOf, statesOf, textOf, unitOf, useBench } from '../../testing/bench.ts';
import { configMap, deployment, deploymentPath } from '../../testing/objects.ts';

const bench = useBench();
const run = (tool, args, options = {}) => execFileSync(toolPath(tool), args, { stdio: 'pipe', ...options }).toString();
const KEY = run('age-keygen', []);
const RECIPIENT = /age1\w+/.exec(KEY)[0];
const ONLY_DATA = ['--encrypted-regex', '^(data|stringData)$'];

function encrypt(content, flags = ONLY_DATA, name = 'a.yaml') {
  const input = name.endsWith('.json') ? stringifyJson(content) : textOf(content);
  return run('sops', ['encrypt', '--age', RECIPIENT, ...flags, '--filename-override', name], { input });
}

function rendererWith(env) {
  const renderer = createRenderer({ env: { PATH: process.env.PATH, ...env } });
  onTestFinished(() => renderer.close());
  return renderer;
}

const secret = (name, rest) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, namespace: 'default' },
  ...rest,
});
const release = (name, spec) => ({
  apiVersion: 'tenantry.dev/v1alpha1',
  kind: 'Release',
  metadata: { name, namespace: 'default' },
  spec,
});
const get = (resource, name, namespace = 'default') =>
  bench.withCluster(({ client }) => client.get({ resource, namespace, name }));
const valueIn = async (name, key) => Buffer.from((await get(SECRETS, name)).data[key], 'base64').toString();

/** Previews, with and without a cluster, a copy of the repository after `change`. */
async function previews(repository, name, change) {
  const head = await bench.repository(`${name}-head`, {});
  await cp(repository.source, head.source, { recursive: true });
  await change(head);
  const renderer = rendererWith({ TENANTRY_AGE_KEY: KEY });
  const decrypt = vi.spyOn(renderer.sops, 'decrypt');
  const sides = {
    base: await repository.snapshot(),
    merge: { head: 'h', conflicts: [], snapshot: await head.snapshot() },
  };
  const both = [
    await bench.withCluster((cluster) => diffAgainstBase(sides, { cluster, renderer })),
    await diffAgainstBase(sides, { renderer }),
  ];
  expect(decrypt).not.toHaveBeenCalled();
  expect(stringifyJson(both)).not.toMatch(/canary|Y2FuYXJ5|ENC\[/);
  return both;
}

function edit({ source }, file, command, ...args) {
  run('sops', [command, join(source, file), ...args], { env: { SOPS_AGE_KEY: KEY } });
}

test('Secrets are decrypted for the cluster, and keep their values while they cannot be', async () => {
  const text = encrypt([
    secret('one', { stringData: { a: 'canary-1', word: 'yes', empty: '' } }),
    secret('two', { data: { b: btoa('canary-2') } }),
  ]);
  const json = encrypt(secret('three', { stringData: { c: 'canary-3' } }), ONLY_DATA, 'a.json');
  const repository = await bench.repository('secrets', { 'a.yaml': text, 'b.json': json });
  const keyFile = join(repository.source, '..', 'key.txt');
  await writeFile(keyFile, KEY);
  const renderer = rendererWith({ TENANTRY_AGE_KEY_FILE: keyFile, SOPS_AGE_KEY: 'loses' });
  expect(statesOf(await repository.apply({}, { renderer }))).toEqual({ 'manifests/.': 'Ready' });
  const values = () =>
    Promise.all([valueIn('one', 'a'), valueIn('one', 'word'), valueIn('two', 'b'), valueIn('three', 'c')]);
  expect(await values()).toEqual(['canary-1', 'yes', 'canary-2', 'canary-3']);

  for (const [env, file, state, words] of [
    [{}, text, 'Blocked', 'no age key'],
    [{ SOPS_AGE_KEY: run('age-keygen', []) }, text, 'Blocked', 'not encrypted for this age key'],
    [{ SOPS_AGE_KEY: 'canary' }, text, 'Blocked', 'key is malformed'],
    [{ SOPS_AGE_KEY_FILE: 'canary' }, text, 'Failed', 'SOPS_AGE_KEY_FILE names'],
    [{ SOPS_AGE_KEY: KEY, PATH: '' }, text, 'Failed', 'install sops'],
    [{ SOPS_AGE_KEY: KEY }, text.replace('name: two', 'name: other'), 'Blocked', 'changed without sops'],
    [{ SOPS_AGE_KEY: KEY }, text.replace(/^sops:\n(?: .*\n)+/gm, ''), 'Blocked', '"sops" key'],
    [{ SOPS_AGE_KEY: KEY }, encrypt(secret('one', { stringData: { a: 'x' } }), []), 'Blocked', '--encrypted-regex'],
    [{ SOPS_AGE_KEY: KEY }, encrypt(secret('one', { data: { a: 'canary!' } })), 'Blocked', 'not base64'],
  ]) {
    const result = await repository.apply({ 'a.yaml': file }, { renderer: rendererWith(env) });
    expect(unitOf(result, 'manifests/.')).toMatchObject({
      state,
      message: expect.stringContaining(words),
      changes: [],
    });
    expect(stringifyJson(result)).not.toContain('canary');
  }
  expect(await values()).toEqual(['canary-1', 'yes', 'canary-2', 'canary-3']);
  const restored = await repository.apply({ 'a.yaml': text }, { renderer });
  expect(unitOf(restored, 'manifests/.')).toMatchObject({ state: 'Ready', changes: [] });

  const { result, objects } = await checkSnapshot(await repository.snapshot(), { renderer: rendererWith({}) });
  expect([statesOf(result), objects]).toEqual([{ 'manifests/.': 'Ready' }, []]);
  expect(result.diagnostics.map(({ severity, file }) => `${severity} ${file}`)).toEqual([
    'warning a.yaml',
    'warning b.json',
  ]);
});

test('a preview names the keys whose ciphertext changed, and decrypts nothing', async () => {
  const repository = await bench.repository('previewed', {
    'a.yaml': encrypt(secret('edited', { stringData: { same: 'canary-1', other: 'canary-2', gone: 'canary-3' } })),
    'b.yaml': encrypt(secret('untouched', { stringData: { a: 'canary-4' } })),
  });
  await repository.apply({}, { renderer: rendererWith({ TENANTRY_AGE_KEY: KEY }) });
  for (const preview of await previews(repository, 'previewed', (head) => {
    edit(head, 'a.yaml', 'set', '["stringData"]["other"]', '"canary-5"');
    edit(head, 'a.yaml', 'set', '["stringData"]["fresh"]', '"canary-6"');
    edit(head, 'a.yaml', 'unset', '["stringData"]["gone"]');
  })) {
    expect(changesOf(preview)).toEqual(['update Secret edited']);
    const [{ before, after }] = preview.units[0].changes;
    expect(before.data).toEqual({ same: '(unchanged)', other: '(old value)', gone: '(old value)' });
    expect(after.data).toEqual({ same: '(unchanged)', other: '(new value)', fresh: '(new value)' });
    expect(preview.diagnostics.map(({ message }) => message)).toEqual([
      'Secret default/edited: values are not decrypted in a preview; ciphertext changed: other; added: fresh; removed: gone',
    ]);
  }
});

test('an encrypted values file reaches the chart, and no plan', async () => {
  const values = encrypt('password: canary-1\nlist:\n  # why\n  - canary-2\n---\nport: 5432\n', []);
  const repository = await bench.repository('values', {
    'release.yaml': release('app', { chart: './chart', valuesFiles: ['./secret.yaml'] }),
    'secret.yaml': values,
    'chart/Chart.yaml': { apiVersion: 'v2', name: 'app', version: '1.0.0' },
    'chart/templates/all.yaml': `apiVersion: v1
kind: ConfigMap
metadata: {name: app}
data: {url: "{{ .Values.password }}@{{ join "," .Values.list }}:{{ .Values.port }}", size: "{{ .Values.size }}"}`,
  });
  const renderer = rendererWith({ TENANTRY_AGE_KEY: KEY });
  expect(statesOf(await repository.check())).toEqual({ 'release/default/app': 'Ready' });
  expect(statesOf(await repository.apply())).toEqual({ 'release/default/app': 'Blocked' });
  const diff = await bench.withCluster(async (cluster) =>
    diffSnapshot(await repository.snapshot(), { cluster, renderer }),
  );
  expect(changesOf(diff)).toEqual(['create ConfigMap app']);
  expect(stringifyJson(diff)).not.toContain('canary');
  await repository.apply({}, { renderer });
  expect((await get(CONFIG_MAPS, 'app')).data.url).toBe('canary-1@canary-2:5432');

  const resized = release('app', { chart: './chart', valuesFiles: ['./secret.yaml'], values: { size: 'big' } });
  for (const preview of await previews(repository, 'values', (head) => head.write({ 'release.yaml': resized }))) {
    const [{ before, after }] = preview.units[0].changes;
    expect(after.data).toEqual({ ...before.data, size: 'big' });
  }
  const [rotated] = await previews(repository, 'rotated', (head) =>
    edit(head, 'secret.yaml', 'set', '["password"]', '"canary-3"'),
  );
  expect(rotated.diagnostics.map(({ message }) => message)).toContainEqual(
    expect.stringContaining('changed: password'),
  );

  // The cluster's ConfigMap has the plain text, which a change that stops using the file must not show.
  const unhooked = { 'release.yaml': release('app', { chart: './chart' }) };
  for (const files of [unhooked, { 'release.yaml': null }]) {
    const [live] = await previews(repository, 'unhooked', (head) => head.write(files));
    expect(changesOf(live)).toEqual([expect.stringContaining('ConfigMap app')]);
  }

  // As the chart's own defaults, nothing decrypts it.
  const smuggled = { ...unhooked, 'secret.yaml': null };
  const result = await repository.apply({ ...smuggled, 'chart/values.yaml': values.split('\n---\n')[0] }, { renderer });
  expect(result.units).toMatchObject([{ state: 'Blocked', message: expect.stringContaining('holds SOPS ciphertext') }]);
});

test('valuesFrom takes an encrypted Secret from the commit, so a release never sees its earlier value', async () => {
  const valuesFrom = [{ kind: 'Secret', name: 'login', key: 'word', targetPath: 'word', optional: true }];
  const files = (word, size) => ({
    'login.yaml': encrypt(secret('login', { stringData: { word } })),
    'release.yaml': release('paired', { chart: './chart', valuesFrom, values: { size } }),
  });
  const repository = await bench.repository('paired', {
    'chart/Chart.yaml': { apiVersion: 'v2', name: 'paired', version: '1.0.0' },
    'chart/templates/all.yaml': `apiVersion: v1
kind: ConfigMap
metadata: {name: paired}
data: {both: "{{ .Values.word }} {{ .Values.size }}"}`,
  });
  const renderer = rendererWith({ TENANTRY_AGE_KEY: KEY });
  const first = await repository.apply(files('canary-1', 's'), { renderer });
  expect(changesOf(first)).toEqual(['create ConfigMap paired', 'create Secret login']);
  const second = await repository.apply(files('canary-2', 'm'), { renderer });
  expect(changesOf(second)).toEqual(['update ConfigMap paired', 'update Secret login']);
  expect((await get(CONFIG_MAPS, 'paired')).data.both).toBe('canary-2 m');
  await previews(repository, 'paired', (head) => head.write(files('canary-3', 'l')));
});

test('the kustomize example is applied, built only when due, and kept while it is broken', async () => {
  const repository = await bench.repository('kustomize', {});
  await cp(new URL('../../../../../examples/kustomize', import.meta.url), repository.source, { recursive: true });
  const first = await repository.apply();
  expect(first.diagnostics).toEqual([]);
  const made = unitOf(first, 'release/web-prod/web').changes;
  expect(made.map(({ kind, namespace }) => `${kind} ${namespace}`).sort()).toEqual([
    'ConfigMap web-prod',
    'Deployment web-prod',
  ]);
  const { name } = made.find(({ kind }) => kind === 'ConfigMap');
  expect((await get(CONFIG_MAPS, name, 'web-prod')).data).toEqual({ LOG_LEVEL: 'warning' });

  const build = vi.spyOn(bench.renderer.kustomize, 'build');
  expect(changesOf(await repository.apply())).toEqual([]);
  expect(build).not.toHaveBeenCalled();

  const file = 'overlays/prod/kustomization.yaml';
  const overlay = await readFile(join(repository.source, file), 'utf8');
  const blocked = await repository.apply({
    [file]: 'resources: [secret.yaml]',
    'overlays/prod/secret.yaml': encrypt(secret('hidden', { stringData: { a: 'canary' } })),
  });
  expect(unitOf(blocked, 'release/web-prod/web')).toMatchObject({ state: 'Blocked', changes: [] });

  const changed = await repository.apply({ [file]: overlay.replace('warning', 'error') });
  expect(changesOf(changed)).toEqual([
    expect.stringMatching(/^create ConfigMap web-/),
    `delete ConfigMap ${name}`,
    'update Deployment web',
  ]);
});

test("a kustomization's resources, patches and generator files are decrypted, and never for a preview", async () => {
  const bytes = Buffer.from([0xff, 0, 0xfe, ...Buffer.from('canary-5')]);
  const pod = { containers: [{ name: 'a', image: 'a', envFrom: [{ secretRef: { name: 'made' } }] }] };
  const repository = await bench.repository('decrypted', {
    'release.yaml': release('app', { kustomize: './app' }),
    'app/kustomization.yaml': {
      resources: ['secret.yaml', 'pod.yaml'],
      patches: [{ path: 'patch.yaml' }],
      secretGenerator: [{ name: 'made', namespace: 'default', envs: ['a.env'], files: ['b.yaml', 'c.bin', 'd.ini'] }],
    },
    'app/pod.yaml': { ...secret('user'), kind: 'PodTemplate', template: { spec: pod } },
    'app/secret.yaml': encrypt(secret('written', { stringData: { a: 'canary-1' } })),
    'app/patch.yaml': encrypt(secret('written', { stringData: { b: 'canary-2-ü' } })),
    'app/a.env': encrypt('# why\nA=canary-3\n', [], 'a.env'),
    'app/b.yaml': encrypt('kind: canary-4\n', []),
    'app/c.bin': run('sops', ['encrypt', '--age', RECIPIENT, '--filename-override', 'c.bin'], { input: bytes }),
    'app/d.ini': encrypt('[a]\nb = canary-6\n', [], 'd.ini'),
  });
  const keyless = await repository.check();
  expect(new Set(keyless.diagnostics.map(({ code }) => code))).toEqual(new Set(['not-decrypted']));
  expect(statesOf(await repository.apply())).toEqual({ 'release/default/app': 'Blocked' });

  const renderer = rendererWith({ TENANTRY_AGE_KEY: KEY });
  const applied = await repository.apply({}, { renderer });
  expect(stringifyJson(applied)).not.toContain('canary');
  const { name } = unitOf(applied, 'release/default/app').changes.find((change) => change.name.startsWith('made-'));
  expect([await valueIn('written', 'a'), await valueIn('written', 'b')]).toEqual(['canary-1', 'canary-2-ü']);
  expect((await get(SECRETS, name)).data).toEqual({
    A: btoa('canary-3'),
    'b.yaml': btoa('kind: canary-4\n'),
    'c.bin': bytes.toString('base64'),
    'd.ini': btoa('[a]\nb = canary-6\n'),
  });

  const rotate = (head) => edit(head, 'app/patch.yaml', 'set', '["stringData"]["b"]', '"canary-7"');
  for (const preview of await previews(repository, 'decrypted', rotate)) {
    expect(changesOf(preview)).toEqual(['update Secret written']);
    expect(preview.units[0].changes[0].after.data).toEqual({ a: '(unchanged)', b: '(new value)' });
  }
  const regenerate = (head) => edit(head, 'app/a.env', 'set', '["A"]', '"canary-8"');
  const [regenerated] = await previews(repository, 'regenerated', regenerate);
  expect(changesOf(regenerated)).toEqual([
    expect.stringMatching(/^create Secret made-/),
    `delete Secret ${name}`,
    'update PodTemplate user',
  ]);

  const env = await readFile(join(repository.source, 'app/a.env'), 'utf8');
  for (const [files, words] of [
    [{ 'app/a.env': `${env}sops_kms__list_0__map_arn=a\n` }, 'only age keys'],
    [{ 'app/a.env': env.replace(/^sops_.*\n/gm, '') }, 'metadata of SOPS is missing'],
    [{ 'app/a.env': env, 'app/patch.yaml': encrypt(secret('written', { data: { c: 'canary!' } })) }, 'not base64'],
    [{ 'app/patch.yaml': encrypt(secret('written'), []) }, '--encrypted-regex'],
    [
      { 'app/kustomization.yaml': { configMapGenerator: [{ name: 'a', envs: ['a.env'] }] } },
      'only the data of a Secret',
    ],
  ]) {
    const result = await repository.apply(files, { renderer });
    expect(result.units).toMatchObject([{ state: 'Blocked', message: expect.stringContaining(words), changes: [] }]);
    expect(stringifyJson(result)).not.toContain('canary');
  }
});

test("a directory's Secrets are decrypted into its namespace, and no patch can move their values", async () => {
  const app = (...operations) => ({
    ...release('app', {
      directory: 'app',
      createNamespace: true,
      patches: operations.map((operation) => ({ target: { kind: 'Secret' }, patch: stringifyJson([operation]) })),
    }),
    metadata: { name: 'app', namespace: 'plain' },
  });
  const valuesFrom = [{ kind: 'Secret', name: 'db', key: 'a', targetPath: 'word' }];
  const repository = await bench.repository('directory', {
    'app.yaml': app(),
    'app/db.yaml': encrypt(secret('db', { metadata: { name: 'db' }, stringData: { a: 'canary-1' } })),
    'user.yaml': {
      ...release('user', { chart: './chart', valuesFrom }),
      metadata: { name: 'user', namespace: 'plain' },
    },
    'chart/Chart.yaml': { apiVersion: 'v2', name: 'user', version: '1.0.0' },
    'chart/templates/all.yaml': secret('user', { stringData: { word: '{{ .Values.word }}' } }),
  });
  const renderer = rendererWith({ TENANTRY_AGE_KEY: KEY });
  await repository.apply({}, { renderer });
  expect((await get(SECRETS, 'db', 'plain')).data).toEqual({ a: btoa('canary-1') });
  expect(await valueIn('user', 'word')).toBe('canary-1');

  await repository.apply({ 'user.yaml': null }, { renderer });
  const more = { 'app.yaml': app({ op: 'add', path: '/stringData/b', value: 'b' }) };
  for (const preview of await previews(repository, 'directory', (head) => head.write(more)))
    expect(preview.units[0].changes[0].after.data).toEqual({ a: '(unchanged)', b: '(new value)' });
  const copying = { 'app.yaml': app({ op: 'copy', from: '/stringData/a', path: '/type' }) };
  const results = [
    ...(await previews(repository, 'copying', (head) => head.write(copying))),
    await repository.apply(copying, { renderer }),
  ];
  for (const result of results)
    expect(unitOf(result, 'release/plain/app').message).toContain('encrypted value in type');
});

test('workloads roll when an encrypted Secret that they name changes, and a preview says so only then', async () => {
  const annotations = { 'tenantry.dev/restart-on': 'Secret/rotated' };
  const rolling = (name) => deployment(name, {}, {}, { annotations });
  const repository = await bench.repository('rotating', {
    'a/secret.yaml': encrypt(secret('rotated', { stringData: { word: 'canary-1' } })),
    'a/near.yaml': rolling('near'),
    'b/far.yaml': rolling('far'),
  });
  const renderer = rendererWith({ TENANTRY_AGE_KEY: KEY });
  await repository.apply({}, { renderer });
  const restarts = ({ diagnostics }) => diagnostics.filter(({ code }) => code === 'restart').map(({ file }) => file);

  const others = { 'a/more.yaml': configMap('more-a'), 'b/more.yaml': configMap('more-b') };
  for (const preview of await previews(repository, 'unrotated', (head) => head.write(others)))
    expect([changesOf(preview), restarts(preview)]).toEqual([
      ['create ConfigMap more-a', 'create ConfigMap more-b'],
      [],
    ]);

  const rotate = (where) => edit(where, 'a/secret.yaml', 'set', '["stringData"]["word"]', '"canary-2"');
  for (const preview of await previews(repository, 'rotated', rotate))
    expect(restarts(preview)).toEqual(['a/near.yaml', 'b/far.yaml']);
  rotate(repository);
  await repository.apply({}, { renderer });
  for (const name of ['near', 'far'])
    expect((await bench.sandbox.get(deploymentPath(name))).metadata.generation).toBe(2);
});

test('vars reach what a kustomization builds, and never what is decrypted', async () => {
  const password = 'canary-${region}-$${a}-${unclosed';
  const files = {
    'web.yaml': release('vars', { kustomize: './web', substitute: true }),
    'web/kustomization.yaml': { resources: ['hidden.yaml', 'plain.yaml'] },
    'web/hidden.yaml': encrypt(secret('hidden-${region}', { stringData: { a: password } })),
    'web/plain.yaml': secret('plain-vars', { stringData: { a: '${region} $${region}' } }),
  };
  const repository = await bench.repository('vars', files, { vars: { region: 'eu' } });
  const renderer = rendererWith({ TENANTRY_AGE_KEY: KEY });
  await repository.apply({}, { renderer });
  expect([await valueIn('hidden-eu', 'a'), await valueIn('plain-vars', 'a')]).toEqual([password, 'eu ${region}']);

  await repository.write({
    'web/plain.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: ${zone}\n',
    'directory.yaml': release('directory', { directory: './directory', substitute: true }),
    'directory/a.yaml': encrypt(secret('in-${region}', { stringData: { a: password } })),
  });
  expect((await repository.check()).diagnostics).toMatchObject([
    { file: 'directory/a.yaml', code: 'invalid-substitution' },
    { file: 'web/plain.yaml', line: 5, code: 'unknown-var' },
  ]);
});
