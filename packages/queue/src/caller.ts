import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { formatDuration, messageOf, UnreachableError } from '@tenantry/model';
import type { Broker } from './broker.ts';
import { type Batch, Gathering } from './gathering.ts';
import { type Heartbeat, startHeartbeat } from './heartbeat.ts';
import { type Inbox, openInbox } from './inbox.ts';
import { type JobType, nameOfJob, QUEUE_NAMES, type QueueName } from './job.ts';
import { type Depth, Lines } from './lines.ts';
import { type Answers, type Question, type Reply, sealRequest } from './messages.ts';
import { answerQuestion } from './permits.ts';
import { announce } from './presence.ts';
import { UnservedQueues } from './unserved.ts';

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
  readonly #lines: Lines;
  readonly #unserved: UnservedQueues;
  readonly #inbox: Inbox;
  readonly #heartbeat: Heartbeat;
  /** By the id of their latest job. */
  readonly #errands = new Map<string, Errand>();
  readonly #gathering = new Gathering(
    (batch) => this.#send(batch),
    (type) => [...this.#errands.values()].filter((errand) => errand.type === type).length > 1,
  );
  #closed = false;

  static async open(broker: Broker): Promise<Caller> {
    const caller = new Caller(broker);
    await Promise.all(QUEUE_NAMES.map((queue) => caller.#lines.of({ queue }).waitUntilReady()));
    return caller;
  }

  private constructor(broker: Broker) {
    this.#broker = broker;
    this.#lines = new Lines(broker);
    this.#unserved = new UnservedQueues(broker);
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
    return failure ? [failure.message] : this.#unserved.problems(queues);
  }

  depth(queue: QueueName): Promise<Depth> {
    return this.#lines.depth(queue);
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.#heartbeat.stop();
    this.#inbox.close();
    for (const errand of this.#errands.values()) this.#giveUp(errand, 'the service is stopping');
    await this.#lines.close();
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
      await this.#lines.of(type).add(nameOfJob(type, inputs), data, options);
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
      const job = errand?.job;
      // Only the first worker to ask may start it. That one may then ask again whether it is still awaited.
      answerQuestion(this.#broker, reply, job !== undefined && (reply.running === true || !job.permitted));
      if (job) job.permitted = true;
      return;
    }
    if (!errand?.job) return;
    if (reply.outcome === 'answered') {
      this.#deliver(errand, reply.answers);
    } else if (errand.job.expiresAt - Date.now() < this.#broker.timing.validityMs / 2) {
      // It expired while it waited, so it is sealed anew.
      void this.#submit(errand);
    } else {
      this.#giveUp(errand, `a ${errand.type.queue} worker took a new job for an expired one; check its clock`);
    }
  }

  #deliver(errand: Errand, answers: Answers): void {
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
    for (const queue of await this.#unserved.check({ afterOutage: this.#heartbeat.failure() !== undefined })) {
      const stranded = [...this.#errands.values()].filter((errand) => errand.type.queue === queue);
      if (stranded.length === 0) continue;
      const reason = await this.#unserved.explain(queue);
      for (const errand of stranded) this.#giveUp(errand, reason);
    }
  }

  async #checkOnJob(errand: Errand): Promise<void> {
    const { job, type } = errand;
    if (Date.now() - errand.startedAt > type.timeoutMs) {
      this.#giveUp(errand, `the ${type.name} job got no answer in ${formatDuration(type.timeoutMs)}`);
      return;
    }
    if (!job || job.state === 'sending') return;
    const exists = await this.#broker.redis.exists(this.#lines.of(type).toKey(job.id));
    if (!this.#errands.has(job.id)) return;

    if (exists) job.state = 'queued';
    // A job that has just finished is gone too, so its reply gets one more beat to arrive.
    else if (job.state === 'queued') job.state = 'missing';
    else if (++errand.losses < MOST_LOSSES) this.#sendAgain(errand);
    else
      this.#giveUp(errand, `the ${type.name} job was lost ${MOST_LOSSES} times; see the logs of Redis and the workers`);
  }

  async #withdraw(errand: Errand): Promise<void> {
    if (errand.job && (await this.#lines.remove(errand.type, errand.job.id))) this.#fail(errand, errand.signal?.reason);
  }

  #giveUp(errand: Errand, reason: string): void {
    if (errand.job) void this.#lines.remove(errand.type, errand.job.id);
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
