import { join } from 'node:path';
import type { Ansible } from '@tenantry/ansible';
import { checkContent, type ContentCheck, type PlayTask, runPlay } from '@tenantry/kinds';
import { createCache, handle, type Handler } from '@tenantry/queue';
import { jobs, type ServiceContext } from '@tenantry/service';
import { runWatch, type WatchTask } from '@tenantry/watches';
import type { Ansibles } from './ansibles.ts';
import type { ClusterPool } from './cluster-pool.ts';

const CACHE_TTL_MS = 7 * 24 * 3_600_000;

export function checkHandler({ broker }: ServiceContext, ansible: Ansible): Handler {
  const cache = createCache<ContentCheck>(broker, { name: 'check', ttlMs: CACHE_TTL_MS, keyOf: ({ key }) => key });
  return handle(jobs.check, (task) => checkContent(ansible, task, cache));
}

export function playHandler(service: ServiceContext, clusters: ClusterPool, ansibles: Ansibles): Handler {
  return handle(
    jobs.play,
    clusters.fencedHandler(async (cluster, task: PlayTask, { instance }) => {
      const log = service.log.child({ instance });
      const { unit: play, because, attempt } = task;
      const summary = await runPlay(task, {
        cluster,
        ansible: ansibles.of(instance).plays,
        onStart: () => log.info({ play, because, attempt }, 'play started'),
        onLine: (line) => log.info({ play, line }, 'play output'),
      });
      if (summary) log.info({ play, succeeded: summary.succeeded, ...summary.counts }, 'play ended');
    }),
  );
}

export function watchHandler({ dataDir, log }: ServiceContext, clusters: ClusterPool, ansibles: Ansibles): Handler {
  return handle(
    jobs.watch,
    clusters.handler((cluster, task: WatchTask, { instance }) => {
      const onLine = (line: string): void =>
        log.debug({ instance, unit: task.unit, uid: task.object.uid, line }, 'watch output');
      const artifactsDir = join(dataDir, 'watch-runs', instance ?? '');
      return runWatch({ cluster, ansible: ansibles.of(instance).watches, artifactsDir }, task, { onLine });
    }),
  );
}
