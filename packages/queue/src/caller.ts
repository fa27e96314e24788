import { randomUUID } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { formatDuration, messageOf, UnreachableError } from '@tenantry/model';
import type { Broker } from './broker.ts';
import { type Batch, Batcher } from './batcher.ts';
import { type Heartbeat, startHeartbeat } from './heartbeat.ts';
import { type Inbox, openInbox } from './inbox.ts';
import { type JobType, nameOfJob, QUEUE_NAMES, type QueueName } from './job.ts';
import { type Depth, Queues } from './queues.ts';
import { type Answers, type Permit, type PermitRequest, type Reply, sealRequest } from './messages.ts';
import { answerPermitRequest } from './permits.ts';
import { announce, announceInstance } from './presence.ts';
import { UnservedQueues } from './unserved.ts';

/** A job that keeps getting lost may be what kills its workers. */
const MOST_LOSSES = 3;

/** A batch, from when it is sent until each of its calls has ended. */
interface PendingCall extends Batch {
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
  /** A worker has its permit to start. Only for a type that needs one. */
  onStart?: () => void;
}

/** Calls workers. Every call ends: with the answer, or with the reason why none will come. */
export class Caller {
  readonly #broker: Broker;
  readonly #instance: string | undefined;
  readonly #lines: Queues;
  readonly #unserved: UnservedQueues;
  readonly #inbox: Inbox;
  readonly #heartbeat: Heartbeat;
  /** By the id of their latest job. */
  readonly #pendingCalls = new Map<string, PendingCall>();
  readonly #batcher = new Batcher(
    (batch) => this.#send(batch),
    (type) => [...this.#pendingCalls.values()].filter((pendingCall) => pendingCall.type === type).length > 1,
  );
  #closed = false;

