import { API_PATHS, ofInstance, podsPath, pullInstancesPath, pullPath, unitPath } from '@tenantry/api';
import { createCatalogReader } from '@tenantry/catalog';
import { KINDS } from '@tenantry/commands';
import { digestOf } from '@tenantry/model';
import { snapshotOfFiles } from '@tenantry/pipeline';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Events } from './events.ts';
import { Gate } from './gate.ts';
import { COMMIT, recordOf, rolloutRecordOf, startDashboard, treeOf } from './testing/leader.ts';

const TOKEN = 'a-token-of-some-length';
const PROXY = { trustedProxy: '127.0.0.1', proxyUserHeader: 'X-User' };
const ACCESS = { ...PROXY, proxyGroupsHeader: 'X-Groups', proxyAdminGroups: 'sre, platform', dashboardToken: TOKEN };
const SHOP = 'team:shop.admin';
const WORKLOAD = { apiVersion: 'apps/v1', kind: 'Deployment', namespace: 'rival', name: 'rival', uid: 'uid' };

const defined = (kind, name, spec) =>
  JSON.stringify({ apiVersion: 'miscscripts.pnnl.gov/v1beta1', kind, metadata: { name }, spec });
const tenant = (name, spec = {}) => defined('TenantNamespace', name, { flavorRef: { name: 'small' }, ...spec });
const map = (name, metadata = {}) =>
  JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name, ...metadata } });
const after = (id) => ({ annotations: { 'tenantry.dev/depends-on': id } });
const binding = (name, role, kind = 'Group') => ({
  name,
  role: { kind: 'ClusterRole', name: role },
  subject: { kind, name },
});

/** Whatever is not the shop's has "rival" in it. */
const FILES = {
  'tenantry.yaml': 'name: prod\nteams: ./teams\n',
  'small.json': defined('TenantNamespaceFlavor', 'small', { roleBindings: { groupPrefix: 'team:' } }),
  'tenants.yaml': `${tenant('shop')}\n---\n${tenant('rival')}\n`,
  'base/a.json': map('a', { namespace: 'shop' }),
  'rival-platform/a.json': map('b', { namespace: 'shop', ...after('tenant/shop') }),
  'rival-platform/broken.yaml': 'a: [',
  'teams/shop/web/a.json': map('web', after('manifests/base')),
  'teams/shop/guess/a.json': map('guess', after('tenant/riva')),
  'teams/shop/broken.yaml': 'a: [',
  'teams/rival/web/a.json': map('web'),
  'teams/rival/broken.yaml': 'a: [',
};
const OWN = ['manifests/teams/shop/guess', 'manifests/teams/shop/web', 'tenant/shop'];

async function fill({ overview, records }, files = FILES, fetcher = undefined) {
  const tree = {
    revision: COMMIT,
    files: new Map(Object.entries(files).map(([file, text]) => [file, { oid: digestOf(text), type: 'file' }])),
    read: async (file) => Buffer.from(files[file]),
  };
  const snapshot = await snapshotOfFiles('.', tree, createCatalogReader({ kinds: KINDS }), '.', fetcher);
  overview.tipChanged(snapshot, false);
  overview.passEnded({ result: { revision: COMMIT } });
  const history = [{ revision: COMMIT, state: 'Ready', at: 'then' }];
  for (const { id, team } of snapshot.catalog.units.values()) records.set(id, recordOf(id, { team, history }));
}

async function start(access = ACCESS) {
  const dashboard = await startDashboard(access);
  await fill(dashboard);
  const as = (groups) => {
    const headers = { 'x-user': 'someone', ...(groups !== undefined && { 'x-groups': groups }) };
    const ask = (path, more = {}) => dashboard.ask(path, { headers: { ...headers, ...more } });
    return { ask, json: async (path) => (await ask(path)).json() };
  };
  return { ...dashboard, as };
}

