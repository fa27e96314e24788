import { messageOf, UnreachableError } from '@tenantry/model';
import { type Job, Worker } from 'bullmq';
import type { Broker } from './broker.ts';
import { startHeartbeat } from './heartbeat.ts';
import { type Handler, type Line, nameOfLine, type QueueName, type RunningJob } from './job.ts';
import { openRequest, type Reply, type Request, sealReply } from './messages.ts';
import { Permits } from './permits.ts';
import { announce, isPresentWithOtherKey, whoIsPresent } from './presence.ts';

export interface QueueService extends Line {
  concurrency: number;
  handlers: readonly Handler[];
}

export interface JobReport {
  queue: QueueName;
  name: string;
  outcome: Reply['outcome'] | 'refused';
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

  async function process(service: QueueService, job: Job<unknown>): Promise<void> {
    const started = Date.now();
    const { queue } = service;
    const id = job.id ?? '';
    const request = openRequest(broker.seal, queue, id, job.data);
    if (!request || !(await isNew(service, id, request))) {
      const fault = request ? 'has run before, or that nobody waits for' : 'was not sealed for it';
      broker.warn(`refused a job on the ${queue} queue that ${fault}`);
      onJob({ queue, name: '', outcome: 'refused', milliseconds: 0 });
      return;
    }
    const reply = await answer(service, request, {
      async confirm() {
        const awaited = await permits.ask(id, request.replyTo, { running: true });
        if (!awaited) throw new UnreachableError('the watcher no longer waits for this job, or cannot be asked');
      },
    });
    const sealed = sealReply(broker.seal, id, reply);
    await connection.multi().rpush(request.replyTo, sealed).pexpire(request.replyTo, timing.validityMs).exec();
    const error = reply.outcome === 'failed' ? reply.message : undefined;
    onJob({ queue, name: job.name, outcome: reply.outcome, milliseconds: Date.now() - started, error });
  }

  const workers = services.map((service) =>
    new Worker(nameOfLine(service), (job) => process(service, job), {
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
    }),
  );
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

async function answer(
  { handlers }: QueueService,
  { type, expiresAt, input }: Request,
  job: RunningJob,
): Promise<Reply> {
  if (Date.now() > expiresAt) return { outcome: 'expired' };
  try {
    const handler = handlers.find((candidate) => candidate.type.name === type);
    if (!handler) throw new Error(`this worker does not know ${type} jobs; run the same version as the watcher`);
    return { outcome: 'done', output: await handler.run(input, job) };
  } catch (error) {
    return { outcome: 'failed', message: messageOf(error), unreachable: error instanceof UnreachableError };
  }
}
