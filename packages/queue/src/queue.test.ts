import { randomUUID } from 'node:crypto';
import { UnreachableError } from '@tenantry/model';
import { eventually, freePort, startRedis } from '@tenantry/sandbox';
import { Queue, Worker } from 'bullmq';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { awaitBroker, Caller, createCache, handle, openBroker, startWorkers } from './index.ts';
import { sealReply, sealRequest } from './messages.ts';
import { announce } from './presence.ts';

const echo = { name: 'echo', queue: 'apply', priority: 10, timeoutMs: 60_000, describe: () => 'abc123 tenant/a' };
const QUICK = { beatMs: 50, lockMs: 2000, patienceMs: 60_000 };

let redis;
const cleanups = [];
beforeAll(async () => void (redis = await startRedis()));
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});
afterAll(() => redis.stop());

async function connect({ sealKey = randomUUID(), timing = {} } = {}) {
  const warnings = [];
  const onWarning = (message) => warnings.push(message);
  const broker = await openBroker({ url: redis.url, sealKey, onWarning, timing: { ...QUICK, ...timing } });
  const raw = new Queue('apply', { ...broker.bullOptions, connection: broker.redis }).on('error', () => {});
  cleanups.push(() => broker.close());
  return {
    broker,
    warnings,
    raw,
    waiting: (count) =>
      eventually(async () => {
        const jobs = await raw.getPrioritized();
        expect(jobs).toHaveLength(count);
        return jobs;
      }),
    async caller() {
      const caller = await Caller.open(broker);
      cleanups.push(() => caller.close());
      return caller;
    },
    async work(run = async (input) => input, type = echo, concurrency = 1) {
      const outcomes = [];
      const services = [{ queue: 'apply', concurrency, handlers: [handle(type, run)] }];
      const workers = await startWorkers(broker, services, ({ outcome }) => outcomes.push(outcome));
      cleanups.push(() => workers.close());
      return { ...workers, outcomes };
    },
  };
}

test('a call returns its data exactly, and leaves no job behind', async () => {
  const side = await connect();
  await side.work();
  const input = { big: 9007199254740993n, text: 'é\n' };
  expect(await (await side.caller()).call(echo, input)).toEqual(input);
  await eventually(async () => expect(await side.broker.redis.keys(`${side.broker.prefix}:apply:*-*-*`)).toEqual([]));
});

test("a handler's error reaches the caller, and keeps its kind", async () => {
  const side = await connect();
  await side.work(() => Promise.reject(new UnreachableError('the cluster is away')));
  const caller = await side.caller();
  await expect(caller.call(echo, 1)).rejects.toEqual(new UnreachableError('the cluster is away'));
  await expect(caller.call({ ...echo, name: 'novel' }, 1)).rejects.toThrow('does not know novel jobs');
});

test('waiting jobs run by priority, and a withdrawn one never runs', async () => {
  const side = await connect();
  const caller = await side.caller();
  const abort = new AbortController();
  const calls = [caller.call(echo, 'later'), caller.call(echo, 'sooner', { priority: 1 })];
  const withdrawn = caller.call(echo, 'never', { signal: abort.signal });
  await side.waiting(3);
  abort.abort(new Error('not needed'));
  await expect(withdrawn).rejects.toThrow('not needed');

  const ran = [];
  await side.work(async (input) => ran.push(input));
  await Promise.all(calls);
  expect(ran).toEqual(['sooner', 'later']);
});

test('Redis shows the name of a job and not its data; a changed, moved or repeated job does not run', async () => {
  const side = await connect();
  const call = (await side.caller()).call(echo, 'canary-value');
  const [job] = await side.waiting(1);
  expect(job.name).toBe('echo abc123 tenant/a');
  expect(JSON.stringify(job.data) + Buffer.from(job.data.sealed, 'base64')).not.toContain('canary');

  const ran = [];
  const { outcomes } = await side.work(async (input) => ran.push(input));
  await call;
  const forgeries = [
    [job.id, job.data],
    ['moved', job.data],
    [job.id, { ...job.data, expiresAt: job.data.expiresAt + 1 }],
    ['plain', { type: 'echo', input: 'x' }],
  ];
  for (const [index, [jobId, data]] of forgeries.entries()) {
    await eventually(async () => expect(await side.raw.getJob(jobId)).toBeUndefined());
    await side.raw.add('echo', data, { jobId, removeOnComplete: true });
    await eventually(() => expect(outcomes[index + 1]).toBe('refused'));
  }
  const old = { type: 'echo', expiresAt: Date.now() - 1, replyTo: 'nobody', inputs: ['old'] };
  await side.raw.add('echo', sealRequest(side.broker.seal, 'apply', 'old', old), { jobId: 'old' });
  await eventually(() => expect(outcomes.at(-1)).toBe('expired'));
  expect(ran).toEqual(['canary-value']);
});