function propose(board, pulls) {
  const listed = pulls.map((tenants, index) => ({ number: index + 1, head: 'one', title: String(tenants), url: '' }));
  board.listed(listed);
  const diagnostics = ['teams/shop/a.json', 'rival.json'].map((file) => ({ file, line: 1, severity: 'warning' }));
  const rollout = { after: [], waves: [], atOnce: [], soakMs: 0, checks: ['play/rival'] };
  board.merged(1, { status: 'failure', summary: 'waits for staging, where tenant/rival has failed' });
  const preview = { rollout, revision: 'one', base: COMMIT, units: [], diagnostics, conflicts: [], unconfirmed: [] };
  for (const [index, pull] of listed.entries())
    board.update(pull, { status: 'failure', summary: 'cannot ask rival' }, preview, pulls[index]);
}

test("no route tells a team of anyone else's", async () => {
  const { as, add, records, notes, overview, board, standing } = await start();
  const staging = add('staging');
  await fill(staging, { ...FILES, 'tenants.yaml': tenant('rival') });
  add('down', { reachable: false }).standing.problems = ['rival is down'];
  standing.problems = ['cannot sync rival'];
  const noted = { file: 'rival.yaml', line: 1, column: 1, severity: 'error', code: 'bad', message: 'rival' };
  notes.set('tenant/rival', { revision: COMMIT, diagnostics: [noted] });
  records.set('tenant/rival', recordOf('tenant/rival', { inventory: [WORKLOAD] }));
  overview.view.suspensions.push({ unit: 'tenant/rival', by: 'rival', at: 'then' });
  overview.view.rollouts.push(
    rolloutRecordOf([['tenant/rival'], ['tenant/shop']], { state: 'Halted', message: 'tenant/rival has failed' }),
    rolloutRecordOf([['manifests/rival-platform']]),
  );
  propose(board, [['shop'], ['rival'], ['shop', 'rival'], undefined]);

  const { ask, json } = as(`staff,${SHOP}`);
  const inProd = (path) => ofInstance(path, 'prod');
  const ofOne = [API_PATHS.fleet, ...OWN.map(unitPath), pullPath(1)].map(inProd);
  const ofAll = [API_PATHS.session, API_PATHS.instances, ...[1, 2, 3, 4].map((number) => pullInstancesPath(number))];
  for (const path of [...ofOne, ...ofAll, ofInstance(API_PATHS.fleet, 'staging')]) {
    const { statusCode, body } = await ask(path);
    expect(statusCode, path).toBe(200);
    expect(body, path).not.toMatch(/rival|Start|Author/);
  }
  expect((await ask(ofInstance(API_PATHS.fleet, 'down'))).body).not.toContain('rival');

  const fleet = await json(inProd(API_PATHS.fleet));
  expect(fleet.units.map(({ id }) => id)).toEqual(['manifests/teams/shop', ...OWN]);
  expect(fleet.diagnostics.map(({ file }) => file)).toEqual(['teams/shop/broken.yaml', 'teams/shop/guess/a.json']);
  const rollouts = [{ state: 'Halted', waves: [{ count: 0 }, { count: 1, units: ['tenant/shop'] }] }];
  const shared = { counts: { Ready: 4 }, rollouts, problems: [expect.stringContaining('not ready')] };
  expect(fleet).toMatchObject({ ...shared, pulls: [{ number: 1 }] });
  expect(await json(API_PATHS.instances)).toMatchObject({
    instances: [{ ...shared, errors: 2 }, { counts: { Ready: 0 }, errors: 0 }, { name: 'down' }],
    pulls: [{ number: 1 }],
  });
  expect(await json(API_PATHS.session)).toEqual({ via: 'proxy', user: 'someone', tenants: ['shop'] });

  const [web, own] = [await json(inProd(unitPath(OWN[1]))), await json(inProd(unitPath('tenant/shop')))];
  expect(web.dependsOn).toEqual([
    { id: 'manifests/base', hidden: true },
    { id: 'tenant/shop', state: 'Ready' },
  ]);
  expect([web.source.excerpt?.firstLine, own.source.excerpt]).toEqual([1, undefined]);

  const answer = async (path) => {
    const { statusCode, body } = await ask(inProd(path));
    return [statusCode, body.replace(/request \d+/, '')];
  };
  for (const [hidden, absent] of [
    [unitPath('tenant/rival'), unitPath('tenant/none')],
    [unitPath('manifests/base'), unitPath('tenant/none')],
    [podsPath('tenant/rival', WORKLOAD), podsPath('tenant/none', WORKLOAD)],
    ...[2, 3, 4].map((number) => [pullPath(number), pullPath(9)]),
  ]) {
    expect(await answer(hidden), hidden).toEqual([404, (await answer(absent))[1]]);
  }

  const whole = await as('staff, platform').ask(inProd(API_PATHS.fleet));
  expect(whole.json()).toMatchObject({ counts: { Ready: 9 }, pulls: { length: 4 }, revision: { subject: 'Start' } });
  expect((await ask(inProd(API_PATHS.fleet), { 'if-none-match': whole.headers.etag })).statusCode).toBe(200);
});

