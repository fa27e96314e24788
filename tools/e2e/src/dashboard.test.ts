import { dirname, join } from 'node:path';
import { eventually, freePort, startSandbox, writeContexts } from '@tenantry/sandbox';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { expectAccessible, launchChromium, openTab, shows, textsOf } from './testing/browser.ts';
import { BUNDLE } from './testing/cli.ts';
import { instanceFile } from './testing/fleet.ts';
import { createPeople, createReviewedProject } from './testing/pulls.ts';
import { configMap, definition, tenant } from './testing/service.ts';

const TOKEN = 'the-token-of-this-dashboard';
const MARKUP = '<img src=x><b>bold</b>';
const PLAY = `apiVersion: tenantry.dev/v1alpha1
kind: Play
metadata: { name: greet, namespace: default }
spec: { playbook: ./greet.yml }
`;
const PLAYBOOK = `- hosts: localhost
  gather_facts: false
  tasks:
    - name: Greet ${MARKUP}
      ansible.builtin.debug: { msg: hello }
`;
const WITH_NO_SUCH_FLAVOR = `apiVersion: miscscripts.pnnl.gov/v1beta1
kind: TenantNamespace
metadata:
  name: ledger
spec:
  flavorRef:
    name: enormous
`;

let browser, sandbox, people;
// The browser may have to be downloaded first.
beforeAll(async () => {
  [browser, sandbox] = await Promise.all([launchChromium(), startSandbox()]);
  people = await createPeople(sandbox);
}, 600_000);
afterAll(() => Promise.all([browser.close(), sandbox.stop()]));

const rows = (page) => page.getByRole('region', { name: 'Units' }).getByRole('link');
const names = (page) => rows(page).locator('.unit-name');
const card = (page, name) => page.getByRole('region', { name });
const focused = (page) => page.locator(':focus');
const banner = (page) => page.getByRole('banner');
async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

test('a visitor signs in, and follows a real service', async () => {
  const project = await createReviewedProject(
    sandbox,
    people,
    { name: 'shown' },
    {
      'tenants/payments.json': tenant('payments', 4),
      'tenants/search.json': tenant('search', 4),
      'plays/play.yaml': PLAY,
      'plays/greet.yml': PLAYBOOK,
    },
  );
  const port = await freePort();
  const env = { TENANTRY_DASHBOARD_TOKEN: TOKEN, TENANTRY_PUBLIC_URL: `http://127.0.0.1:${port}` };
  const service = await project.start(['serve'], env, port);
  await service.ready();
  const { page, errors } = await openTab(browser);

  await page.goto(service.url);
  await signIn(page);
  await textsOf(rows(page)).toEqual(
    ['play/default/greet', 'tenant/payments', 'tenant/search'].map((id) => expect.stringContaining(`Ready ${id}`)),
  );
  await shows(card(page, 'Revision'), `Synced ${project.first.slice(0, 7)} Start`);

  await seePush(page, project);
  await filterAndSearch(page);
  await seeErrorByKeyboard(page);
  await seeQuota(page, sandbox.cluster);
  await seeTimeLeft(page);
  await seePlay(page);
  await followPullRequest(page, project);

  // Frozen, it keeps its connections open.
  service.signal('SIGSTOP');
  await shows(banner(page), 'Reconnecting').finally(() => service.stop('SIGKILL'));
  await shows(page.getByRole('main'), 'This may be out of date', 'ResourceQuota payments/payments');
  const restarted = await project.start(['serve'], env, port);
  await shows(banner(page), 'Live');

  const cookie = (await page.context().cookies()).map(({ name, value }) => `${name}=${value}`).join('; ');
  const statusWithCopy = async () => (await fetch(`${restarted.url}/api/v1/fleet`, { headers: { cookie } })).status;
  expect(await statusWithCopy()).toBe(200);
  await page.getByRole('button', { name: 'Sign out' }).click();
  await textsOf(page.getByRole('heading')).toEqual(['Sign in']);
  expect(await page.content()).not.toContain('payments');
  expect(errors).toEqual([]);
  expect(await statusWithCopy()).toBe(401);
  await restarted.stop();
  await (await project.start(['serve'], env, port)).ready();
  expect(await statusWithCopy()).toBe(401);
});

async function signIn(page) {
  await page.getByLabel('Token').fill('not-the-token');
  await press(page, 'Enter');
  await shows(page.getByRole('alert'), 'That is not the token');
  await page.getByLabel('Token').fill(TOKEN);
  await press(page, 'Enter');
  await shows(banner(page), 'shown', 'Live');
  await textsOf(focused(page)).toEqual(['Fleet']);
}

