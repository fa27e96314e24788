import { describe, expect, test } from 'vitest';
import { formatList, formatSummary } from '../summary.ts';
import { converted, Symlink, textOf } from '../testing/conversion.ts';
import { CHART, configMap, helmRelease, kustomization, source } from '../testing/flux.ts';

const SUSPEND = 'tenantry.dev/suspend';
const DEPENDS_ON = 'tenantry.dev/depends-on';
const REPOSITORY = source('HelmRepository', 'charts', { url: 'https://charts.example.org/' });
const remote = (version, more = {}) => ({
  chart: { spec: { chart: 'web', version, sourceRef: { kind: 'HelmRepository', name: 'charts' }, ...more } },
});
const oci = (name, spec) => [
  source('OCIRepository', name, { url: 'oci://registry.example.org/charts/web', ...spec }),
  helmRelease(name, { chartRef: { kind: 'OCIRepository', name } }),
];
const from = (files, ...paths) =>
  converted('flux', { ...CHART, ...files }, ...(paths.length > 0 ? paths : ['cluster']));

describe('a HelmRelease', () => {
  test('keeps its chart, name, namespace and options', async () => {
    const digest = `sha256:${'ab'.repeat(32)}`;
    const patch = { target: { kind: 'Service' }, patch: '- {op: remove, path: /spec/type}' };
    const { read, edits } = await from({
      'cluster/all.yaml': [
        REPOSITORY,
        helmRelease('web', {
          ...remote('1.2.3'),
          targetNamespace: 'front',
          timeout: '10m0s',
          install: { createNamespace: true, crds: 'Skip' },
          postRenderers: [{ kustomize: { patches: [patch] } }],
        }),
        helmRelease('a'.repeat(60), remote('1.2.3')),
        helmRelease('own', {
          ...remote('=1.2.3'),
          suspend: true,
          values: { auth: { password: 'shadowed', user: 'shop' } },
          valuesFrom: [{ kind: 'Secret', name: 'db', valuesKey: 'pw', targetPath: 'auth.password' }],
          driftDetection: {
            ignore: [{ paths: ['/spec/replicas'], target: { kind: 'Deployment' } }, { paths: ['/data'] }],
          },
        }),
        ...oci('tag', { ref: { tag: '1.0.0_up2' } }),
        ...oci('digest', { ref: { tag: 'latest', digest } }),
        source('HelmChart', 'shared', remote('2.0.0').chart.spec),
        helmRelease('indirect', { chartRef: { kind: 'HelmChart', name: 'shared' } }),
      ],
    });
    expect(edits).toEqual([]);
    expect(read('releases/front/web.yaml').spec).toEqual({
      chart: { repo: 'https://charts.example.org', name: 'web', version: '1.2.3' },
      releaseName: 'front-web',
      createNamespace: true,
      crds: 'skip',
      hookTimeout: '10m0s',
      patches: [patch],
    });
    expect(read(`releases/shop/${'a'.repeat(60)}.yaml`).spec.releaseName).toBe(`${'a'.repeat(40)}-11ee391211c6`);
    const own = read('releases/shop/own.yaml');
    expect(own.metadata.annotations).toEqual({ [SUSPEND]: 'true' });
    expect(own.spec.values).toEqual({ auth: { user: 'shop' } });
    expect(own.spec.valuesFrom).toEqual([{ kind: 'Secret', name: 'db', key: 'pw', targetPath: 'auth.password' }]);
    expect(own.spec.patches.map(({ patch }) => /ignore-fields: (.*)/.exec(patch)[1])).toEqual([
      '/data',
      '/spec/replicas, /data',
    ]);
    expect(['tag', 'digest', 'indirect'].map((name) => read(`releases/shop/${name}.yaml`).spec.chart.version)).toEqual([
      '1.0.0+up2',
      digest,
      '2.0.0',
    ]);
  });

  test('that needs a person is listed, and written suspended', async () => {
    const cases = {
      range: [remote('1.x'), 'is no exact version'],
      signed: [remote('1.0.0', { verify: { provider: 'cosign' } }), 'signatures are not verified'],
      inner: [remote('1.0.0', { valuesFiles: ['values.yaml', 'prod.yaml'] }), 'within a remote chart'],
      hooks: [{ install: { disableHooks: true } }, 'hooks cannot be turned off'],
      images: [{ postRenderers: [{ kustomize: { images: [{ name: 'a' }] } }] }, 'has no images'],
      novel: [{ upgrade: { teleport: true } }, 'spec.upgrade.teleport is not known'],
      confined: [{ serviceAccountName: 'deployer' }, 'service account shop/deployer'],
      elsewhere: [
        { targetNamespace: 'shop2', valuesFrom: [{ kind: 'Secret', name: 'a' }] },
        'move this object to shop2',
      ],
      typed: [{ valuesFrom: [{ kind: 'ConfigMap', name: 'n', valuesKey: 'n', targetPath: 'n' }] }, 'always text'],
      orphan: [{ dependsOn: [{ name: 'gone' }] }, 'waits for gone'],
      refused: [{ releaseName: 'Not_Valid' }, '"tenantry check" refuses'],
    };
    const releases = Object.entries(cases).map(([name, [spec]]) => helmRelease(name, spec));
    const { files, edits } = await from({
      'cluster/all.yaml': [
        REPOSITORY,
        configMap('n', { n: '3' }),
        ...releases,
        ...oci('cloud', { provider: 'aws', ref: { tag: '1.0.0' } }),
      ],
    });
    for (const [name, [, words]] of Object.entries({ ...cases, cloud: [{}, 'workload identity'] })) {
      expect(edits.find((edit) => edit.startsWith(`${name} `))).toContain(words);
      const text = files[`releases/${name === 'elsewhere' ? 'shop2' : 'shop'}/${name}.yaml`];
      expect(text).toMatch(/^# TODO cluster\/all.yaml:\d+: [^]*tenantry.dev\/suspend: "true"/);
    }
  });

  test('takes the file of a generated ConfigMap, whose name would change with it', async () => {
    const app = (values) => ({
      'cluster/a.yaml': kustomization('app', { postBuild: { substitute: { PORT: '80' } } }),
      'app/kustomization.yaml': `namespace: shop
resources: [web.yaml]
configMapGenerator: [{name: web, files: [values.yaml=prod.yaml]}]
configurations: [names.yaml]
`,
      'app/names.yaml':
        'nameReference: [{kind: ConfigMap, fieldSpecs: [{path: spec/valuesFrom/name, kind: HelmRelease}]}]',
      'app/prod.yaml': values,
      'app/web.yaml': helmRelease('web', { valuesFrom: [{ kind: 'ConfigMap', name: 'web' }] }),
    });
    const { read, edits, render } = await from(app('port: ${PORT}\n'));
    expect([edits, read('releases/shop/web.yaml').spec.valuesFiles]).toEqual([[], ['../../app/prod.yaml']]);
    expect((await render()).objects.find(({ metadata }) => metadata.name === 'web-values').data.values).toBe(
      '{"port":80}',
    );
    expect((await from(app('port: "${PORT}"\n'))).edits).toEqual([
      expect.stringContaining('other values of app/prod.yaml'),
    ]);
  });
});

test.each([
  ['LF', (text) => text],
  ['CRLF and a byte order mark', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
])('comments stay, and only what was Flux leaves the kept files, with %s', async (_, save) => {
  const kept = `# The shop's own\n${textOf(configMap('kept'))}`;
  const release = `# Why we run it
# yaml-language-server: $schema=flux.json
${textOf(helmRelease('web'))}  values:
    # renovate: docker
    tag: '1.10' # pinned
    alpha: true
`;
  const { files, conversion } = await from({
    'cluster/a.yaml': kustomization('app'),
    'app/kustomization.yaml': save(
      '# Mine\nresources:\n  - mixed.yaml # first\n  - only\npatches:\n  - {target: {kind: HelmRelease}, patch: "- {op: add, path: /spec/values/b, value: 1}"}\n',
    ),
    'app/mixed.yaml': save(`${kept}---\n${release}`),
    'app/only/kustomization.yaml': 'resources: [repository.yaml]\n',
    'app/only/repository.yaml': REPOSITORY,
    'README.md': 'Hello',
  });
  expect(files['app/mixed.yaml'].replaceAll('\r', '')).toBe(kept);
  expect(files['app/kustomization.yaml']).toBe('# Mine\nresources:\n  - mixed.yaml # first\n');
  expect(files['releases/shop/web.yaml']).toMatch(
    /^# Why we run it\napiVersion[^]*values:\n {4}# renovate: docker\n {4}tag: "1.10" # pinned\n {4}alpha: true\n {4}b: 1\n$/,
  );
  expect(conversion.leftOut.sort()).toEqual([
    'README.md',
    'app/only/kustomization.yaml',
    'app/only/repository.yaml',
    'cluster/a.yaml',
  ]);
});

test('the documents that kustomize skips in a file with bare CRs are not lost in silence', async () => {
  const { edits } = await from({
    'cluster/a.yaml': kustomization('app'),
    'app/all.yaml': textOf([configMap('a'), helmRelease('b')]).replaceAll('\n', '\r'),
  });
  expect(edits).toEqual([expect.stringMatching(/^app app\/all.yaml:\d+\S* .*bare CR/)]);
});

test('order, pruning, suspension and health rules carry over', async () => {
  const rule = { apiVersion: 'example.org/v1', kind: 'Database', current: 'status.ready' };
  const { read, edits } = await from({
    'cluster/all.yaml': [
      kustomization('base', { healthCheckExprs: [rule], prune: false, force: true }),
      kustomization('empty', { dependsOn: [{ name: 'base' }] }),
      kustomization('parent', { dependsOn: [{ name: 'empty' }], suspend: true }),
    ],
    'base/all.yaml': [configMap('base'), helmRelease('base')],
    'empty/kustomization.yaml': 'resources: []\n',
    'parent/child.yaml': kustomization('child'),
    'child/a.yaml': configMap('child'),
  });
  const annotationsOf = (name) => read(`releases/shop/${name}.yaml`).metadata.annotations;
  expect([edits, read('tenantry.yaml').health]).toEqual([[], [rule]]);
  expect(annotationsOf('base')).toEqual({ 'tenantry.dev/prune': 'disabled' });
  expect(annotationsOf('base-resources')).toEqual({ 'tenantry.dev/prune': 'disabled', 'tenantry.dev/replace': 'true' });
  expect(annotationsOf('child')).toEqual({
    [DEPENDS_ON]: 'release/shop/base, release/shop/base-resources',
    [SUSPEND]: 'true',
  });
});

test("what Flux confines to a service account is not applied with Tenantry's rights", async () => {
  const binding = {
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRoleBinding',
    metadata: { name: 'admin' },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'ServiceAccount', name: 'admin', namespace: 'flux-system' }],
  };
  const files = {
    'cluster/all.yaml': [
      binding,
      kustomization('team', { serviceAccountName: 'team' }),
      kustomization('admin', { serviceAccountName: 'admin' }),
      kustomization('unnamed'),
    ],
    'team/all.yaml': [configMap('team'), helmRelease('below')],
    'admin/a.yaml': configMap('admin'),
    'unnamed/a.yaml': configMap('unnamed'),
  };
  const suspended = async (more) => {
    const { read } = await from({ ...files, ...more });
    return ['team', 'below', 'admin', 'unnamed'].filter(
      (name) => read(`releases/shop/${name}.yaml`).metadata.annotations?.[SUSPEND],
    );
  };
  expect(await suspended({})).toEqual(['team', 'below']);
  const lockdown = `patches: [{target: {kind: Deployment}, patch: '- {op: add, path: /spec/template/spec/containers/0/args/-, value: --default-service-account=default}'}]\nresources: []\n`;
  expect(await suspended({ 'cluster/flux-system/kustomization.yaml': lockdown })).toEqual(['team', 'below', 'unnamed']);
});

