import { writeYaml } from '@tenantry/model';
import { createRenderer } from '@tenantry/render';
import { afterAll, expect, test } from 'vitest';
import { convert } from '../convert.ts';
import { renderInstance } from '../render.ts';
import { Source } from '../source.ts';
import { Symlink, treeOf } from '../testing/conversion.ts';

const URL = 'https://git.example.org/ops/cluster.git';
const HERE = 'https://kubernetes.default.svc';
const CHARTS = 'https://charts.example.org';

const renderer = createRenderer({ env: process.env });
afterAll(() => renderer.close());

const argo = (kind, name, spec, metadata = {}) => ({
  apiVersion: 'argoproj.io/v1alpha1',
  kind,
  metadata: { name, ...metadata },
  spec,
});
const specOf = (source, more = {}) => ({
  project: 'default',
  destination: { server: HERE, namespace: 'shop' },
  syncPolicy: { automated: { prune: true, selfHeal: true } },
  ...(source && { source: { repoURL: URL, ...source } }),
  ...more,
});
const app = (name, source, more = {}) => argo('Application', name, specOf(source, more));
const configMap = (name, data = {}) => ({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data });
const cluster = (name, labels) => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name, labels: { 'argocd.argoproj.io/secret-type': 'cluster', ...labels } },
  stringData: { name, server: `https://${name}.example.org`, config: 'a-login' },
});
const chartAt = (directory, template) => ({
  [`${directory}/Chart.yaml`]: { apiVersion: 'v2', name: 'chart', version: '1.0.0' },
  [`${directory}/templates/all.yaml`]: template,
});
const ECHO =
  'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: {{ .Release.Name }}}\ndata: {values: {{ toJson .Values | quote }}}\n';
const WEB = {
  apiVersion: 'apps/v1',
  kind: 'Deployment',
  metadata: { name: 'web' },
  spec: {
    selector: { matchLabels: { app: 'web' } },
    template: { metadata: { labels: { app: 'web' } }, spec: { containers: [{ name: 'web', image: 'web:1' }] } },
  },
};

async function converted(files, origin?) {
  const { tree, instances, findings, errors } = await convert(treeOf(files), {
    tool: 'argocd',
    paths: ['apps'],
    origin,
    env: process.env,
  });
  expect(errors).toEqual([]);
  const out = new Source(tree);
  const said = (list) => list.map(({ origin, at, message }) => `${origin.name} ${at.file}:${at.line} ${message}`);
  return {
    out,
    instances,
    edits: said(findings.edits),
    notes: said(findings.notes),
    release: async (path) => (await out.documents(`releases/${path}.yaml`))[0]?.value,
    /** The objects of each Release, by its name. */
    async objects(instance = '.') {
      const { units, errors } = await renderInstance(tree, instance, renderer);
      expect(errors).toEqual([]);
      return Object.fromEntries(Array.from(units, ([id, { objects }]) => [id.split('/').at(-1), objects]));
    },
  };
}

const namesOf = (units) =>
  Object.fromEntries(
    Object.entries(units).map(([id, objects]) => [id, objects.map(({ metadata }) => metadata.name).sort()]),
  );

test('apps of apps are followed through directories, kustomizations and charts, and get the files that Argo CD reads', async () => {
  const { out, edits, notes, objects } = await converted({
    'apps/root.yaml': [app('root', { path: 'apps' }), app('built', { path: 'built' }), app('made', { path: 'made' })],
    'apps/old/off.yaml': app('off', { path: 'plain' }),
    'built/kustomization.yaml': '# Why.\nresources:\n  - own.yaml # Ours.\n  - apps.yaml\n',
    'built/own.yaml': configMap('own'),
    'built/apps.yaml': [
      app('top', { path: 'plain' }),
      app('some', { path: 'deep', directory: { recurse: true, include: '{*.yaml,*.json}', exclude: 'skip/*' } }),
    ],
    ...chartAt(
      'made',
      `${writeYaml(app('all', { path: './whole/', directory: { recurse: true } }))}---\n${writeYaml(configMap('beside'))}`,
    ),
    'plain/a.yaml': `\uFEFF# Kept.\r\n${writeYaml(configMap('a')).replaceAll('\n', '\r\n')}`,
    'plain/below/b.yaml': configMap('b'),
    'deep/x/.y/c.yaml': configMap('c'),
    'deep/d.yml': configMap('d'),
    'deep/marked.yaml': `# +argocd:skip-file-rendering\n${writeYaml(configMap('marked'))}`,
    'deep/skip/more/e.yaml': configMap('e'),
    'whole/below/f.yaml': configMap('f'),
  });
  expect(edits).toEqual([]);
  expect(namesOf(await objects())).toEqual({ built: ['own'], made: ['beside'], top: ['a'], some: ['c'], all: ['f'] });
  expect(await out.text('built/kustomization.yaml')).toBe('# Why.\nresources:\n  - own.yaml # Ours.\n');
  expect(await out.text('manifests/top/a.yaml')).toContain('# Kept.');
  expect(out.has('whole/below/f.yaml')).toBe(true);
  expect(notes).toContainEqual(expect.stringMatching(/^off apps\/old\/off.yaml:1 nothing leads/));
});

