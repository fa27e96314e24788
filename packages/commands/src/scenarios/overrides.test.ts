import { expect, test } from 'vitest';
import { explainUnit } from '../explain.ts';
import { changesOf, statesOf, unitOf, useBench } from '../testing/bench.ts';
import { configMap, configMapPath } from '../testing/objects.ts';

const bench = useBench();
const dataOf = async (name: string) => (await bench.sandbox.get(configMapPath(name)))?.data;
const release = (name, spec) => ({
  apiVersion: 'tenantry.dev/v1alpha1',
  kind: 'Release',
  metadata: { name, namespace: 'default' },
  spec,
});
const CHART = {
  'chart/Chart.yaml': { apiVersion: 'v2', name: 'echo', version: '1.0.0' },
  'chart/values.yaml': 'size: tiny\nextra: default\n',
  'chart/templates/a.yaml':
    'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: "{{ .Release.Name }}"}\ndata: {{ toJson .Values }}\n',
};

test('while a key of overrides names nothing, no unit loses its override, and healing goes on', async () => {
  const overrides = { 'release/default/web': { values: { size: 'large', extra: null } } };
  const spec = { chart: './chart', values: { size: 'small' } };
  const files = { ...CHART, 'web.yaml': release('web', spec), 'a/a.yaml': configMap('healed') };
  const repository = await bench.repository('keys', files, { overrides });
  await repository.apply();
  expect(await dataOf('web')).toEqual({ size: 'large' });

  await bench.sandbox.request('PUT', configMapPath('healed'), configMap('healed', { a: 'by hand' }));
  const slip = { name: 'keys', overrides: { 'release/default/wbe': overrides['release/default/web'] } };
  const result = await repository.apply({ 'tenantry.yaml': slip });
  expect(changesOf(result)).toEqual(['update ConfigMap healed']);
  expect(unitOf(result, 'release/default/web').message).toContain('did you mean "release/default/web"?');
  expect(statesOf(await repository.apply())).toEqual({ 'manifests/a': 'Ready', 'release/default/web': 'Blocked' });
  expect(await dataOf('web')).toEqual({ size: 'large' });

  // The definition gets a new name, and the key keeps the old one.
  const renamed = { 'tenantry.yaml': { name: 'keys', overrides }, 'web.yaml': release('storefront', spec) };
  expect(changesOf(await repository.apply(renamed))).toEqual([]);
  expect(changesOf(await repository.apply())).toEqual([]);

  const fixed = { name: 'keys', overrides: { 'release/default/storefront': overrides['release/default/web'] } };
  await repository.apply({ 'tenantry.yaml': fixed });
  expect([await dataOf('web'), await dataOf('storefront')]).toEqual([undefined, { size: 'large' }]);
});

test('explain shows an override as a layer', async () => {
  const repository = await bench.repository('layers', {
    ...CHART,
    'tenantry.yaml': 'name: layers\noverrides:\n  release/default/web:\n    values: {size: large}\n',
    'web.yaml': release('web', { chart: './chart', values: { size: 'small', own: 'a' } }),
  });
  const { layers, values, notes } = await explainUnit(await repository.snapshot(), 'release/default/web', bench);
  expect(layers.slice(1)).toEqual(['release web', 'override of release web']);
  expect(values).toMatchObject([
    { path: ['extra'] },
    { path: ['own'], layer: 'release web', file: 'web.yaml' },
    {
      value: 'large',
      file: 'tenantry.yaml',
      line: 4,
      overrides: [{ value: 'small', file: 'web.yaml' }, { value: 'tiny' }],
    },
  ]);
  expect(notes).toContain('its spec is overridden at tenantry.yaml:3');
});