test("a ConfigMap's vars go into tenantry.yaml, and a Secret's are never copied or guessed", async () => {
  const substituteFrom = (...names) => ({
    postBuild: { substituteFrom: names.map(([kind, name]) => ({ kind, name })) },
  });
  const both = substituteFrom(['ConfigMap', 'settings'], ['Secret', 'secrets']);
  const { read, files, edits, conversion } = await from({
    'cluster/all.yaml': [
      kustomization('open', both),
      kustomization('secret', both),
      kustomization('absent', substituteFrom(['Secret', 'by-hand'])),
      kustomization('vars'),
    ],
    'vars/all.yaml': [
      configMap('settings', { REGION: 'eu', UNUSED: 'x' }, { namespace: 'flux-system' }),
      {
        apiVersion: 'v1',
        kind: 'Secret',
        metadata: { name: 'secrets', namespace: 'flux-system' },
        stringData: { TOKEN: 'hunter2' },
      },
    ],
    'open/a.yaml': configMap('open', { a: '${REGION}' }),
    'secret/a.yaml': helmRelease('secret', { values: { a: '${TOKEN}', b: '${TOKEN^^}' } }),
    'absent/a.yaml': configMap('absent', { a: '${SIZE:=small}' }),
  });
  expect(read('tenantry.yaml').vars).toEqual({ REGION: 'eu' });
  expect(read('releases/shop/open.yaml').spec).toEqual({ directory: '../../open', substitute: true });
  expect(read('releases/shop/secret.yaml').spec.values).toEqual({ a: '${TOKEN}', b: '${TOKEN^^}' });
  expect(edits).toEqual([
    expect.stringMatching(/^secret .* uses TOKEN from a Secret/),
    expect.stringMatching(/^absent .* uses SIZE/),
  ]);
  const others = { ...files, 'vars/all.yaml': '' };
  expect(JSON.stringify([others, formatList(conversion)])).not.toMatch(/hunter2|withheld/);
});

