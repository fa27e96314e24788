import { writeFile } from 'node:fs/promises';
import { listRecords } from '@tenantry/apply';
import { CLAIM_MS, runPlay } from '@tenantry/kinds';
import { eventually } from '@tenantry/sandbox';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { requestRun, runPlayByHand } from '../../run.ts';
import { changesOf, statesOf, unitOf, useBench } from '../../testing/bench.ts';
import { configMap, configMapPath, tenant } from '../../testing/objects.ts';
import { playRepository } from '../../testing/plays.ts';

const ID = 'play/default/job';
const MINUTE = 60_000;
const bench = useBench();
afterEach(() => void vi.useRealTimers());

/** Of this process, and of the API server as its answers show it. */
function advanceClock(milliseconds) {
  bench.proxy.intercept(/./, (_request, response) => void response.setHeader('date', new Date().toUTCString()));
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + milliseconds, shouldAdvanceTime: true });
}
const stateOf = ({ result }) => unitOf(result, ID);

test('a play runs once for each version, again when reverted, and not for what leaves its effect alone', async () => {
  const { play, runs, start, diff } = await playRepository(bench, 'versions');
  const service = await start();
  expect(stateOf(await service.settle({ 'job.yaml': play('one') }))).toMatchObject({
    state: 'Ready',
    message: 'ran: 1 ok, 1 changed',
    run: { succeeded: true, counts: { ok: 1, changed: 1 } },
  });

  const writes = (await bench.sandbox.writes()).length;
  await (await start()).settle({}, { verify: true });
  expect((await bench.sandbox.writes()).slice(writes)).toEqual([]);

  await service.settle({ 'job.yaml': play('one', { timeout: '1h', retries: 5, schedule: '0 0 1 1 *' }) });
  for (const broken of ['kind: [Play', play('one', { retries: 'many' })]) {
    expect(stateOf(await service.settle({ 'job.yaml': broken })).state).toBe('Blocked');
    expect(stateOf(await service.settle({ 'job.yaml': play('one') })).state).toBe('Ready');
  }
  expect(unitOf(await diff(), ID).runsBecause).toBeUndefined();
  expect(await runs()).toEqual(['one']);

  await service.settle({ 'job.yaml': play('two') });
  await service.settle({ 'job.yaml': play('one') });
  expect(await runs()).toEqual(['one', 'two', 'one']);
  expect((await service.settle({ 'job.yaml': null })).result.units).toEqual([]);
});

test('retries back off, are capped across restarts, and begin again when asked for', async () => {
  const { play, runs, start, diff, cluster } = await playRepository(bench, 'retries');
  const failing = play('try', { retries: 1 }, [{ name: 'Refuse', fail: { msg: 'the zone is locked' } }]);
  const first = await (await start()).settle({ 'job.yaml': failing });
  expect(stateOf(first)).toMatchObject({ state: 'Failed', run: { failures: [{ task: 'Refuse' }] } });
  expect(stateOf(first).message).toMatch(
    /^task "Refuse" \(job.yaml:\d+\) failed on localhost: the zone is locked.*1 of 2$/,
  );
  const [{ play: recorded }] = await listRecords(cluster.client, 'retries');
  expect(first.wakeAt).toBe(Date.parse(recorded.last.endedAt) + 5000);
  expect(unitOf(await diff(), ID).runsBecause).toBe('its last run failed');

  for (let restarts = 0; restarts < 3; restarts++) {
    advanceClock(10 * MINUTE);
    const outcome = await (await start()).settle({}, { verify: true });
    expect(stateOf(outcome)).toMatchObject({
      state: 'Failed',
      message: expect.stringContaining('no retries are left'),
    });
    expect(outcome.wakeAt).toBeUndefined();
  }
  expect(await runs()).toHaveLength(2);

  await requestRun(cluster, 'retries', ID);
  expect(stateOf(await (await start()).settle()).message).toContain('attempt 1 of 2');
  expect(await runs()).toHaveLength(3);
});

test('a schedule counts from when it was set, and missed runs collapse into one', async () => {
  const { play, runs, start } = await playRepository(bench, 'scheduled');
  const service = await start();
  advanceClock(Date.parse('2031-03-01T12:00:00Z') - Date.now());
  await service.settle({ 'job.yaml': play('tick') });
  advanceClock(2 * 24 * 60 * MINUTE);
  const { wakeAt } = await service.settle({ 'job.yaml': play('tick', { schedule: '30 3 * * *' }) });
  expect(wakeAt).toBe(Date.parse('2031-03-04T03:30:00Z'));
  expect(await runs()).toHaveLength(1);

  advanceClock(5 * 24 * 60 * MINUTE);
  expect((await (await start()).settle()).wakeAt).toBe(Date.parse('2031-03-09T03:30:00Z'));
  expect(await runs()).toHaveLength(2);
});

