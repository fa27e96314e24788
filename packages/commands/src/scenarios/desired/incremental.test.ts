import { createHash } from 'node:crypto';
import { blankRecord } from '@tenantry/apply';
import { createCatalogReader } from '@tenantry/catalog';
import { buildDesiredState, ChartRenders, pruneCandidatesOf, resultOfRecord, singleSource } from '@tenantry/pipeline';
import { createRenderer } from '@tenantry/render';
import fc from 'fast-check';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { ADDONS } from '../../addons.ts';
import { KINDS } from '../../kinds.ts';
import { configMap, flavor, tenant } from '../../testing/objects.ts';

const renderer = createRenderer({ env: process.env });
afterEach(() => vi.restoreAllMocks());
afterAll(() => renderer.close());

const flavored = (name, spec = {}, annotations) => tenant(name, { flavorRef: { name: 'small' }, ...spec }, annotations);
const after = (id) => ({ 'tenantry.dev/depends-on': id });
const chartOf = (version) => ({ apiVersion: 'v2', name: 'own', version });
const release = (namespace, spec) => {
  return { apiVersion: 'tenantry.dev/v1alpha1', kind: 'Release', metadata: { name: 'shop', namespace }, spec };
};

/** What each file may hold, at first and later. */
const VERSIONS = {
  'tenantry.yaml': [
    'name: test\nteams: ./teams',
    'name: test\nteams: ./teams\ntenants: {chart: ./chart}',
    'name: test\ntenants: {chart: ./chart}',
    'name: test\nteams: ./teams\ntenants: {chart: ./copy}\nexclude: [moved/**]',
  ],
  'chart/Chart.yaml': [chartOf('1.0.0'), chartOf('2.0.0'), null],
  'chart/templates/a.yaml': ['# {{ .Capabilities.KubeVersion }}', '# plain'],
  'copy/Chart.yaml': [chartOf('1.0.0')],
  'copy/templates/a.yaml': ['# {{ .Capabilities.KubeVersion }}'],
  'small.yaml': [flavor('small', { a: 1 }), flavor('small', { teamRules: [{ verbs: ['get'] }] }), 'kind: [', null],
  'a.yaml': [flavored('a'), `\n\n${JSON.stringify(flavored('a'))}`, flavored('a', { password: 'hunter22' }), null],
  'b.yaml': [flavored('b', {}, after('tenant/a')), tenant('b'), tenant('a-admin'), 'b: {'],
  'moved/a.yaml': [null, flavored('a'), flavored('a', {}, after('tenant/b')), flavor('small', { a: 2 })],
  'link.yaml': [null, { link: '.hidden/c.yaml' }, { link: 'missing.yaml' }],
  '.hidden/c.yaml': [flavored('c'), configMap('a')],
  'apps/shop.yaml': [release('b', { chart: '../chart', valuesFiles: ['./values.yaml'], lookup: true }), null],
  'apps/values.yaml': ['a: 1', 'a: 2', '[1]', null],
  'teams/OWNERS': [''],
  'teams/a/app.yaml': [null, release('a', { chart: '../../chart' }), configMap('a', {}, { namespace: 'a' })],
};
const FIRST = Object.fromEntries(Object.entries(VERSIONS).map(([path, [first]]) => [path, first]));

function treeOf(contents) {
  const present = Object.entries(contents).filter(([, content]) => content !== null);
  const textOf = (content) => (typeof content === 'string' ? content : (content.link ?? JSON.stringify(content)));
  const files = present.map(([path, content]) => {
    const oid = createHash('sha1').update(textOf(content)).digest('hex');
    return [path, { oid, type: Object.hasOwn(content, 'link') ? 'symlink' : 'file' }];
  });
  return { revision: 'test', files: new Map(files), read: vi.fn(async (path) => Buffer.from(textOf(contents[path]))) };
}

function recordOf(id, names) {
  const inventory = names.map((name) => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    namespace: 'default',
    name,
    uid: name,
  }));
  return { ...blankRecord('test', id), applied: true, inventory };
}

/** Nothing is due, so nothing is rendered or asked of a cluster. */
async function desiredState(
  reader,
  tree,
  { records = [], address = {}, kubeVersion = 'v1.30.0', suspensions = [], base },
) {
  const snapshot = { ...singleSource(tree), path: '.', catalog: await reader.read(tree), confirmed: async () => [] };
  const lookup = () => ({ status: 'unknown' });
  const apis = { capabilities: { kubeVersion, apiVersions: [], partial: false }, lookup, lookupAnyVersion: lookup };
  const view = {
    records: { values: () => records, get: (id) => records.find((record) => record.id === id) },
    suspensions,
    addressOf: () => address,
  };
  const charts = new ChartRenders(renderer, () => Promise.reject(new Error('not rendered')));
  return buildDesiredState(snapshot, {
    addons: ADDONS,
    charts,
    live: { apis, view },
    isDue: () => false,
    base: base ? snapshot : undefined,
  });
}