test('a directory of clusters becomes a fleet, with overrides where they differ', async () => {
  const cluster = (name, more = []) => ({
    [`clusters/${name}/flux-system/sync.yaml`]: [
      {
        apiVersion: 'v1',
        kind: 'Namespace',
        metadata: {
          name: 'flux-system',
          labels: { 'app.kubernetes.io/part-of': 'flux', 'app.kubernetes.io/instance': 'flux-system' },
        },
      },
      source('GitRepository', 'flux-system', { url: 'ssh://git@example.org/ops/fleet' }, 'flux-system'),
      kustomization('flux-system', { path: `./clusters/${name}` }),
    ],
    [`clusters/${name}/apps.yaml`]: [kustomization('apps', { path: `./apps/${name}` }), ...more],
  });
  const overlay = (values) => ({
    resources: ['../base'],
    patches: [{ patch: textOf(helmRelease('web', { values })) }],
  });
  const { read, files, edits, render } = await from(
    {
      ...cluster('prod'),
      ...cluster('staging', [helmRelease('debug')]),
      'apps/base/kustomization.yaml': 'resources: [web.yaml]\n',
      'apps/base/web.yaml': helmRelease('web', { values: { image: 'web', limits: { cpu: 1 } } }),
      'apps/prod/kustomization.yaml': overlay({ limits: { cpu: 4 }, backup: true }),
      'apps/staging/kustomization.yaml': overlay({ hosts: ['staging'] }),
    },
    'clusters',
  );
  expect([
    edits,
    Object.keys(files)
      .filter((file) => !file.startsWith('chart/'))
      .sort(),
  ]).toEqual([
    [],
    [
      'clusters/prod/tenantry.yaml',
      'clusters/staging/shop/debug.yaml',
      'clusters/staging/tenantry.yaml',
      'common/shop/web.yaml',
    ],
  ]);
  expect(read('common/shop/web.yaml').spec.values).toEqual({ image: 'web' });
  const valuesIn = async (path) =>
    JSON.parse((await render(path)).objects.find(({ metadata }) => metadata.name === 'web-values').data.values);
  expect(await valuesIn('clusters/prod')).toEqual({ image: 'web', limits: { cpu: 4 }, backup: true });
  expect(await valuesIn('clusters/staging')).toEqual({ image: 'web', limits: { cpu: 1 }, hosts: ['staging'] });
});