test("a chart gets its values in Helm's order, from several sources too", async () => {
  const helm = {
    valueFiles: ['values.yaml', 'prod.yaml', '$other/shared/*.yaml', 'absent.yaml'],
    ignoreMissingValueFiles: true,
    values: '# Inline.\nc: inline\nd: inline\n',
    parameters: [
      { name: 'text', value: '12', forceString: true },
      { name: 'd', value: '$ARGOCD_APP_NAME-$$1,2' },
      { name: 'hosts[1].port', value: '443' },
      { name: String.raw`labels.a\.org/b`, value: '{true,007}' },
    ],
    fileParameters: [{ name: 'script', path: '/shared/run.sh' }],
  };
  const remote = { repoURL: 'registry.example.org/charts', chart: 'db', targetRevision: '1.2.3' };
  const { out, edits, objects, release } = await converted({
    'apps/a.yaml': app('shop', undefined, {
      sources: [
        { repoURL: URL, path: 'chart', helm },
        { repoURL: URL, ref: 'other' },
      ],
    }),
    'apps/b.yaml': `# The database.\n${writeYaml(app('db', { ...remote, helm: { releaseName: 'pg', skipCrds: true, valuesObject: { size: 1 } } })).replace('size: 1', 'size: 1 # Enough.')}`,
    ...chartAt('chart', ECHO),
    'chart/values.yaml': { a: 'default' },
    'chart/prod.yaml': { a: 'prod', b: 'prod', hosts: [{ name: 'x' }, { name: 'y' }] },
    'chart/.argocd-source-shop.yaml': { helm: { releaseName: 'store' } },
    'shared/1.yaml': { b: 'shared', c: 'shared' },
    'shared/run.sh': 'true\n',
  });
  expect(edits).toEqual([]);
  const [{ metadata, data }] = (await objects()).shop;
  expect(metadata.name).toBe('store');
  expect(JSON.parse(data.values)).toEqual({
    ...{ a: 'prod', b: 'shared', c: 'inline', d: 'shop-$1,2', text: '12', script: 'true\n' },
    hosts: [{ name: 'x' }, { name: 'y', port: 443 }],
    labels: { 'a.org/b': [true, '007'] },
  });
  expect(await out.text('values/shop/values.yaml')).toContain('# Inline.');
  expect((await release('shop/db')).spec).toEqual({
    chart: { repo: 'oci://registry.example.org/charts', name: 'db', version: '1.2.3' },
    ...{ releaseName: 'pg', crds: 'skip', values: { size: 1 } },
  });
  expect(await out.text('releases/shop/db.yaml')).toMatch(/^# The database\.[^]*size: 1 # Enough\./);
});

test("kustomize's options replace the kustomization's own, as Argo CD's edits do", async () => {
  const { out, edits, objects } = await converted({
    'apps/a.yaml': [
      app('added', { path: 'web', kustomize: { nameSuffix: '-2', replicas: [{ name: 'web', count: '3' }] } }),
      app('replaced', { path: 'web', kustomize: { namePrefix: 'new-', images: ['web=host:5000/web:*'] } }),
    ],
    'web/kustomization.yaml':
      '# Ours.\nresources: [web.yaml]\nnamePrefix: old-\nimages: [{name: web, newName: mirror/web, newTag: "2"}]\n',
    'web/web.yaml': WEB,
  });
  expect(edits).toEqual([]);
  const facts = ([{ metadata, spec }]) => [metadata.name, spec.replicas, spec.template.spec.containers[0].image];
  const { added, replaced } = await objects();
  expect(facts(added)).toEqual(['old-web-2', 3, 'mirror/web:2']);
  expect(facts(replaced)).toEqual(['new-web', undefined, 'host:5000/web:2']);
  expect(out.has('overlays/added/kustomization.yaml')).toBe(true);
  expect(await out.text('web-replaced/kustomization.yaml')).toContain('# Ours.');
});

test("a kustomization's helmCharts become Releases, with what it did to their objects", async () => {
  const { edits, objects } = await converted({
    'apps/a.yaml': app('site', { path: 'site' }),
    'site/kustomization.yaml': {
      namespace: 'site',
      resources: ['own.yaml'],
      commonAnnotations: { team: 'a' },
      helmCharts: [{ name: 'web', releaseName: 'web' }],
      patches: [{ path: 'more.yaml' }],
    },
    'site/own.yaml': configMap('own'),
    'site/more.yaml': [{ ...WEB, spec: { replicas: 2 } }, configMap('own', { patched: 'too' })],
    ...chartAt('site/charts/web', WEB),
  });
  expect(edits).toEqual([]);
  const team = { annotations: { team: 'a' } };
  expect(await objects()).toMatchObject({
    site: [{ metadata: { namespace: 'site', ...team }, spec: { replicas: 2, template: { metadata: team } } }],
    'site-manifests': [{ metadata: team, data: { patched: 'too' } }],
  });
});

test('ignored fields add up for each object, and nothing is deleted that Argo CD would have kept', async () => {
  const ignoreDifferences = [
    { group: '*', kind: '*', name: 'web', jsonPointers: ['/metadata/labels/a.org~1b', '/status'] },
    {
      group: 'apps',
      kind: 'Deployment',
      jqPathExpressions: ['.spec.template.spec.containers[] | select(.name == "web") | .image'],
    },
    { kind: 'ConfigMap', name: 'other', namespace: 'shop', jqPathExpressions: ['.data["a.b"]', '.list[]?.x'] },
    { kind: 'Service', jsonPointers: ['/spec/ports/0'] },
  ];
  const syncPolicy = {
    automated: {},
    syncOptions: ['CreateNamespace=true'],
    managedNamespaceMetadata: { labels: { mesh: 'yes' } },
  };
  const { edits, objects, release } = await converted({
    'apps/a.yaml': app('shop', { path: 'shop' }, { ignoreDifferences, syncPolicy }),
    'shop/a.yaml': [WEB, configMap('web'), configMap('other')],
  });
  expect(edits).toEqual([]);
  const { shop, namespace } = await objects();
  const ignored = shop.map(({ kind, metadata }) => [
    `${kind} ${metadata.name}`,
    metadata.annotations['tenantry.dev/ignore-fields'],
  ]);
  expect(Object.fromEntries(ignored)).toEqual({
    'Deployment web': 'metadata.labels["a.org/b"], spec.template.spec.containers[name=web].image',
    'ConfigMap web': 'metadata.labels["a.org/b"]',
    'ConfigMap other': 'data["a.b"], list[*].x',
  });
  expect((await release('shop/shop')).metadata.annotations).toEqual({ 'tenantry.dev/prune': 'disabled' });
  expect(namespace).toMatchObject([{ kind: 'Namespace', metadata: { name: 'shop', labels: { mesh: 'yes' } } }]);
});

test.each([
  [
    false,
    {
      name: '{{name}}-{{ path.basename }}',
      server: '{{server}}',
      path: '{{path}}',
      size: '{{values.size}}/{{metadata.labels.tier}}/{{path[0]}}',
    },
  ],
  [
    true,
    {
      name: '{{.name}}-{{ .path.basename | upper | normalize }}',
      server: '{{.server}}',
      path: '{{.path.path}}',
      size: '{{ .values.size }}/{{ index .metadata.labels "tier" }}/{{ index .path.segments 0 }}',
    },
  ],
])(
  'a matrix of clusters and directories becomes a fleet, with goTemplate: %s',
  async (goTemplate, { name, server, path, size }) => {
    const selector = { matchExpressions: [{ key: 'tier', operator: 'NotIn', values: ['lab'] }] };
    const generators = [
      { clusters: { selector, values: { size: goTemplate ? 'of-{{.name}}' : 'of-{{name}}' } } },
      { git: { repoURL: URL, directories: [{ path: 'charts/*' }, { path: 'charts/old*', exclude: true }] } },
    ];
    const spec = specOf({ path, helm: { valuesObject: { size } } }, { destination: { server, namespace: 'shop' } });
    const { out, edits, instances, objects } = await converted({
      'apps/a.yaml': argo('ApplicationSet', 'all', {
        goTemplate,
        generators: [{ matrix: { generators } }],
        template: { metadata: { name }, spec },
      }),
      'apps/clusters.yaml': [
        cluster('eu', { tier: 'gold' }),
        cluster('us', { tier: 'tin' }),
        cluster('lab', { tier: 'lab' }),
      ],
      ...chartAt('charts/web', ECHO),
      ...chartAt('charts/older', ECHO),
    });
    expect(edits).toEqual([]);
    expect(instances).toEqual(['clusters/eu', 'clusters/us']);
    expect(out.filesIn('common')).toEqual(['common/shop/web.yaml']);
    expect(await objects('clusters/us')).toMatchObject({
      web: [{ metadata: { name: 'us-web' }, data: { values: '{"size":"of-us/tin/charts"}' } }],
    });
    for (const file of out.filesIn('.')) expect(await out.text(file)).not.toContain('a-login');
  },
);

test('files, lists, merges, selectors and a templatePatch', async () => {
  const files = { git: { repoURL: URL, files: [{ path: 'envs/*.json' }] } };
  const list = { list: { elements: [{ env: 'b', keep: true }, { env: 'none' }] } };
  const selector = { matchExpressions: [{ key: 'env', operator: 'NotIn', values: ['c'] }] };
  const { out, edits, release } = await converted({
    'apps/a.yaml': argo('ApplicationSet', 'envs', {
      goTemplate: true,
      generators: [{ merge: { mergeKeys: ['env'], generators: [files, list] }, selector }],
      template: {
        metadata: { name: '{{.env}}' },
        spec: specOf({ repoURL: CHARTS, chart: 'web', targetRevision: '{{.chart.version}}' }),
      },
      templatePatch: '{{ if .keep }}spec: {syncPolicy: {automated: {prune: false}}}{{ end }}',
    }),
    'envs/deep/a.json': '{"env": "a", "chart": {"version": "1.0.0"}}',
    'envs/more.json': '[{"env": "b", "chart": {"version": "2.0.0"}}, {"env": "c"}]',
  });
  expect(edits).toEqual([]);
  expect(out.filesIn('releases')).toEqual(['releases/shop/a.yaml', 'releases/shop/b.yaml']);
  expect((await release('shop/a')).metadata.annotations).toBeUndefined();
  expect(await release('shop/b')).toMatchObject({
    metadata: { annotations: { 'tenantry.dev/prune': 'disabled' } },
    spec: { chart: { version: '2.0.0' } },
  });
});

test('what has no equivalent is listed at its line, and its Release is suspended', async () => {
  const remote = { repoURL: CHARTS, chart: 'web', targetRevision: '1.0.0' };
  const set = (name, generator) =>
    argo('ApplicationSet', name, {
      generators: [generator],
      template: { metadata: { name: 'x-{{nothing}}' }, spec: specOf(remote) },
    });
  const open = {
    sourceRepos: ['*'],
    destinations: [{ server: '*', namespace: '*' }],
    clusterResourceWhitelist: [{ group: '*', kind: '*' }],
  };
  const cases = {
    range: [app('range', { ...remote, targetRevision: '1.*' }), 'no exact version'],
    unknown: [app('unknown', { ...remote, helm: { novel: 1 } }), 'spec.source.helm.novel is not known'],
    option: [app('option', remote, { syncPolicy: { syncOptions: ['Novel=true'] } }), 'Novel=true has no equivalent'],
    jq: [
      app('jq', remote, { ignoreDifferences: [{ kind: 'Secret', jqPathExpressions: ['.. | .a?'] }] }),
      'no plain path',
    ],
    url: [
      app('url', { ...remote, helm: { valueFiles: ['https://me:secret@example.org/v.yaml'] } }),
      'https://example.org/v.yaml is not in',
    ],
    branch: [app('branch', { path: 'plain', targetRevision: 'staging' }), 'it followed "staging"'],
    confined: [app('confined', remote, { project: 'team' }), 'the project team confined it'],
    frozen: [app('frozen', remote, { project: 'windows' }), 'has sync windows'],
    plugin: [app('plugin', { path: 'plain', plugin: { name: 'x' } }), 'a plugin is not run'],
    jsonnet: [app('jsonnet', { path: 'jsonnet' }), 'Jsonnet is not run'],
    foreign: [app('foreign', { repoURL: 'https://git.example.org/other.git', path: '.' }), 'another repository'],
    missing: [app('missing', { repoURL: 'git@git.example.org:ops/cluster', path: '../up' }), 'is no directory'],
    pulls: [set('pulls', { pullRequest: {} }), 'the pullRequest generator is not run'],
    selective: [
      set('selective', { clusters: { selector: { matchLabels: { a: 'b' } } } }),
      'clusters that these files do not define',
    ],
    'x-{{nothing}}': [set('gap', { list: { elements: [{}] } }), 'a parameter that the generator does not give'],
  };
  const { edits, release } = await converted(
    {
      ...Object.fromEntries(
        Object.values(cases).map(([definition]) => [`apps/${definition.metadata.name}.yaml`, definition]),
      ),
      'apps/fine.yaml': app('fine', remote, { project: 'open' }),
      'apps/projects.yaml': [
        argo('AppProject', 'open', open),
        argo('AppProject', 'team', { ...open, destinations: [{ server: '*', namespace: 'shop' }] }),
        argo('AppProject', 'windows', { ...open, syncWindows: [{ kind: 'deny' }] }),
      ],
      'plain/a.yaml': configMap('a'),
      'jsonnet/a.jsonnet': '{}',
    },
    URL,
  );
  const byName = Object.fromEntries(edits.map((edit) => [edit.split(' ')[0], edit]));
  expect(byName).toEqual(
    Object.fromEntries(Object.entries(cases).map(([name, [, text]]) => [name, expect.stringContaining(text)])),
  );
  const line =
    writeYaml(cases.range[0])
      .split('\n')
      .findIndex((each) => each.includes('targetRevision')) + 1;
  expect(byName.range).toContain(`apps/range.yaml:${line} `);
  expect((await release('shop/confined')).metadata.annotations).toEqual({ 'tenantry.dev/suspend': 'true' });
  expect((await release('shop/fine')).metadata.annotations).toBeUndefined();
});

test('Applications are found below the start, and beside what does not build', async () => {
  const { edits, out } = await converted({
    'apps/a/kustomization.yaml': { resources: ['https://git.example.org/install.yaml', 'on.yaml'] },
    'apps/a/on.yaml': app('on', { path: 'plain' }),
    'apps/a/off.yaml': app('off', { path: 'plain' }),
    'apps/b/broken.yaml': 'a: [',
    'plain/a.yaml': configMap('a'),
  });
  expect(out.filesIn('releases')).toEqual(['releases/argocd/a.yaml', 'releases/shop/on.yaml']);
  expect(edits.map((edit) => edit.split(':')[0])).toEqual(['b apps/b/broken.yaml', 'a apps/a/kustomization.yaml']);
});

test('a directory with no definition is refused', async () => {
  await expect(converted({ 'apps/a.yaml': configMap('a') })).rejects.toThrow(
    'there is no Application or ApplicationSet in apps',
  );
});

test("a path that is here, under another repository's URL, needs a check before it is applied", async () => {
  const theirs = app('theirs', { repoURL: 'https://git.example.org/other.git', path: 'deploy' });
  const files = { 'apps/a.yaml': theirs, 'deploy/a.yaml': configMap('a') };
  const { edits } = await converted(files, URL);
  expect(edits).toEqual([expect.stringMatching(/^theirs .* its URL is not this checkout's/)]);
});

test('a directory with both a chart and a kustomization is a kustomization, unless the source has Helm settings', async () => {
  const { objects } = await converted({
    'apps/a.yaml': [
      app('found', { path: 'both' }),
      app('empty', { path: 'both', helm: {} }, { destination: { server: HERE, namespace: 'other' } }),
      app('said', { path: 'both', helm: { releaseName: 'chart' } }),
    ],
    ...chartAt('both', ECHO),
    'both/kustomization.yaml': { resources: ['a.yaml'] },
    'both/a.yaml': configMap('built'),
  });
  expect(namesOf(await objects())).toEqual({ found: ['built'], empty: ['built'], said: ['chart'] });
});

test('a symlink gives what the file that it leads to holds', async () => {
  const helm = {
    valueFiles: ['../linked/values.yaml'],
    ignoreMissingValueFiles: true,
    parameters: [{ name: 'list[0]', value: 'new' }],
    fileParameters: [{ name: 'text', path: '../text' }],
  };
  const { edits, objects } = await converted({
    'apps/a.yaml': [app('plain', { path: 'plain' }), app('web', { path: 'chart', helm })],
    'apps/b.yaml': new Symlink('../shared/app.yaml'),
    'plain/a.yaml': new Symlink('../shared/a.yaml'),
    'plain/below/b.yaml': configMap('b'),
    'built/kustomization.yaml': { resources: ['a.yaml'], namePrefix: 'old-' },
    'built/a.yaml': new Symlink('real.yaml'),
    'built/real.yaml': configMap('real'),
    linked: new Symlink('shared'),
    text: new Symlink('shared/text'),
    'shared/app.yaml': app('built', { path: 'built', kustomize: { namePrefix: 'new-' } }),
    'shared/a.yaml': configMap('a'),
    'shared/values.yaml': { list: ['old', 'kept'] },
    'shared/text': 'words',
    ...chartAt('chart', ECHO),
  });
  expect(edits).toEqual([]);
  const units = await objects();
  expect(namesOf(units)).toEqual({ plain: ['a'], built: ['new-real'], web: ['web'] });
  expect(JSON.parse(units.web[0].data.values)).toEqual({ list: ['new', 'kept'], text: 'words' });
});

test("a matrix's first generator gives its parameters to those nested in the second, and to their values", async () => {
  const git = { repoURL: URL, directories: [{ path: '{{.env}}/*' }], values: { of: '{{.path}}' } };
  const nested = { matrix: { generators: [{ git }, { list: { elements: [{}] } }] } };
  const { edits, objects } = await converted({
    'apps/a.yaml': argo('ApplicationSet', 'envs', {
      goTemplate: true,
      generators: [{ matrix: { generators: [{ list: { elements: [{ env: 'prod', path: 'outer' }] } }, nested] } }],
      template: { metadata: { name: '{{.values.of}}' }, spec: specOf({ path: 'prod/web' }) },
    }),
    'prod/web/a.yaml': configMap('a'),
  });
  expect([edits, namesOf(await objects())]).toEqual([[], { outer: ['a'] }]);
});

test("an Application's own marks hold for its Release", async () => {
  const marked = (name, key, value) =>
    argo('Application', name, specOf({ repoURL: CHARTS, chart: 'web', targetRevision: '1.0.0' }), {
      annotations: { [`argocd.argoproj.io/${key}`]: value },
    });
  const { release } = await converted({
    'apps/a.yaml': [marked('skipped', 'skip-reconcile', 'true'), marked('kept', 'sync-options', 'Prune=false')],
  });
  expect((await release('shop/skipped')).metadata.annotations).toEqual({ 'tenantry.dev/suspend': 'true' });
  expect((await release('shop/kept')).metadata.annotations).toEqual({ 'tenantry.dev/prune': 'disabled' });
});

test('no Release goes on deploying Applications unsaid', async () => {
  const maker = { name: 'argocd-apps', version: '2.0.0' };
  const inner = app('inner', { path: 'plain' });
  const { edits } = await converted({
    'apps/a.yaml': ['umbrella', 'inflated', 'listed'].map((name) => app(name, { path: name })),
    'umbrella/Chart.yaml': {
      apiVersion: 'v2',
      name: 'umbrella',
      version: '1.0.0',
      dependencies: [{ ...maker, repository: CHARTS }],
    },
    'inflated/kustomization.yaml': { helmCharts: [{ ...maker, repo: CHARTS }] },
    'listed/a.yaml': { apiVersion: 'v1', kind: 'List', items: [inner, configMap('beside')] },
    'plain/a.yaml': configMap('a'),
  });
  expect(edits).toEqual([
    expect.stringMatching(/^umbrella umbrella\/Chart.yaml:\d+ this chart makes Applications/),
    expect.stringMatching(/^inflated inflated\/kustomization.yaml:\d+ this chart makes Applications/),
    expect.stringMatching(/^listed .* Application inner/),
  ]);
});

test("a remote chart's login is left out, and the comments in its values are kept, wherever it is named", async () => {
  const repo = 'https://me:secret@charts.example.org';
  const helm = { valuesObject: { size: 'MARK' } };
  const commented = (value) => writeYaml(value).replace('MARK', 'large # Why.');
  const { out, edits, release } = await converted({
    'apps/a.yaml': app('inflated', { path: 'inflated' }),
    'apps/set.yaml': commented(
      argo('ApplicationSet', 'set', {
        generators: [{ list: { elements: [{}] } }],
        template: {
          metadata: { name: 'made' },
          spec: specOf({ repoURL: repo, chart: 'web', targetRevision: '1.0.0', helm }),
        },
      }),
    ),
    'inflated/kustomization.yaml': commented({
      helmCharts: [{ repo, name: 'web', version: '1.0.0', valuesInline: helm.valuesObject }],
    }),
  });
  expect(edits).toEqual([]);
  for (const name of ['made', 'inflated']) {
    expect((await release(`shop/${name}`)).spec.chart.repo).toBe(CHARTS);
    expect(await out.text(`releases/shop/${name}.yaml`)).toContain('size: large # Why.');
  }
});

test("Argo CD's own settings are listed at their lines, wherever they are written", async () => {
  const { edits, notes } = await converted({
    'apps/a.yaml': app('shop', { path: 'shop' }),
    'shop/a.yaml': configMap('a'),
    'setup/cm.yaml': `kind: ConfigMap
metadata: {name: argocd-cm}
data:
  url: https://argo.example.org
  # resource.inclusions: unused
  resource.customizations.health.example.org_Database: return {}
  "resource.customizations.ignoreDifferences.all": "jsonPointers: [/spec/replicas]"
  resource.customizations.actions.apps_Deployment: ""
  resource.customizations: ""
  resource.compareoptions: "ignoreAggregatedRoles: true"
  globalProjects: "[]"
`,
    'setup/values.yaml': 'configs:\n  cm: {resource.exclusions: "[]", kustomize.buildOptions.v5.0.0: --enable-helm}\n',
    'setup/app.yaml': `helm:
  values: |
    configs:
      cm:
        resource.inclusions: "[]"
  parameters:
    - name: configs.cm.kustomize\\.buildOptions
`,
    'setup/kustomization.yaml': 'configMapGenerator:\n  - literals:\n      - resource.exclusions=[]\n',
    'setup/operator.yaml': 'kind: ArgoCD\nspec:\n  resourceHealthChecks: []\n',
    'setup/README.md': 'resource.exclusions: is set here\n',
  });
  expect(edits).toEqual([]);
  expect(notes.filter((note) => note.startsWith('argocd-cm '))).toEqual(
    [
      /app.yaml:5 .*every kind/,
      /app.yaml:7 kustomize runs without/,
      /cm.yaml:6 .*"health"/,
      /cm.yaml:7 .*ignore-fields/,
      /cm.yaml:8 .*not converted/,
      /cm.yaml:9 .*"health".*ignore-fields/,
      /cm.yaml:10 .*ignore-fields/,
      /cm.yaml:11 .*team/,
      /kustomization.yaml:3 .*every kind/,
      /operator.yaml:3 .*"health"/,
      /values.yaml:2 .*every kind/,
      /values.yaml:2 kustomize runs without/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

test.each([
  [false, ['parent']],
  [true, []],
])("under a parent with prune: %s, the deletion of a removed child's objects is told for %j", async (prune, told) => {
  const finalizers = ['resources-finalizer.argocd.argoproj.io'];
  const { notes, release } = await converted({
    'apps/a.yaml': app('parent', { path: 'children' }, { syncPolicy: { automated: { prune } } }),
    'children/a.yaml': ['a', 'b'].map((name) => argo('Application', name, specOf({ path: name }), { finalizers })),
    'a/a.yaml': configMap('a'),
    'b/b.yaml': configMap('b'),
  });
  expect(notes.filter((note) => note.includes('kept its objects')).map((note) => note.split(' ')[0])).toEqual(told);
  expect((await release('shop/a')).metadata.annotations).toBeUndefined();
});