  /** With an instance, its jobs are for that one's cluster, and wait in its own lines. */
  static async open(broker: Broker, instance?: string): Promise<Caller> {
    const caller = new Caller(broker, instance);
    try {
      await Promise.all(QUEUE_NAMES.map((queue) => caller.#lines.of({ queue }).waitUntilReady()));
    } catch (error) {
      await caller.close();
      throw error;
    }
    return caller;
  }

  private constructor(broker: Broker, instance: string | undefined) {
    this.#instance = instance;
    this.#broker = broker;
    this.#lines = new Queues(broker, instance);
    this.#unserved = new UnservedQueues(broker);
    this.#inbox = openInbox(broker, (id, reply) => this.#receive(id, reply));
    this.#heartbeat = startHeartbeat(broker, () => this.#checkOnCalls());
  }

  async call<Input, Output>(type: JobType<Input, Output>, input: Input, options: CallOptions = {}): Promise<Output> {
    const { signal, priority = type.priority, onStart } = options;
    signal?.throwIfAborted();
    if (this.#closed) throw new UnreachableError('the service is stopping');
    return new Promise<Output>((resolve, reject) => {
      this.#batcher.add({ type, priority, signal }, { input, onStart, resolve, reject });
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
    for (const pendingCall of this.#pendingCalls.values()) this.#giveUp(pendingCall, 'the service is stopping');
    await this.#lines.close();
  }

  #send(batch: Batch, { startedAt, losses } = { startedAt: Date.now(), losses: 0 }): void {
    const pendingCall: PendingCall = { ...batch, startedAt, losses, withdraw: () => void this.#withdraw(pendingCall) };
    // Many calls may share one signal.
    if (batch.signal) setMaxListeners(0, batch.signal);
    batch.signal?.addEventListener('abort', pendingCall.withdraw, { once: true });
    void this.#submit(pendingCall);
  }

  async #submit(pendingCall: PendingCall): Promise<void> {
    const { type, calls, priority, signal } = pendingCall;
    if (signal?.aborted || this.#closed) {
      this.#fail(pendingCall, signal?.reason ?? new UnreachableError('the service is stopping'));
      return;
    }
    if (pendingCall.job) this.#pendingCalls.delete(pendingCall.job.id);
    const id = randomUUID();
    const expiresAt = Date.now() + this.#broker.timing.validityMs;
    const job: NonNullable<PendingCall['job']> = { id, expiresAt, state: 'sending' };
    pendingCall.job = job;
    this.#pendingCalls.set(id, pendingCall);
    try {
      const inputs = calls.map(({ input }) => input);
      const request = { type: type.name, expiresAt, replyTo: this.#inbox.key, instance: this.#instance, inputs };
      const data = sealRequest(this.#broker.seal, type.queue, id, request);
      const options = { jobId: id, priority, removeOnComplete: true, removeOnFail: true };
      await this.#lines.of(type).add(nameOfJob(type, inputs), data, options);
      job.state = 'queued';
      if (pendingCall.signal?.aborted) pendingCall.withdraw();
    } catch (error) {
      // While Redis is away the job counts as lost, and is sent again when it is back.
      // The socket closes a moment before the client's status says so.
      const { status, stream } = this.#broker.redis;
      if (status !== 'ready' || !stream.writable) job.state = 'missing';
      else this.#giveUp(pendingCall, `cannot queue the ${type.name} job: ${messageOf(error)}`);
    }
  }

  #receive(id: string, reply: Reply | PermitRequest): void {
    const pendingCall = this.#pendingCalls.get(id);
    if (reply.outcome === 'asking') {
      answerPermitRequest(this.#broker, reply, this.#permitFor(pendingCall, reply));
      return;
    }
    if (!pendingCall?.job) return;
    if (reply.outcome === 'answered') {
      this.#deliver(pendingCall, reply.answers);
    } else if (pendingCall.job.expiresAt - Date.now() < this.#broker.timing.validityMs / 2) {
      // It expired while it waited, so it is sealed anew.
      void this.#submit(pendingCall);
    } else {
      this.#giveUp(
        pendingCall,
        `a ${pendingCall.type.queue} worker took a new job for an expired one; check its clock`,
      );
    }
  }

  /** Only the first worker to ask may start a job. That one may then ask again whether it is still awaited. */
  #permitFor(pendingCall: PendingCall | undefined, { running }: PermitRequest): Permit {
    if (!pendingCall?.job) return 'expired';
    if (pendingCall.job.permitted) return running ? 'granted' : 'expired';
    // A worker had taken it already, so it could not be removed.
    if (pendingCall.signal?.aborted) {
      this.#fail(pendingCall, pendingCall.signal.reason);
      return 'withdrawn';
    }
    pendingCall.job.permitted = true;
    for (const call of pendingCall.calls) call.onStart?.();
    return 'granted';
  }

  #deliver(pendingCall: PendingCall, answers: Answers): void {
    for (const [index, answer] of answers) {
      const call = pendingCall.calls[index];
      if (!call) continue;
      call.answered = true;
      if (answer.outcome === 'done') call.resolve(answer.output);
      else call.reject(answer.unreachable ? new UnreachableError(answer.message) : new Error(answer.message));
    }
    if (pendingCall.calls.every(({ answered }) => answered)) this.#forget(pendingCall);
  }

  /** Each call on its own, so that one that kills workers takes no other along. */
  #sendAgain(pendingCall: PendingCall): void {
    const { type, priority, signal, calls } = pendingCall;
    this.#forget(pendingCall);
    for (const call of calls) if (!call.answered) this.#send({ type, priority, signal, calls: [call] }, pendingCall);
  }

  async #checkOnCalls(): Promise<void> {
    const { patienceMs } = this.#broker.timing;
    try {
      await announce(this.#broker, ['watcher']);
      if (this.#instance !== undefined) await announceInstance(this.#broker, this.#instance);
      await this.#checkOnWorkers();
      await Promise.all([...this.#pendingCalls.values()].map((pendingCall) => this.#checkOnJob(pendingCall)));
    } catch (error) {
      const failure = this.#heartbeat.failure();
      if (failure && Date.now() - failure.since > patienceMs) {
        for (const pendingCall of this.#pendingCalls.values()) this.#giveUp(pendingCall, failure.message);
      }
      throw error;
    }
  }

  async #checkOnWorkers(): Promise<void> {
    for (const queue of await this.#unserved.check({ afterOutage: this.#heartbeat.failure() !== undefined })) {
      const stranded = [...this.#pendingCalls.values()].filter((pendingCall) => pendingCall.type.queue === queue);
      if (stranded.length === 0) continue;
      const reason = await this.#unserved.explain(queue);
      for (const pendingCall of stranded) this.#giveUp(pendingCall, reason);
    }
  }

  async #checkOnJob(pendingCall: PendingCall): Promise<void> {
    const { job, type } = pendingCall;
    if (Date.now() - pendingCall.startedAt > type.timeoutMs) {
      this.#giveUp(pendingCall, `the ${type.name} job got no answer in ${formatDuration(type.timeoutMs)}`);
      return;
    }
    if (!job || job.state === 'sending') return;
    const exists = await this.#broker.redis.exists(this.#lines.of(type).toKey(job.id));
    if (!this.#pendingCalls.has(job.id)) return;

    if (exists) job.state = 'queued';
    // A job that has just finished is gone too, so its reply gets one more beat to arrive.
    else if (job.state === 'queued') job.state = 'missing';
    else if (++pendingCall.losses < MOST_LOSSES) this.#sendAgain(pendingCall);
    else
      this.#giveUp(
        pendingCall,
        `the ${type.name} job was lost ${MOST_LOSSES} times; see the logs of Redis and the workers`,
      );
  }

  async #withdraw(pendingCall: PendingCall): Promise<void> {
    if (pendingCall.job && (await this.#lines.remove(pendingCall.type, pendingCall.job.id)))
      this.#fail(pendingCall, pendingCall.signal?.reason);
  }

  #giveUp(pendingCall: PendingCall, reason: string): void {
    if (pendingCall.job) void this.#lines.remove(pendingCall.type, pendingCall.job.id);
    this.#fail(pendingCall, new UnreachableError(reason));
  }

  #fail(pendingCall: PendingCall, error: unknown): void {
    this.#forget(pendingCall);
    for (const call of pendingCall.calls) call.reject(error);
  }

  #forget({ job, signal, withdraw }: PendingCall): void {
    if (job) this.#pendingCalls.delete(job.id);
    signal?.removeEventListener('abort', withdraw);
  }
}
