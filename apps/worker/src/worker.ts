import { availableParallelism } from 'node:os';
import { type ApplyTask, applyUnit, type PlanTask, planTask, type PruneTask, pruneUnit } from '@tenantry/apply';
import { ADDONS } from '@tenantry/commands';
import type { KubeObject } from '@tenantry/model';
import { handle, type QueueName, type QueueService, startWorkers } from '@tenantry/queue';
import { createRenderer } from '@tenantry/render';
import { dryRunPods } from '@tenantry/rollouts';
import { type Access, jobs, type Role, type ServiceContext } from '@tenantry/service';
import { Counter } from 'prom-client';
import { checkHandler, playHandler, watchHandler } from './ansible-handlers.ts';
import { Ansibles, RESERVED_PER_SLOT } from './ansibles.ts';
import { ClusterPool } from './cluster-pool.ts';
import { createStatusWriter } from './status-writer.ts';

export interface WorkerOptions extends Access {
  queues: readonly QueueName[];
  /** If given, status is pushed to no other repository. */
  repo?: string;
  kubeconfig?: string;
  context?: string;
  /** It works on the cluster of whichever instance a job is for. */
  all?: boolean;
  helm?: string;
  /** How many units are applied at once. */
  concurrency: number;
  /** For checks and plays together. Watches have as many again, and a reserve. */
  ansibleConcurrency: number;
  /** In milliseconds. */
  shutdownTimeout: number;
}

/** Ansible is stopped after this share of the time to shut down, which leaves enough to record that. */
const ANSIBLE_SHARE_OF_SHUTDOWN = 0.8;
const JOB_OUTCOMES = ['done', 'failed', 'expired', 'refused'];

type Work = Omit<QueueService, 'queue'>;
/** Neither touches anything before a job needs it. */
interface Tools {
  ansibles: Ansibles;
  clusters: ClusterPool;
}
type Opener = (service: ServiceContext, options: WorkerOptions, tools: Tools) => Work | Work[] | Promise<Work[]>;

/** Each opens only what its own jobs need, so a worker can run without the other queues' credentials. */
const OPENERS: Record<QueueName, Opener> = {
  render({ env, log, onStop }, { helm }) {
    const concurrency = availableParallelism();
    const renderer = createRenderer({ helm, env, concurrency: 2 * concurrency, warn: (text) => log.warn(text) });
    onStop(() => renderer.close());
    return [jobs.render, jobs.bulkRender].map((job) => ({
      lane: job.lane,
      concurrency,
      handlers: [handle(job, ({ batch }) => renderer.run(batch))],
    }));
  },

  check: (service, { ansibleConcurrency }, { ansibles }) => ({
    concurrency: ansibleConcurrency,
    handlers: [checkHandler(service, ansibles.of(undefined).plays)],
  }),

  async apply(_service, { concurrency }, { clusters }) {
    await clusters.prepare();
    const plan = clusters.handler((cluster, task: PlanTask) => planTask(cluster, task, ADDONS));
    const handlers = [
      handle(
        jobs.apply,
        clusters.fencedHandler((cluster, task: ApplyTask) => applyUnit(cluster, task, ADDONS)),
      ),
      handle(
        jobs.prune,
        clusters.fencedHandler((cluster, task: PruneTask) => pruneUnit(cluster, task, ADDONS)),
      ),
      handle(jobs.plan, plan),
      handle(
        jobs.dryRunPods,
        clusters.handler((cluster, { pods }: { pods: KubeObject[] }) => dryRunPods(cluster, pods)),
      ),
    ];
    return [
      { concurrency, handlers },
      { lane: jobs.bulkPlan.lane, concurrency, handlers: [handle(jobs.bulkPlan, plan)] },
    ];
  },

  async run(service, { ansibleConcurrency }, { clusters, ansibles }) {
    await clusters.prepare();
    const handlers = [watchHandler(service, clusters, ansibles)];
    return [
      { concurrency: ansibleConcurrency, handlers: [playHandler(service, clusters, ansibles)] },
      { lane: jobs.watch.lane, concurrency: ansibleConcurrency, handlers },
      { lane: jobs.reservedWatch.lane, concurrency: ansibleConcurrency * RESERVED_PER_SLOT, handlers },
    ];
  },

  report: (service, options) => ({
    concurrency: 1,
    handlers: [handle(jobs.status, createStatusWriter(service, options))],
  }),
};

export function workerRole(options: WorkerOptions): Role {
  return async (service) => {
    const { broker, log, metrics, onStop } = service;
    const clusters = new ClusterPool(service, options);
    onStop(() => clusters.close());
    const ansibles = new Ansibles(service, options);
    onStop(() => ansibles.close());
    const services: QueueService[] = [];
    for (const queue of options.queues) {
      for (const work of [await OPENERS[queue](service, options, { ansibles, clusters })].flat())
        services.push({ queue, ...work });
    }

    const handled = new Counter({
      name: 'tenantry_jobs_total',
      help: 'Jobs that this process has handled.',
      labelNames: ['queue', 'outcome'],
      registers: [metrics],
    });
    // Prometheus takes a series' first value for its start, and would miss the first failure.
    for (const queue of options.queues) for (const outcome of JOB_OUTCOMES) handled.inc({ queue, outcome }, 0);
    const workers = await startWorkers(
      broker,
      services,
      ({ name, ...job }) => {
        handled.inc({ queue: job.queue, outcome: job.outcome });
        log[job.error ? 'warn' : 'debug']({ job: name, ...job }, 'job ended');
      },
      (instance) => void Promise.allSettled([clusters.forget(instance), ansibles.forget(instance)]),
    );
    onStop(async () => {
      const patience = setTimeout(() => void ansibles.close(), options.shutdownTimeout * ANSIBLE_SHARE_OF_SHUTDOWN);
      await workers.close();
      clearTimeout(patience);
    });
    log.info({ queues: options.queues.join() }, 'taking jobs');
    return () => workers.problems();
  };
}
