import { join } from 'node:path';
import { buildDesiredState, ChartRenders, fetchKeyOf, mergeSourceSnapshot } from '@tenantry/pipeline';
import { createTempDirectory, startGitHost } from '@tenantry/sandbox';
import { expect, onTestFinished, test } from 'vitest';
import { ADDONS } from '../../addons.ts';
import { diffAgainstBase, diffSnapshot } from '../../diff.ts';
import { openChange } from '../../source/open-source.ts';
import { TeamClone } from '../../source/team-clone.ts';
import { resumeUnits, suspendUnits } from '../../suspend.ts';
import { changesOf, statesOf, textOf, unitOf, useBench } from '../../testing/bench.ts';
import { configMap, configMapPath, deployment, tenant } from '../../testing/objects.ts';
import { rolloutRepository } from '../../testing/rollouts.ts';

const bench = useBench();
const own = (kind, metadata, spec) => ({ apiVersion: 'tenantry.dev/v1alpha1', kind, metadata, spec });
const source = (namespace, spec) => own('Source', { name: 'app', namespace }, spec);
const map = (name, a = '1') => textOf(configMap(name, { a }, { namespace: undefined }));
const release = (name, a = '1') => textOf(own('Release', { name }, { chart: '../../chart', values: { a } }));
const chart = (b) => ({
  'chart/Chart.yaml': { apiVersion: 'v2', name: 'shared', version: '1.0.0' },
  'chart/templates/a.yaml': `{apiVersion: v1, kind: ConfigMap, metadata: {name: {{ .Release.Name }} }, data: {a: "{{ .Values.a }}", b: "${b}"}}`,
});
const dataOf = async (name, namespace) => (await bench.sandbox.get(configMapPath(name, namespace)))?.data;
const RECORDS = '/apis/tenantry.dev/v1alpha1/namespaces/tenantry-system/units';
const TRAILER = 'Remove\n\nTenantry-Prune: confirm';

/** An instance whose sources are asked anew at each sync. */
async function platformWith(name, files) {
  const [host, scratch] = [await startGitHost(), await createTempDirectory('sources')];
  const clones = new Map();
  const repository = await rolloutRepository(bench, files, {
    platform: undefined,
    promptly: (work) => work,
    async fetch(wanted) {
      const access = { url: undefined, network: bench.network };
      const key = fetchKeyOf(wanted);
      clones.set(key, clones.get(key) ?? new TeamClone(wanted, access, join(scratch.path, String(clones.size))));
      return clones.get(key).refresh(repository.cluster);
    },
  });
  onTestFinished(async () => {
    await Promise.all([host.stop(), ...[...clones.values()].map((clone) => clone.close())]);
    await scratch.remove();
  });
  const instance = repository.instance(name);
  /** With the changes of all passes. */
  async function sync(options = {}) {
    instance.reread();
    await instance.reload();
    let [result, changes] = [undefined, []];
    for (const wanted of [options, {}, {}]) {
      result = await instance.pass(wanted);
      changes = [...changes, ...changesOf({ units: [...result.units, ...instance.departed] })].sort();
    }
    return { states: statesOf(result), changes };
  }
  return { ...repository, host, instance, sync, forget: () => clones.forEach((clone) => clone.forget()) };
}

