import { createCatalogReader } from '@tenantry/catalog';
import { expect, test } from 'vitest';
import {
  catalogOf,
  configMap,
  flavor,
  kinds,
  object,
  places,
  play,
  PLAYBOOK,
  tenant,
  treeOf,
} from '../testing/repository.ts';

const release = (name, spec) =>
  object('tenantry.dev/v1alpha1', 'Release', name, { rest: `  namespace: shop\nspec: ${spec}` });
const COMMON = {
  'common/flavors.yaml': flavor('small', '{quota: {pods: 10, cpu: 2}, list: [a, b]}') + '---\n' + flavor('large'),
  'common/a.yaml': tenant('a', '{flavorRef: {name: small}}'),
  'common/b.yaml': tenant('b', '{flavorRef: {name: large}}'),
  'common/web.yaml': release('web', '{chart: ./chart, releaseName: old, values: {image: {tag: "1", name: web}}}'),
  'common/chart/Chart.yaml': 'apiVersion: v2\nname: web\nversion: 1.0.0\n',
  'common/cache.yaml': release('cache', '{directory: ./cache}'),
  'common/cache/a.yaml': configMap('shared'),
  'common/backup.yaml': play('backup', 'playbook: ./backup.yml\nvars: {to: {host: a, port: 1}, keep: 3}'),
  'common/backup.yml': PLAYBOOK,
};
const settings = (name, overrides = '') =>
  `name: ${name}\ninclude: [../common]\noverrides:\n${overrides.replace(/^/gm, '  ')}\n`;
const read = (overrides, files = {}) =>
  catalogOf({ ...COMMON, 'eu/tenantry.yaml': settings('eu', overrides), ...files }, 'eu');

test('maps merge, lists are replaced, and null removes a field but stays among values', async () => {
  const { units, diagnostics } = await read(`flavor/small: {quota: {pods: 50, cpu: null}, list: [c]}
release/shop/web: {releaseName: null, values: {image: {tag: "2"}, probe: null}}
play/backup: {vars: {to: {port: 2}, keep: null}}`);
  expect(diagnostics).toEqual([]);
  expect(units.get('tenant/a').layers[0].values).toEqual({ quota: { pods: 50, cpu: null }, list: ['c'] });
  const { releaseName, layers } = units.get('release/shop/web').from;
  expect([releaseName, layers[0].values]).toEqual(['web', { image: { tag: '2', name: 'web' }, probe: null }]);
  expect(units.get('play/backup').definition.spec.vars).toEqual({ to: { host: 'a', port: 2 } });
});

test.each([
  ['flavor/small: {quota: {pods: 50}}', ['tenant/a']],
  ['flavor/small: {quota: {pods: 10}}', []],
  ['tenant/b: {flavorRef: {name: small}}', ['tenant/b']],
  ['release/shop/web: {values: {replicas: 2}}', ['release/shop/web']],
  ['release/shop/web:', []],
  ['play/backup: {schedule: "@daily"}', ['play/backup']],
])('%s changes the digests of %j', async (override, ids) => {
  const [before, after] = [await read(''), await read(override)];
  expect([...after.units.keys()]).toEqual([...before.units.keys()]);
  expect(
    [...after.units].filter(([id, unit]) => unit.digest !== before.units.get(id).digest).map(([id]) => id),
  ).toEqual(ids);
});

test('a path is relative to the file that has it, and the files that it replaces are not applied', async () => {
  const { units, diagnostics } = await read(
    `release/shop/cache: {directory: ./cache}
release/shop/web: {valuesFiles: [./values.yaml]}
play/backup: {playbook: ./own.yml}`,
    { 'eu/cache/a.yaml': configMap('own'), 'eu/values.yaml': 'a: 1', 'eu/own.yml': PLAYBOOK },
  );
  expect(diagnostics).toEqual([]);
  expect([...units.keys()].filter((id) => id.startsWith('manifests/'))).toEqual([]);
  expect(units.get('release/shop/cache').from.files).toEqual(['eu/cache/a.yaml']);
  expect(units.get('release/shop/web').from.layers[0].name).toBe('eu/values.yaml');
});