async function seePush(page, project) {
  // Without its timer, the page can learn of the push only from the event stream.
  await page.evaluate('for (let id = setTimeout(() => {}); id > 0; id--) clearInterval(id)');
  await project.push('Retire search', { 'tenants/search.json': null });
  await shows(rows(page).first(), 'Retiring tenant/search 23h 5');
  await project.push(`Add ${MARKUP}`, { 'tenants/ledger.yaml': WITH_NO_SUCH_FLAVOR });
  await shows(card(page, 'Revision'), `Add ${MARKUP}`);
  await textsOf(names(page)).toEqual(['tenant/ledger', 'tenant/search', 'play/default/greet', 'tenant/payments']);
  await shows(page.getByRole('group'), 'All units 4 Failed 0 Blocked 1 Progressing 0 Waiting 0 Retiring 1 Ready 2');
  await shows(card(page, 'Revision'), 'Partly synced: 1 blocked');
  await shows(card(page, 'Repository'), '1 error', 'tenants/ledger.yaml:');
  await expectAccessible(page);
}

async function filterAndSearch(page) {
  for (const [query, id] of [
    ['payments-admin', 'tenant/payments'],
    ['plays/play.yaml', 'play/default/greet'],
  ]) {
    await page.getByRole('searchbox').fill(query);
    await textsOf(names(page)).toEqual([id]);
  }
  await page.getByRole('searchbox').fill('');
  await page.getByRole('button', { name: 'Ready' }).click();
  await textsOf(names(page)).toEqual(['play/default/greet', 'tenant/payments']);
  await page.getByLabel('Kind').selectOption('Tenants');
  await textsOf(names(page)).toEqual(['tenant/payments']);
  await page.getByRole('searchbox').fill('PAY');
  expect(await page.evaluate('location.hash')).toBe('#/?q=PAY&state=Ready&kind=tenant');

  await page.reload();
  await textsOf(names(page)).toEqual(['tenant/payments']);
  await press(page, 'Tab');
  await textsOf(focused(page)).toEqual(['Skip to content']);
  await press(page, 'Enter');
  expect(await focused(page).getAttribute('id')).toBe('content');
  await press(page, '/', 'j', 'k');
  expect(await page.getByRole('searchbox').inputValue()).toBe('jk');
  await page.getByRole('button', { name: 'Clear the filters' }).click();
}

