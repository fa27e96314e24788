import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { formatDuration, messageOf, UnreachableError } from '@tenantry/model';
import { Queue } from 'bullmq';
import type { Broker } from './broker.ts';
import { type Batch, Gathering } from './gathering.ts';
import { type Heartbeat, startHeartbeat } from './heartbeat.ts';
import { type Inbox, openInbox } from './inbox.ts';
import { type JobType, type Line, nameOfJob, nameOfLine, QUEUE_NAMES, type QueueName } from './job.ts';
import { type Answers, type Question, type Reply, sealRequest } from './messages.ts';
import { answerQuestion } from './permits.ts';
import { announce, isPresentWithOtherKey, whoIsPresent } from './presence.ts';

/** A job that keeps getting lost may be what kills its workers. */
const MOST_LOSSES = 3;

/** A batch, from when it is sent until each of its calls has ended. */
interface Errand extends Batch {
  startedAt: number;
  losses: number;
  /** Each submission is a new job, so an answer to an earlier one counts for nothing. */
  job?: { id: string; expiresAt: number; state: 'sending' | 'queued' | 'missing'; permitted?: true };
  withdraw: () => void;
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
  readonly #errands = new Map<string, Errand>();
  readonly #gathering = new Gathering(
    (batch) => this.#send(batch),
    (type) => [...this.#errands.values()].filter((errand) => errand.type === type).length > 1,
  );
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
    return new Promise<Output>((resolve, reject) => {
      this.#gathering.add({ type, priority, signal }, { input, resolve, reject });
    });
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
    for (const errand of this.#errands.values()) this.#giveUp(errand, 'the service is stopping');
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

  #send(batch: Batch, { startedAt, losses } = { startedAt: Date.now(), losses: 0 }): void {
    const errand: Errand = { ...batch, startedAt, losses, withdraw: () => void this.#withdraw(errand) };
    // Many calls may share one signal.
    if (batch.signal) setMaxListeners(0, batch.signal);
    batch.signal?.addEventListener('abort', errand.withdraw);
    void this.#submit(errand);
  }

  async #submit(errand: Errand): Promise<void> {
    const { type, calls, priority, signal } = errand;
    if (signal?.aborted || this.#closed) {
      this.#fail(errand, signal?.reason ?? new UnreachableError('the service is stopping'));
      return;
    }
    if (errand.job) this.#errands.delete(errand.job.id);
    const id = randomUUID();
    const expiresAt = Date.now() + this.#broker.timing.validityMs;
    const job: NonNullable<Errand['job']> = { id, expiresAt, state: 'sending' };
    errand.job = job;
    this.#errands.set(id, errand);
    try {
      const inputs = calls.map(({ input }) => input);
      const request = { type: type.name, expiresAt, replyTo: this.#inbox.key, inputs };
      const data = sealRequest(this.#broker.seal, type.queue, id, request);
      const options = { jobId: id, priority, removeOnComplete: true, removeOnFail: true };
      await this.#jobsOf(type).add(nameOfJob(type, inputs), data, options);
      job.state = 'queued';
    } catch (error) {
      // While Redis is away the job counts as lost, and is sent again when it is back.
      // The socket closes a moment before the client's status says so.
      const { status, stream } = this.#broker.redis;
      if (status !== 'ready' || !stream.writable) job.state = 'missing';
      else this.#giveUp(errand, `cannot queue the ${type.name} job: ${messageOf(error)}`);
    }
  }

  #receive(id: string, reply: Reply | Question): void {
    const errand = this.#errands.get(id);
    if (reply.outcome === 'asking') {
      answerQuestion(
        this.#broker,
        reply,
        errand?.job !== undefined && (reply.running === true || !errand.job.permitted),
      );
      if (errand?.job) errand.job.permitted = true;
      return;
    }
    if (!errand?.job) return;
    if (reply.outcome === 'answered') {
      this.#hand(errand, reply.answers);
    } else if (errand.job.expiresAt - Date.now() < this.#broker.timing.validityMs / 2) {
      void this.#submit(errand);
    } else {
      this.#giveUp(errand, `a ${errand.type.queue} worker took a new job for an expired one; check its clock`);
    }
  }

  #hand(errand: Errand, answers: Answers): void {
    for (const [index, answer] of answers) {
      const call = errand.calls[index];
      if (!call) continue;
      call.answered = true;
      if (answer.outcome === 'done') call.resolve(answer.output);
      else call.reject(answer.unreachable ? new UnreachableError(answer.message) : new Error(answer.message));
    }
    if (errand.calls.every(({ answered }) => answered)) this.#forget(errand);
  }