test('a job runs once however often it is delivered, and never once its version has been replaced', async () => {
  const { play, runs, start, cluster } = await playRepository(bench, 'doubled');
  const tools = { cluster, ansible: bench.ansible };
  const tasks = [];
  const losing = () => ({ run: async (task) => void tasks.push(task) });
  await (await start(losing)).settle({ 'job.yaml': play('old') });
  await (await start(losing)).settle({ 'job.yaml': play('new') });
  await (await start(losing)).settle();
  const [old, ...doubles] = tasks;
  expect(new Set(doubles.map(({ ticket }) => ticket)).size).toBe(1);

  expect(await runPlay(old, tools)).toBeUndefined();
  const results = await Promise.all(doubles.map((task) => runPlay(task, tools)));
  expect(results.filter(Boolean)).toHaveLength(1);
  expect(await runPlay(doubles[0], tools)).toBeUndefined();
  expect(stateOf(await (await start()).settle()).state).toBe('Ready');
  expect(await runs()).toEqual(['new']);
});

test('a slow play holds up only what depends on it, and its next version waits for it', async () => {
  const { play, runs, start, trace, cluster, snapshot } = await playRepository(bench, 'slow');
  const gate = [{ raw: 'until test -e {{ trace | quote }}.open; do sleep 0.1; done' }];
  const after = configMap('after-play', { a: '1' }, { annotations: { 'tenantry.dev/depends-on': ID } });
  const service = await start();
  await service.pass({ 'job.yaml': play('slow', {}, gate), 'after/map.yaml': after });
  try {
    await eventually(async () => {
      await service.pass();
      expect(await runs()).toEqual(['slow']);
    });
    const outcome = await service.pass({ 'job.yaml': play('next'), 't.yaml': tenant('undelayed') });
    expect(outcome.superseded).toBe(false);
    expect(statesOf(outcome.result)).toEqual({
      'manifests/after': 'Progressing',
      [ID]: 'Progressing',
      'tenant/undelayed': expect.stringMatching(/Ready|Progressing/),
    });
    expect(await bench.sandbox.get('/api/v1/namespaces/undelayed')).toBeDefined();
    const byHand = await runPlayByHand(await snapshot(), ID, { cluster, ansible: bench.ansible });
    expect(byHand.message).toContain('running already');
    expect(await bench.sandbox.get(configMapPath('after-play'))).toBeUndefined();
    expect(await runs()).toEqual(['slow']);
  } finally {
    await writeFile(`${trace}.open`, '');
  }
  expect(statesOf((await service.settle()).result)).toMatchObject({ [ID]: 'Ready', 'manifests/after': 'Ready' });
  expect(await runs()).toEqual(['slow', 'next']);
});

test("a silent worker's run counts as a failed attempt, and its late result is dropped", async () => {
  const { play, start, cluster } = await playRepository(bench, 'silent');
  let wake;
  const stuck = { ...bench.ansible, run: () => new Promise((_, reject) => (wake = reject)) };
  const dying = await start(() => ({ run: (task) => runPlay(task, { cluster, ansible: stuck }) }));
  await dying.pass({ 'job.yaml': play('lost', { retries: 0 }) });
  await eventually(async () => {
    await dying.pass();
    expect(wake).toBeDefined();
  });
  const service = await start();
  // A clock that is ahead of the API server's does not end the claim.
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 10 * CLAIM_MS, shouldAdvanceTime: true });
  const during = stateOf(await (await start()).settle());
  advanceClock(2 * CLAIM_MS);
  const later = stateOf(await service.settle());
  wake(new Error('too late'));

  expect(during).toMatchObject({ state: 'Progressing', message: 'running, as it is new' });
  expect(later).toMatchObject({ state: 'Failed', message: expect.stringMatching(/went silent.*no retries are left/) });
  expect(stateOf(await dying.settle())).toEqual(later);
});

test('a run by hand of another version is noted, and makes the service run nothing', async () => {
  const { play, runs, start, write, snapshot, cluster, status } = await playRepository(bench, 'by-hand');
  const service = await start();
  await service.settle({ 'job.yaml': play('merged') });
  await write({ 'job.yaml': play('draft', {}, [{ fail: { msg: 'unfinished' } }]) });
  const onStart = vi.fn();
  const { summary } = await runPlayByHand(await snapshot(), ID, { cluster, ansible: bench.ansible, onStart });
  expect([summary.succeeded, onStart.mock.calls]).toEqual([false, [[{ aside: true }]]]);

  const noted = { state: 'Ready', message: expect.stringMatching(/another version was run by hand.*unfinished/) };
  expect(unitOf(await status(), ID)).toMatchObject(noted);
  advanceClock(10 * MINUTE);
  expect(stateOf(await service.settle({ 'job.yaml': play('merged') }, { verify: true }))).toMatchObject(noted);
  expect(await runs()).toEqual(['merged', 'draft']);
});

