import { Candidate } from '@tenantry/kube';
import { createLogger } from '@tenantry/report';
import { Activity, Calls } from '@tenantry/service';
import { Registry } from 'prom-client';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Election } from './election.ts';
import { resignIfHung } from './resign.ts';
import { Term } from './term.ts';

const advance = (milliseconds) => vi.advanceTimersByTimeAsync(milliseconds);
const never = () => new Promise(() => {});
beforeEach(() => void vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

function serviceWith(network = {}) {
  const log = createLogger({ level: 'silent', format: 'json', secrets: [], destination: { write() {} } });
  const metrics = Object.assign(new Registry(), { child: () => ({ show() {} }) });
  return { log, network, metrics, onStop() {} };
}

/** One Lease whose version moves with each write. Conflicts and renewals are tested with the real server. */
function clusterWith(spec) {
  const cluster = {
    lease: spec && { metadata: { resourceVersion: '1' }, spec },
    client: {
      now: () => Date.now(),
      get: async () => cluster.lease,
      create: async (_target, lease) => (cluster.lease = lease),
      replace: async (_target, lease) => (cluster.lease = lease),
      delete: async () => (cluster.lease = undefined),
    },
  };
  return cluster;
}

test('a standby times the silence of a leader whose clock is behind, and does not wait for one long gone', async () => {
  const renewedAgo = (ms) =>
    clusterWith({ holderIdentity: 'other', leaseDurationSeconds: 15, renewTime: new Date(Date.now() - ms).toJSON() });
  const cluster = renewedAgo(30_000);
  const candidate = new Candidate(cluster, 'leader', 15);
  expect([await candidate.acquire(), candidate.holder]).toEqual([undefined, 'other']);
  await advance(14_000);
  cluster.lease.metadata.resourceVersion = '2';
  expect(await candidate.acquire()).toBeUndefined();
  await advance(14_000);
  expect(await candidate.acquire()).toBeUndefined();
  await advance(1000);
  const leases = [await candidate.acquire(), await new Candidate(renewedAgo(80_000), 'leader', 15).acquire()];
  await Promise.all(leases.map((lease) => lease.release()));
  expect(cluster.lease).toBeUndefined();
});

test('a leader that wakes from a pause sends nothing, even before its timers have fired', async () => {
  const send = vi.fn();
  const network = { fetch: send, dispatcher: () => ({ compose: (intercept) => intercept(send) }) };
  const term = new Term(serviceWith(network), await new Candidate(clusterWith(), 'leader', 15).acquire());
  const calls = new Calls({ call: send }, { confirm: () => term.confirm(), stuckAfterMs: 1000 });
  const dispatch = term.context.network.dispatcher();
  const ways = [async () => dispatch(), () => term.context.network.fetch(''), () => calls.call({ queue: 'run' })];
  for (const way of ways) await way();
  vi.setSystemTime(Date.now() + 10_000);
  for (const way of ways) await expect(way()).rejects.toThrow('was lost');
  expect([send.mock.calls.length, term.revoked.aborted]).toEqual([3, true]);
  await term.end();
});

test('a term that cannot start is retried, and one whose pass hangs for good is replaced', async () => {
  const release = vi.fn();
  const candidate = { acquire: async () => ({ lost: new AbortController().signal, confirm() {}, release }) };
  async function hang(term) {
    const passes = new Activity('the sync', 120_000);
    const hung = passes.run(never);
    term.context.onStop(() => hung);
    void resignIfHung(term, passes, term.revoked);
    return () => passes.problems();
  }
  const lead = vi.fn(async () => () => []);
  lead.mockImplementationOnce(hang).mockRejectedValueOnce(new Error('git is away'));
  const election = new Election(serviceWith(), { candidate, leaseMs: 15_000, lead });
  await election.start();
  const seen = new Set();
  for (let second = 0; second < 21 * 60; second++) {
    await advance(second < 1200 ? 1000 : 250);
    seen.add(
      election
        .problems()
        .join()
        .replace(/ for .*/, ''),
    );
  }
  expect([...seen]).toEqual([
    '',
    'the sync has made no progress',
    'not leading: the sync made no progress',
    'not leading,cannot start leading: git is away',
  ]);
  expect([election.problems(), lead.mock.calls.length, release.mock.calls.length]).toEqual([[], 3, 2]);
});

test('a standby that is told to stop while it asks for the Lease gives it back, and does not lead', async () => {
  const lease = { lost: new AbortController().signal, confirm() {}, release: vi.fn() };
  let grant, stop;
  const acquire = vi.fn(() => new Promise((resolve) => (grant = resolve))).mockResolvedValueOnce(undefined);
  const lead = vi.fn(async () => () => []);
  const service = { ...serviceWith(), onStop: (step) => (stop = step) };
  await new Election(service, { candidate: { acquire }, leaseMs: 15_000, lead }).start();
  await advance(1000);
  const stopped = stop();
  grant(lease);
  await stopped;
  expect([lead.mock.calls.length, lease.release.mock.calls.length]).toEqual([0, 1]);
});

test('a queue is stuck while it answers nothing, and not while it is long or runs a play', async () => {
  const waiting = [];
  const caller = { call: () => new Promise((resolve) => waiting.push(resolve)), problems: () => [] };
  const calls = new Calls(caller, { confirm() {}, stuckAfterMs: 120_000 });
  for (const queue of ['run', ...Array(10).fill('apply')]) void calls.call({ queue });
  while (waiting.length > 2) {
    await advance(100_000);
    expect(calls.problems([])).toEqual([]);
    waiting.pop()();
  }
  await advance(120_000);
  expect(calls.problems([])).toEqual(['the apply queue has made no progress for 2m']);
  waiting.pop()();
  await advance(600_000);
  expect(calls.problems([])).toEqual([]);
});

test('a sync that advances is never stuck, and one that stops says where', async () => {
  const passes = new Activity('the sync', 120_000);
  void passes.run(never);
  for (let done = 1; done <= 50; done++) {
    await advance(100_000);
    expect(passes.problems()).toEqual([]);
    passes.advanced(`applying ${done}`);
  }
  await advance(180_000);
  expect(passes.problems()).toEqual(['the sync has made no progress for 3m (last step: applying 50)']);
});