test('what cannot be followed is listed at its line, and counts against the share', async () => {
  const sourceRef = (kind, name) => ({ sourceRef: { kind, name } });
  const { conversion, files } = await from({
    'cluster/a.yaml': source('GitRepository', 'team', { url: 'https://example.org/team' }, 'flux-system'),
    'cluster/b.yaml': kustomization('team', sourceRef('GitRepository', 'team')),
    'cluster/c.yaml': kustomization('missing'),
    'cluster/d.yaml': kustomization('remote'),
    'cluster/e.yaml': kustomization('broken'),
    'cluster/f.yaml': kustomization('spoke', { kubeConfig: { secretRef: { name: 'spoke' } } }),
    'cluster/g.yaml': {
      apiVersion: 'notification.toolkit.fluxcd.io/v1beta3',
      kind: 'Alert',
      metadata: { name: 'chat' },
    },
    'cluster/h.yaml': kustomization('fine', { path: './', ...sourceRef('ExternalArtifact', 'part') }),
    'cluster/i.yaml': {
      apiVersion: 'source.extensions.fluxcd.io/v1beta1',
      kind: 'ArtifactGenerator',
      metadata: { name: 'parts', namespace: 'flux-system' },
      spec: {
        sources: [{ alias: 'all', kind: 'GitRepository', name: 'flux-system' }],
        artifacts: [{ name: 'part', copy: [{ from: '@all/fine/**', to: '@artifact/' }] }],
      },
    },
    'team/a.yaml': configMap('not-this-one'),
    'spoke/a.yaml': configMap('nor-this-one'),
    'remote/kustomization.yaml': 'resources:\n  - https://example.invalid/crds.yaml\n',
    'broken/kustomization.yaml': 'resources:\n  - gone.yaml\n',
    'fine/a.yaml': configMap('fine'),
  });
  const summary = formatSummary(conversion);
  expect(
    summary
      .slice(summary.indexOf('To edit'))
      .match(/^ {2}\S+ \w+ \w+/gm)
      .map((line) => line.trim()),
  ).toEqual([
    'broken/kustomization.yaml:2: Kustomization broken',
    'cluster/a.yaml:7: GitRepository team',
    'cluster/b.yaml:9: Kustomization team',
    'cluster/c.yaml:13: Kustomization missing',
    'cluster/f.yaml:14: Kustomization spoke',
    'cluster/g.yaml:1: Alert chat',
    'remote/kustomization.yaml:2: Kustomization remote',
  ]);
  expect(summary).toContain('2 of 9 definitions needed no edit (22%)');
  expect(
    Object.keys(files)
      .filter((file) => file.startsWith('releases/'))
      .sort(),
  ).toEqual(['releases/default/remote.yaml', 'releases/shop/fine.yaml']);
});