test.each([
  ['release/shop/web:\n  crds: maybe', 'release/shop/web', '5 invalid-release'],
  ['release/shop/web:\n  valeus: {}', 'release/shop/web', '5 unknown-key'],
  ['release/shop/web:\n  chart: ./chart', 'release/shop/web', '5 invalid-chart'],
  ['release/shop/web:\n  chart: {version: 2.0.0}', 'release/shop/web', '5 invalid-release'],
  ['release/shop/web:\n  kustomize: ./x', 'release/shop/web', '4 invalid-release'],
  ['tenant/a:\n  flavorRef: {name: smal}', 'tenant/a', '5 unknown-flavor'],
  ['flavor/small:\n  extends: [large]', 'tenant/a', '5 invalid-flavor'],
  ['play/backup:\n  schedule: often', 'play/backup', '5 invalid-play'],
  [
    'tenant/a:\n  key: ENC[AES256_GCM,data:a,iv:b,tag:c,type:str]'.replace(/ENC.*/, '"$&"'),
    'tenant/a',
    '5 invalid-encryption',
  ],
])('an error in %j is told at its line, and blocks that unit alone', async (override, id, place) => {
  const catalog = await read(override);
  expect([...new Set(places(catalog))]).toEqual([`eu/tenantry.yaml:${place}`]);
  expect([...catalog.units.values()].filter(({ errors }) => errors.length > 0).map((unit) => unit.id)).toEqual([id]);
  expect(catalog.instance).toBeDefined();
});

test.each([
  ['flavour/small', 'did you mean "flavor/small"?'],
  ['release/web', 'did you mean "release/shop/web"?'],
  ['tenant/somebody-else', 'remove it'],
  ['manifests/.', 'use a Release with directory and patches'],
])('the key %s names no definition', async (key, advice) => {
  const { diagnostics } = await read(`${key}: {a: 1}`, { 'eu/plain.yaml': configMap('plain') });
  expect(diagnostics).toMatchObject([{ code: 'unknown-override', line: 4, message: expect.stringContaining(advice) }]);
});

test('a definition in an unreadable file is not called unknown', async () => {
  const { diagnostics } = await read('tenant/a: {a: 1}', { 'common/a.yaml': tenant('a', '{a: [}') });
  expect(new Set(diagnostics.map(({ code }) => code))).toEqual(new Set(['yaml-syntax']));
});

test("the directory that an override names is held while its Release's file is unreadable", async () => {
  const { units } = await read('release/shop/cache: {directory: ./own}', {
    'common/cache.yaml': release('cache', '{directory: ./cache'),
    'eu/own/a.yaml': configMap('own'),
    'eu/other/a.yaml': configMap('other'),
  });
  expect(units.get('manifests/own').errors).toMatchObject([{ code: 'unclear-owner' }]);
  expect(units.get('manifests/other').errors).toEqual([]);
});

test("a team's unit is not overridden, and a team overrides nothing", async () => {
  const { units, diagnostics } = await catalogOf({
    'tenantry.yaml': 'name: a\nteams: teams\noverrides: {release/shop/own: {createNamespace: true}}',
    'shop.yaml': tenant('shop'),
    'teams/shop/tenantry.yaml': 'name: b\noverrides: {tenant/shop: {quota: {pods: 999}}}',
    'teams/shop/own.yaml': release('own', '{directory: ./own}'),
    'teams/shop/own/a.yaml': configMap('a'),
  });
  expect(diagnostics.find(({ code }) => code === 'unknown-override').message).toContain('belongs to the team "shop"');
  expect(units.get('release/shop/own').createNamespace).toBe(false);
  expect(units.get('tenant/shop').layers[0].values).toEqual({});
});

test('one reader of many instances parses nothing twice, and gives the same units again', async () => {
  const names = Array.from({ length: 12 }, (_, index) => `c${index}`);
  const own = names.map((name, pods) => [
    `${name}/tenantry.yaml`,
    settings(name, `flavor/small: {quota: {pods: ${pods}}}`),
  ]);
  const tree = treeOf({ ...COMMON, ...Object.fromEntries(own) });
  const reader = createCatalogReader({ kinds });
  async function round() {
    const found = [];
    for (const name of names) found.push((await reader.read(tree, name)).units);
    return found;
  }
  const first = await round();
  expect(new Set(first.map((units) => units.get('tenant/a').digest)).size).toBe(12);
  expect(new Set(first.map((units) => units.get('tenant/b'))).size).toBe(1);
  tree.reads.length = 0;
  for (let again = 0; again < 5; again++)
    for (const [index, units] of (await round()).entries())
      expect(units.get('tenant/a')).toBe(first[index].get('tenant/a'));
  expect(tree.reads.filter((file) => file.endsWith('tenantry.yaml') || file === 'common/a.yaml')).toEqual([]);
});