test("a team's files move to a repository of its own, live there as in a directory, and move back", async () => {
  const FILES = {
    'shop.yaml': release('shop'),
    'web.yaml': textOf(deployment('web', {}, {}, { namespace: undefined })),
    'a/a.yaml': map('a'),
    'b/b.yaml': map('b'),
  };
  const inDirectory = (gone = false) =>
    Object.fromEntries(Object.entries(FILES).map(([path, text]) => [`teams/pay/${path}`, gone ? null : text]));
  const { host, instance, sync, commit, cluster, forget, directory } = await platformWith('moving', {
    'tenantry.yaml': { name: 'moving', teams: './teams', prune: { confirmAbove: 1 } },
    'teams/OWNERS': 'approvers: []',
    'pay.yaml': tenant('pay'),
    ...chart('1'),
    ...inDirectory(),
  });
  const { renderer, network } = bench;
  const team = await host.create('pay/app', FILES);
  const [SOURCE, SHOP, A, B] = ['source/pay/app', 'release/pay/shop', 'manifests/@pay/app/a', 'manifests/@pay/app/b'];
  const web = () => bench.sandbox.get('/apis/apps/v1/namespaces/pay/deployments/web');
  await sync();
  const { metadata, spec } = await web();

  host.faults.set('pay/app', (response, { login }) =>
    login === 'bot:word' ? 'pass' : void response.writeHead(401).end(),
  );
  const definition = source('pay', { repo: team.url, secretRef: { name: 'git' } });
  const last = (await instance.snapshot()).catalog.revision;
  await commit({ ...inDirectory(true), 'app.yaml': definition });
  // The preview may not read the repository, and does not fail for that.
  const move = await openChange({ source: directory, base: last, network, clusterOf: async () => cluster });
  const unread = await diffAgainstBase(move, { cluster, renderer }).finally(move.close);
  expect([changesOf(unread), new Set(Object.values(statesOf(unread)))]).toEqual([
    [],
    new Set(['Progressing', 'Ready']),
  ]);
  expect(await sync()).toMatchObject({ changes: [], states: { [SOURCE]: 'Blocked', [SHOP]: 'Blocked' } });
  expect(instance.unit(SOURCE).message).toContain('there is no Secret pay-admin/git');

  const secret = { metadata: { name: 'git' }, stringData: { username: 'bot', password: 'word\n' } };
  await bench.sandbox.request('POST', '/api/v1/namespaces/pay-admin/secrets', secret);
  const moved = await sync();
  expect(moved.changes.filter((change) => !change.startsWith('update'))).toEqual([]);
  expect(Object.keys(moved.states)).toEqual(['manifests/@pay/app', A, B, SHOP, SOURCE, 'tenant/pay']);
  expect(moved.states).toMatchObject({ [SOURCE]: 'Ready', [SHOP]: 'Ready', [A]: 'Ready' });
  expect(instance.unit(SHOP).revision).toBe((await team.git('rev-parse', 'HEAD')).trim());

  // A commit is applied as the team, under a sync number of its own.
  bench.proxy.reset();
  const numberOf = () => instance.view.records.get(A).sync;
  const [before, edit] = [numberOf(), await team.commit('Edit', { 'a/a.yaml': map('a', '2') })];
  expect((await sync()).changes).toEqual(['update ConfigMap a']);
  expect([instance.unit(A).revision, numberOf()]).toEqual([edit, before + 1]);
  const users = bench.proxy.requests(/\/pay\/configmaps\/a/).map(({ headers }) => headers['impersonate-user']);
  expect(new Set(users)).toEqual(new Set(['system:serviceaccount:pay-admin:tenantry-team']));

  // Its own pull request is previewed.
  await team.git('checkout', '-b', 'change');
  const head = await team.commit('Propose', { 'b/b.yaml': map('b', '2') });
  await team.git('checkout', 'main');
  const base = await instance.snapshot();
  const merge = await mergeSourceSnapshot({ base, home: '@pay/app', head });
  expect(changesOf(await diffAgainstBase({ base, merge }, { cluster, renderer }))).toEqual(['update ConfigMap b']);

  await suspendUnits(cluster, 'moving', [SOURCE]);
  await team.commit('Edit', { 'a/a.yaml': map('a', '3'), 'b/b.yaml': null });
  expect((await sync()).changes).toEqual([]);
  expect(instance.unit(A).message).toContain('suspended by');
  await team.commit('Restore', { 'b/b.yaml': map('b') });
  await resumeUnits(cluster, 'moving', [SOURCE]);
  expect((await sync()).changes).toEqual(['update ConfigMap a']);

  // A Source that is no longer read has not been removed, and neither have its units.
  await commit({ 'app.yaml': null, 'hid/app.yaml': definition, 'hid/Chart.yaml': 'name: hid' });
  expect((await sync()).changes).toEqual([]);
  expect(instance.unit(A).message).toContain('is not read');
  await commit({ 'app.yaml': definition, 'hid/app.yaml': null, 'hid/Chart.yaml': null });
  await sync();

  // The last good commit heals. Without one, all stays as it is.
  host.faults.set('pay/app', (response) => void response.writeHead(404).end());
  await instance.snapshot();
  await bench.sandbox.request('DELETE', configMapPath('b', 'pay'));
  const healed = await sync({ verify: true });
  expect(healed).toMatchObject({ changes: ['create ConfigMap b'], states: { [SOURCE]: 'Blocked', [B]: 'Ready' } });
  expect(instance.unit(SOURCE).message).toMatch(/no such repository.* stays in force/);
  forget();
  expect(await sync()).toMatchObject({ changes: [], states: { [B]: 'Blocked', 'tenant/pay': 'Ready' } });
  const plan = await diffSnapshot(await instance.snapshot(), { cluster, renderer });
  expect([changesOf(plan), unitOf(plan, SOURCE).state]).toEqual([[], 'Blocked']);
  host.faults.clear();
  expect(await sync()).toMatchObject({ changes: [], states: { [SOURCE]: 'Ready', [B]: 'Ready', [SHOP]: 'Ready' } });

  // Neither side's trailer confirms what the other removes later.
  await commit({ 'c/c.yaml': configMap('c'), 'd/d.yaml': configMap('d') }, TRAILER);
  await team.commit('Remove', { a: null, b: null });
  expect((await sync()).changes).toEqual(['create ConfigMap c', 'create ConfigMap d']);
  expect(instance.unit(A).message).toContain('nothing is deleted yet');
  await team.commit(TRAILER);
  await commit({ c: null, d: null });
  expect((await sync()).changes).toEqual(['delete ConfigMap a', 'delete ConfigMap b']);
  await commit({
    'c/c.yaml': configMap('c'),
    'd/d.yaml': configMap('d'),
    'app.yaml': source('pay', { ...definition.spec, path: 'elsewhere' }),
  });
  await team.commit(TRAILER, { 'elsewhere/README.md': '' });
  expect((await sync()).changes).toEqual([]);
  expect(instance.unit(SHOP).message).toContain('nothing is deleted yet');

  await commit({ ...inDirectory(), 'app.yaml': null });
  const back = await sync();
  expect(back.changes.filter((change) => !change.startsWith('update'))).toEqual([
    'create ConfigMap a',
    'create ConfigMap b',
  ]);
  expect(Object.keys(back.states).filter((id) => /@|source/.test(id))).toEqual([]);
  expect(await web()).toMatchObject({ metadata: { uid: metadata.uid } });
  expect((await web()).spec).toEqual(spec);

  // A change to the platform is previewed with the repository that it adds, unless that is on a new host.
  const elsewhere = await startGitHost();
  onTestFinished(() => elsewhere.stop());
  const [more, foreign] = [
    await host.create('pay/more', { 'e.yaml': map('e') }),
    await elsewhere.create('pay/far', {}),
  ];
  const named = (name, spec) => own('Source', { name, namespace: 'pay' }, spec);
  const known = await commit({ 'known.yaml': named('known', { repo: team.url, path: 'elsewhere' }) });
  await commit({
    'new.yaml': [named('more', { repo: more.url }), named('far', { repo: foreign.url, secretRef: { name: 'git' } })],
  });
  const change = await openChange({ source: directory, base: known, network, clusterOf: async () => cluster });
  const preview = await diffAgainstBase(change, { cluster, renderer }).finally(change.close);
  expect(changesOf(preview)).toEqual(['create ConfigMap e']);
  expect(preview.diagnostics).toMatchObject([{ code: 'source-not-read', severity: 'warning' }]);
  expect(elsewhere.requests).toEqual([]);
});

