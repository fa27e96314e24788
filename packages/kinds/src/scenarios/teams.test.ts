import { createCatalogReader } from '@tenantry/catalog';
import { describe, expect, test } from 'vitest';
import {
  catalogOf,
  catalogWithSources,
  configMap,
  errorCodes,
  flavor,
  instanceOf,
  kinds,
  object,
  places,
  play,
  PLAYBOOK,
  source,
  tenant,
  treeOf,
} from '../testing/repository.ts';

const CHART = 'apiVersion: v2\nname: app\nversion: 1.0.0\n';
const release = (name, spec, namespace = '') =>
  object('tenantry.dev/v1alpha1', 'Release', name, {
    rest: `${namespace && `  namespace: ${namespace}\n`}spec: ${spec}`,
  });
const job = (name, rest = '') =>
  object('ansibleee.openstack.org/v1beta1', 'OpenStackAnsibleEE', name, { rest: `${rest}spec: {playbook: a.b.c}` });
const waitsFor = (id) => configMap('waits', { annotations: { 'depends-on': id } });

const BASE = {
  'tenants/all.yaml': `${tenant('pay')}---\n${tenant('search')}`,
  'teams/OWNERS': 'approvers: [lead]',
  'teams/search/a.yaml': configMap('a'),
  'charts/app/Chart.yaml': CHART,
};
const read = (files, settings = '') => instanceOf({ ...BASE, ...files }, `teams: ./teams\n${settings}`);
const teamsOf = ({ units }) => Object.fromEntries([...units].map(([id, { team }]) => [id, team]));
const messages = ({ diagnostics }) => diagnostics.map(({ message }) => message).join('\n');
const outside = ({ units, chartAccess }) => ({
  hosts: [chartAccess.references, chartAccess.allowHosts],
  units: [...units.values()].filter(({ team }) => team !== 'pay').map(({ id, digest }) => [id, digest]),
});

test('turning teams on keeps the id of a unit, and changes its digest', async () => {
  const files = { ...BASE, 'teams/pay/a.yaml': configMap('a', { rest: '  namespace: pay' }) };
  const [before, after] = [await instanceOf(files), await read(files)].map(({ units }) =>
    units.get('manifests/teams/pay'),
  );
  expect([before.team, after.team]).toEqual([undefined, 'pay']);
  expect(after.digest).not.toBe(before.digest);
});

