import { execFileSync } from 'node:child_process';
import { cp, readFile, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { applyUnit, beginSync, confine, planTask, pruneUnit, readRecord } from '@tenantry/apply';
import { CONFIG_MAPS, openCluster } from '@tenantry/kube';
import { readYaml, stringifyJson } from '@tenantry/model';
import { createRenderer } from '@tenantry/render';
import { eventually } from '@tenantry/sandbox';
import { toolPath } from '@tenantry/toolchain';
import { describe, expect, onTestFinished, test } from 'vitest';
import { ADDONS } from '../../addons.ts';
import { diffAgainstBase } from '../../diff.ts';
import { changesOf, statesOf, textOf, unitOf, useBench } from '../../testing/bench.ts';
import { follow } from '../../testing/follower.ts';
import { object, RBAC } from '../../testing/isolation.ts';
import { chart, configMap, configMapPath, deployment, tenant } from '../../testing/objects.ts';
import { TEAM_PLACES } from '../../testing/team-places.ts';

const USER = 'system:serviceaccount:pay-admin:tenantry-team';
const GRANT = [
  '/api/v1/namespaces/pay-admin/serviceaccounts/tenantry-team',
  `/apis/${RBAC}/v1/namespaces/pay/roles/tenantry-team`,
  `/apis/${RBAC}/v1/namespaces/pay/rolebindings/tenantry-team`,
];
const SHOP = 'release/pay/shop';

const run = (tool, args, input) => execFileSync(toolPath(tool), args, { stdio: 'pipe', input }).toString();
const keyPair = () => {
  const key = run('age-keygen', []);
  const flags = ['--age', /age1\w+/.exec(key)[0], '--encrypted-regex', '^stringData$', '--filename-override', 'a.yaml'];
  return { key, encrypt: (object) => run('sops', ['encrypt', ...flags], textOf(object)) };
};
const map = (name, data) => configMap(name, data, { namespace: undefined });
const shop = (spec = {}) => object('tenantry.dev/v1alpha1', 'Release', 'shop', { spec: { chart: './chart', ...spec } });
const lease = object('coordination.k8s.io/v1', 'Lease', 'mine');
const settings = (rest = {}) => ({ name: 'teams', teams: './teams', prune: { grace: '1h' }, ...rest });

const TEAM = {
  'teams/pay/app.yaml': map('app'),
  'teams/pay/shop.yaml': shop({ lookup: true, valuesFrom: [{ kind: 'Secret', name: 'absent', optional: true }] }),
  'teams/pay/chart/Chart.yaml': { apiVersion: 'v2', name: 'shop', version: '1.0.0' },
  'teams/pay/chart/templates/all.yaml': [
    object('v1', 'ServiceAccount', 'shop'),
    object('v1', 'ConfigMap', 'hook', {}, { annotations: { 'helm.sh/hook': 'pre-install,pre-delete' } }),
  ],
  'teams/pay/chart/templates/map.yaml': `apiVersion: v1
kind: ConfigMap
metadata: { name: shop }
data: { quota: "{{ (lookup "v1" "ResourceQuota" .Release.Namespace "pay").kind }}" }
`,
};

describe.each(TEAM_PLACES)("in a team's $place", ({ place, homeOf, open }) => {
  const bench = useBench(open);
  const OWN = `manifests/${homeOf('pay')}`;
  const SOURCE = place === 'repository' && { 'source/pay/app': 'Ready' };
  const get = (path) => bench.sandbox.get(path);
  const grantExists = async () => (await Promise.all(GRANT.map(get))).map(Boolean);

  /** What Tenantry asked with its own identity about the objects of the team's units. */
  function unconfinedRequests() {
    const ofTeam = /^\/api\/v1\/namespaces\/pay\/(configmaps|secrets|serviceaccounts\/shop)|\/(deployments|leases)\//;
    const requests = bench.proxy.requests(({ path }) => ofTeam.test(path));
    expect(requests.length).toBeGreaterThan(0);
    return requests
      .filter(({ headers }) => headers['impersonate-user'] !== USER)
      .map(({ method, path }) => method + path);
  }

  async function preview(name, base, changes) {
    const head = await bench.repository(name, {});
    await cp(base.source, head.source, { recursive: true });
    await head.write(changes);
    const sides = { base: await base.snapshot(), merge: { head: 'h', conflicts: [], snapshot: await head.snapshot() } };
    return bench.withCluster((cluster) => diffAgainstBase(sides, { cluster, renderer: bench.renderer }));
  }

  // Each test goes on from where the one before has left the repository.
  let repository;

  test("a tenant and its team's files are previewed together, and applied in one run, as the team", async () => {
    repository = await bench.repository('teams', { 'teams/OWNERS': 'approvers: []\n' }, settings());
    const files = { 'pay.yaml': tenant('pay'), ...TEAM };
    const ahead = await preview('first', repository, { ...files, 'teams/pay/more/lease.yaml': lease });
    expect(statesOf(ahead)).toEqual({
      'tenant/pay': 'Ready',
      [OWN]: 'Ready',
      [SHOP]: 'Ready',
      [`${OWN}/more`]: 'Failed',
      ...SOURCE,
    });
    expect(changesOf(ahead)).toEqual(
      expect.arrayContaining(['create ConfigMap app', 'create ConfigMap shop', 'create RoleBinding tenantry-team']),
    );

    const result = await repository.apply(files);
    expect(statesOf(result)).toEqual({ 'tenant/pay': 'Ready', [OWN]: 'Ready', [SHOP]: 'Ready', ...SOURCE });
    expect(await grantExists()).toEqual([true, true, true]);
    expect((await get(configMapPath('shop', 'pay'))).data).toEqual({ quota: 'ResourceQuota' });
    expect(bench.proxy.requests(/^POST \/api\/v1\/namespaces\/pay\/secrets/)).toHaveLength(1);
    expect(unconfinedRequests()).toEqual([]);
  });

  test('the API server refuses a task that no static check has seen', async () => {
    const role = { roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'admin' } };
    const inPay = { namespace: 'pay' };
    const pod = (serviceAccountName) => ({ spec: { serviceAccountName, containers: [{ name: 'a', image: 'a' }] } });
    const token = { type: 'kubernetes.io/service-account-token' };
    const adopting = { ...inPay, annotations: { 'tenantry.dev/adopt': 'true' } };
    const attempts = [
      [configMap('elsewhere'), 'no rights outside its namespace'],
      [object(`${RBAC}/v1`, 'ClusterRoleBinding', 'all', role), 'no rights outside its namespace'],
      [object('v1', 'Namespace', 'fresh'), 'no rights outside its namespace'],
      [object('networking.k8s.io/v1', 'NetworkPolicy', 'all', {}, inPay), 'no right to networkpolicies'],
      [object('v1', 'ResourceQuota', 'more', {}, inPay), 'no right to resourcequotas'],
      [object('v1', 'LimitRange', 'more', {}, inPay), 'no right to limitranges'],
      [object(`${RBAC}/v1`, 'RoleBinding', 'admin', role, inPay), 'no right to rolebindings'],
      [object('v1', 'Pod', 'runner', pod('ci'), inPay), 'ci, which belongs to tenant/pay'],
      [object('v1', 'Secret', 'token', token, inPay), "may not make a service account's token"],
      [object('v1', 'Secret', 'sh.helm.release.v1.other.v9', {}, inPay), "may not write Helm's records"],
      [object('v1', 'Pod', 'bound', pod('runner'), inPay), 'the rights of RoleBinding pay/runner'],
      [object('v1', 'ServiceAccount', 'ci', {}, adopting), 'it belongs to tenant/pay'],
      [object('v1', 'Pod', 'hook', pod('shop'), inPay), undefined],
    ];
    const runner = object(`${RBAC}/v1`, 'RoleBinding', 'runner', {
      ...role,
      subjects: [{ kind: 'ServiceAccount', name: 'runner' }],
    });
    await bench.sandbox.request('POST', `/apis/${RBAC}/v1/namespaces/pay/rolebindings`, runner);
    const manifests = attempts.map(([each], line) => ({ object: each, source: { file: 'a.yaml', line, column: 1 } }));
    const desired = {
      instance: 'teams',
      unit: 'manifests/raw',
      traits: {},
      digest: 'd',
      manifests,
      annotations: {},
      providers: {},
    };

    await bench.withCluster(async (cluster) => {
      const fencingToken = await beginSync(cluster.client, {
        instance: 'teams',
        revision: 'raw',
        highestRecorded: 0,
        bind: async ({ source }) => source,
      });
      const task = { ...fencingToken, ...desired, sourceDigest: 'd', handedOver: [], complete: true };
      const outcomes = [
        await planTask(cluster, { unit: desired.unit, desired: { ...desired, team: 'pay' } }, ADDONS),
        await applyUnit(cluster, { ...task, team: 'pay' }, ADDONS),
        // The record remembers what this task has forgotten.
        await applyUnit(cluster, task, ADDONS),
      ];
      for (const { diagnostics } of outcomes) {
        expect(attempts.map((_, index) => diagnostics.find(({ line }) => line === index)?.message)).toEqual(
          attempts.map(([, cause]) => cause && expect.stringContaining(cause)),
        );
      }
      expect(await get('/api/v1/namespaces/pay/pods/hook')).toBeUndefined();
      await pruneUnit(cluster, { ...task, removed: true, graceMs: 0, drop: [], release: [], occupied: {} }, ADDONS);
      expect((await readRecord(cluster.client, 'teams', desired.unit)).resourceVersion).toBeUndefined();
    });

    for (const resourceAttributes of [
      { verb: 'patch', resource: 'namespaces', name: 'pay' },
      { verb: 'delete', group: RBAC, resource: 'rolebindings', name: 'tenantry-team' },
      { verb: 'escalate', group: RBAC, resource: 'roles' },
      { verb: 'bind', group: RBAC, resource: 'clusterroles' },
      { verb: 'impersonate', resource: 'serviceaccounts' },
      { verb: 'create', resource: 'serviceaccounts', subresource: 'token' },
      { verb: 'get', resource: 'secrets', namespace: 'pay-admin' },
    ]) {
      const spec = { user: USER, resourceAttributes: { ...inPay, ...resourceAttributes } };
      const { body } = await bench.sandbox.request('POST', '/apis/authorization.k8s.io/v1/subjectaccessreviews', {
        spec,
      });
      expect(body.status.allowed, stringifyJson(resourceAttributes)).toBe(false);
    }
  });

  test('groups that the kubeconfig impersonates are not lent to a team', async () => {
    const text = await readFile(bench.proxy.kubeconfig, 'utf8');
    const config = readYaml(text, { file: 'config', duplicateKeys: 'error' }).documents[0].value;
    Object.assign(config.users[0].user, { as: 'someone', 'as-groups': ['system:masters'] });
    const kubeconfig = join(repository.source, '..', 'impersonating');
    await writeFile(kubeconfig, stringifyJson(config));
    const cluster = await openCluster({ kubeconfig, env: {}, network: bench.network });
    onTestFinished(() => cluster.close());
    await cluster.client.list(CONFIG_MAPS, { namespace: 'default' });
    await expect(confine(cluster, 'pay').client.list(CONFIG_MAPS, { namespace: 'default' })).rejects.toThrow(
      'no rights outside its namespace',
    );
  });

  test("keys, lookups and claims stop at the team's own", async () => {
    const [platform, team] = [keyPair(), keyPair()];
    const renderer = createRenderer({ env: { PATH: process.env.PATH, TENANTRY_AGE_KEY: platform.key } });
    onTestFinished(() => renderer.close());
    const secret = (name) => object('v1', 'Secret', name, { stringData: { word: 'canary' } });
    const sealed = { 'teams/pay/own/s.yaml': team.encrypt(secret('own')) };
    const extras = {
      'teams/pay/copied/s.yaml': platform.encrypt(secret('copied')),
      'teams/pay/chart/templates/peek.yaml': '# {{ lookup "v1" "Secret" "kube-system" "" }}',
      'teams/pay/rival/a.yaml': map('ours', { by: 'team' }),
      'teams/pay/more/lease.yaml': lease,
    };
    const ours = { 'platform/a.yaml': configMap('ours', { by: 'platform' }, { namespace: 'pay' }) };
    const data = { 'keys.txt': btoa(team.key) };
    await bench.sandbox.request(
      'POST',
      '/api/v1/namespaces/pay/secrets',
      object('v1', 'Secret', 'tenantry-age-key', { data }),
    );
    await bench.sandbox.request('DELETE', GRANT[2]);

    await repository.apply(ours);
    expect(await grantExists()).toEqual([true, true, true]);
    const result = await repository.apply({ ...sealed, ...extras, 'platform/a.yaml': null }, { renderer });
    expect((await get('/api/v1/namespaces/pay/secrets/own')).data).toEqual({ word: btoa('canary') });
    expect(unitOf(result, `${OWN}/copied`).message).toContain('not encrypted for this age key');
    expect(unitOf(result, SHOP).message).toContain('cannot list resource "secrets"');
    expect(unitOf(result, `${OWN}/more`).message).toBe(
      `${homeOf('pay')}/more/lease.yaml:1: Lease pay/mine: the team pay has no right to leases.coordination.k8s.io; the platform can grant it with teamRules`,
    );
    // The platform's object goes as if nobody wanted it, and only then can the team have that name.
    expect(unitOf(result, 'manifests/platform').changes).toMatchObject([{ action: 'delete', name: 'ours' }]);
    expect(unitOf(result, `${OWN}/rival`).changes).toMatchObject([{ action: 'create', name: 'ours' }]);
  });

  test('teamRules grants more, and the platform wins an object that a team has', async () => {
    const teamRules = [{ apiGroups: ['coordination.k8s.io'], resources: ['leases'], verbs: ['*'] }];
    const granted = await repository.apply({
      'pay.yaml': tenant('pay', { teamRules }),
      'teams/pay/copied/s.yaml': null,
      'teams/pay/chart/templates/peek.yaml': null,
      'teams/pay/web.yaml': deployment('web', {}, {}, { namespace: undefined }),
      'platform/a.yaml': configMap('ours', { by: 'platform' }, { namespace: 'pay' }),
    });
    expect(statesOf(granted)).toMatchObject({
      [`${OWN}/more`]: 'Ready',
      [`${OWN}/rival`]: 'Blocked',
      'manifests/platform': 'Ready',
    });
  });

  test('a kustomization that hides files of the team removes none of its units', async () => {
    const [file, moved] = ['teams/pay/more/kustomization.yaml', 'teams/pay/more/shop.yaml'];
    const hiding = { [file]: { resources: [] }, [moved]: shop({ chart: '../chart' }), 'teams/pay/shop.yaml': null };
    const hidden = await repository.apply(hiding, { confirmPrune: true });
    expect([changesOf(hidden), statesOf(hidden)[SHOP]]).toEqual([[], 'Blocked']);
    await repository.write({ [file]: null, [moved]: null, 'teams/pay/shop.yaml': TEAM['teams/pay/shop.yaml'] });
  });

  test("a team's broken file or mass removal holds up that team alone", async () => {
    const gone = { 'teams/pay/own/s.yaml': null, 'teams/pay/more/lease.yaml': null, 'teams/pay/rival/a.yaml': null };
    const broken = await repository.apply({ ...gone, 'teams/pay/broken.yaml': 'ours: [', 'platform/a.yaml': null });
    expect(changesOf(broken)).toEqual(['delete ConfigMap ours']);

    await repository.apply({ 'platform/a.yaml': configMap('next') });
    const mass = await repository.apply({
      'tenantry.yaml': settings({ prune: { confirmAbove: 1 } }),
      'teams/pay/broken.yaml': null,
      'platform/a.yaml': null,
    });
    expect(changesOf(mass)).toEqual(['delete ConfigMap next']);
    expect(unitOf(mass, `${OWN}/more`).message).toContain('3 units would be removed');

    bench.proxy.reset();
    const confirmed = await repository.apply({ 'teams/pay/web.yaml': null }, { confirmPrune: true });
    expect(changesOf(confirmed)).toEqual(['delete Deployment web', 'delete Lease mine', 'delete Secret own']);
    expect(unconfinedRequests()).toEqual([]);
  });

  if (place === 'directory')
    test('a directory that teams no longer covers is held, with what is new in it', async () => {
      await rename(join(repository.source, 'teams'), join(repository.source, 'squads'));
      await repository.apply({ 'tenantry.yaml': settings({ teams: './squads' }) }, { confirmPrune: true });
      const result = await repository.apply({
        'tenantry.yaml': settings({ teams: undefined }),
        'squads/pay/new/role.yaml': object(`${RBAC}/v1`, 'ClusterRole', 'wide'),
      });
      expect(changesOf(result)).toEqual([]);
      const held = result.units.filter(({ id }) => id !== 'tenant/pay');
      expect(held.map(({ id }) => id)).toEqual(expect.arrayContaining([SHOP, 'manifests/squads/pay/new']));
      for (const { state, message } of held) expect(`${state}: ${message}`).toMatch(/^Blocked: .*no longer covers it/);

      await repository.write({ 'squads/pay/new/role.yaml': null, 'tenantry.yaml': settings({ teams: './squads' }) });
      expect(changesOf(await repository.apply())).toEqual([]);
    });

  test('with any tenant chart, the grant comes with the files and goes after them', async () => {
    const files = {
      ...chart({}),
      'ops.yaml': tenant('ops'),
      'teams/OWNERS': 'approvers: []\n',
      'teams/ops/a.yaml': map('a'),
    };
    const own = await bench.repository('own', files, { teams: './teams', tenants: { chart: './chart' } });
    const ofGrant = (action) =>
      ['Role', 'RoleBinding', 'ServiceAccount'].map((kind) => `${action} ${kind} tenantry-team`);
    expect(changesOf(await own.apply())).toEqual(expect.arrayContaining(['create ConfigMap a', ...ofGrant('create')]));
    expect(changesOf(await own.apply({ 'teams/ops/a.yaml': null }))).toEqual([
      'delete ConfigMap a',
      ...ofGrant('delete'),
    ]);
  });

  test("a tenant that leaves with its team's files loses its grant at once, and all else with the namespace", async () => {
    const teams = place === 'directory' ? './squads' : './teams';
    await rm(join(repository.source, teams, 'pay'), { recursive: true });
    const retiring = await repository.apply({ 'pay.yaml': null }, { confirmPrune: true });
    expect(await grantExists()).toEqual([false, false, false]);
    expect(unitOf(retiring, SHOP)).toMatchObject({
      state: 'Retiring',
      message: expect.stringContaining('go with the namespace'),
    });
    expect(await get(configMapPath('app', 'pay'))).toBeDefined();

    await bench.endGrace('teams');
    await repository.apply();
    await eventually(async () => expect(await get('/api/v1/namespaces/pay')).toBeUndefined());
    await eventually(async () => {
      await repository.apply();
      expect((await repository.status()).units).toEqual([]);
    });
    expect(bench.proxy.requests(/^DELETE \/api\/v1\/namespaces\/pay\/(configmaps|secrets)/)).toEqual([]);
  });

  test("drift is healed as the team, and a team neither suspends nor inherits what is the platform's", async () => {
    const release = (namespace?) => ({
      ...shop({ chart: namespace ? './chart' : '../../chart' }),
      metadata: { name: 'shop', namespace },
    });
    const paused = { annotations: { 'tenantry.dev/suspend': 'true' }, namespace: undefined };
    const files = {
      ...chart({ 'a.yaml': textOf(map('shop')) }),
      'web.yaml': tenant('web'),
      'shop.yaml': release('web'),
      'teams/web/a.yaml': [map('edited', { a: '1' }), map('deleted', { a: '1' })],
      'teams/web/still/a.yaml': map('still', { by: 'team' }),
    };
    const service = await follow(bench, 'healing', files, { teams: './teams' });
    const dataOf = async (name) => (await get(configMapPath(name, 'web')))?.data;
    await eventually(async () => expect(await dataOf('still')).toBeDefined());
    await eventually(() => expect(service.unit(`manifests/${homeOf('web')}`).state).toBe('Ready'));

    bench.proxy.reset();
    await bench.sandbox.request('PATCH', configMapPath('edited', 'web'), { data: { a: '2' } });
    await bench.sandbox.request('DELETE', configMapPath('deleted', 'web'));
    await eventually(() => expect(service.unit(`manifests/${homeOf('web')}`).drift).toHaveLength(2));
    expect(await Promise.all(['edited', 'deleted'].map(dataOf))).toEqual([{ a: '1' }, { a: '1' }]);
    const users = bench.proxy
      .requests(/\/web\/configmaps\/(edited|deleted)/)
      .map(({ headers }) => headers['impersonate-user']);
    expect(new Set(users)).toEqual(new Set(['system:serviceaccount:web-admin:tenantry-team']));

    await service.commit({
      'teams/web/still/a.yaml': configMap('still', { by: 'team' }, paused),
      'platform/a.yaml': configMap('still', { by: 'platform' }, { namespace: 'web' }),
      'shop.yaml': 'kind: [',
      'teams/web/shop.yaml': release(),
    });
    await eventually(async () => expect(await dataOf('still')).toEqual({ by: 'platform' }));
    await eventually(() => expect(service.unit('release/web/shop').message).toContain('cannot be read: shop.yaml:1'));
    expect((await get(configMapPath('shop', 'web'))).metadata.labels).not.toHaveProperty(['tenantry.dev/team']);
  });
});