test("Flux's installation and its patches are left out, and what lies beside them is kept", async () => {
  const labels = { 'app.kubernetes.io/part-of': 'flux', 'app.kubernetes.io/instance': 'flux-system' };
  const account = (metadata) => ({
    apiVersion: 'v1',
    kind: 'ServiceAccount',
    metadata: { name: 'helm-controller', ...metadata },
  });
  const { files, edits, render } = await from({
    'cluster/kustomization.yaml': 'resources: [gotk.yaml, own.yaml]\npatches: [{path: role.yaml}]\n',
    'cluster/gotk.yaml': account({ labels }),
    'cluster/role.yaml': account({ annotations: { role: 'a' } }),
    'cluster/own.yaml': configMap('dashboard', {}, { namespace: 'shop', labels }),
  });
  expect([edits, files['cluster/kustomization.yaml']]).toEqual([[], 'resources: [own.yaml]\n']);
  expect((await render()).objects.map(({ metadata }) => metadata.name)).toEqual(['dashboard']);
});

test('no name leads out of the new repository', async () => {
  const { files, edits } = await from({
    'cluster/a.yaml': kustomization('app', { postBuild: { substitute: { NAME: '../../../up' } } }),
    'app/a.yaml': [helmRelease('${NAME}'), kustomization('${NAME}', { path: './inner', namePrefix: 'a-' })],
    'inner/a.yaml': configMap('a'),
  });
  expect(Object.keys(files).filter((file) => /(?:^|\/)\.\.\//.test(file) || !file.includes('/'))).toEqual([
    'tenantry.yaml',
  ]);
  expect(edits).not.toEqual([]);
});

