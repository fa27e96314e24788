import { createHash } from 'node:crypto';
import { createCatalogReader } from '@tenantry/catalog';
import { buildDesiredState, ChartRenders, settingsDiagnostics, snapshotOfFiles } from '@tenantry/pipeline';
import { createRenderer } from '@tenantry/render';
import { afterAll, expect, test } from 'vitest';
import { ADDONS } from '../../addons.ts';
import { KINDS } from '../../kinds.ts';

const renderer = createRenderer({ env: process.env });
afterAll(() => renderer.close());

const object = (apiVersion, kind, metadata, rest = {}) => JSON.stringify({ apiVersion, kind, metadata, ...rest });
const release = (name, spec) => object('tenantry.dev/v1alpha1', 'Release', { name }, { spec });
const crd = (kind, scope) => {
  const spec = { group: 'a.org', scope, names: { kind }, versions: [{ name: 'v1', served: true }] };
  return object(
    'apiextensions.k8s.io/v1',
    'CustomResourceDefinition',
    { name: `${kind.toLowerCase()}s.a.org` },
    { spec },
  );
};
const BASE = {
  'tenantry.yaml': 'name: test\nteams: ./teams',
  'pay.yaml': object('miscscripts.pnnl.gov/v1beta1', 'TenantNamespace', { name: 'pay' }, { spec: {} }),
};

function treeOf(entries) {
  const texts = new Map(entries);
  const oidOf = (text) => createHash('sha1').update(text).digest('hex');
  const files = new Map(entries.map(([path, text]) => [path, { type: 'file', oid: oidOf(text) }]));
  return { revision: 'test', files, read: async (path) => Buffer.from(texts.get(path)) };
}

const REPOSITORY = '@pay/app';
const HOMES = ['teams/pay', REPOSITORY];

/** What lies below `REPOSITORY` comes from a Source. */
function snapshotOf(contents) {
  const own = Object.entries(contents).filter(([path]) => path.startsWith(REPOSITORY));
  const platform = Object.entries(contents).filter(([path]) => !path.startsWith(REPOSITORY));
  const spec = { repo: 'https://git.example.org/pay/app.git' };
  const source = object('tenantry.dev/v1alpha1', 'Source', { name: 'app', namespace: 'pay' }, { spec });
  if (own.length > 0) platform.push(['app.yaml', source], ['teams/OWNERS', '']);
  const tree = treeOf(own.map(([path, text]) => [path.slice(REPOSITORY.length + 1), text]));
  const reader = createCatalogReader({ kinds: KINDS });
  return snapshotOfFiles('.', treeOf(platform), reader, '.', { fetch: async () => ({ tree }) });
}

test.each(HOMES)(
  'in %s, what a team renders is held to the rules of its manifests, and what is refused reaches no other unit',
  async (home) => {
    const hook = { name: 'hook', namespace: 'search', annotations: { 'helm.sh/hook': 'pre-install' } };
    const template = {
      objects: [{ apiVersion: 'v1', kind: '${KIND}', metadata: { name: 'a' } }],
      parameters: [{ name: 'KIND' }],
    };
    const emit = (name, ...objects) => release(name, { chart: '../../charts/emit', values: { objects } });
    const snapshot = await snapshotOf({
      ...BASE,
      'charts/emit/Chart.yaml': 'apiVersion: v2\nname: emit\nversion: 1.0.0',
      'charts/emit/templates/all.yaml': '{{ range .Values.objects }}\n---\n{{ . }}\n{{ end }}',
      'apps/all.yaml': [
        crd('Global', 'Cluster'),
        crd('Local', 'Namespaced'),
        object('a.org/v1', 'Local', { name: 'a', namespace: 'search' }),
      ].join('\n---\n'),
      [`${home}/global/a.yaml`]: object('a.org/v1', 'Global', { name: 'a' }),
      [`${home}/template.json`]: object('template.openshift.io/v1', 'Template', { name: 'a' }, template),
      [`${home}/overlay/kustomization.yaml`]: 'namespace: search\nresources: [a.yaml]',
      [`${home}/overlay/a.yaml`]: object('v1', 'ConfigMap', { name: 'moved' }),
      [`${home}/all.yaml`]: [
        emit('fine', object('a.org/v1', 'Local', { name: 'a' })),
        emit('hook', object('v1', 'ConfigMap', { name: 'a' }), object('v1', 'ConfigMap', hook)),
        emit('rival', crd('Local', 'Cluster'), object('v1', 'Namespace', { name: 'search' })),
        release('template', { template: './template.json', parameters: { KIND: 'ResourceQuota' } }),
        release('overlay', { kustomize: './overlay' }),
        release('remote', { chart: { repo: 'https://charts.invalid', name: 'a', version: '1.0.0' } }),
      ].join('\n---\n'),
    });
    const { units, claims, providers } = await buildDesiredState(snapshot, {
      addons: ADDONS,
      charts: new ChartRenders(renderer),
      isDue: (id) => id !== 'tenant/pay',
    });

    const blocked = (text) => ({ state: 'Blocked', message: expect.stringMatching(text), lasting: false });
    expect(Object.fromEntries([...units].map(([id, { blockingReason }]) => [id, blockingReason]))).toEqual({
      [`manifests/${home}/global`]: blocked(`^${home}/global/a.yaml:1: Global a is cluster-scoped`),
      'release/pay/hook': blocked(/ConfigMap search\/hook is outside/),
      'release/pay/rival': blocked(/is cluster-scoped.*and 1 more/),
      'release/pay/template': blocked(/ResourceQuota a sets the tenant's limits/),
      'release/pay/overlay': blocked(/ConfigMap search\/moved is outside/),
      'release/pay/remote': blocked(/charts.invalid is not a host.*charts.allowHosts/),
    });
    expect([...claims.keys()].filter((key) => !key.startsWith('CustomResourceDefinition')).sort()).toEqual([
      'ConfigMap/pay/a',
      'Local.a.org/pay/a',
      'Local.a.org/search/a',
    ]);
    expect(new Set(providers.values())).toEqual(new Set(['manifests/apps', 'tenant/pay']));
  },
);

test('a preview refuses to drop the setting while the directories remain', async () => {
  const files = { ...BASE, 'teams/pay/a.yaml': object('v1', 'ConfigMap', { name: 'a' }) };
  const base = await snapshotOf(files);
  const dropped = { 'tenantry.yaml': 'name: test' };
  expect(settingsDiagnostics(base, await snapshotOf({ ...files, ...dropped }))).toMatchObject([
    { severity: 'error', code: 'teams-unconfined' },
  ]);
  expect(settingsDiagnostics(base, await snapshotOf({ ...BASE, ...dropped }))).toEqual([]);
});

test.each(HOMES)('in %s, a var does not get a team past its rules', async (home) => {
  const spec = { type: 'ExternalName', externalName: 'db.${other}.${suffix:=svc}' };
  const snapshot = await snapshotOf({
    ...BASE,
    'tenantry.yaml': `${BASE['tenantry.yaml']}\nvars: {other: search}`,
    [`${home}/web.yaml`]: release('web', { directory: './web', substitute: true }),
    [`${home}/web/a.yaml`]: object('v1', 'Service', { name: 'db' }, { spec }),
  });
  const charts = new ChartRenders(renderer);
  const { units } = await buildDesiredState(snapshot, { addons: ADDONS, charts, isDue: () => true });
  expect(units.get('release/pay/web').blockingReason.message).toContain('a Service of the namespace "search"');
});
