import { pullPath, unitPath } from '@tenantry/api';
import { freePort, startSandbox } from '@tenantry/sandbox';
import { expect, onTestFinished, test } from 'vitest';
import { createPeople, createReviewedProject } from './testing/pulls.ts';
import { tenant } from './testing/service.ts';
import { startSignInProxy } from './testing/sign-in.ts';

const SETTINGS = { name: 'teams', teams: './teams', pullRequests: { autoMerge: true }, prune: { confirmAbove: 1 } };
const GROUPS = { payer: ['staff', 'foo.pay.admin'], rival: ['foo.rival.admin'], sre: ['platform'], stranger: [] };
const WEB = 'manifests/@pay/app/deploy/web';

const map = (name, value = '') =>
  JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data: { value } });
const source = (name, namespace, spec) =>
  JSON.stringify({ apiVersion: 'tenantry.dev/v1alpha1', kind: 'Source', metadata: { name, namespace }, spec });

test('a team reviews, merges and opens a revert in its own repository, and sees only its own behind oauth2-proxy', async () => {
  const sandbox = await startSandbox();
  onTestFinished(() => sandbox.stop());
  const { gitea, cluster } = sandbox;
  const people = { ...(await createPeople(sandbox)), lead: await gitea.createUser('lead') };
  const { approver, lead } = people;
  // Each gets a tenantry.yaml too, which counts for nothing in a team's repository.
  const repositoryOf = (files) => createReviewedProject(sandbox, people, SETTINGS, files);
  const [app, far] = await Promise.all([
    repositoryOf({
      OWNERS: 'approvers: [lead]',
      ...Object.fromEntries(['web', 'old', 'older'].map((name) => [`deploy/${name}/a.json`, map(name, 'first')])),
    }),
    repositoryOf({ 'deploy/a.json': map('rival-far') }),
  ]);
  // The same server, under a name that is not the platform's host.
  const elsewhere = far.repository.url.replace('127.0.0.1', 'localhost');
  const login = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'git', namespace: 'rival-admin' } };
  const platform = await repositoryOf({
    'pay.json': tenant('pay', 5),
    'rival.json': tenant('rival', 5),
    'app.json': source('app', 'pay', { repo: app.repository.url, path: 'deploy' }),
    'far.json': source('far', 'rival', { repo: elsewhere, path: 'deploy', secretRef: { name: 'git' } }),
    'login/a.json': JSON.stringify({ ...login, stringData: { username: 'lead', password: lead.token } }),
    'teams/rival/a.json': map('rival'),
    'teams/rival/broken.yaml': 'a: [',
  });
  const port = await freePort();
  const proxy = await startSignInProxy(port, GROUPS);
  const env = { ...proxy.env, TENANTRY_PROXY_ADMIN_GROUPS: 'platform', TENANTRY_PUBLIC_URL: proxy.url };
  const service = await platform.start(['serve'], env, port);
  const valueOf = async (name) => (await cluster.get(`/api/v1/namespaces/pay/configmaps/${name}`))?.data.value;
  await service.waitUntil(async () => expect(await valueOf('web')).toBe('first'));

  const files = { 'deploy/web/a.json': map('web', 'second'), 'deploy/old/a.json': null, 'deploy/older/a.json': null };
  const [change, ofRival, ofPlatform] = await Promise.all([
    app.propose('change', [files]),
    far.propose('rival', [{ 'deploy/a.json': map('rival-far', 'changed') }]),
    platform.propose('quota', [{ 'pay.json': tenant('pay', 6) }]),
  ]);
  const code = await app.propose('code', [{ 'main.go': 'package main' }]);
  await code.say(lead, '/lgtm\n/approve');
  const forgePort = new URL(elsewhere).port;
  const repository = `127.0.0.1:${forgePort}/${app.repository.owner}/${app.repository.name}`;
  const page = `${proxy.url}/#/repositories/${repository.replace(':', '%3A')}/pulls/${change.number}`;
  await change.shows('preview', 'second', '`/approve` from lead', '`/confirm-prune`', page);
  await code.previewStatus({ status: 'success', description: 'No unit is affected' });
  await ofPlatform.shows('preview', 'pods');
  await ofRival.shows('preview', 'changed');
  const [{ user }] = await far.api('GET', `/issues/${ofRival.number}/comments`);
  expect(user.login).toBe('lead');

  await seeOwn(proxy, {
    repository,
    change,
    app,
    far: `localhost:${forgePort}/${far.repository.owner}/${far.repository.name}`,
  });

  await change.say(approver, '/approve');
  await change.shows('reply', '`/approve` from approver is refused');
  await change.say(lead, '/lgtm\n/approve\n/confirm-prune');
  const merged = await change.merged();
  await app.commitStatus(merged, 'apply', { status: 'success' });
  await change.shows('result', WEB);
  expect([await valueOf('web'), await valueOf('old')]).toEqual(['second', undefined]);

  await change.say(lead, '/promote\n/revert');
  await change.shows('reply', "only the platform's approvers");
  await change.shows('reply', 'to revert this');
  const revert = app.pull(code.number + 1);
  await revert.shows('preview', 'first');

  expect([await code.ours(''), (await code.read()).mergedAs]).toEqual([[], undefined]);
  expect([...(await change.ours('')), ...(await revert.ours(''))].join()).not.toMatch(/rival|tenant\/|broken/);
});

