import { messageOf, UnreachableError } from '@tenantry/model';
import type { Job } from 'bullmq';
import type { Redis } from 'ioredis';
import type PQueue from 'p-queue';
import { sendAsTheyCome } from './answers.ts';
import type { Broker } from './broker.ts';
import { sendToInbox } from './inbox.ts';
import { type Handler, type Line, nameOfJob, type QueueName, type RunningJob } from './job.ts';
import { type CallResult, openRequest, type Permit, type Reply, type Request } from './messages.ts';
import { Permits } from './permits.ts';

export interface QueueService extends Line {
  /** How many calls run at once. */
  concurrency: number;
  handlers: readonly Handler[];
}

/** Of one call, or of a job that did not run. */
export interface JobReport {
  queue: QueueName;
  instance?: string;
  name: string;
  outcome: CallResult['outcome'] | 'expired' | 'refused';
  milliseconds: number;
  error?: string;
}

/** What a worker does with a job that it has taken: checks it, runs its calls and sends their answers. */
export class JobRunner {
  /** When each job that has been here expires. Until then it could be put back into Redis. */
  readonly #seen = new Map<string, number>();
  readonly #permits: Permits;

  /** `connection` waits for Redis, so that an answer outlasts an outage. */
  constructor(
    private readonly broker: Broker,
    private readonly connection: Redis,
    private readonly onJob: (report: JobReport) => void,
  ) {
    this.#permits = new Permits(broker);
  }

  async run(service: QueueService, slots: PQueue, job: Job<unknown>): Promise<void> {
    const { broker, onJob } = this;
    const { queue } = service;
    const id = job.id ?? '';
    const request = openRequest(broker.seal, queue, id, job.data);
    const permit = request && (await this.#permitFor(service, id, request));
    if (permit === 'withdrawn') return;
    if (!request || permit !== 'granted') {
      const fault = request ? 'has run before, or that nobody waits for' : 'was not sealed for it';
      broker.warn(`refused a job on the ${queue} queue that ${fault}`);
      onJob({ queue, name: '', outcome: 'refused', milliseconds: 0 });
      return;
    }
    const reply = (content: Reply): Promise<void> =>
      sendToInbox(broker, this.connection, { inbox: request.replyTo, id }, content);
    if (Date.now() > request.expiresAt) {
      await reply({ outcome: 'expired' });
      onJob({ queue, name: job.name, outcome: 'expired', milliseconds: 0 });
      return;
    }

    const running: RunningJob = {
      instance: request.instance,
      confirm: async () => {
        const awaited = (await this.#permits.ask(id, request.replyTo, { running: true })) === 'granted';
        if (!awaited) throw new UnreachableError('the watcher no longer waits for this job, or cannot be asked');
      },
    };
    const handler = service.handlers.find(({ type }) => type.name === request.type);
    const call = async (input: unknown): Promise<CallResult> => {
      const started = Date.now();
      let name = job.name;
      const answer = await answerOf(() => {
        if (!handler)
          throw new Error(`this worker does not know ${request.type} jobs; run the same version as the watcher`);
        name = nameOfJob(handler.type, [input]);
        return handler.run(input, running);
      });
      const error = answer.outcome === 'failed' ? answer.message : undefined;
      onJob({
        queue,
        instance: request.instance,
        name,
        outcome: answer.outcome,
        milliseconds: Date.now() - started,
        error,
      });
      return answer;
    };
    // Batches bring more calls than there are slots, so priority counts here as well.
    const options = { priority: -(job.opts.priority ?? 0), throwOnTimeout: true } as const;
    await sendAsTheyCome(
      request.inputs.map((input) => slots.add(() => call(input), options)),
      (answers) => reply({ outcome: 'answered', answers }),
    );
  }

  forgetExpired(): void {
    for (const [id, expiresAt] of this.#seen) if (expiresAt < Date.now()) this.#seen.delete(id);
  }

  close(): void {
    this.#permits.close();
  }

  /** An expired job needs no permit: it does not run, and its caller is to hear why. */
  async #permitFor({ handlers }: QueueService, id: string, request: Request): Promise<Permit> {
    if (this.#seen.has(id)) return 'expired';
    this.#seen.set(id, request.expiresAt);
    const needsPermit = handlers.some(({ type }) => type.name === request.type && type.needsPermit);
    return !needsPermit || Date.now() > request.expiresAt ? 'granted' : this.#permits.ask(id, request.replyTo);
  }
}

async function answerOf(call: () => Promise<unknown>): Promise<CallResult> {
  try {
    return { outcome: 'done', output: await call() };
  } catch (error) {
    return { outcome: 'failed', message: messageOf(error), unreachable: error instanceof UnreachableError };
  }
}
