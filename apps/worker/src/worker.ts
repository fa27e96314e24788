import { availableParallelism } from 'node:os';
import { applyUnit, openCluster, planTask, pruneUnit } from '@tenantry/kube';
import { handle, type QueueName, type QueueService, startWorkers } from '@tenantry/queue';
import { createRenderer } from '@tenantry/render';
import { type Access, jobs, type Role, type ServiceContext } from '@tenantry/service';
import { Counter } from 'prom-client';
import { createStatusWriter } from './status-writer.ts';

export interface WorkerOptions extends Access {
  queues: readonly QueueName[];
  /** If given, status is pushed to no other repository. */
  repo?: string;
  kubeconfig?: string;
  context?: string;
  helm?: string;
  /** How many units are applied at once. */
  concurrency: number;
}

type Work = Omit<QueueService, 'queue'>;

/** Each opens only what its own jobs need, so a worker can run without the other queues' credentials. */
const OPENERS: Record<QueueName, (service: ServiceContext, options: WorkerOptions) => Work | Promise<Work>> = {
  render({ env, onStop }, { helm }) {
    const renderer = createRenderer({ helm, env });
    onStop(() => renderer.close());
    return { concurrency: availableParallelism(), handlers: [handle(jobs.render, ({ batch }) => renderer.run(batch))] };
  },

  check: () => ({ concurrency: 1, handlers: [] }),

  async apply({ env, network, onStop }, { kubeconfig, context, concurrency }) {
    const cluster = await openCluster({ kubeconfig, context, env, network });
    onStop(() => cluster.close());
    const handlers = [
      handle(jobs.apply, (task) => applyUnit(cluster, task)),
      handle(jobs.prune, (task) => pruneUnit(cluster, task)),
      handle(jobs.plan, (task) => planTask(cluster, task)),
    ];
    return { concurrency, handlers };
  },

  run: () => ({ concurrency: 1, handlers: [] }),

  report: (service, options) => ({
    concurrency: 1,
    handlers: [handle(jobs.status, createStatusWriter(service, options))],
  }),
};

export function workerRole(options: WorkerOptions): Role {
  return async (service) => {
    const { broker, log, metrics, onStop } = service;
    const services: QueueService[] = [];
    for (const queue of options.queues) services.push({ queue, ...(await OPENERS[queue](service, options)) });

    const handled = new Counter({
      name: 'tenantry_jobs_total',
      help: 'Jobs that this process has handled.',
      labelNames: ['queue', 'outcome'],
      registers: [metrics],
    });
    const workers = await startWorkers(broker, services, ({ name, ...job }) => {
      handled.inc({ queue: job.queue, outcome: job.outcome });
      log[job.error ? 'warn' : 'debug']({ job: name, ...job }, 'job ended');
    });
    onStop(() => workers.close());
    log.info({ queues: options.queues.join() }, 'taking jobs');
    return () => workers.problems();
  };
}