test("a team's commit waits for a freeze and for no wave, and the platform's change to its units goes in waves", async () => {
  const settings = (rest = {}) => ({
    'tenantry.yaml': { name: 'waves', rollout: { waves: [1], soak: '1h' }, ...rest },
  });
  const { host, instance, sync, commit, skip } = await platformWith('waves', {
    ...settings(),
    'web.yaml': tenant('web'),
    ...chart('1'),
  });
  const both = (a) => ({ 'one.yaml': release('one', a), 'two.yaml': release('two', a) });
  const values = async (key) => [(await dataOf('one', 'web'))?.[key], (await dataOf('two', 'web'))?.[key]].sort();
  const team = await host.create('web/app', both('1'));
  await sync();
  await commit({ 'app.yaml': source('web', { repo: team.url }) });
  await sync();

  // As an earlier release has recorded a tenant that has a team.
  const { catalog } = await instance.snapshot();
  const { digest } = catalog.units.get('tenant/web');
  const { teams } = await buildDesiredState(await instance.snapshot(), {
    addons: ADDONS,
    charts: new ChartRenders(bench.renderer),
    isDue: () => false,
  });
  const { grantDigest } = teams.admit(catalog.units.get('tenant/web'));
  const { items } = await bench.sandbox.get(RECORDS);
  const record = items.find(({ status }) => status.sourceDigest === digest);
  await bench.sandbox.request('PUT', `${RECORDS}/${record.metadata.name}`, {
    ...record,
    status: { ...record.status, sourceDigest: grantDigest },
  });

  await team.commit('Edit', both('2'));
  await sync();
  expect([await values('a'), instance.rollouts]).toEqual([['2', '2'], []]);

  expect(instance.view.records.get('tenant/web').sourceDigest).toBe(digest);

  await commit(chart('2'));
  await sync();
  expect(await values('b')).toEqual(['1', '2']);
  for (let wave = 0; wave < 2; wave++) {
    skip(3_700_000);
    await sync();
  }
  expect([await values('b'), instance.rollouts]).toEqual([['2', '2'], []]);

  await commit(settings({ freeze: [{ schedule: '0 0 * * *', duration: '2d' }] }));
  const frozen = await team.commit('Edit', both('3'));
  instance.restart();
  await bench.sandbox.request('DELETE', configMapPath('one', 'web'));
  expect(await sync({ verify: true })).toMatchObject({
    changes: ['create ConfigMap one'],
    states: { 'release/web/two': 'Waiting' },
  });
  expect(await values('a')).toEqual(['2', '2']);
  expect(instance.rollouts).toMatchObject([{ commits: [frozen], source: '@web/app' }]);
  await instance.promote();
  await sync();
  expect(await values('a')).toEqual(['3', '3']);

  // Its units go as a directory's do, and then the grant.
  await commit({ ...settings({ rollout: undefined }), 'app.yaml': null });
  const { changes, states } = await sync();
  expect(changes).toEqual(
    expect.arrayContaining(['delete ConfigMap one', 'delete ConfigMap two', 'delete Role tenantry-team']),
  );
  expect(states).toEqual({ 'tenant/web': 'Ready' });
});

