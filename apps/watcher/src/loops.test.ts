import { LoggedBackoff, PriorityGate, Trigger } from '@tenantry/service';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { followBranch } from './follow-branch.ts';
import { Polls } from './polls.ts';
import { StatusPublisher } from './status-publisher.ts';
import { keepResyncing, SyncLoop } from './sync-loop.ts';

const ROUTINE = { urgent: false, verify: false };
const advance = (milliseconds) => vi.advanceTimersByTimeAsync(milliseconds);

let backoff;
beforeEach(() => {
  vi.useFakeTimers();
  backoff = new LoggedBackoff('work', { info() {}, error() {} }, () => {});
});
afterEach(() => vi.useRealTimers());

function publisherWith(push) {
  return new StatusPublisher({ gapMs: 10_000, backoff, digest: String, push });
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
  expect(backoff.problems()).toEqual(['cannot work: refused']);
  for (const offer of [ROUTINE, ROUTINE, { urgent: false, verify: true }]) {
    publisher.offer('new', offer);
    await advance(20_000);
  }
  expect(push.mock.calls.flat()).toEqual(['old', 'old', 'new', 'new']);
  expect(backoff.problems()).toEqual([]);
});

test('a burst of hints is one poll, and failing polls back off', async () => {
  const hints = new Trigger();
  const remoteTip = vi.fn().mockResolvedValue('a');
  const takeTip = vi.fn().mockResolvedValue('b');
  void followBranch({
    pollMs: 1000,
    hints,
    isWebhook: () => true,
    backoff,
    signal: new AbortController().signal,
    remoteTip,
    takeTip,
  });
  for (let count = 0; count < 100; count++) hints.fire();
  await advance(900);
  expect([remoteTip.mock.calls.length, takeTip.mock.calls.length]).toEqual([1, 1]);

  remoteTip.mockClear().mockRejectedValue(new Error('down'));
  await advance(60_000);
  expect(remoteTip.mock.calls.length).toBeLessThan(9);
  remoteTip.mockResolvedValue('b');
  await advance(120_000);
  expect([takeTip.mock.lastCall, backoff.problems()]).toEqual([['b'], []]);
});

test('a second follower is no webhook, so git is still asked at every poll', async () => {
  const [hints, remoteTip] = [new Trigger(), vi.fn().mockResolvedValue('a')];
  const polls = new Polls({ remoteTip }, hints, { pollMs: 1000, stuckAfterMs: 60_000, log: {} });
  for (let count = 0; count < 2; count++) polls.follow({ polled() {} }, new AbortController().signal);
  async function askedInQuietPolls() {
    await advance(10_000);
    remoteTip.mockClear();
    await advance(16_000);
    return remoteTip.mock.calls.length;
  }
  expect(await askedInQuietPolls()).toBe(16);
  hints.fire();
  expect(await askedInQuietPolls()).toBe(2);
});

test('passes follow wakeAt, the resync period and failures, and stop while a tip is held', async () => {
  const start = Date.now();
  const passes = [];
  const sync = async (_tip, { resynced }) => {
    passes.push([Math.floor((Date.now() - start) / 1000), resynced]);
    if (passes.length === 1) throw new Error('the cluster is away');
    return { result: {}, superseded: false, wakeAt: passes.length === 3 ? start + 5000 : undefined };
  };
  const loop = new SyncLoop({ sync, trigger: new Trigger(), backoff, priorityGate: new PriorityGate(), onPass() {} });
  loop.follow({});
  const { signal } = new AbortController();
  void loop.run(signal);
  void keepResyncing({ resync: async () => loop.resynced(), resyncMs: 60_000, backoff }, signal);
  await advance(90_000);
  loop.follow(undefined);
  await advance(600_000);
  const soon = expect.toSatisfy((second) => second < 2);
  expect(passes).toEqual([
    [0, false],
    [soon, false],
    [soon, true],
    [5, false],
    [60, true],
  ]);
});

test('a new commit has its pass before what the resync found, which is still done if commits never pause', async () => {
  const passes = [];
  let shares = 2;
  async function sync(tip, { resynced }) {
    passes.push(`${tip}${resynced ? ' and a share' : ''}`);
    if (resynced) shares--;
    return { result: {}, superseded: false, resyncing: shares > 0 };
  }
  const loop = new SyncLoop({ sync, trigger: new Trigger(), backoff, priorityGate: new PriorityGate(), onPass() {} });
  loop.resynced();
  void loop.run(new AbortController().signal);
  for (const commit of 'abcdefghi') {
    loop.follow(commit);
    await advance(10);
  }
  await advance(60_000);
  expect(passes).toEqual(['a', 'b', 'c', 'd and a share', 'e', 'f', 'g', 'h and a share', 'i']);
});

test('bulk work waits for urgent work, but not for ever', async () => {
  const priorityGate = new PriorityGate();
  const step = vi.fn();
  const release = priorityGate.claim();
  void priorityGate.giveWay().then(step);
  await advance(100);
  expect(step).not.toHaveBeenCalled();
  release();
  await advance(1);
  expect(step).toHaveBeenCalledTimes(1);

  priorityGate.claim();
  void priorityGate.giveWay().then(priorityGate.giveWay).then(step);
  await advance(1100);
  expect(step).toHaveBeenCalledTimes(2);
});
