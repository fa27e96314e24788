import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { RunQueue } from './run-queue.ts';
import { tuningOf } from './tuning.ts';

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** Each run takes a second. */
function queueOf(concurrency, during = () => undefined) {
  const runs = [];
  const queue = new RunQueue(concurrency, async (key) => {
    runs.push(key);
    await new Promise((resolve) => setTimeout(resolve, SECOND));
    return { failed: false, againInMs: Infinity, ...during(key) };
  });
  return { queue, runs };
}
const pass = (milliseconds) => vi.advanceTimersByTimeAsync(milliseconds);

test('events go ahead of routine runs, and an object that waits moves up', async () => {
  const { queue, runs } = queueOf(1);
  for (const key of 'abcd') queue.request(key, 'routine');
  queue.request('e', 'edit');
  queue.request('d', 'dependent');
  await pass(MINUTE);
  expect(runs.join('')).toBe('aedbc');
});

test('triggers during a run become one run after it, even if the object is made anew', async () => {
  const { queue, runs } = queueOf(4);
  for (const cause of ['edit', 'edit', 'dependent']) queue.request('a', cause);
  queue.forget('a');
  queue.request('a', 'edit');
  await pass(SECOND / 2);
  expect(runs).toHaveLength(1);
  await pass(HOUR);
  expect(runs).toHaveLength(2);
});

test('a period longer than a timer can hold is kept, and ends with the object', async () => {
  const { queue, runs } = queueOf(1, () => ({ againInMs: 1000 * HOUR }));
  queue.request('a', 'routine');
  await pass(999 * HOUR);
  expect(runs).toHaveLength(1);
  await pass(2 * HOUR);
  queue.forget('a');
  await pass(2000 * HOUR);
  expect(runs).toHaveLength(2);
});

test.each([
  { failed: true, cause: undefined, least: 12, most: 35 },
  { failed: true, cause: 'dependent', least: 12, most: 35 },
  { failed: false, cause: 'dependent', least: 55, most: 130 },
  { failed: true, cause: 'edit', least: 300, most: 340 },
  { failed: false, cause: 'edit', least: 300, most: 340 },
])('failed: $failed, with a stream of $cause events: no hot loop', async ({ failed, cause, least, most }) => {
  const { queue, runs } = queueOf(4, () => ({ failed }));
  queue.request('a', 'edit');
  if (cause) setInterval(() => queue.request('a', cause), 700);
  await pass(HOUR);
  expect(runs.length).toBeGreaterThanOrEqual(least);
  expect(runs.length).toBeLessThanOrEqual(most);
});

test('a fix does not sit out a long back-off, and ends it', async () => {
  let failed = true;
  const { queue, runs } = queueOf(1, () => ({ failed }));
  queue.request('a', 'edit');
  await pass(HOUR);
  await vi.advanceTimersToNextTimerAsync();
  await pass(SECOND);
  [failed, runs.length] = [false, 0];
  queue.request('a', 'edit');
  await pass(15 * SECOND);
  expect(runs).toHaveLength(1);
  queue.request('a', 'dependent');
  expect(runs).toHaveLength(2);
});

test('the per-kind variables are named and read as upstream does', () => {
  const tuning = (env) => tuningOf({ group: 'my-team.example.org', version: 'v1', kind: 'Shop' }, env);
  const [most, worker, verbosity] = ['MAX_CONCURRENT_RECONCILES', 'WORKER', 'ANSIBLE_VERBOSITY'].map(
    (name) => `${name}_SHOP_MY-TEAM_EXAMPLE_ORG`,
  );
  expect(tuning({ [most]: '301', [worker]: '302', [verbosity]: '7' })).toEqual({ concurrency: 301, verbosity: 7 });
  expect([{}, { ANSIBLE_VERBOSITY: '0' }].map((env) => tuning(env).verbosity)).toEqual([2, 0]);
  expect(tuning({ [worker]: '302' }).concurrency).toBe(302);
  for (const bad of ['0', '-1', 'x', ''])
    expect(tuning({ [most]: bad, [worker]: '302', [verbosity]: '8' })).toEqual(tuning({}));
  expect(tuningOf({ group: '', version: 'v1', kind: 'Secret' }, { WORKER_SECRET_: '303' }).concurrency).toBe(303);
});