test('a job that needs a permit runs once, though a copy reaches another worker or outlives its caller', async () => {
  const side = await connect();
  const type = { ...echo, needsPermit: true };
  const caller = await side.caller();
  const call = caller.call(type, 'once');
  const [job] = await side.waiting(1);
  const ran = [];
  const work = () => side.work(async (input) => ran.push(input), type);
  const first = await work();
  await call;
  await first.close();

  for (const before of [() => undefined, () => caller.close()]) {
    await before();
    const other = await work();
    await side.raw.add('echo', job.data, { jobId: job.id, removeOnComplete: true });
    await eventually(() => expect(other.outcomes).toEqual(['refused']));
    await other.close();
  }
  expect(ran).toEqual(['once']);
});

test('a job that is withdrawn as a worker takes it gets no permit, and that is no refusal', async () => {
  const side = await connect();
  const type = { ...echo, needsPermit: true };
  const [caller, stop, ran] = [await side.caller(), new AbortController(), []];
  const call = caller.call(type, 'withdrawn', { signal: stop.signal });
  const [job] = await side.waiting(1);
  // BullMQ does not remove a job that is locked.
  await side.broker.redis.set(`${side.raw.toKey(job.id)}:lock`, 'a worker');
  stop.abort(new Error('no longer wanted'));
  const worker = await side.work(async (input) => ran.push(input), type);
  await expect(call).rejects.toThrow('no longer wanted');
  await caller.call(type, 'next');
  expect([ran, worker.outcomes, side.warnings]).toEqual([['next'], ['done'], []]);
});

test("one job's reply cannot answer another", async () => {
  const side = await connect();
  const { seal } = side.broker;
  const call = (await side.caller()).call(echo, 'true answer');
  const [{ id, data }] = await side.waiting(1);
  const { replyTo } = seal.open(['job', 'apply', 'echo', id, data.expiresAt], data.sealed);
  const other = sealReply(seal, 'other', { outcome: 'answered', answers: [[0, { outcome: 'done', output: 'false' }]] });
  await side.broker.redis.rpush(replyTo, other.replace('other', id));
  await eventually(() => expect(side.warnings).toEqual([expect.stringContaining('ignored a reply')]));
  await side.work();
  expect(await call).toBe('true answer');
});

test('a job that expires while it waits is sealed again', async () => {
  const side = await connect({ timing: { validityMs: 1000 } });
  const call = (await side.caller()).call(echo, 'patient');
  const [job] = await side.waiting(1);
  await eventually(() => expect(Date.now()).toBeGreaterThan(job.data.expiresAt));
  const { outcomes } = await side.work();
  expect(await call).toBe('patient');
  expect(outcomes[0]).toBe('expired');
});

test('a call outlives an emptied Redis', async () => {
  const side = await connect();
  const call = (await side.caller()).call(echo, 'again');
  await side.waiting(1);
  await side.broker.redis.flushall();
  await side.work();
  expect(await call).toBe('again');
});

test('caller and worker carry on after Redis restarts, and say so meanwhile', async () => {
  const side = await connect();
  const [caller, workers] = [await side.caller(), await side.work()];
  await redis.halt();
  const call = caller.call(echo, 'back');
  await eventually(() => {
    expect([...caller.problems([]), ...workers.problems()]).toEqual(Array(2).fill('Redis cannot be reached'));
  });
  await redis.resume();
  expect(await call).toBe('back');
  await eventually(() => expect(caller.problems(['apply'])).toEqual([]));
});

