import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { createTempDirectory, run } from '@tenantry/sandbox';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { converted, documentsIn, textOf } from '../testing/conversion.ts';
import { CHART, configMap, helmRelease, kustomization } from '../testing/flux.ts';
import { substituteAsFlux } from './envsubst.ts';

const deployment = (name, replicas: unknown = 1) => ({
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name },
  spec: {
    replicas,
    selector: { matchLabels: { app: name } },
    template: { metadata: { labels: { app: name } }, spec: { containers: [{ name: 'main', image: 'web:1' }] } },
  },
});
const scale = (replicas) => ({
  target: { kind: 'Deployment' },
  patch: `- {op: replace, path: /spec/replicas, value: ${replicas}}`,
});
const vars = (substitute) => ({ postBuild: { substitute } });

const KUSTOMIZATIONS = [
  kustomization('plain', {
    targetNamespace: 'plain',
    patches: [scale(2)],
    commonMetadata: { annotations: { a: 'b' } },
  }),
  kustomization('moved', { path: './plain', targetNamespace: 'moved', nameSuffix: '-b' }),
  kustomization('renamespaced', { targetNamespace: 'other' }),
  kustomization('parts', {
    targetNamespace: 'parts',
    components: ['../component'],
    images: [{ name: 'web', newTag: '2' }],
    commonMetadata: { labels: { team: 'shop' } },
    ...vars({ APP: 'till', COUNT: '3' }),
  }),
  // Flux's prefix replaces the directory's own, which no overlay can do.
  kustomization('prefixed', { namePrefix: 'new-' }),
  kustomization('shell', vars({ HOST: 'www.example.org', PORT: '8080' })),
  kustomization('nested'),
  kustomization('charts', {
    ...vars({ HOST: 'www.example.org', COUNT: '3' }),
    patches: [{ target: { kind: 'HelmRelease' }, patch: '- {op: add, path: /spec/values/patched, value: true}' }],
  }),
];

const FILES = {
  ...CHART,
  'cluster/all.yaml': KUSTOMIZATIONS,
  'plain/web.yaml': deployment('web'),
  'plain/deep/settings.yml': configMap('settings', { script: 'echo ${HOME} $$' }, {}),
  'renamespaced/a.yaml': configMap('a'),
  'parts/kustomization.yaml': 'resources: [web.yaml]\nimages: [{name: web, newTag: "1.5"}]\n',
  'parts/web.yaml': deployment('web', '${COUNT}'),
  'component/kustomization.yaml':
    'apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nresources: [a.yaml]\n',
  'component/a.yaml': configMap('${APP}-backup', { size: '${SIZE:=${APP}-1Gi}', kept: '$${APP}' }, {}),
  'prefixed/kustomization.yaml': 'namePrefix: old-\nresources: [a.yaml]\n',
  'prefixed/a.yaml': configMap('a'),
  'shell/a.yaml': [
    configMap('${HOST//./-}', { url: 'http://${HOST#www.}:${PORT}${MISSING}', pid: 'kill $$' }),
    configMap(
      'raw',
      { a: '${HOST}' },
      { namespace: 'shop', labels: { 'kustomize.toolkit.fluxcd.io/substitute': 'disabled' } },
    ),
  ],
  'nested/top.yaml': configMap('top'),
  'nested/ignored.json': JSON.stringify(configMap('json')),
  'nested/sub/kustomization.yaml':
    'namespace: sub\nresources: [../../outside.yaml]\nconfigMapGenerator: [{name: made, literals: [a=b]}]\n',
  'nested/sub/unlisted.yaml': configMap('unlisted'),
  'outside.yaml': configMap('outside'),
  'charts/kustomization.yaml': 'resources: [mixed.yaml]\npatches: [{path: values.yaml}]\n',
  'charts/mixed.yaml': [
    configMap('beside'),
    helmRelease('echo', {
      values: { host: '${HOST}', count: '${COUNT}', name: '${HOST%%.*}', text: '$${A} $$', none: '${NONE}' },
    }),
  ],
  'charts/values.yaml': helmRelease('echo', { values: { list: ['${COUNT}x'] } }),
};

let directory;
beforeAll(async () => {
  directory = await createTempDirectory('flux-build');
  for (const [path, content] of Object.entries(FILES)) {
    await mkdir(dirname(join(directory.path, path)), { recursive: true });
    await writeFile(join(directory.path, path), textOf(content));
  }
});
afterAll(() => directory.remove());