test("a unit that a team names like one of the platform's stays hidden while it has that one's record", async () => {
  const { as, records } = await start();
  records.set(OWN[1], recordOf(OWN[1], { inventory: [WORKLOAD] }));
  expect((await as(SHOP).ask(unitPath(OWN[1]))).statusCode).toBe(404);
});

test("a directory of the platform is no team's repository, whatever its name", async () => {
  const dashboard = await start();
  await fill(dashboard, { ...FILES, '@base/maps/a.json': map('c', { namespace: 'shop' }) });
  const { source } = await dashboard.as('sre').json(unitPath('manifests/@base/maps'));
  expect(source.url).toBe('forge/@base/maps/a.json#1');
});

test('a Source tells what it follows, and the unit of an unread one has not left its repository', async () => {
  const dashboard = await start();
  const { json } = dashboard.as(SHOP);
  const spec = { repo: 'https://git.example/shop/app.git', tag: 'v1' };
  const source = { apiVersion: 'tenantry.dev/v1alpha1', kind: 'Source', metadata: { name: 'app', namespace: 'shop' } };
  const files = { ...FILES, 'app.json': JSON.stringify({ ...source, spec }) };
  await fill(dashboard, files, { fetch: async () => ({ tree: treeOf({ README: '' }, 'theirs') }) });
  const follows = { repository: 'https://git.example/shop/app.git', ref: 'v1', path: '.' };
  expect((await json(unitPath('source/shop/app'))).follows).toEqual({ ...follows, revision: { commit: 'theirs' } });

  await fill(dashboard, files, { fetch: async () => ({ fault: 'it is gone' }) });
  const id = 'release/shop/web';
  dashboard.records.set(id, recordOf(id, { team: 'shop', teamDirectory: '@shop/app' }));
  expect((await json(unitPath('source/shop/app'))).follows).toEqual(follows);
  expect(await json(unitPath(id))).toMatchObject({
    source: { file: 'app.json' },
    diagnostics: [{ message: 'it is gone' }],
  });
});

test.each([
  ['the prefix of its flavor', {}, [SHOP], ['foo.shop.admin', 'team:shop', 'TEAM:shop.admin']],
  ['its own prefix', { roleBindings: { groupPrefix: 'équipe-' } }, ['équipe-shop.admin'], [SHOP]],
  ["the chart's prefix", { flavorRef: null }, ['foo.shop.admin'], [SHOP]],
  ['no prefix', { roleBindings: { groupPrefix: null } }, ['shop.admin'], [SHOP]],
  ['a flavor that is missing', { flavorRef: { name: 'none' } }, [], [SHOP, 'foo.shop.admin', 'shop.admin']],
  [
    'more bindings',
    { magicnamespace: { roleBindings: [binding('a', 'view'), binding('b', 'narrow'), binding('c', 'view', 'User')] } },
    [SHOP, 'a'],
    ['b', 'c'],
  ],
])("a tenant's groups, with %s", async (_, spec, members, strangers) => {
  const dashboard = await start();
  await fill(dashboard, { ...FILES, 'tenants.yaml': tenant('shop', spec) });
  const statusOf = async (group) =>
    (await dashboard.as(Buffer.from(group).toString('latin1')).ask(unitPath('tenant/shop'))).statusCode;
  for (const group of members) expect(await statusOf(group), group).toBe(200);
  for (const group of strangers) expect(await statusOf(group), group).toBe(403);
});