test('a call ends when Redis stays away', async () => {
  const side = await connect({ timing: { patienceMs: 100 } });
  const caller = await side.caller();
  await side.work();
  await redis.halt();
  await expect(caller.call(echo, 1)).rejects.toThrow('Redis cannot be reached');
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
  await redis.resume();
});

test('the job of a worker that went silent goes to another', async () => {
  const side = await connect();
  const call = (await side.caller()).call(echo, 'rescued');
  await side.waiting(1);
  const connection = side.broker.connectPatiently();
  const silent = new Worker('apply', null, { connection, prefix: side.broker.prefix, lockDuration: 100 });
  expect(await silent.getNextJob('token')).toBeDefined();
  await silent.close(true);
  connection.disconnect();
  await side.work();
  expect(await call).toBe('rescued');
});

test('a running job learns that it has been given up', async () => {
  const side = await connect();
  const jobs = [];
  let finish;
  const held = new Promise((resolve) => (finish = resolve));
  await side.work((_input, job) => (jobs.push(job), held), { ...echo, needsPermit: true });
  const call = (await side.caller()).call(echo, 'slow');
  await eventually(() => jobs[0].confirm());
  await side.broker.redis.flushall();
  await eventually(() => expect(jobs[0].confirm()).rejects.toThrow('no longer waits'));
  finish('done');
  expect([await call, jobs.length]).toEqual(['done', 2]);
});

test('a call that nobody answers ends at its time limit', async () => {
  const side = await connect();
  await announce(side.broker, ['apply']);
  await expect((await side.caller()).call({ ...echo, timeoutMs: 100 }, 1)).rejects.toThrow('no answer in 100ms');
  await side.waiting(0);
});

test('a missing worker, and one with another key, are named on both sides', async () => {
  const ours = await connect({ timing: { patienceMs: 100 } });
  await ours.broker.redis.flushall();
  const caller = await ours.caller();
  await expect(caller.call(echo, 1)).rejects.toThrow('start one with: tenantry worker --queues apply');

  const theirs = await (await connect()).work();
  await expect(caller.call(echo, 1)).rejects.toThrow('has a different TENANTRY_SEAL_KEY');
  await eventually(() => expect(theirs.problems()).toEqual([expect.stringContaining('different TENANTRY_SEAL_KEY')]));
  expect(theirs.outcomes).toEqual([]);
});

test('cache entries expire, and are bound to their key', async () => {
  const { broker } = await connect();
  const cache = createCache(broker, { name: 'test', ttlMs: 60_000, keyOf: (value) => value.digest });
  await cache.set([{ digest: 'a', text: 'canary' }]);
  const place = `${broker.prefix}:cache:test:`;
  await broker.redis.copy(`${place}a`, `${place}b`);
  expect(await cache.get(['a', 'b', 'c'])).toEqual([{ digest: 'a', text: 'canary' }, undefined, undefined]);
  expect(await broker.redis.pttl(`${place}a`)).toBeGreaterThan(0);
});

test('an evicting Redis is flagged at start-up', async () => {
  const { broker, warnings } = await connect();
  await broker.redis.config('SET', 'maxmemory-policy', 'allkeys-lru');
  cleanups.push(() => broker.redis.config('SET', 'maxmemory-policy', 'noeviction'));
  expect([warnings, (await connect()).warnings]).toEqual([[], [expect.stringContaining('allkeys-lru')]]);
});

test('a short key, a malformed address and an absent Redis are refused, without the password', async () => {
  const open = (url, sealKey = randomUUID()) => openBroker({ url, sealKey, onWarning() {} });
  await expect(open(redis.url, 'short')).rejects.toThrow('at least 16 characters');
  await expect(open('localhost')).rejects.toThrow('--redis must be');
  const port = await freePort();
  const error = await open(`redis://:hunter2@127.0.0.1:${port}`).catch((cause) => cause);
  expect(error.message).toBe(`cannot reach Redis at 127.0.0.1:${port}: connect ECONNREFUSED 127.0.0.1:${port}`);
});

