import { Worker } from 'bullmq';
import PQueue from 'p-queue';
import type { Broker } from './broker.ts';
import { startHeartbeat } from './heartbeat.ts';
import { type JobReport, JobRunner, type QueueService } from './job-runner.ts';
import { CLUSTER_QUEUES, nameOfLine } from './job.ts';
import { announce, isPresentWithOtherKey, presentInstances, whoIsPresent } from './presence.ts';

export interface Workers {
  problems(): string[];
  /** Takes no more jobs, and waits for those in hand. */
  close(): Promise<void>;
}

export async function startWorkers(
  broker: Broker,
  services: readonly QueueService[],
  onJob: (report: JobReport) => void,
  /** An instance has left the service, and its last job here has ended. */
  onLeft: (instance: string) => void = () => undefined,
): Promise<Workers> {
  const { timing } = broker;
  const connection = broker.connectPatiently();
  const runner = new JobRunner(broker, connection, onJob);
  function serve(service: QueueService): Worker {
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
  }
  const workers = services.map(serve);
  await Promise.all(workers.map((worker) => worker.waitUntilReady()));
  const queues = [...new Set(services.map(({ queue }) => queue))];
  await announce(broker, queues);

  // Without Redis no job can be handed back, and BullMQ would wait for it for ever.
  const closeAll = (some: readonly Worker[]): Promise<unknown> =>
    Promise.allSettled(some.map((worker) => worker.close(broker.redis.status !== 'ready')));
  const forClusters = services.filter(({ queue }) => CLUSTER_QUEUES.includes(queue));
  const ofInstances = new Map<string, { workers: Worker[]; seenAt: number }>();
  const leaving = new Set<Promise<unknown>>();
  let closing = false;
  async function followInstances(): Promise<void> {
    const present = await presentInstances(broker);
    if (closing) return;
    for (const instance of present) {
      const own = ofInstances.get(instance)?.workers ?? forClusters.map((service) => serve({ ...service, instance }));
      ofInstances.set(instance, { workers: own, seenAt: Date.now() });
    }
    for (const [instance, { workers: own, seenAt }] of ofInstances) {
      if (Date.now() - seenAt < timing.patienceMs) continue;
      ofInstances.delete(instance);
      const closed = closeAll(own).then(() => {
        leaving.delete(closed);
        if (!ofInstances.has(instance)) onLeft(instance);
      });
      leaving.add(closed);
    }
  }

  let watcherSeenAt = Date.now();
  let keyProblem: string | undefined;
  const heartbeat = startHeartbeat(broker, async () => {
    runner.forgetExpired();
    await announce(broker, queues);
    if (forClusters.length > 0) await followInstances();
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
      closing = true;
      await Promise.all([
        closeAll([...workers, ...[...ofInstances.values()].flatMap((each) => each.workers)]),
        ...leaving,
      ]);
      heartbeat.stop();
      runner.close();
      connection.disconnect();
    },
  };
}