describe('confinement is by place', () => {
  test("neither include nor a symlink from outside makes a file the platform's", async () => {
    const files = {
      'teams/pay/a.yaml': configMap('a'),
      'apps/file.yaml': { link: '../teams/pay/a.yaml' },
      'apps/directory': { link: '../teams/pay' },
    };
    const catalog = await read(files, 'include: [./teams, teams/pay]');
    expect(teamsOf(catalog)).toEqual(teamsOf(await read({ 'teams/pay/a.yaml': configMap('a') })));
    expect(catalog.diagnostics).toMatchObject([{ severity: 'warning' }, { severity: 'warning' }]);
  });

  test("the platform's releases, plays and tenant chart cannot use what a team writes", async () => {
    const catalog = await read(
      {
        'teams/pay/chart/Chart.yaml': CHART,
        'teams/pay/values.yaml': 'a: 1',
        'teams/pay/base/kustomization.yaml': 'resources: []',
        'teams/pay/site.yml': PLAYBOOK,
        'teams/pay/role/tasks/main.yml': '- ping:',
        'teams/pay/out': { link: '../../charts/app' },
        'charts/linked/Chart.yaml': CHART,
        'charts/linked/templates': { link: '../../teams/pay/chart' },
        'overlay/kustomization.yaml': 'resources: [../teams/pay/base]',
        'all.yaml': [
          release('chart', '{chart: ./teams/pay/chart}', 'x'),
          release('through', '{chart: ./teams/pay/out}', 'x'),
          release('linked', '{chart: ./charts/linked}', 'x'),
          release('values', '{chart: ./charts/app, valuesFiles: [./teams/pay/values.yaml]}', 'x'),
          release('base', '{kustomize: ./overlay}', 'x'),
          play('playbook', 'playbook: ./teams/pay/site.yml'),
          play('role', 'playbook: [{hosts: localhost, roles: [./teams/pay/role]}]'),
          play('tasks', 'playbook: [{hosts: localhost, tasks: [{import_tasks: teams/pay/role/tasks/main.yml}]}]'),
          play('computed', 'playbook: [{hosts: localhost, tasks: [{include_tasks: "{{ name }}"}]}]'),
        ].join('---\n'),
      },
      'tenants: {chart: ./teams/pay/chart}',
    );
    const usable = [...catalog.units.values()].filter(({ errors }) => errors.length === 0);
    expect(usable.map(({ id }) => id)).toEqual(['play/computed']);
    expect([...usable[0].definition.content.files.values()].filter((file) => file.startsWith('teams/'))).toEqual([]);
    expect(catalog.units.get('release/x/chart').errors[0].message).toContain('never used with wider rights');
  });

  test("teams may lie outside the instance's directory, and no other instance reads them as its own", async () => {
    const files = {
      ...BASE,
      'clusters/a/tenantry.yaml': 'name: a\nteams: ../../teams\ninclude: [../../tenants]',
      'clusters/b/tenantry.yaml': 'name: b\ninclude: [../../teams]',
      'clusters/c/tenantry.yaml': 'name: c\ninclude: [../..]',
      'teams/pay/tenantry.yaml': 'name: mine\nteams: ../../tenants',
    };
    const [a, b, c, nested] = await Promise.all(
      ['clusters/a', 'clusters/b', 'clusters/c', 'teams/pay'].map((path) => catalogOf(files, path)),
    );
    expect(a.instance.teams).toBe('teams');
    expect(a.units.get('manifests/../../teams/search')).toMatchObject({ team: 'search', errors: [] });
    expect([b.instance, nested.instance]).toEqual([undefined, undefined]);
    expect([...c.units.keys()]).toEqual(['tenant/pay', 'tenant/search']);
    expect(messages(nested)).toContain('use --path clusters/a');
    expect(c.teamRoots).toEqual(['teams']);

    const broken = { ...files, 'clusters/a/tenantry.yaml': "name: [a\nteams: '../../teams' # theirs" };
    expect([...(await catalogOf(broken, 'clusters/c')).units.keys()]).toEqual(['tenant/pay', 'tenant/search']);

    const mutual = { ...files, 'teams/pay/tenantry.yaml': 'name: mine\nteams: ../../clusters/a' };
    const [own, other] = await Promise.all(['clusters/a', 'clusters/c'].map((path) => catalogOf(mutual, path)));
    expect([own.instance.name, other.instance]).toEqual(['a', undefined]);
    expect(messages(other)).toContain("each other's teams' directories");
  });

  test.each([
    ['./team', 'does not exist'],
    ['.', 'holds this tenantry.yaml'],
    ['./link', 'symlink'],
    ['../teams', 'leads out'],
    ['./teams/OWNERS', 'is a file'],
    ['', 'must be text'],
    ['[teams]', 'must be text'],
  ])('teams: %s leaves no instance', async (written, message) => {
    const catalog = await instanceOf({ ...BASE, link: { link: 'teams' } }, `teams: ${written}`);
    expect(catalog.instance).toBeUndefined();
    expect(messages(catalog)).toContain(message);
  });

  test('what is misplaced gets a message, and hides nothing', async () => {
    const catalog = await read({
      'teams/README.md': '# Teams',
      'teams/stray.yaml': configMap('stray'),
      'teams/Bad_Name/a.yaml': configMap('a'),
      'teams/linked': { link: '../tenants' },
      'teams/pay/sub/tenantry.yaml': 'name: mine',
      'teams/pay/sub/a.yaml': configMap('a'),
    });
    const files = ['teams/Bad_Name/a.yaml', 'teams/linked', 'teams/pay/sub/tenantry.yaml', 'teams/stray.yaml'];
    expect(catalog.diagnostics.filter(({ code }) => code === 'team-layout').map(({ file }) => file)).toEqual(files);
    const objects = [...catalog.units.values()].flatMap(({ manifests = [] }) => manifests);
    expect(objects.map(({ source }) => source.file)).toEqual(['teams/pay/sub/a.yaml', 'teams/search/a.yaml']);
    expect(catalog.unreadable.filter(({ team }) => !team)).toMatchObject([{ file: 'teams/stray.yaml' }]);
  });
});

test.each([
  ['', 'there is no tenant "ghost"'],
  [tenant('ghost', '{flavorRef: {name: none}}'), 'tenant "ghost" has errors'],
])('without a valid tenant a directory is held (%#)', async (definition, message) => {
  const { units } = await read({ 'ghost.yaml': definition, 'teams/ghost/a.yaml': configMap('a') });
  expect(units.get('manifests/teams/ghost')).toMatchObject({
    team: 'ghost',
    errors: [{ code: 'team-without-tenant', message: expect.stringContaining(message) }],
  });
});