async function seeErrorByKeyboard(page) {
  await press(page, 'ArrowDown', 'j', 'ArrowDown', 'k');
  await shows(focused(page), 'tenant/search');
  await press(page, 'ArrowUp', 'Enter');
  await textsOf(focused(page).and(page.getByRole('heading'))).toEqual(['tenant/ledger']);
  expect(await page.title()).toBe('tenant/ledger · Tenantry');
  await shows(card(page, 'Problems'), 'tenants/ledger.yaml:7', 'enormous');
  await textsOf(page.locator('mark')).toEqual(['name: enormous']);
  expect(await card(page, 'Problems').getByRole('link').getAttribute('href')).toMatch(/ledger\.yaml.*#L7$/);
  await page.goBack();
  await shows(focused(page), 'Blocked tenant/ledger');
}

async function seeQuota(page, cluster) {
  const pod = { metadata: { name: 'web' }, spec: { containers: [{ name: 'web', image: 'web' }] } };
  await eventually(async () => {
    expect((await cluster.request('POST', '/api/v1/namespaces/payments/pods', pod)).status).toBe(201);
  });
  await rows(page).filter({ hasText: 'tenant/payments' }).click();
  await shows(card(page, 'Quota of payments'), 'pods 1 of 4 25%');
  expect(await page.getByRole('meter', { name: 'pods' }).getAttribute('value')).toBe('0.25');
  await shows(card(page, 'Objects'), 'Healthy ResourceQuota payments/payments');
  await shows(card(page, 'History'), 'Ready', 'Start');

  const background = () => page.evaluate('getComputedStyle(document.documentElement).backgroundColor');
  const light = await background();
  await page.getByRole('button', { name: 'Switch to the dark theme' }).click();
  await page.reload();
  await shows(card(page, 'Quota of payments'), '25%');
  expect([light, await background()]).toEqual(['rgb(247, 248, 250)', 'rgb(14, 16, 21)']);
  await expectAccessible(page);
}

async function seeTimeLeft(page) {
  await page.goto(new URL('#/units/tenant/search', page.url()).href);
  await textsOf(page.getByRole('timer')).toEqual([expect.stringMatching(/^23h 5\dm \d+s left$/)]);
  await textsOf(page.getByRole('timer')).not.toEqual([await page.getByRole('timer').innerText()]);
}

async function seePlay(page) {
  await page.goto(new URL('#/units/play/default/greet', page.url()).href);
  await shows(card(page, 'Latest run'), 'Succeeded 1 ok');
  await shows(page.getByRole('group', { name: 'Output' }), `Greet ${MARKUP}`);
  await page.goto(new URL('#/units/tenant/nobody', page.url()).href);
  await shows(page.getByRole('alert'), 'Not found');
}

async function followPullRequest(page, project) {
  const changes = { 'tenants/payments.json': tenant('payments', 8), 'notes/map.json': configMap('note', MARKUP) };
  const pull = await project.propose('grow', [changes]);
  const link = /\((http:[^)]+#\/pulls\/\d+)\)/.exec(await pull.shows('preview', '#/pulls/'))[1];
  await pull.previewStatus({ status: 'success', target_url: link });

  await page.getByRole('link', { name: 'Fleet' }).click();
  await shows(card(page, 'Pull requests'), 'Passes', 'Change grow');
  await page.goto('about:blank');
  await page.goto(link);
  await shows(page.getByRole('main'), 'Change grow #1', '- pods: "4" + pods: "8"', MARKUP);
  expect(await page.locator('main img, main b').count()).toBe(0);
  await expectAccessible(page);

  await pull.merge('merge');
  await shows(page.getByRole('main'), 'Merged and applied', 'Applied and healthy');
  expect(await pull.shows('preview', '**Merged.**')).not.toContain('merging is up to you');
}

test('several instances open on the fleet, where a change soaks in one and a later one halts', async () => {
  const flavor = (spec) => ({ 'common/flavor.json': definition('TenantNamespaceFlavor', 'small', spec) });
  const small = (instance, name) => ({
    [`clusters/${instance}/${name}.json`]: definition('TenantNamespace', name, { flavorRef: { name: 'small' } }),
  });
  const project = await createReviewedProject(
    sandbox,
    people,
    { name: 'down,prod,staging' },
    {
      'tenantry.yaml': null,
      ...flavor({ quota: { pods: 10 } }),
      ...instanceFile('staging', { rollback: { after: '1s' } }),
      ...instanceFile('prod', { rollout: { after: ['staging'], waves: [1], soak: '1h' } }),
      ...instanceFile('down', { rollout: { after: ['prod'] } }),
      ...small('staging', 'trial'),
      ...small('prod', 'shop'),
      ...small('prod', 'bank'),
      ...small('prod', 'post'),
    },
  );
  // Two share the one API server, and the third has none.
  const { productKubeconfig } = sandbox.cluster;
  const port = await freePort();
  const env = {
    KUBECONFIG: await writeContexts(project.home, { staging: productKubeconfig, prod: productKubeconfig }),
    TENANTRY_PUBLIC_URL: `http://127.0.0.1:${port}`,
  };
  const args = ['serve', '--all', '--path', 'clusters', '--confirm-target', '--poll', '300ms'];
  const service = await project.start(args, env, port);
  await service.logged({ msg: 'synced', instance: 'prod' });
  const { page, errors } = await openTab(browser);
  const asked = [];
  page.on('request', (request) => asked.push(new URL(request.url()).pathname));
  const clusters = page.getByRole('list', { name: 'Clusters' }).getByRole('listitem');

  await page.goto(service.url);
  await textsOf(clusters).toEqual([
    `staging Synced ${project.first.slice(0, 7)} Start 1 ready`,
    `prod Synced ${project.first.slice(0, 7)} Start 3 ready after staging`,
    expect.stringMatching(/^down Not reachable .*kubeconfig.* after prod$/),
  ]);

  const pull = await project.propose('raise', [flavor({ quota: { pods: 20 } })]);
  await page.getByRole('link', { name: 'Change raise' }).click();
  await shows(card(page, 'Clusters'), 'staging Passes 1 to update', 'prod Passes 3 to update');
  await shows(card(page, 'Clusters'), '2 waves after staging', 'down No preview');
  await shows(page.getByRole('main'), 'Pending');
  await card(page, 'Clusters').getByRole('link', { name: /^prod/ }).click();
  await shows(
    page.getByRole('main'),
    'In prod',
    'Rollout after the merge Wave 1',
    'Wave 2 2 units',
    'ResourceQuota shop/shop',
  );
  await expectAccessible(page);

  await page.getByRole('link', { name: 'Fleet' }).click();
  const commit = await pull.merge('merge');
  const rollout = card(page, `Rollout of ${commit.slice(0, 7)}`);
  await shows(rollout, 'prod Wave 1 Soaking', 'Wave 2 Waiting 2 units', 'staging Nothing left to roll out');
  await textsOf(rollout.getByRole('timer')).toEqual([expect.stringMatching(/^5\dm \d+s left$/)]);
  await expectAccessible(page);
  expect(asked).not.toContain('/api/v1/fleet');
  await eventually(async () => {
    const links = (await project.host.statuses(project.first)).map((status) => status.target_url);
    expect(links).toContain(`${service.url}/#/instances/prod/`);
  });

  await rollout.getByRole('link', { name: 'Wave 2' }).click();
  await textsOf(focused(page)).toEqual(['prod']);
  await textsOf(rows(page)).toEqual([expect.stringMatching(/^Waiting/), expect.stringMatching(/^Waiting/)]);
  await expectAccessible(page);
  const id = await names(page).first().innerText();
  await press(page, 'j', 'Enter');
  await shows(
    page.getByRole('main'),
    'waiting for wave 2',
    `keeps its version of ${project.first.slice(0, 7)}`,
    'is in wave 2',
  );
  await page.goto(`${service.url}/#/units/${id}`);
  await card(page, 'In which cluster?').getByRole('link', { name: 'prod' }).click();
  await page.getByRole('main').getByRole('link', { name: 'prod', exact: true }).click();
  await banner(page).getByRole('button', { name: 'prod' }).focus();
  await press(page, 'Enter', 'Tab', 'Tab', 'Enter');
  await textsOf(names(page)).toEqual(['tenant/trial']);

  await page.getByRole('link', { name: 'Tenantry' }).click();
  const limits = [{ type: 'Container', min: { cpu: 2 }, max: { cpu: 1 } }];
  const bad = await project.pushToMain(`Break ${MARKUP}`, flavor({ limitRange: { limits } }));
  await shows(
    card(page, `Rollout of ${bad.slice(0, 7)}`),
    MARKUP,
    'staging Wave 1 Halted',
    '/revert',
    'Waiting for staging, which is Halted',
  );
  await shows(clusters.first(), 'staging Halted');
  expect(await page.locator('main img, main b').count()).toBe(0);
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.setViewportSize({ width: 320, height: 700 });
  await page.getByRole('button', { name: 'Switch to the light theme' }).waitFor();
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(320);
  await expectAccessible(page);
  expect(errors).toEqual([]);
});

/** The built pages under a path prefix, with the API's answers made up. No request leaves the browser. */
async function openWithAnswers(answers) {
  const { page, errors } = await openTab(browser);
  const base = `http://127.0.0.1:${await freePort()}/tools/tenantry/`;
  await page.route('**/*', (route) => {
    const path = route.request().url().replace(base, '');
    if (!path.startsWith('api/v1/')) return route.fulfill({ path: join(dirname(BUNDLE), 'web', path || 'index.html') });
    // The stream stays unanswered.
    if (path === 'api/v1/events') return undefined;
    const json = { instances: ONE_INSTANCE, ...answers }[path.slice('api/v1/'.length)] ?? {
      error: 'not-found',
      message: path,
    };
    return route.fulfill({ json, status: json.error ? 503 : 200 });
  });
  return { page, errors, base };
}

const IDS = Array.from({ length: 1000 }, (_, index) => `tenant/team-${String(index).padStart(3, '0')}`);
const ONE_INSTANCE = { instances: [{ name: 'large', problems: [], rollouts: [] }] };
const FLEET = {
  instance: 'large',
  branch: 'main',
  repository: 'file:///platform.git',
  problems: ['no worker serves the apply queue'],
  diagnostics: [],
  counts: { Ready: 999, Progressing: 0, Waiting: 0, Blocked: 0, Failed: 1, Retiring: 0 },
  units: IDS.map((id) => ({ id, type: 'tenant', state: 'Ready', message: '', objectCount: 7 })),
  rollouts: [],
  pulls: [],
};

test('of 1,000 units only those in view are drawn, and each can be reached', async () => {
  const units = FLEET.units.with(500, { ...FLEET.units[500], state: 'Failed', message: MARKUP });
  const answers = { fleet: { ...FLEET, units } };
  const { page, errors, base } = await openWithAnswers(answers);
  await page.goto(base);
  await shows(rows(page).first(), `Failed tenant/team-500 ${MARKUP}`);
  await shows(page.getByRole('alert'), 'no worker serves the apply queue');
  expect(await rows(page).count()).toBeLessThan(40);
  expect(await page.locator('a[href^="file:"]').count()).toBe(0);

  await press(page, 'j', 'End', 'k', 'Enter');
  await textsOf(focused(page)).toEqual(['tenant/team-998']);
  await page.goBack();
  await shows(focused(page), 'Ready tenant/team-998');
  await shows(names(page), 'tenant/team-990');
  expect(await rows(page).count()).toBeLessThan(40);
  await page.getByRole('searchbox').fill('team-12');
  await textsOf(names(page)).toEqual(IDS.slice(120, 130));

  await page.setViewportSize({ width: 320, height: 700 });
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(320);
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.getByRole('button', { name: 'Switch to the light theme' }).waitFor();

  answers.instances = { error: 'standby', message: 'watcher-a leads' };
  await page.reload();
  await shows(page.getByRole('alert'), 'This watcher is on standby watcher-a leads');
  answers.instances = ONE_INSTANCE;
  answers.fleet = { ...FLEET, units: [] };
  await page.reload();
  await shows(card(page, 'Units'), 'No units yet');
  expect(errors).toEqual([]);
});

test("a workload's pods are asked for only once it is opened", async () => {
  const time = '2030-01-01T00:00:00Z';
  const web = {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    namespace: 'a',
    name: 'web',
    health: 'failed',
    hasPods: true,
  };
  const lists = { rollouts: [], diagnostics: [], quotas: [], history: [], dependsOn: [], neededBy: [] };
  const events = [{ isWarning: true, reason: 'BackOff', message: MARKUP, count: 6, time }];
  const counts = { ready: 0, containers: 1, restarts: 4 };
  const pod = { name: 'web-1', state: 'CrashLoopBackOff', health: 'failed', ...counts, createdAt: time, events };
  const { page, errors, base } = await openWithAnswers({
    fleet: FLEET,
    'unit?id=web': { id: 'web', state: 'Failed', message: '', objects: [web], ...lists },
    'pods?id=web&kind=Deployment&namespace=a&name=web': { pods: [pod], total: 1, events: [] },
  });
  const asked = [];
  page.on('request', (request) => request.url().includes('/pods?') && asked.push(request));
  await page.goto(`${base}#/units/web`);
  await shows(card(page, 'Objects'), 'a/web');
  expect(asked).toEqual([]);

  await page.getByRole('button', { name: 'Pods of Deployment a/web' }).click();
  await shows(page.getByRole('group', { name: 'Pod web-1' }), 'CrashLoopBackOff', '4 restarts', MARKUP, '6 times');
  await expectAccessible(page);
  await page.setViewportSize({ width: 320, height: 700 });
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBeLessThanOrEqual(320);
  expect(errors).toEqual([]);
});

test('a diff of 1,000 units starts with its deletions, and can be searched and folded', async () => {
  const update = { action: 'update', apiVersion: 'v1', kind: 'ResourceQuota', diff: ['-pods: 1', '+pods: 2'] };
  const removal = { ...update, action: 'delete', kind: 'Namespace', loses: 'everything in it', diff: [] };
  const units = IDS.map((id, index) => {
    const changes = [{ ...(index === 900 ? removal : update), name: id.replace('tenant/', '') }];
    return { id, state: 'Ready', message: '', changes };
  });
  const preview = { base: 'a', time: '2030-01-01T00:00:00Z', headline: 'Large', conflicts: [], diagnostics: [], units };
  const pull = { number: 7, title: 'Grow', author: 'a', url: '', head: 'b', status: 'success', summary: '', preview };
  const { page, errors, base } = await openWithAnswers({ fleet: FLEET, 'pulls/7': pull });
  const [drawn, added] = [page.locator('.unit-name'), page.getByText('pods: 2')];
  await page.goto(`${base}#/pulls/7`);
  await shows(page.getByRole('main'), 'Merging deletes 1 object at once Namespace team-900: loses everything in it');
  await textsOf(drawn).toEqual([IDS[900], ...IDS.slice(0, 24)]);

  await page.getByRole('button', { name: 'Fold all' }).click();
  await page.getByRole('button', { name: 'Show 50 more' }).click();
  await textsOf(drawn).toHaveLength(75);
  expect(await added.count()).toBe(0);
  await page.getByRole('searchbox').fill('quota 999');
  await textsOf(drawn).toEqual([IDS[999]]);
  await drawn.click();
  await textsOf(added).toHaveLength(1);
  expect(errors).toEqual([]);
});
