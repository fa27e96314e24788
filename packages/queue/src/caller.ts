import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { formatDuration, messageOf, UnreachableError } from '@tenantry/model';
import { Queue } from 'bullmq';
import type { Broker } from './broker.ts';
import { type Heartbeat, startHeartbeat } from './heartbeat.ts';
import { type Inbox, openInbox } from './inbox.ts';
import { type JobType, type Line, nameOfLine, QUEUE_NAMES, type QueueName } from './job.ts';
import { type Question, type Reply, sealRequest } from './messages.ts';
import { answerQuestion } from './permits.ts';
import { announce, isPresentWithOtherKey, whoIsPresent } from './presence.ts';

/** A job that keeps getting lost may be what kills its workers. */
const MOST_LOSSES = 3;

interface Call {
  type: JobType<unknown, unknown>;
  input: unknown;
  priority: number;
  signal: AbortSignal | undefined;
  startedAt: number;
  losses: number;
  /** Each submission is a new job, so an answer to an earlier one counts for nothing. */
  job?: { id: string; expiresAt: number; state: 'sending' | 'queued' | 'missing'; permitted?: true };
  resolve(output: unknown): void;
  reject(error: unknown): void;
}

export interface CallOptions {
  /** Withdraws the job while it waits. One that has started runs to its end. */
  signal?: AbortSignal | undefined;
  priority?: number;
}

/** Calls workers. Every call ends: with the answer, or with the reason why none will come. */
export class Caller {
  readonly #broker: Broker;
  readonly #lines = new Map<string, { queue: QueueName; jobs: Queue }>();
  readonly #inbox: Inbox;
  readonly #heartbeat: Heartbeat;
  /** By the id of their latest job. */
  readonly #calls = new Map<string, Call>();
  /** Since when each queue has been seen to have no worker. */
  readonly #unserved = new Map<QueueName, number>();
  #closed = false;

