import { randomUUID } from 'node:crypto';
import { Caller, handle, openBroker, startWorkers } from '@tenantry/queue';
import { eventually, startRedis } from '@tenantry/sandbox';
import { jobs } from '@tenantry/service';
import { expect, onTestFinished, test } from 'vitest';
import { FairShares } from './fair-shares.ts';

test('a quick watch runs while a slow one holds every slot, and a withdrawn run never starts', async () => {
  const redis = await startRedis();
  const broker = await openBroker({ url: redis.url, sealKey: randomUUID(), onWarning: () => undefined });
  const caller = await Caller.open(broker);
  const started = [];
  let endSlowRuns;
  const slowRuns = new Promise((resolve) => (endSlowRuns = resolve));
  const handlers = [
    handle(jobs.watch, async ({ unit, object }) => {
      started.push(object.uid);
      if (unit === 'slow') await slowRuns;
      return { result: 'succeeded' };
    }),
  ];
  const lanes = [jobs.watch, jobs.reservedWatch].map(({ queue, lane }) => ({ queue, lane, concurrency: 2, handlers }));
  const workers = await startWorkers(broker, lanes, () => undefined);
  onTestFinished(async () => {
    endSlowRuns();
    for (const part of [workers, caller, broker]) await part.close();
    await redis.stop();
  });
  const shares = new FairShares(caller);
  const run = (unit, uid, signal = new AbortController().signal) => shares.run({ unit, object: { uid } }, signal, true);

  const slow = ['s1', 's2', 's3'].map((uid) => run('slow', uid));
  await eventually(() => expect(started.length).toBeGreaterThan(1));
  const commit = new AbortController();
  const outdated = run('slow', 'outdated', commit.signal);
  await Promise.all(['q1', 'q2', 'q3'].map((uid) => run('quick', uid)));
  expect(started).toEqual(expect.arrayContaining(['q1', 'q2', 'q3']));

  commit.abort(new Error('withdrawn'));
  await expect(outdated).rejects.toThrow('withdrawn');
  endSlowRuns();
  await Promise.all(slow);
  expect(started.sort()).toEqual(['q1', 'q2', 'q3', 's1', 's2', 's3']);
});