test('a start waits for a Redis that is not up yet, but not for one that refuses it, or once told to stop', async () => {
  const warnings = [];
  const start = (url, signal = new AbortController().signal) =>
    awaitBroker({ url, sealKey: randomUUID(), onWarning: (message) => warnings.push(message) }, signal);
  await expect(start(redis.url.replace('//', '//nobody:wrong@'))).rejects.toThrow('WRONGPASS');
  expect(warnings).toEqual([]);

  await redis.halt();
  cleanups.push(() => redis.resume());
  const starting = start(redis.url);
  await eventually(() => expect(warnings).toEqual([expect.stringMatching(/ECONNREFUSED.*trying for a minute/)]));
  await expect(start(redis.url, AbortSignal.abort())).rejects.toThrow('aborted');
  await redis.resume();
  const broker = await starting;
  cleanups.push(() => broker.close());
  expect(await broker.redis.ping()).toBe('PONG');
});

test('a lane has slots of its own, and counts towards its queue', async () => {
  const side = await connect();
  const aside = { ...echo, lane: 'aside' };
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const run = async (input) => (input === 'slow' ? released : input);
  const services = [echo, aside].map((type) => ({ ...type, concurrency: 1, handlers: [handle(type, run)] }));
  const workers = await startWorkers(side.broker, services, () => undefined);
  cleanups.push(() => workers.close(), release);
  const caller = await side.caller();
  const slow = [caller.call(aside, 'slow'), caller.call(aside, 'slow')];
  await eventually(async () => expect(await caller.depth('apply')).toEqual({ waiting: 1, active: 1 }));
  expect(await caller.call(echo, 'quick')).toBe('quick');
  release('done');
  expect(await Promise.all(slow)).toEqual(['done', 'done']);
});

test('calls travel in batches, yet fail alone, wait for no slow one, and let urgent ones pass', async () => {
  const side = await connect();
  const type = { ...echo, batchSize: 4 };
  const caller = await side.caller();
  const abort = new AbortController();
  const [bad, good, ...slow] = ['bad', 'good', 'slow 1', 'slow 2', 'slow 3'].map((input) => caller.call(type, input));
  const withdrawn = [1, 2].map(() => caller.call(type, 'never', { signal: abort.signal }).catch(String));
  expect((await side.waiting(3)).map(({ name }) => name).sort()).toEqual(
    ['', ' and 1 more', ' and 3 more'].map((more) => `echo abc123 tenant/a${more}`),
  );
  abort.abort('not needed');
  expect(await Promise.all(withdrawn)).toEqual(['not needed', 'not needed']);

  const started = new Map();
  cleanups.push(() => started.forEach((finish) => finish()));
  const run = async (input) => {
    if (input === 'bad') throw new Error('its own fault');
    return input === 'good' ? input : new Promise((resolve) => started.set(input, () => resolve(input)));
  };
  await side.work(run, type, 2);
  await expect(bad).rejects.toThrow('its own fault');
  expect([await good, [...started.keys()]]).toEqual(['good', ['slow 1', 'slow 2']]);

  const more = ['slow 4', 'slow 5', 'slow 6'].map((input) => caller.call(type, input));
  for (const input of ['slow 1', 'slow 2', 'slow 3']) await eventually(() => started.get(input)());
  await eventually(() => expect(started.has('slow 5')).toBe(true));
  const urgent = caller.call(type, 'urgent', { priority: 1 });
  await eventually(async () =>
    expect(await side.raw.getActive()).toContainEqual(expect.objectContaining({ priority: 1 })),
  );
  await side.broker.redis.ping();
  for (const input of ['slow 4', 'urgent', 'slow 5', 'slow 6']) await eventually(() => started.get(input)());
  expect([...started.keys()].slice(-2)).toEqual(['urgent', 'slow 6']);
  expect(await Promise.all([...slow, ...more, urgent])).toHaveLength(7);
});

test('of a batch that is lost, only the unanswered calls are sent again, and each on its own', async () => {
  const side = await connect();
  const type = { ...echo, batchSize: 4 };
  const caller = await side.caller();
  let finish;
  const held = new Promise((resolve) => (finish = resolve));
  const ran = [];
  await side.work(async (input) => (ran.push(input), input === 'quick' ? input : held), type);
  const [quick, ...others] = ['quick', 'a', 'b'].map((input) => caller.call(type, input));
  await quick;
  await side.broker.redis.flushall();
  await side.waiting(2).finally(() => finish('done'));
  expect(await Promise.all(others)).toEqual(['done', 'done']);
  expect(ran.filter((input) => input === 'quick')).toHaveLength(1);
});