  static async open(broker: Broker): Promise<Caller> {
    const caller = new Caller(broker);
    await Promise.all(QUEUE_NAMES.map((queue) => caller.#jobsOf({ queue }).waitUntilReady()));
    return caller;
  }

  private constructor(broker: Broker) {
    this.#broker = broker;
    this.#inbox = openInbox(broker, (id, reply) => this.#receive(id, reply));
    this.#heartbeat = startHeartbeat(broker, () => this.#checkOnCalls());
  }

  async call<Input, Output>(type: JobType<Input, Output>, input: Input, options: CallOptions = {}): Promise<Output> {
    const { signal, priority = type.priority } = options;
    signal?.throwIfAborted();
    if (this.#closed) throw new UnreachableError('the service is stopping');
    let withdraw = (): void => undefined;
    try {
      return await new Promise<Output>((resolve, reject) => {
        const call: Call = { type, input, priority, signal, startedAt: Date.now(), losses: 0, resolve, reject };
        withdraw = () => void this.#withdraw(call);
        // Many calls may share one signal.
        if (signal) setMaxListeners(0, signal);
        signal?.addEventListener('abort', withdraw);
        void this.#submit(call);
      });
    } finally {
      signal?.removeEventListener('abort', withdraw);
    }
  }

  /** What would keep calls to these queues from being answered. */
  problems(queues: readonly QueueName[]): string[] {
    const failure = this.#heartbeat.failure();
    if (failure) return [failure.message];
    return queues.filter((queue) => this.#unserved.has(queue)).map(noWorkerOn);
  }

  async depth(queue: QueueName): Promise<{ waiting: number; active: number }> {
    const depth = { waiting: 0, active: 0 };
    for (const line of this.#lines.values()) {
      if (line.queue !== queue) continue;
      const { prioritized = 0, active = 0 } = await line.jobs.getJobCounts('prioritized', 'active');
      depth.waiting += prioritized;
      depth.active += active;
    }
    return depth;
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#heartbeat.stop();
    this.#inbox.close();
    for (const call of this.#calls.values()) this.#giveUp(call, 'the service is stopping');
    await Promise.allSettled(Array.from(this.#lines.values(), ({ jobs }) => jobs.close()));
  }

  #jobsOf(line: Line): Queue {
    const name = nameOfLine(line);
    const known = this.#lines.get(name);
    if (known) return known.jobs;
    const { bullOptions, redis } = this.#broker;
    const jobs = new Queue(name, { ...bullOptions, connection: redis, streams: { events: { maxLen: 100 } } });
    // The broker reports a lost connection.
    jobs.on('error', () => undefined);
    this.#lines.set(name, { queue: line.queue, jobs });
    return jobs;
  }

  async #submit(call: Call): Promise<void> {
    const { type, input, priority, signal } = call;
    if (signal?.aborted) {
      this.#fail(call, signal.reason);
      return;
    }
    if (call.job) this.#calls.delete(call.job.id);
    const id = randomUUID();
    const expiresAt = Date.now() + this.#broker.timing.validityMs;
    const job: NonNullable<Call['job']> = { id, expiresAt, state: 'sending' };
    call.job = job;
    this.#calls.set(id, call);
    try {
      const request = { type: type.name, expiresAt, replyTo: this.#inbox.key, input };
      const data = sealRequest(this.#broker.seal, type.queue, id, request);
      const options = { jobId: id, priority, removeOnComplete: true, removeOnFail: true };
      await this.#jobsOf(type).add(`${type.name} ${type.describe(input)}`, data, options);
      job.state = 'queued';
    } catch (error) {
      // While Redis is away the job counts as lost, and is sent again when it is back.
      // The socket closes a moment before the client's status says so.
      const { status, stream } = this.#broker.redis;
      if (status !== 'ready' || !stream.writable) job.state = 'missing';
      else this.#giveUp(call, `cannot queue the ${type.name} job: ${messageOf(error)}`);
    }
  }

  #receive(id: string, reply: Reply | Question): void {
    const call = this.#calls.get(id);
    if (reply.outcome === 'asking') {
      answerQuestion(this.#broker, reply, call?.job !== undefined && (reply.running === true || !call.job.permitted));
      if (call?.job) call.job.permitted = true;
      return;
    }
    if (!call?.job) return;
    if (reply.outcome === 'done') {
      this.#calls.delete(id);
      call.resolve(reply.output);
    } else if (reply.outcome === 'failed') {
      this.#fail(call, reply.unreachable ? new UnreachableError(reply.message) : new Error(reply.message));
    } else if (call.job.expiresAt - Date.now() < this.#broker.timing.validityMs / 2) {
      void this.#submit(call);
    } else {
      this.#giveUp(call, `a ${call.type.queue} worker took a new job for an expired one; check its clock`);
    }
  }

  async #checkOnCalls(): Promise<void> {
    const { patienceMs } = this.#broker.timing;
    try {
      await announce(this.#broker, ['watcher']);
      await this.#checkOnWorkers();
      await Promise.all([...this.#calls.values()].map((call) => this.#checkOnJob(call)));
    } catch (error) {
      const failure = this.#heartbeat.failure();
      if (failure && Date.now() - failure.since > patienceMs) {
        for (const call of this.#calls.values()) this.#giveUp(call, failure.message);
      }
      throw error;
    }
  }

  async #checkOnWorkers(): Promise<void> {
    const served = await whoIsPresent(this.#broker, QUEUE_NAMES);
    // After an outage the workers need time to reconnect as well.
    if (this.#heartbeat.failure()) this.#unserved.clear();
    for (const queue of QUEUE_NAMES) {
      const since = this.#unserved.get(queue) ?? Date.now();
      if (served.includes(queue)) this.#unserved.delete(queue);
      else this.#unserved.set(queue, since);
      if (served.includes(queue) || Date.now() - since < this.#broker.timing.patienceMs) continue;

      const stranded = [...this.#calls.values()].filter((call) => call.type.queue === queue);
      if (stranded.length === 0) continue;
      const advice = (await isPresentWithOtherKey(this.#broker, queue))
        ? 'the one on this Redis has a different TENANTRY_SEAL_KEY'
        : `start one with: tenantry worker --queues ${queue}`;
      for (const call of stranded) this.#giveUp(call, `${noWorkerOn(queue)}; ${advice}`);
    }
  }

  async #checkOnJob(call: Call): Promise<void> {
    const { job, type } = call;
    if (Date.now() - call.startedAt > type.timeoutMs) {
      this.#giveUp(call, `the ${type.name} job got no answer in ${formatDuration(type.timeoutMs)}`);
      return;
    }
    if (!job || job.state === 'sending') return;
    const exists = await this.#broker.redis.exists(this.#jobsOf(type).toKey(job.id));
    if (!this.#calls.has(job.id)) return;

    if (exists) job.state = 'queued';
    // A job that has just finished is gone too, so its reply gets one more beat to arrive.
    else if (job.state === 'queued') job.state = 'missing';
    else if (++call.losses < MOST_LOSSES) await this.#submit(call);
    else
      this.#giveUp(call, `the ${type.name} job was lost ${MOST_LOSSES} times; see the logs of Redis and the workers`);
  }

  async #withdraw(call: Call): Promise<void> {
    if (!call.job) return;
    // BullMQ refuses to remove a job that a worker holds.
    const removed = await this.#jobsOf(call.type)
      .remove(call.job.id)
      .catch(() => 0);
    if (removed) this.#fail(call, call.signal?.reason);
  }

  #giveUp(call: Call, reason: string): void {
    if (call.job)
      this.#jobsOf(call.type)
        .remove(call.job.id)
        .catch(() => undefined);
    this.#fail(call, new UnreachableError(reason));
  }

  #fail(call: Call, error: unknown): void {
    if (call.job) this.#calls.delete(call.job.id);
    call.reject(error);
  }
}

function noWorkerOn(queue: QueueName): string {
  return `no worker serves the ${queue} queue`;
}