test("a release that the platform moves to a team's new repository stays until that has been read", async () => {
  const values = { chart: './chart', values: { a: '1' } };
  const workload = textOf(deployment('web', {}, {}, { namespace: undefined }));
  const { host, instance, sync, commit } = await platformWith('handing', {
    'tenantry.yaml': { name: 'handing' },
    'post.yaml': tenant('post'),
    'mail.yaml': own('Release', { name: 'mail', namespace: 'post' }, values),
    ...chart('1'),
    'chart/templates/web.yaml': workload,
  });
  await sync();
  const team = await host.create('post/app', { 'mail.yaml': release('mail') });
  host.faults.set('post/app', (response) => void response.writeHead(404).end());
  await commit({ 'mail.yaml': null, 'app.yaml': source('post', { repo: team.url }) });
  const deletions = async () => (await sync()).changes.filter((change) => change.startsWith('delete'));
  expect(await deletions()).toEqual([]);
  expect(instance.unit('release/post/mail').message).toContain('source/post/app has not been read yet');
  host.faults.clear();
  expect(await deletions()).toEqual([]);
  expect(instance.view.records.get('release/post/mail').team).toBe('post');
});

test('a preview has a login only for a repository that its base reads with that login', async () => {
  const host = await startGitHost();
  onTestFinished(() => host.stop());
  const urls = {};
  for (const name of ['known', 'open', 'closed', 'theirs']) {
    const { url, git } = await host.create(`ops/${name}`, { 'a.yaml': map(name) });
    await git('tag', 'v1');
    urls[name] = url;
    if (name !== 'open')
      host.faults.set(`ops/${name}`, (response, { login }) => (login ? 'pass' : void response.writeHead(401).end()));
  }
  const named = (name, spec) => own('Source', { name, namespace: 'shy' }, { repo: urls[name], ...spec });
  const platform = await host.create('ops/platform', {
    'tenantry.yaml': 'name: logins',
    'shy.yaml': textOf(tenant('shy')),
    'known.yaml': textOf(named('known', { tag: 'v0' })),
  });
  await platform.git('checkout', '-b', 'change');
  await platform.commit('Propose', {
    'known.yaml': textOf(named('known', { tag: 'v1' })),
    'new.yaml': textOf([named('open'), named('closed'), named('theirs', { secretRef: { name: 'git' } })]),
  });
  const { network, renderer } = bench;
  const cluster = { client: { get: async () => ({ data: { password: btoa('word') } }) } };
  const options = { source: platform.url, token: 'ours', network, clusterOf: async () => cluster };
  const change = await openChange({ ...options, base: 'main', ref: 'change' });
  const preview = await diffAgainstBase(change, { renderer }).finally(change.close);
  expect(changesOf(preview).filter((each) => each.includes('ConfigMap'))).toEqual([
    'create ConfigMap known',
    'create ConfigMap open',
  ]);
  const unread = { code: 'source-not-read', severity: 'warning', message: expect.stringContaining('after the merge') };
  expect(preview.diagnostics.filter(({ file }) => file === 'new.yaml')).toMatchObject([unread, unread]);
  const withLogin = host.requests.filter(({ login }) => login).map(({ repository }) => repository);
  expect(new Set(withLogin)).toEqual(new Set(['ops/platform', 'ops/known']));
});
