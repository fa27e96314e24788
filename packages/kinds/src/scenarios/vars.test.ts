import { expect, test } from 'vitest';
import { configMap, instanceOf, object, places } from '../testing/repository.ts';

const VARS = 'vars: {region: eu, replicas: 3, empty: "", odd: "a: [b\\n---\\n${region} $&"}';
const ODD = 'a: [b\n---\n${region} $&';
const CHART = { 'chart/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n' };
const release = (name, spec, substitute = true) =>
  object('tenantry.dev/v1alpha1', 'Release', name, {
    rest: `  namespace: shop\nspec:\n  substitute: ${substitute}\n${spec.replace(/^/gm, '  ')}`,
  });
const withValue = (text, substitute = true) =>
  instanceOf({ ...CHART, 'web.yaml': release('web', `chart: ./chart\nvalues:\n  a: ${text}`, substitute) }, VARS);
const sourceOf = ({ units }, name = 'web') => units.get(`release/shop/${name}`).from;

test.each([
  ['${region}', 'eu'],
  ['${replicas}', 3],
  ['x-${replicas}-${region}', 'x-3-eu'],
  ['${odd}', ODD],
  ['${empty}', ''],
  ['${empty:=none}', 'none'],
  ['${empty=none}', ''],
  ['${region:=us}', 'eu'],
  ['${size:-2}', 2],
  ['${size:-${count:-${replicas}}}', 3],
  ['${size:=in-${region}}!', 'in-eu!'],
  ['${region:-${unknown}}', 'eu'],
  ['${size:=1.10}', '1.10'],
  ['echo $${HOME} $${a:-$${b}} $region $$', 'echo ${HOME} ${a:-${b}} $region $$'],
  ['{labels: {count: "${replicas}"}}', { labels: { count: '3' } }],
  ['{matchExpressions: [{values: ["${replicas}"]}]}', { matchExpressions: [{ values: ['3'] }] }],
])('%s becomes %j', async (text, value) => {
  const catalog = await withValue(text);
  expect([catalog.diagnostics, sourceOf(catalog).layers[0].values]).toEqual([[], { a: value }]);
});

test.each([
  ['${regoin}', 'unknown-var', 'has no "regoin"; did you mean "region"?'],
  ['${constructor}', 'unknown-var', 'write $${ for a literal ${'],
  ['${region/e/u}', 'invalid-substitution', 'only ${name} and'],
  ['${region', 'invalid-substitution', 'only ${name} and'],
  ['${a:=${region}', 'invalid-substitution', 'only ${name} and'],
  ['${a:=${b}}', 'unknown-var', 'has no "b"'],
  ['{"${region}": 1}', 'invalid-substitution', 'part of a key'],
])('%s is an error', async (text, code, message) => {
  const { diagnostics } = await withValue(text);
  expect(diagnostics).toMatchObject([{ file: 'web.yaml', line: 10, code, message: expect.stringContaining(message) }]);
});

test('nothing is substituted unless the Release asks', async () => {
  expect(sourceOf(await withValue('${region} $${a}', false)).layers[0].values).toEqual({ a: '${region} $${a}' });
});

test('a var has the same type in a values file as in values', async () => {
  const values = '{data: {replicas: "${replicas}"}}';
  const web = release('web', `chart: ./chart\nvaluesFiles: [./values.yaml]\nvalues: ${values}`);
  const { layers } = sourceOf(await instanceOf({ ...CHART, 'web.yaml': web, 'values.yaml': values }, VARS));
  expect(layers.map((layer) => layer.values.data.replicas)).toEqual([3, 3]);
});

async function patchWith(text) {
  const web = release('web', `chart: ./chart\npatches: [{target: {kind: Pod}, patch: ${JSON.stringify(text)}}]`);
  const { units } = await instanceOf({ ...CHART, 'web.yaml': web }, VARS);
  return JSON.parse(units.get('release/shop/web').patches[0].patch);
}

test('the rest of a patch with a var is read as kustomize reads it', async () => {
  expect(await patchWith('data: {a: "${region}", on: yes, n: true}')).toEqual({
    data: { a: 'eu', on: 'yes', n: true },
  });
  expect(await patchWith('- {path: "/${region}", value: yes}')).toEqual([{ path: '/eu', value: true }]);
});