/** `up` leads from its files to the teams' directory. */
describe.each([
  { place: 'a directory', home: 'teams/pay', up: '../', definitions: {} },
  { place: 'a repository', home: '@pay/app', up: '../../teams/', definitions: { 'app.yaml': source('app', 'pay') } },
])('in $place', ({ home, up, definitions }) => {
  const read = (files) =>
    catalogWithSources({ 'tenantry.yaml': 'name: test\nteams: ./teams', ...BASE, ...definitions, ...files });

  test("a team's units are in its namespace, and wait for its tenant", async () => {
    const catalog = await read({
      [`${home}/deep/a.yaml`]: `${configMap('a')}---\n${object('example.org/v1', 'Widget', 'b')}`,
      [`${home}/shop.yaml`]: `${release('shop', '{chart: ../../charts/app}')}---\n${job('migrate')}`,
    });
    expect(catalog).toMatchObject({ diagnostics: [], instance: { teams: 'teams' } });
    const own = [...catalog.units.values()].filter(({ team }) => team === 'pay');
    expect(own.map(({ id, dependsOn }) => [id, dependsOn])).toEqual(
      [`manifests/${home}/deep`, 'play/pay/migrate', 'release/pay/shop'].map((id) => [id, ['tenant/pay']]),
    );
    const namespaces = own.flatMap(({ manifests = [] }) => manifests.map(({ object }) => object.metadata.namespace));
    expect(namespaces).toEqual(['pay', 'pay', 'pay']);
  });

  test.each([
    ['a.yaml', tenant('search'), 2, 'defines a tenant'],
    ['a.yaml', source('more', 'pay'), 2, 'names a repository'],
    ['a.yaml', flavor('small'), 2, 'defines a flavor'],
    ['watches.yaml', '- {group: a.org, version: v1, kind: A, role: a.b.c}', 1, 'a watch runs'],
    ['a.yaml', play('p', `playbook: a.b.c`), 2, 'write an OpenStackAnsibleEE'],
    ['a.yaml', object('v1', 'Namespace', 'pay'), 2, 'cluster-scoped'],
    ['a.yaml', object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'a'), 2, 'cluster-scoped'],
    ['a.yaml', object('v1', 'ResourceQuota', 'a'), 2, 'limits'],
    ['a.yaml', object('v1', 'LimitRange', 'a'), 2, 'limits'],
    ['a.yaml', object('networking.k8s.io/v1', 'NetworkPolicy', 'a'), 2, 'isolation'],
    ['a.yaml', object('cilium.io/v2', 'CiliumNetworkPolicy', 'a'), 2, 'isolation'],
    ['a.yaml', object('operators.coreos.com/v1alpha1', 'Subscription', 'a'), 2, 'operator'],
    ['a.yaml', 'apiVersion: v1\nkind: List\nitems:\n- {apiVersion: v1, kind: Node, metadata: {name: a}}', 4, 'cluster'],
    ['a.yaml', configMap('a', { rest: '  namespace: pay-admin' }), 5, 'outside the namespace "pay"'],
    ['a.yaml', release('a', '{chart: ../../charts/app}', 'search'), 5, 'outside the namespace'],
    ['a.yaml', job('a', '  namespace: search\n'), 5, 'outside the namespace'],
    ['a.yaml', release('db', '{chart: ../../charts/app}'), 1, "is the platform's"],
    ['a.yaml', configMap('db-values'), 2, "read by the platform's release/pay/db"],
    ['a.yaml', object('v1', 'Secret', 'vars'), 2, "read by the platform's play/pay/dns"],
  ])('refusal %# has a file and line, and touches nobody else', async (name, text, line, message) => {
    const platform = {
      'db.yaml': release('db', '{chart: ./charts/app, valuesFrom: [{kind: ConfigMap, name: db-values}]}', 'pay'),
      'dns.yaml': play('dns', 'playbook: a.b.c\nvarsFrom: [{secret: vars}]').replace(
        'spec:',
        '  namespace: pay\nspec:',
      ),
      'other.yaml': tenant('other', '{flavorRef: {name: small}}'),
    };
    const catalog = await read({ ...platform, [`${home}/${name}`]: text });
    expect(catalog.diagnostics).toContainEqual(
      expect.objectContaining({
        file: `${home}/${name}`,
        line,
        code: 'team-refused',
        message: expect.stringContaining(message),
      }),
    );
    expect(outside(catalog)).toEqual(outside(await read(platform)));
    for (const unit of catalog.units.values()) {
      if (unit.team === 'pay') expect([unit.errors.length > 0, unit.manifests ?? []]).toEqual([true, []]);
    }
  });

  test('a team can hide no file, allow no host and block no unit of others', async () => {
    const platform = { 'apps/a.yaml': configMap('a'), 'waits/a.yaml': waitsFor(`manifests/${home}/cycle`) };
    const catalog = await read({
      ...platform,
      [`${home}/a.yaml`]: release(
        'a',
        `{chart: ../../charts/app, valuesFiles: [../../apps/a.yaml, ${up}search/a.yaml]}`,
      ),
      [`${home}/b.yaml`]: release('b', '{chart: {repo: "https://charts.invalid", name: b, version: 1.0.0}}'),
      [`${home}/cycle/a.yaml`]: waitsFor('manifests/waits'),
      [`${home}/broken/a.yaml`]: 'kind: Play\napiVersion: [',
    });
    expect(outside(catalog)).toEqual(outside(await read(platform)));
    expect(catalog.unreadable).toMatchObject([{ file: `${home}/broken/a.yaml`, team: 'pay' }]);
    expect(errorCodes(catalog)).toMatchObject({
      [`manifests/${home}/cycle`]: [],
      'manifests/waits': ['unknown-dependency'],
    });
  });

  test("a team reads nothing of another's or of the platform's but charts, and cannot tell what exists", async () => {
    const own = (to) => ({
      [`${home}/all.yaml`]: [
        release('chart', `{chart: ${up}search/chart}`),
        release('values', `{chart: ../../charts/app, valuesFiles: [${up}${to}/v.yaml]}`),
        release('detour', `{chart: ../../charts/app, valuesFiles: [../../charts/app/../../teams/${to}/v.yaml]}`),
        release('template', `{template: ${up}${to}/v.yaml}`),
        release('parameters', `{template: ./t.json, parameterFiles: [${up}${to}/p.env]}`),
        release('base', '{kustomize: ./overlay}'),
        release('dependency', '{chart: ./depends}'),
        release('linked', '{chart: ./linked}'),
      ].join('---\n'),
      [`${home}/t.json`]: '{"apiVersion": "template.openshift.io/v1", "kind": "Template", "objects": []}',
      [`${home}/overlay/kustomization.yaml`]: `resources: [../${up}${to}/base]`,
      [`${home}/depends/Chart.yaml`]: `${CHART}dependencies: [{name: app, repository: "file://../${up}search/chart"}]`,
      [`${home}/linked/Chart.yaml`]: CHART,
      [`${home}/linked/values.yaml`]: { link: `../${up}${to}/v.yaml` },
      [`${home}/file/a.yaml`]: { link: `../${up}${to}/v.yaml` },
      [`${home}/directory/all`]: { link: `../${up}${to}` },
      [`${home}/above/all`]: { link: '../..' },
      [`${home}/waits/a.yaml`]: waitsFor('manifests/teams/search/more'),
    });
    for (const to of ['search', '../private']) {
      const home = to === 'search' ? 'teams/search' : 'private';
      const targets = {
        [`${home}/v.yaml`]: 'password: canary',
        [`${home}/p.env`]: 'PASSWORD=canary',
        [`${home}/base/kustomization.yaml`]: 'resources: []',
        'teams/search/chart/Chart.yaml': CHART,
        'teams/search/more/a.yaml': configMap('more'),
      };
      const [present, absent] = [await read({ ...own(to), ...targets }), await read(own(to))].map(({ units }) =>
        [...units.values()].filter(({ team }) => team === 'pay'),
      );
      expect(present.map(({ errors }) => errors)).toEqual(absent.map(({ errors }) => errors));
      expect(present).toHaveLength(12);
      for (const { id, errors } of present)
        expect(errors[0]?.message, id).toMatch(/out of this team's reach|that team alone/);
    }
  });
});