  /** Each call on its own, so that one that kills workers takes no other along. */
  #sendAgain(errand: Errand): void {
    const { type, priority, signal, calls } = errand;
    this.#forget(errand);
    for (const call of calls) if (!call.answered) this.#send({ type, priority, signal, calls: [call] }, errand);
  }

  async #checkOnCalls(): Promise<void> {
    const { patienceMs } = this.#broker.timing;
    try {
      await announce(this.#broker, ['watcher']);
      await this.#checkOnWorkers();
      await Promise.all([...this.#errands.values()].map((errand) => this.#checkOnJob(errand)));
    } catch (error) {
      const failure = this.#heartbeat.failure();
      if (failure && Date.now() - failure.since > patienceMs) {
        for (const errand of this.#errands.values()) this.#giveUp(errand, failure.message);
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

      const stranded = [...this.#errands.values()].filter((errand) => errand.type.queue === queue);
      if (stranded.length === 0) continue;
      const advice = (await isPresentWithOtherKey(this.#broker, queue))
        ? 'the one on this Redis has a different TENANTRY_SEAL_KEY'
        : `start one with: tenantry worker --queues ${queue}`;
      for (const errand of stranded) this.#giveUp(errand, `${noWorkerOn(queue)}; ${advice}`);
    }
  }

  async #checkOnJob(errand: Errand): Promise<void> {
    const { job, type } = errand;
    if (Date.now() - errand.startedAt > type.timeoutMs) {
      this.#giveUp(errand, `the ${type.name} job got no answer in ${formatDuration(type.timeoutMs)}`);
      return;
    }
    if (!job || job.state === 'sending') return;
    const exists = await this.#broker.redis.exists(this.#jobsOf(type).toKey(job.id));
    if (!this.#errands.has(job.id)) return;

    if (exists) job.state = 'queued';
    // A job that has just finished is gone too, so its reply gets one more beat to arrive.
    else if (job.state === 'queued') job.state = 'missing';
    else if (++errand.losses < MOST_LOSSES) this.#sendAgain(errand);
    else
      this.#giveUp(errand, `the ${type.name} job was lost ${MOST_LOSSES} times; see the logs of Redis and the workers`);
  }

  async #withdraw(errand: Errand): Promise<void> {
    if (!errand.job) return;
    // BullMQ refuses to remove a job that a worker holds.
    const removed = await this.#jobsOf(errand.type)
      .remove(errand.job.id)
      .catch(() => 0);
    if (removed) this.#fail(errand, errand.signal?.reason);
  }

  #giveUp(errand: Errand, reason: string): void {
    if (errand.job)
      this.#jobsOf(errand.type)
        .remove(errand.job.id)
        .catch(() => undefined);
    this.#fail(errand, new UnreachableError(reason));
  }

  #fail(errand: Errand, error: unknown): void {
    this.#forget(errand);
    for (const call of errand.calls) call.reject(error);
  }

  #forget({ job, signal, withdraw }: Errand): void {
    if (job) this.#errands.delete(job.id);
    signal?.removeEventListener('abort', withdraw);
  }
}

function noWorkerOn(queue: QueueName): string {
  return `no worker serves the ${queue} queue`;
}