test.each([undefined, '', ' , ', 'staff', 'platform-fans'])(
  'the groups %o are forbidden everywhere',
  async (groups) => {
    const { json } = (await start()).as(groups);
    const { fleet, instances, events } = API_PATHS;
    const paths = [fleet, instances, events, ofInstance(fleet, 'none'), unitPath('tenant/shop'), pullInstancesPath(1)];
    for (const path of paths) expect((await json(path)).error, path).toBe('forbidden');
  },
);

test('the token sees all, as does a proxy without groups, and groups count only from the proxy', async () => {
  const { ask } = await start();
  const all = { counts: { Ready: 9 } };
  expect((await ask(API_PATHS.fleet, { headers: { authorization: `Bearer ${TOKEN}` } })).json()).toMatchObject(all);
  expect(await (await start(PROXY)).as(SHOP).json(API_PATHS.fleet)).toMatchObject(all);
  const headers = { 'x-user': 'someone', 'x-groups': 'platform' };
  expect((await ask(API_PATHS.fleet, { headers, remoteAddress: '192.0.2.1' })).statusCode).toBe(401);
});

test('the proxy passes the metrics on to no team, and Prometheus still gets them', async () => {
  const { as, ask } = await start();
  const answers = [
    await as(SHOP).ask('metrics'),
    await as(SHOP).ask('%6detrics?a'),
    await ask('metrics', { headers: { 'x-forwarded-for': '192.0.2.1' } }),
    await as('sre').ask('metrics'),
    await ask('metrics'),
  ];
  expect(answers.map(({ statusCode }) => statusCode)).toEqual([403, 403, 403, 200, 200]);
});

test.each([
  [{ proxyGroupsHeader: 'X-Groups' }, 'needs --trusted-proxy'],
  [{ ...PROXY, proxyAdminGroups: 'sre' }, 'needs --proxy-groups-header'],
  [{ ...PROXY, proxyGroupsHeader: 'X Groups' }, 'name of a header'],
])('%o is refused at the start', (access, message) => expect(() => new Gate(access)).toThrow(message));

test.each([1, 2])("with %i instances, a team's stream tells only of its own changes", async (instances) => {
  const { ask, add, records } = await start();
  if (instances > 1) await fill(add('staging'));
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] });
  const opened = vi.spyOn(Events.prototype, 'open');
  onTestFinished(() => void (vi.useRealTimers(), opened.mockRestore()));
  const listen = (user, groups) =>
    ask(API_PATHS.events, { headers: { 'x-user': user, 'x-groups': groups }, payloadAsStream: true });
  await listen('someone', SHOP);
  const write = vi.spyOn(opened.mock.results[0].value, 'write');
  const hintsAfterChangeOf = (id) => {
    records.set(id, recordOf(id, { outcome: { state: 'Failed', message: '' } }));
    vi.advanceTimersByTime(500);
    return write.mock.calls.length;
  };
  expect([hintsAfterChangeOf('tenant/rival'), hintsAfterChangeOf('tenant/shop')]).toEqual([0, 1]);

  for (let index = 1; index < 10; index++) await listen('someone', SHOP);
  const others = [await listen('someone', SHOP), await listen('another', SHOP), await listen('someone', 'sre')];
  expect(others.map(({ statusCode }) => statusCode)).toEqual([429, 200, 200]);
});