test('what the source ignores is not applied', async () => {
  const { render } = await from({
    '.sourceignore': '/*\n!/cluster/\n*.draft.yaml\n',

    'cluster/a.yaml': configMap('a'),
    'cluster/deep/b.draft.yaml': configMap('b'),
  });
  expect((await render()).objects.map(({ metadata }) => metadata.name)).toEqual(['a']);
});

test.each([
  ['gone', {}, '--path "gone" does not exist'],
  ['docs', { 'docs/README.md': '' }, 'holds nothing that Flux would apply'],
  ['cluster', { 'cluster/a.yaml': 'a: [' }, 'cluster/a.yaml:1: not valid YAML'],
  ['cluster', { 'cluster/values.yaml': 'a: b' }, 'cluster/values.yaml:1: this is no Kubernetes object'],
  ['cluster', { 'cluster/a.yaml': 'apiVersion: v1\nkind: ConfigMap\nmetadata: {}' }, 'cluster/a.yaml:3'],
])('--path %s is refused', async (path, files, message) => {
  await expect(from(files, path)).rejects.toThrow(message);
});

test("an overlay that merges into its base's generator gives the values", async () => {
  const behavior = 'merge';
  const generator = (more) => ({
    configMapGenerator: [{ name: 'web', files: ['values.yaml'], options: { disableNameSuffixHash: true }, ...more }],
  });
  const app = (overlay) => ({
    'cluster/a.yaml': kustomization('app', { targetNamespace: 'shop' }),
    'app/kustomization.yaml': { resources: ['../base'], ...overlay },
    'app/values.yaml': 'from: overlay\n',
    'base/kustomization.yaml': { resources: ['web.yaml'], ...generator({}) },
    'base/values.yaml': 'from: base\n',
    'base/web.yaml': helmRelease('web', { valuesFrom: [{ kind: 'ConfigMap', name: 'web' }] }),
  });
  const specOf = async (overlay) => (await from(app(overlay))).read('releases/shop/web.yaml').spec;
  expect((await specOf(generator({ behavior }))).valuesFiles).toEqual(['../../app/values.yaml']);
  const { valuesFiles, valuesFrom } = await specOf(generator({ behavior, files: [], literals: ['values.yaml=a: b'] }));
  expect([valuesFiles, valuesFrom]).toEqual([undefined, [{ kind: 'ConfigMap', name: 'web' }]]);
});

test("a var can stand in a namespace and in a Secret's data", async () => {
  const substitute = { NAMESPACE: 'front', KEY: 'a2V5' };
  const literal = 'namespace: ${NAMESPACE}';
  const generator = { name: 'made', literals: [`text=${literal}`] };
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'key' }, data: { key: '${KEY}' } };
  const { edits, render } = await from({
    'cluster/a.yaml': ['plain', 'built'].map((name) => kustomization(name, { postBuild: { substitute } })),
    'plain/web.yaml': helmRelease('web', {}, '${NAMESPACE}-end'),
    'built/kustomization.yaml': { namespace: '${NAMESPACE}', resources: ['key.yaml'], secretGenerator: [generator] },
    'built/key.yaml': secret,
  });
  expect(edits).toEqual([]);
  expect((await render()).objects).toMatchObject([
    { metadata: { name: 'web-values', namespace: 'front-end' } },
    { metadata: { name: 'key', namespace: 'front' }, data: { key: 'a2V5' } },
    { data: { text: Buffer.from(literal).toString('base64') } },
  ]);
});