test.each([
  ['/spec/replicas', '"${replicas}"', 3],
  ['/metadata/labels/example.org~1count', '"${replicas}"', '3'],
  ['/data', '{a: "${replicas}"}', { a: '3' }],
  ['/spec/containers/0/args/-', '"${replicas}"', '3'],
  ['/spec/containers/0/env/-', '{value: "${replicas}"}', { value: '3' }],
])('a JSON patch of %s gives a var the type of that field', async (path, written, value) => {
  expect(await patchWith(`- {op: add, path: ${path}, value: ${written}}`)).toEqual([{ op: 'add', path, value }]);
});

const FILES = {
  ...CHART,
  'web.yaml': release('web', 'chart: ./chart\nvaluesFiles: [./values.yaml]'),
  'values.yaml': 'replicas: ${replicas}\n',
  'plain.yaml': release('plain', 'directory: ./plain\npatches:\n  - patch: |\n      data:\n        a: ${odd}'),
  'plain/a.yaml': configMap('in-${region}', { rest: 'data:\n  a: ${region}' }),
  'plain/b.yaml': configMap('board', { annotations: { substitute: 'disabled' }, rest: 'data:\n  a: ${__range}' }),
  'built.yaml': release('built', 'kustomize: ./built'),
  'built/kustomization.yaml': 'resources: [a.yaml]\n',
  'built/a.yaml': configMap('built', { rest: 'data:\n  a: ${none:-${empty}} $${region}' }),
};

test("values files, a directory's objects and patches get the vars", async () => {
  const catalog = await instanceOf(FILES, VARS);
  expect(catalog.diagnostics).toEqual([]);
  expect(sourceOf(catalog).layers[0].values).toEqual({ replicas: 3 });
  expect(sourceOf(catalog, 'plain').manifests.map(({ object }) => [object.metadata.name, object.data.a])).toEqual([
    ['in-eu', 'eu'],
    ['board', '${__range}'],
  ]);
  expect(JSON.parse(catalog.units.get('release/shop/plain').patches[0].patch)).toEqual({ data: { a: ODD } });
  expect(places(await instanceOf(FILES, 'vars: {region: a/b}'))).toEqual([
    'plain.yaml:10 unknown-var',
    'plain/a.yaml:4 invalid-name',
    'values.yaml:1 unknown-var',
  ]);
});

test.each([
  ['replicas: 3', 'replicas: 4', ['web']],
  ['region: eu', 'region: us', ['plain']],
  ['empty: ""', 'empty: full', ['built']],
  ['{', '{unused: 1, ', []],
])('changing %s to %s changes the digests of %j', async (from, to, names) => {
  const [before, after] = [await instanceOf(FILES, VARS), await instanceOf(FILES, VARS.replace(from, to))];
  const changed = [...after.units.values()].filter(({ id, digest }) => digest !== before.units.get(id).digest);
  expect(changed.map(({ name }) => name)).toEqual(names);
});

test("a Release's own vars win over the instance's, can use them, and reach no other release", async () => {
  const own = 'vars: {region: "${region}-2", size: 5}\n';
  const catalog = await instanceOf(
    {
      ...FILES,
      'web.yaml': release('web', `${own}chart: ./chart\nvalues: {a: "\${region}", b: "\${size}"}`),
      'own.yaml': release('own', `${own}directory: ./plain`),
    },
    VARS,
  );
  expect(sourceOf(catalog).layers[0].values).toEqual({ a: 'eu-2', b: 5 });
  expect(['own', 'plain'].map((name) => sourceOf(catalog, name).manifests[0].object.data.a)).toEqual(['eu-2', 'eu']);
});

test.each([
  ['vars: {version: 1.10}', true, 'vars.version is read as 1.1'],
  ['vars: {a: b}', false, 'no effect without "substitute: true"'],
])('%s with substitute: %s is an error', async (vars, substitute, message) => {
  const { diagnostics } = await instanceOf({
    ...CHART,
    'web.yaml': release('web', `chart: ./chart\n${vars}`, substitute),
  });
  expect(diagnostics).toMatchObject([{ code: 'invalid-release', line: 9, message: expect.stringContaining(message) }]);
});
