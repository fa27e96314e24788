import { messageOf, UnreachableError } from '@tenantry/model';
import { type Job, Worker } from 'bullmq';
import PQueue from 'p-queue';
import { sendAsTheyCome } from './answers.ts';
import type { Broker } from './broker.ts';
import { startHeartbeat } from './heartbeat.ts';
import { type Handler, type Line, nameOfJob, nameOfLine, type QueueName, type RunningJob } from './job.ts';
import { type Answer, openRequest, type Reply, type Request, sealReply } from './messages.ts';
import { Permits } from './permits.ts';
import { announce, isPresentWithOtherKey, whoIsPresent } from './presence.ts';

export interface QueueService extends Line {
  /** How many calls run at once. */
  concurrency: number;
  handlers: readonly Handler[];
}

/** Of one call, or of a job that did not run. */
export interface JobReport {
  queue: QueueName;
  name: string;
  outcome: Answer['outcome'] | 'expired' | 'refused';
  milliseconds: number;
  error?: string;
}

export interface Workers {
  problems(): string[];
  /** Takes no more jobs, and waits for those in hand. */
  close(): Promise<void>;
}

export async function startWorkers(
  broker: Broker,
  services: readonly QueueService[],
  onJob: (report: JobReport) => void,
): Promise<Workers> {
  const { timing } = broker;
  const connection = broker.connectPatiently();
  /** When each job that has been here expires. Until then it could be put back into Redis. */
  const seen = new Map<string, number>();
  const permits = new Permits(broker);

  async function isNew({ handlers }: QueueService, id: string, request: Request): Promise<boolean> {
    if (seen.has(id)) return false;
    seen.set(id, request.expiresAt);
    const asks = handlers.some(({ type }) => type.name === request.type && type.needsPermit);
    return !asks || Date.now() > request.expiresAt || permits.ask(id, request.replyTo);
  }

  async function process(service: QueueService, slots: PQueue, job: Job<unknown>): Promise<void> {
    const { queue } = service;
    const id = job.id ?? '';
    const request = openRequest(broker.seal, queue, id, job.data);
    if (!request || !(await isNew(service, id, request))) {
      const fault = request ? 'has run before, or that nobody waits for' : 'was not sealed for it';
      broker.warn(`refused a job on the ${queue} queue that ${fault}`);
      onJob({ queue, name: '', outcome: 'refused', milliseconds: 0 });
      return;
    }
    const reply = (content: Reply): Promise<unknown> =>
      connection
        .multi()
        .rpush(request.replyTo, sealReply(broker.seal, id, content))
        .pexpire(request.replyTo, timing.validityMs)
        .exec();
    if (Date.now() > request.expiresAt) {
      await reply({ outcome: 'expired' });
      onJob({ queue, name: job.name, outcome: 'expired', milliseconds: 0 });
      return;
    }

    const running: RunningJob = {
      async confirm() {
        const awaited = await permits.ask(id, request.replyTo, { running: true });
        if (!awaited) throw new UnreachableError('the watcher no longer waits for this job, or cannot be asked');
      },
    };
    const handler = service.handlers.find(({ type }) => type.name === request.type);
    const run = async (input: unknown): Promise<Answer> => {
      const started = Date.now();
      let name = job.name;
      const answer = await answerOf(() => {
        if (!handler)
          throw new Error(`this worker does not know ${request.type} jobs; run the same version as the watcher`);
        name = nameOfJob(handler.type, [input]);
        return handler.run(input, running);
      });
      const error = answer.outcome === 'failed' ? answer.message : undefined;
      onJob({ queue, name, outcome: answer.outcome, milliseconds: Date.now() - started, error });
      return answer;
    };
    // Batches bring more calls than there are slots, so priority counts here as well.
    const options = { priority: -(job.opts.priority ?? 0), throwOnTimeout: true } as const;
    await sendAsTheyCome(
      request.inputs.map((input) => slots.add(() => run(input), options)),
      (answers) => reply({ outcome: 'answered', answers }),
    );
  }

  const workers = services.map((service) => {
    const slots = new PQueue({ concurrency: service.concurrency });
    return new Worker(nameOfLine(service), (job) => process(service, slots, job), {
      ...broker.bullOptions,
      connection,
      concurrency: service.concurrency,
      lockDuration: timing.lockMs,
      lockRenewTime: timing.lockMs / 4,
      stalledInterval: timing.lockMs / 4,
      // A stalled job is dropped, and its caller decides whether to send it again.
      maxStalledCount: 0,
      runRetryDelay: timing.beatMs,
    }).on('error', (error) => {
      const outage = broker.redis.status !== 'ready' || 'code' in error;
      if (!outage) broker.warn(`the ${service.queue} queue: ${error.message}`);
    });
  });
  await Promise.all(workers.map((worker) => worker.waitUntilReady()));
  const queues = [...new Set(services.map(({ queue }) => queue))];
  await announce(broker, queues);

  let watcherSeenAt = Date.now();
  let keyProblem: string | undefined;
  const heartbeat = startHeartbeat(broker, async () => {
    for (const [id, expiresAt] of seen) if (expiresAt < Date.now()) seen.delete(id);
    await announce(broker, queues);
    if ((await whoIsPresent(broker, ['watcher'])).length > 0) {
      [watcherSeenAt, keyProblem] = [Date.now(), undefined];
    } else if (Date.now() - watcherSeenAt > timing.lockMs && !keyProblem) {
      watcherSeenAt = Date.now();
      if (!(await isPresentWithOtherKey(broker, 'watcher'))) return;
      keyProblem = 'no jobs will come: the watcher on this Redis has a different TENANTRY_SEAL_KEY';
      broker.warn(keyProblem);
    }
  });

  return {
    problems: () => [heartbeat.failure()?.message, keyProblem].filter((problem) => problem !== undefined),
    async close() {
      // Without Redis no job can be handed back, and BullMQ would wait for it for ever.
      const force = broker.redis.status !== 'ready';
      await Promise.allSettled(workers.map((worker) => worker.close(force)));
      heartbeat.stop();
      permits.close();
      connection.disconnect();
    },
  };
}

async function answerOf(call: () => Promise<unknown>): Promise<Answer> {
  try {
    return { outcome: 'done', output: await call() };
  } catch (error) {
    return { outcome: 'failed', message: messageOf(error), unreachable: error instanceof UnreachableError };
  }
}