test('a Chart.yaml above the teams shares nothing', async () => {
  const catalog = await catalogOf(
    {
      'prod/Chart.yaml': CHART,
      'prod/secret.yaml': 'password: canary',
      'prod/teams/pay/a.yaml': release('a', '{chart: ../..}'),
      'site/tenantry.yaml': 'name: a\nteams: ../prod/teams',
      'site/pay.yaml': tenant('pay'),
    },
    'site',
  );
  expect(places(catalog)).toEqual(['prod/teams/pay/a.yaml:5 invalid-chart']);
});

test('a parser that throws holds up one team, and a tree that cannot be read stops the reading', async () => {
  const tree = treeOf({ ...BASE, 'tenantry.yaml': 'name: a\nteams: teams', 'teams/pay/a.yaml': configMap('b') });
  const failing = (error) =>
    createCatalogReader({ kinds }).read({
      ...tree,
      read: (path) => (path === 'teams/pay/a.yaml' ? Promise.reject(error) : tree.read(path)),
    });
  const catalog = await failing(new RangeError('Maximum call stack size exceeded'));
  expect(catalog.unreadable).toMatchObject([{ file: 'teams/pay', team: 'pay' }]);
  expect(errorCodes(catalog)).toEqual({ 'manifests/teams/search': [], 'tenant/pay': [], 'tenant/search': [] });
  await expect(failing(new Error('object is missing'))).rejects.toThrow('object is missing');
});
