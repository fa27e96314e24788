import { API_PATHS, ofInstance, pullInstancesPath, pullPath, unitPath } from '@tenantry/api';
import { expect, test, vi } from 'vitest';
import { COMMIT, recordOf, rolloutRecordOf, startDashboard, treeOf } from './testing/leader.ts';

const IDS = Array.from({ length: 500 }, (_, index) => `tenant/t${index}`);
const WAVES = [IDS.slice(0, 1), IDS.slice(1, 51), IDS.slice(51)];

function follow({ overview }, { after = [], followers = [] } = {}) {
  const rollout = { after: after.map((name) => ({ name })), followers: followers.map((name) => ({ name })) };
  const catalog = { revision: COMMIT, instance: { rollout }, units: new Map(), diagnostics: [], unreadable: [] };
  overview.tipChanged({ tree: treeOf({}), catalog }, false);
  overview.passEnded({ result: { revision: COMMIT } });
}

test('instances come in the order of `after`, even one that cannot be reached', async () => {
  const prod = await startDashboard();
  prod.add('down', { reachable: false }).standing.problems = ['no answer with seal-key'];
  follow(prod.add('staging'), { followers: ['prod', 'down'] });
  follow(prod, { after: ['staging'], followers: ['down'] });
  prod.add('theirs', { reachable: false }).standing.remark = 'standby: b leads';

  expect(await prod.json(API_PATHS.instances)).toMatchObject({
    repository: 'https://git.example/ops/platform.git',
    instances: [
      { name: 'staging', leader: 'self', after: [], revision: COMMIT },
      { name: 'theirs', leader: 'other', problems: ['standby: b leads'] },
      { name: 'prod', after: ['staging'] },
      { name: 'down', leader: 'none', after: ['prod', 'staging'], problems: ['no answer with ***'], rollouts: [] },
    ],
    revisions: [{ commit: COMMIT, subject: 'Start' }],
  });
});

test("the list names a few of each wave's units, and a change in one instance reads no other's", async () => {
  const prod = await startDashboard();
  const all = [prod, ...Array.from({ length: 19 }, (_, index) => prod.add(`site-${index}`))];
  for (const each of all) {
    follow(each);
    for (const id of IDS) each.records.set(id, recordOf(id));
    each.overview.view.rollouts = [rolloutRecordOf(WAVES)];
  }
  const { body, headers } = await prod.ask(API_PATHS.instances);
  expect(body.length).toBeLessThan(20_000);
  const again = () => prod.ask(API_PATHS.instances, { headers: { 'if-none-match': headers.etag } });
  expect((await again()).statusCode).toBe(304);

  const reads = all.map(({ overview }) => vi.spyOn(overview, 'units'));
  prod.overview.view.rollouts = [rolloutRecordOf(WAVES, { state: 'Soaking', begunAt: [0, 1], soakUntil: 60_000 })];
  expect((await again()).json().instances[0].rollouts).toMatchObject([
    {
      revision: { subject: 'Start' },
      soakUntil: '1970-01-01T00:01:00Z',
      waves: [
        { state: 'done', count: 1, units: WAVES[0] },
        { state: 'soaking', count: 50, units: IDS.slice(1, 4) },
        { state: 'waiting', count: 449, units: IDS.slice(51, 54) },
      ],
    },
  ]);
  expect(reads.map(({ mock }) => mock.calls.length)).toEqual([1, ...Array(19).fill(0)]);
  const { rollouts } = await prod.json(ofInstance(API_PATHS.fleet, 'prod'));
  expect(rollouts[0].waves.map(({ units }) => units)).toEqual(WAVES);
});

test('a waiting unit tells its wave, and the version that it keeps if it has one', async () => {
  const { json, records, overview } = await startDashboard();
  const outcome = { state: 'Waiting', message: 'waiting' };
  records.set('tenant/t1', recordOf('tenant/t1', { outcome, digest: 'applied' }));
  records.set('tenant/new', recordOf('tenant/new', { outcome }));
  overview.view.rollouts = [rolloutRecordOf([['tenant/other']]), rolloutRecordOf(WAVES)];
  expect(await json(unitPath('tenant/t1'))).toMatchObject({ keeps: { subject: 'Start' }, rollouts: [{ wave: 2 }] });
  expect(await json(unitPath('tenant/new'))).not.toHaveProperty('keeps');
});

test("a pull request has each instance's plan, and is listed by its worst status", async () => {
  const prod = await startDashboard();
  const staging = prod.add('staging');
  prod.add('down', { reachable: false }).standing.problems = ['no answer'];
  const pull = { number: 1, head: 'one', title: 'Title', author: 'author', url: 'forge/pull' };
  const rollout = { after: ['staging'], waves: WAVES, atOnce: [], soakMs: 60_000, checks: [] };
  const units = [{ id: 'tenant/t0', state: 'Ready', message: '', changes: [] }];
  const preview = { instance: 'prod', base: COMMIT, units, diagnostics: [], conflicts: [], unconfirmed: [], rollout };
  for (const { board } of [prod, staging]) board.listed([pull]);
  prod.board.update(pull, { status: 'success', summary: 'fine' }, preview);
  staging.board.update(pull, { status: 'failure', summary: '1 error' });

  expect((await prod.json(API_PATHS.instances)).pulls).toMatchObject([
    { status: 'failure', summary: 'staging: 1 error' },
  ]);
  const summary = '3 waves after staging, each healthy for 1m; at least 3m';
  const waves = WAVES.map((ids) => ({ count: ids.length, units: ids.slice(0, 3) }));
  expect((await prod.json(pullInstancesPath(1))).instances).toMatchObject([
    { name: 'prod', pull: { status: 'success' }, unitCount: 1, rollout: { summary, soakSeconds: 60, waves } },
    { name: 'staging', pull: { status: 'failure' }, unitCount: 0 },
    { name: 'down', problem: expect.stringContaining('no answer') },
  ]);
  const detail = await prod.json(ofInstance(pullPath(1), 'prod'));
  expect(detail.preview.rollout.waves.map((wave) => wave.units)).toEqual(WAVES);
});

test('a pull request does not pass while an instance is not led here', async () => {
  const prod = await startDashboard();
  const pull = { number: 1, head: 'one', title: 'Title', author: 'author', url: 'forge/pull' };
  const listed = async () => (await prod.json(API_PATHS.instances)).pulls;
  prod.board.listed([pull]);
  prod.board.update(pull, { status: 'success', summary: 'fine' });
  expect(await listed()).toMatchObject([{ status: 'success', summary: 'fine' }]);

  prod.add('down', { reachable: false });
  expect(await listed()).toMatchObject([{ status: 'pending', summary: expect.stringMatching(/^down: unknown/) }]);
  prod.board.update(pull, { status: 'failure', summary: '1 error' });
  expect(await listed()).toMatchObject([{ status: 'failure', summary: 'prod: 1 error' }]);
});