/** All that a pass decides from, with each function called. */
function findingsOf(resolved, { records, suspensions }) {
  const { snapshot, units, claims } = resolved;
  const plain = (_key, value) => (value instanceof Map ? [...value] : typeof value === 'function' ? value('a') : value);
  const findings = {
    // The kinds are code, and no finding.
    catalog: { ...snapshot.catalog, kinds: undefined },
    units: [...units].map(([id, each]) => [id, { ...each, kind: undefined }]),
    claims: [...claims].map(([key, conflictingUnits]) => [
      key,
      conflictingUnits.map(({ by, source }) => [by.unit.id, source]),
    ]),
    candidates: snapshot.catalog.instance && pruneCandidatesOf(resolved, snapshot.catalog.instance, records),
    results: records.map((record) => resultOfRecord(record, suspensions)),
  };
  return JSON.parse(JSON.stringify(findings, plain));
}

test('a reader and a desired state that have seen other commits find just what fresh ones find', async () => {
  const edits = Object.entries(VERSIONS).flatMap(([path, versions]) => versions.map((text) => ({ [path]: text })));
  const kept = recordOf('tenant/b', ['b']);
  const changes = [
    ...[[], ['a'], ['a', 'b']].map((names) => ({ records: [kept, recordOf('tenant/a', names)] })),
    ...[{}, { saved: '192.0.2.1' }, { observed: '192.0.2.1' }].map((address) => ({ address })),
    ...['v1.30.0', 'v1.31.0'].map((kubeVersion) => ({ kubeVersion })),
    ...[[], [{ unit: 'tenant/a', by: 'test', at: '2030-01-01T00:00:00Z' }]].map((suspensions) => ({ suspensions })),
  ];
  const step = fc.record({
    edit: fc.constantFrom({}, ...edits),
    change: fc.constantFrom({}, ...changes),
    isPreview: fc.boolean(),
  });
  const property = fc.asyncProperty(fc.array(step, { minLength: 12, maxLength: 12 }), async (steps) => {
    const reader = createCatalogReader({ kinds: KINDS });
    const forPreviews = reader.beside();
    const [files, cluster] = [{ ...FIRST }, { records: [kept], suspensions: [] }];
    for (const { edit, change, isPreview } of steps) {
      const tree = treeOf(isPreview ? { ...files, ...edit } : Object.assign(files, edit));
      const state = { ...Object.assign(cluster, change), base: isPreview };
      const copy = structuredClone(state);
      expect(findingsOf(await desiredState(isPreview ? forPreviews : reader, tree, state), state)).toEqual(
        findingsOf(await desiredState(createCatalogReader({ kinds: KINDS }), tree, copy), copy),
      );
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 15 });
});

test('one changed tenant is the only one read and identified, in a preview and after any number of them', async () => {
  const names = Array.from({ length: 20 }, (_, index) => `t${index}`);
  const files = {
    ...FIRST,
    'tenantry.yaml': VERSIONS['tenantry.yaml'][1],
    'teams/t1/app.yaml': configMap('a', {}, { namespace: 't1' }),
    ...Object.fromEntries(names.map((name) => [`${name}.yaml`, flavored(name)])),
  };
  const identify = vi.spyOn(renderer, 'identify');
  async function workFor(reader, edit, base) {
    const tree = treeOf({ ...files, ...edit });
    identify.mockClear();
    await desiredState(reader, tree, { base });
    const tenants = identify.mock.calls.map(([{ unit }]) => unit.id).filter((id) => id.startsWith('tenant/'));
    return { read: tree.read.mock.calls.flat(), tenants };
  }
  const reader = createCatalogReader({ kinds: KINDS });
  const forPreviews = reader.beside();
  const one = { 't7.yaml': flavored('t7', { a: 7 }) };

  expect((await workFor(reader, {})).tenants).toHaveLength(22);
  expect(await workFor(reader, { 'README.md': 'no unit' })).toEqual({ read: [], tenants: [] });
  expect(await workFor(forPreviews, one, true)).toEqual({ read: ['t7.yaml'], tenants: ['tenant/t7'] });
  for (let a = 2; a < 10; a++)
    expect((await workFor(forPreviews, { 'small.yaml': flavor('small', { a }) }, true)).tenants).toHaveLength(22);
  expect(await workFor(reader, one)).toEqual({ read: ['t7.yaml'], tenants: ['tenant/t7'] });
});

test('a release of a chart is identified again only when its definition, values or chart change', async () => {
  const files = {
    'tenantry.yaml': { name: 'releases' },
    'chart/Chart.yaml': chartOf('1.0.0'),
    'values.yaml': { a: 1 },
    'a.yaml': release('a', { chart: './chart', valuesFiles: ['./values.yaml'] }),
    'b.yaml': release('b', { chart: './chart' }),
  };
  const identify = vi.spyOn(renderer, 'identify');
  const reader = createCatalogReader({ kinds: KINDS });
  async function identified(edit) {
    identify.mockClear();
    await desiredState(reader, treeOf(Object.assign(files, edit)), {});
    return identify.mock.calls.map(([{ unit }]) => unit.namespace);
  }
  expect(await identified({})).toEqual(['a', 'b']);
  expect(await identified({ 'README.md': 'no unit' })).toEqual([]);
  expect(await identified({ 'values.yaml': { a: 2 } })).toEqual(['a']);
  expect(await identified({ 'b.yaml': release('b', { chart: './chart', values: { b: 1 } }) })).toEqual(['b']);
  expect(await identified({ 'chart/Chart.yaml': chartOf('1.0.1') })).toEqual(['a', 'b']);
});