describe('as a Job', () => {
  const pathOf = (name) => `/apis/batch/v1/namespaces/default/jobs/${name}`;
  const remove = (name) => bench.sandbox.request('DELETE', pathOf(name), { propagationPolicy: 'Background' });

  /** There is no Job controller, so the test says how a Job ends. */
  async function end(name, succeeded) {
    const time = new Date().toISOString().replace(/\.\d+/, '');
    const types = succeeded ? ['SuccessCriteriaMet', 'Complete'] : ['FailureTarget', 'Failed'];
    const conditions = types.map((type) => ({
      type,
      status: 'True',
      reason: succeeded ? 'CompletionsReached' : 'BackoffLimitExceeded',
    }));
    const status = {
      conditions,
      startTime: time,
      ...(succeeded ? { succeeded: 1, completionTime: time } : { failed: 1 }),
    };
    expect((await bench.sandbox.request('PATCH', `${pathOf(name)}/status`, { status })).status).toBe(200);
  }

  test('an OpenStackAnsibleEE runs as a Job to its end, once, and again when it changes', async () => {
    const files = (message) => ({
      'a.yaml': {
        apiVersion: 'ansibleee.openstack.org/v1beta1',
        kind: 'OpenStackAnsibleEE',
        metadata: { name: 'warm', namespace: 'default' },
        spec: { playbookContents: `- hosts: all\n  tasks:\n    - debug: {msg: ${message}}\n` },
      },
    });
    const playbook = async () =>
      (await bench.sandbox.get(pathOf('warm'))).spec.template.spec.containers[0].env.find(
        ({ name }) => name === 'RUNNER_PLAYBOOK',
      ).value;
    const repository = await bench.repository('runner', files('first'));
    expect((await repository.apply()).units).toMatchObject([{ id: 'play/default/warm', state: 'Progressing' }]);

    expect((await repository.apply(files('second'))).units).toMatchObject([
      { state: 'Progressing', changes: [], message: 'waiting for the earlier run of Job default/warm to end' },
    ]);
    expect(await playbook()).toContain('first');
    await end('warm', true);
    await repository.apply();
    expect(await playbook()).toContain('second');

    await end('warm', false);
    expect((await repository.apply()).units).toMatchObject([{ state: 'Failed', changes: [] }]);
    await remove('warm');
    expect(changesOf(await repository.apply())).toEqual(['create Job warm']);
    await end('warm', true);
    expect((await repository.apply()).units).toMatchObject([{ state: 'Ready' }]);
    await remove('warm');
    expect((await repository.apply()).units).toMatchObject([{ state: 'Ready', changes: [] }]);
    expect(changesOf(await repository.apply(files('first')))).toEqual(['create Job warm']);
  });

  test('a Job that deletes itself is not drift, even when its unit changes', async () => {
    const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a:1' }] } };
    const job = {
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { name: 'brief', namespace: 'default' },
      spec: { ttlSecondsAfterFinished: 0, template },
    };
    const repository = await bench.repository('brief', { 'a.yaml': job });
    await repository.apply();
    await remove('brief');
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'beside', namespace: 'default' } };
    expect((await repository.apply({ 'b.yaml': account })).units).toMatchObject([
      { state: 'Ready', changes: [{ name: 'beside' }] },
    ]);
  });

  test('a Job that fails and then deletes itself keeps its unit Failed, until it changes', async () => {
    const job = (image) => ({
      apiVersion: 'batch/v1',
      kind: 'Job',
      metadata: { name: 'doomed', namespace: 'default' },
      spec: {
        ttlSecondsAfterFinished: 3600,
        template: { spec: { restartPolicy: 'Never', containers: [{ name: 'a', image }] } },
      },
    });
    const repository = await bench.repository('doomed', { 'a.yaml': job('a:1') });
    await repository.apply();
    await end('doomed', false);
    expect((await repository.apply()).units).toMatchObject([{ state: 'Failed' }]);
    await remove('doomed');
    const failed = [{ state: 'Failed', message: expect.stringContaining('runs again if it changes') }];
    expect((await repository.apply()).units).toMatchObject(failed);
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'doomed', namespace: 'default' } };
    expect((await repository.apply({ 'b.yaml': account })).units).toMatchObject(failed);
    expect((await repository.apply({ 'a.yaml': job('a:2') })).units).toMatchObject([{ state: 'Progressing' }]);
  });
});
