import { Worker } from 'bullmq';
import PQueue from 'p-queue';
import type { Broker } from './broker.ts';
import { startHeartbeat } from './heartbeat.ts';
import { type JobReport, JobRunner, type QueueService } from './job-runner.ts';
import { nameOfLine } from './job.ts';
import { announce, isPresentWithOtherKey, whoIsPresent } from './presence.ts';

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
  const runner = new JobRunner(broker, connection, onJob);
  const workers = services.map((service) => {
    const slots = new PQueue({ concurrency: service.concurrency });
    return new Worker(nameOfLine(service), (job) => runner.run(service, slots, job), {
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
    runner.forgetExpired();
    await announce(broker, queues);
    if ((await whoIsPresent(broker, ['watcher'])).length > 0) {
      [watcherSeenAt, keyProblem] = [Date.now(), undefined];
    } else if (Date.now() - watcherSeenAt > timing.lockMs && !keyProblem) {
      // The scan is repeated only after another such silence.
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
      runner.close();
      connection.disconnect();
    },
  };
}