test('a var that only the cluster has stays a reference wherever it stands, and needs an edit', async () => {
  const patch = { target: { kind: 'ConfigMap' }, patch: '- op: add\n  path: /data/zone\n  value: ${ZONE}\n' };
  const labelled = helmRelease('labelled');
  const { edits, files, read, conversion } = await from({
    'cluster/a.yaml': kustomization('parent', { postBuild: { substituteFrom: [{ kind: 'Secret', name: 'vars' }] } }),
    'parent/all.yaml': [
      REPOSITORY,
      helmRelease('placed', {}, '${NAMESPACE}'),
      { ...labelled, metadata: { ...labelled.metadata, labels: { zone: '${ZONE}' } } },
      helmRelease('pinned', remote('${VERSION}')),
      kustomization('patched', { patches: [patch] }),
      kustomization('moved', { targetNamespace: '${NAMESPACE}' }),
      kustomization('lost', { path: './${ZONE}' }),
    ],
    'patched/a.yaml': configMap('patched', { a: 'b' }),
    'moved/a.yaml': configMap('moved'),
  });
  expect(JSON.stringify([files, formatList(conversion)])).not.toContain('withheld');
  const edited = new Set(edits.map((edit) => edit.split(' ')[0]));
  expect(edited).toEqual(new Set(['placed', 'labelled', 'pinned', 'patched', 'moved', 'lost']));
  expect(read('releases/shop/patched.yaml').spec).toMatchObject({ substitute: true, patches: [patch] });
});

test("Flux's marks on its own definitions hold for their Releases", async () => {
  const marked = (definition, key, value) => ({
    ...definition,
    metadata: { ...definition.metadata, annotations: { [`kustomize.toolkit.fluxcd.io/${key}`]: value } },
  });
  const { read } = await from({
    'cluster/all.yaml': [
      marked(helmRelease('ignored'), 'ssa', 'Ignore'),
      marked(helmRelease('once'), 'ssa', 'IfNotPresent'),
      marked(helmRelease('left'), 'reconcile', 'Disabled'),
      marked(kustomization('kept'), 'prune', 'disabled'),
    ],
    'kept/a.yaml': configMap('kept'),
  });
  const annotationsOf = (name) => read(`releases/shop/${name}.yaml`).metadata.annotations;
  for (const name of ['ignored', 'once', 'left']) expect(annotationsOf(name)).toMatchObject({ [SUSPEND]: 'true' });
  expect(annotationsOf('kept')).toEqual({ 'tenantry.dev/prune': 'disabled' });
});

test("an image that sets only some of its kustomization's fields keeps the others, and needs a check", async () => {
  const spec = { containers: [{ name: 'web', image: 'web' }] };
  const { edits, render } = await from({
    'cluster/a.yaml': kustomization('app', { images: [{ name: 'web', newTag: '2' }] }),
    'app/kustomization.yaml': { resources: ['pod.yaml'], images: [{ name: 'web', newName: 'mirror/web' }] },
    'app/pod.yaml': { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web' }, spec },
  });
  expect(edits).toEqual([expect.stringContaining('before 1.9.4')]);
  expect((await render()).objects[0].spec.containers[0].image).toBe('mirror/web:2');
});

test("a chart that gives Flux's own definitions needs an edit", async () => {
  const { edits } = await from({
    'cluster/a.yaml': helmRelease('outer'),
    'chart/templates/inner.yaml': helmRelease('inner'),
  });
  expect(edits).toEqual([expect.stringMatching(/^outer .* HelmRelease inner/)]);
});

test('a symlink is not applied, as Flux leaves it out of a source', async () => {
  const { edits, render } = await from({
    'cluster/a.yaml': kustomization('app'),
    'app/a.yaml': configMap('a'),
    'app/b.yaml': new Symlink('../other/b.yaml'),
    'other/b.yaml': configMap('b'),
  });
  expect([edits, (await render()).objects.map(({ metadata }) => metadata.name)]).toEqual([[], ['a']]);
});

test("under a parent that does not prune, the deletion of a removed child's objects is told once", async () => {
  const { notes, read } = await from({
    'cluster/all.yaml': ['parent', 'leaf'].map((name) => kustomization(name, { prune: false })),
    'parent/all.yaml': [kustomization('a'), kustomization('b')],
    'leaf/a.yaml': helmRelease('leaf'),
    'a/a.yaml': configMap('a'),
    'b/b.yaml': configMap('b'),
  });
  expect(notes.filter((note) => note.includes('kept its objects'))).toEqual([
    expect.stringMatching(/^parent cluster\/all.yaml:\d+/),
  ]);
  expect(read('releases/shop/a.yaml').metadata.annotations).toBeUndefined();
});
