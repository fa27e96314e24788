import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Alarm } from './alarm.ts';
import { followBranch } from './follow-branch.ts';
import { Outage } from './outage.ts';
import { StatusPublisher } from './status-publisher.ts';
import { SyncLoop } from './sync-loop.ts';

const ROUTINE = { urgent: false, verify: false };
const advance = (milliseconds) => vi.advanceTimersByTimeAsync(milliseconds);

let outage;
beforeEach(() => {
  vi.useFakeTimers();
  outage = new Outage('work', { info() {}, error() {} }, () => {});
});
afterEach(() => vi.useRealTimers());

function publisherWith(push) {
  return new StatusPublisher({ gapMs: 10_000, outage, digest: String, push });
}

test('a status that changes every second is pushed six times a minute, and an urgent one at once', async () => {
  const push = vi.fn();
  const publisher = publisherWith(push);
  for (let second = 0; second < 59; second++) {
    publisher.offer(second, ROUTINE);
    await advance(1000);
  }
  expect(push).toHaveBeenCalledTimes(6);
  publisher.offer('new tip', { urgent: true, verify: false });
  await advance(0);
  expect(push).toHaveBeenLastCalledWith('new tip');
  publisher.offer('last words', ROUTINE);
  await publisher.stop();
  expect(push).toHaveBeenLastCalledWith('last words');
});

test('a failed push is retried with the latest status, and an unchanged one is sent only to verify', async () => {
  const push = vi.fn().mockRejectedValueOnce(new Error('refused')).mockRejectedValueOnce(new Error('refused'));
  const publisher = publisherWith(push);
  publisher.offer('old', ROUTINE);
  await advance(1000);
  expect(outage.problems()).toEqual(['cannot work: refused']);
  for (const offer of [ROUTINE, ROUTINE, { urgent: false, verify: true }]) {
    publisher.offer('new', offer);
    await advance(20_000);
  }
  expect(push.mock.calls.flat()).toEqual(['old', 'old', 'new', 'new']);
  expect(outage.problems()).toEqual([]);
});

test('a burst of hints is one poll, a still tip is not fetched, and failing polls back off', async () => {
  const hints = new Alarm();
  const remoteTip = vi.fn().mockResolvedValue('a');
  const takeTip = vi.fn().mockResolvedValue('b');
  void followBranch({
    commit: 'a',
    pollMs: 1000,
    hints,
    outage,
    signal: new AbortController().signal,
    remoteTip,
    takeTip,
  });
  for (let count = 0; count < 100; count++) hints.ring();
  await advance(900);
  expect([remoteTip.mock.calls.length, takeTip.mock.calls.length]).toEqual([1, 0]);

  remoteTip.mockClear().mockRejectedValue(new Error('down'));
  await advance(60_000);
  expect(remoteTip.mock.calls.length).toBeLessThan(9);
  remoteTip.mockResolvedValue('b');
  await advance(120_000);
  expect([takeTip.mock.calls.length, outage.problems()]).toEqual([1, []]);
});

test('passes follow wakeAt, the resync period and failures, and stop while a tip is held', async () => {
  const start = Date.now();
  const passes = [];
  const sync = async (_tip, { verify }) => {
    passes.push([Math.ceil((Date.now() - start) / 1000), verify]);
    if (passes.length === 1) throw new Error('the cluster is away');
    return { result: {}, superseded: false, wakeAt: passes.length === 2 ? start + 5000 : undefined };
  };
  const loop = new SyncLoop({ sync, resyncMs: 60_000, alarm: new Alarm(), outage, onPass() {} });
  loop.follow({});
  void loop.run(new AbortController().signal);
  await advance(90_000);
  loop.follow(undefined);
  await advance(600_000);
  expect(passes).toEqual([
    [0, true],
    [1, true],
    [5, false],
    [61, true],
  ]);
});