async function seeOwn(proxy, { repository, change, far, app }) {
  const [payer, rival, sre, stranger] = await Promise.all(Object.keys(GROUPS).map((name) => proxy.signIn(name)));
  const forged = { 'x-forwarded-groups': 'platform', x_forwarded_groups: 'platform', 'x-forwarded-email': 'sre' };
  const json = async (ask, path) => (await ask(path, forged)).json();

  const fleet = await json(payer, 'api/v1/fleet');
  const own = ['old', 'older', 'web'].map((name) => `manifests/@pay/app/deploy/${name}`);
  expect(fleet.units.map(({ id }) => id)).toEqual([...own, 'source/pay/app', 'tenant/pay']);
  expect(fleet.pulls.map(({ title }) => title)).toEqual(['Change quota', 'Change code', 'Change change']);
  expect(JSON.stringify([fleet, await json(payer, 'api/v1/instances')])).not.toContain('rival');
  expect(await json(payer, 'api/v1/session')).toEqual({ via: 'proxy', user: 'payer@example.org', tenants: ['pay'] });
  const forge = app.repository.url.replace(/\.git$/, '');
  expect(await json(payer, unitPath(WEB))).toMatchObject({
    source: { url: expect.stringContaining(`${forge}/src/commit/${app.first}/deploy/web/a.json`), excerpt: {} },
    history: [{ revision: { subject: 'Start', url: `${forge}/commit/${app.first}` } }],
  });

  const diff = pullPath(change.number, repository);
  expect((await json(payer, diff)).preview).toMatchObject({ base: app.first, units: own.map((id) => ({ id })) });
  const statuses = (path) =>
    Promise.all([payer, rival, sre, stranger].map(async (ask) => (await ask(path, forged)).status));
  expect(await statuses(diff)).toEqual([200, 404, 200, 403]);
  expect(await statuses(pullPath(1, far))).toEqual([404, 200, 200, 403]);
  expect(await statuses(unitPath('manifests/teams/rival'))).toEqual([404, 200, 200, 403]);
  expect(await statuses(unitPath('manifests/login'))).toEqual([404, 404, 200, 403]);
  expect(await statuses('metrics')).toEqual([403, 403, 200, 403]);

  const stream = (await payer('api/v1/events')).body.getReader();
  expect(Buffer.from((await stream.read()).value).toString()).toContain('data: {}');
  await stream.cancel();
  expect((await fetch(`${proxy.url}/api/v1/fleet`, { headers: forged })).status).toBe(401);
  expect(await (await fetch(`${proxy.url}/webhook`, { method: 'POST' })).text()).toContain('TENANTRY_WEBHOOK_SECRET');
}