async function fluxBuild(definition) {
  const file = join(directory.path, 'definition.yaml');
  await writeFile(file, textOf(definition));
  const args = ['--path', definition.spec.path, '--kustomization-file', file, '--dry-run'];
  const env = { PATH: process.env.PATH, HOME: directory.path };
  const objects = documentsIn(
    await run('flux', ['build', 'kustomization', definition.metadata.name, ...args], { cwd: directory.path, env }),
  );
  for (const { metadata } of objects) {
    for (const label of ['name', 'namespace']) delete metadata.labels[`kustomize.toolkit.fluxcd.io/${label}`];
    if (Object.keys(metadata.labels).length === 0) delete metadata.labels;
  }
  return objects;
}

const byName = (objects) =>
  Object.fromEntries(objects.map((each) => [`${each.kind} ${each.metadata.namespace}/${each.metadata.name}`, each]));

test('the converted repository renders what flux builds, in the most natural form that does', async () => {
  const built = [];
  for (const definition of KUSTOMIZATIONS) built.push(...(await fluxBuild(definition)));
  const { edits, render, read } = await converted('flux', FILES, 'cluster');
  const { result, objects } = await render();
  expect([edits, result.diagnostics]).toEqual([[], []]);

  const { 'HelmRelease shop/echo': release, ...wanted } = byName(built);
  const { 'ConfigMap shop/echo-values': echo, ...rendered } = byName(objects);
  expect(Object.keys(wanted)).toHaveLength(14);
  expect(rendered).toEqual(wanted);
  const { none, ...values } = release.spec.values;
  expect([none, JSON.parse(echo.data.values)]).toEqual([null, expect.objectContaining(values)]);

  expect(read('releases/plain/plain.yaml').spec.patches[0]).toEqual(scale(2));
  expect(read('releases/parts/parts.yaml').spec).toMatchObject({
    kustomize: '../../overlays/parts',
    vars: { APP: 'till', COUNT: 3 },
  });
  expect(read('releases/shop/prefixed.yaml').spec).toEqual({ directory: '../../built/prefixed' });
  expect(read('releases/shop/echo.yaml').spec.values).toMatchObject({
    host: '${HOST}',
    count: '${COUNT}',
    name: 'www',
  });
});

test('every form of a reference gives what it does in flux', async () => {
  const forms = [
    '^',
    '^^',
    ',',
    ',,',
    ':2',
    ':1:3',
    ':40',
    ': -3',
    '#*l',
    '##*l',
    '%l*',
    '%%l*',
    '#?',
    '/l/L',
    '//l/L',
    '/#He/x',
    '/%ld/x',
    '//l/',
    ':-d',
    ':=d',
    '=d',
    ':+d',
    ':?d',
    ':-a${set}b',
    ':-${unset:-${set}}',
  ];
  const references = ['set', 'empty', 'unset'].flatMap((name) => [
    `\${#${name}}`,
    ...forms.map((form) => `\${${name}${form}}`),
  ]);
  const text = `${[...references, '$$ $set $${set} $$${set}'].map((each) => `<${each}>`).join('\n')}\n`;
  const env = { set: 'Hello.World', empty: '' };
  const wanted = await run('flux', ['envsubst'], { input: text, env: { PATH: process.env.PATH, ...env } });
  expect(substituteAsFlux(text, (name) => env[name])).toBe(wanted);
});

test('encrypted files keep their bytes, and decrypt in the target namespace', async () => {
  const key = await run('age-keygen', []);
  const file = join(directory.path, 'secret.yaml');
  await writeFile(
    file,
    textOf({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: '${APP}', namespace: 'a' },
      stringData: { PASSWORD: 'hunter2' },
    }),
  );
  await run('sops', [
    'encrypt',
    '--age',
    /age1\w+/.exec(key)[0],
    '--encrypted-regex',
    '^stringData$',
    '--in-place',
    file,
  ]);
  const secret = await readFile(file, 'utf8');
  const spec = { targetNamespace: 'shop', decryption: { provider: 'sops' }, ...vars({ APP: 'till' }) };
  const source = {
    'cluster/a.yaml': kustomization('app', spec),
    'app/secret.yaml': secret,
    '.sops.yaml': 'creation_rules: []\n',
  };
  const { files, edits, render } = await converted('flux', source, 'cluster');
  expect([edits, files['app/secret.yaml'], files['.sops.yaml']]).toEqual([[], secret, source['.sops.yaml']]);
  expect((await render('.', { TENANTRY_AGE_KEY: key })).objects).toMatchObject([
    { metadata: { name: 'till', namespace: 'shop' }, stringData: { PASSWORD: 'hunter2' } },
  ]);
});
