import { expect, test } from 'vitest';
import { errorCodes, instanceOf, places } from '../testing/repository.ts';

const CHART = { 'chart/Chart.yaml': 'name: a' };
const release = (spec, metadata = 'name: a, namespace: b') =>
  `apiVersion: tenantry.dev/v1alpha1\nkind: Release\nmetadata: {${metadata}}\nspec: ${spec}\n`;

test('a chart release has its defaults, and a values file is its own and no manifest', async () => {
  const valuesFrom = "[{kind: Secret, name: s, targetPath: 'a.b\\.c'}]";
  const files = (values) => ({
    ...CHART,
    'app/r.yaml': release(`{chart: ../chart, valuesFiles: [v.yaml], values: {a: 1}, valuesFrom: ${valuesFrom}}`),
    'app/v.yaml': values,
  });
  const catalog = await instanceOf(files('a: 2\nkind: DaemonSet\n'));
  expect([errorCodes(catalog), places(catalog), catalog.unreadable]).toEqual([{ 'release/b/a': [] }, [], []]);
  const { from, digest } = catalog.units.get('release/b/a');
  expect(from).toMatchObject({
    layers: [{ values: { a: 2 } }, { values: { a: 1 } }],
    valuesFrom: [{ key: 'values.yaml', optional: false, targetPath: ['a', 'b.c'] }],
    hookTimeoutMs: 300_000,
  });
  expect(from.layers[0].locate(['kind'])).toMatchObject({ file: 'app/v.yaml', line: 2 });
  const digestWith = async (values) => (await instanceOf(files(values))).units.get('release/b/a').digest;
  expect(await digestWith('# A comment\na: 2\nkind: DaemonSet\n')).toBe(digest);
  expect(await digestWith('a: 3\nkind: DaemonSet\n')).not.toBe(digest);
});

test.each([
  ['no namespace', release('{chart: ./chart}', 'name: a'), /metadata.namespace is missing/],
  ['no source', release('{chrat: ./chart}'), /exactly one of .*did you mean "chart"/],
  ['two sources', release('{chart: ./chart, template: ./t.yaml}'), /it has chart and template/],
  ['an unknown key', release('{chart: ./chart, value: {}}'), /did you mean "values"/],
  ['no chart', release('{chart: ./absent}'), /does not exist/],
  ['a file outside', release('{chart: ./chart, valuesFiles: [../v.yaml]}'), /leads out of the repository/],
  ['values that are a list', release('{chart: ./chart, valuesFiles: [list.yaml]}'), /must hold a map/],
  [
    'another namespace',
    release('{chart: ./chart, valuesFrom: [{kind: Secret, name: s, namespace: c}]}'),
    /unknown key/,
  ],
  ['a long name', release('{chart: ./chart}', `name: ${'a'.repeat(54)}, namespace: b`), /at most 53/],
  ['a duplicate', `${release('{chart: ./chart}')}---\n${release('{chart: ./chart}')}`, /defined twice/],
])('a release with %s is blocked', async (_, text, message) => {
  const { units } = await instanceOf({ ...CHART, 'r.yaml': text, 'list.yaml': '[a]' });
  expect([...units.values()]).toMatchObject([
    { type: 'release', errors: [{ message: expect.stringMatching(message) }] },
  ]);
});

test.each([
  [release('{templat: ./t.yaml}'), { 'release/b/a': ['invalid-release'] }],
  [release('{template: ./t.yaml'), { 'manifests/.': ['yaml-syntax', 'unclear-owner'] }],
])('a file that a broken release names is not applied as a manifest', async (text, codes) => {
  const template = '{apiVersion: template.openshift.io/v1, kind: Template, metadata: {name: t}}';
  expect(errorCodes(await instanceOf({ 'r.yaml': text, 't.yaml': template }))).toEqual(codes);
});

test.each([
  ['has a var', 'app-eu', release('\n  directory: ./app-${region}\n  patches: [')],
  ['has a var that is not set', 'app-eu', release('{directory: "./app-${region}", substitute: true}')],
  ['has a space', 'my app', release('\n  directory: my app # ours\n  patches: [')],
  ['is written in Latin-1', 'app', Buffer.from(`# café\n${release('{directory: ./app/}')}`, 'latin1')],
])('the directory of a broken release is held if its path %s', async (_, directory, text) => {
  const configMap = (name) => `{apiVersion: v1, kind: ConfigMap, metadata: {name: ${name}}}`;
  const files = { 'r.yaml': text, [`${directory}/a.yaml`]: configMap('a'), 'apps/b.yaml': configMap('b') };
  expect(errorCodes(await instanceOf(files))).toMatchObject({
    [`manifests/${directory}`]: ['unclear-owner'],
    'manifests/apps': [],
  });
});
