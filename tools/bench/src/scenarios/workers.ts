import { once } from 'node:events';
import { readFile, writeFile } from 'node:fs/promises';
import { connect } from 'node:http2';
import { join } from 'node:path';
import { type SandboxCluster, startRedis } from '@tenantry/sandbox';
import type { Bench } from '../bench.ts';
import { onFreshCluster } from '../cluster/fresh.ts';
import { startRelay } from '../cluster/relay.ts';
import { Service, type ServiceSettings } from '../contenders/service.ts';
import { Repository } from '../repository.ts';
import { median } from '../statistics.ts';
import { TENANT } from '../units.ts';
import { onboard } from './onboard.ts';

export const WORKER_COUNTS = [1, 2, 4] as const;
const DELAY_EACH_WAY_MS = 10;
const PINGS = 9;

/** Onboards with a watcher and its workers, which all reach the API server through a slow relay. */
export function onboardWithWorkers(bench: Bench, size: number, count: (typeof WORKER_COUNTS)[number]): Promise<void> {
  const { results, scratch } = bench;
  return onFreshCluster(async (cluster) => {
    const [repository, redis] = [await Repository.create(bench), await startRedis()];
    const relay = await startRelay(cluster.server, DELAY_EACH_WAY_MS);
    const kubeconfig = join(scratch, 'relayed-kubeconfig');
    const settings: ServiceSettings = { repository: repository.url, kubeconfig, flags: ['--redis', redis.url] };
    const workers: Service[] = [];
    let watcher: Service | undefined;
    try {
      const direct = await readFile(cluster.productKubeconfig, 'utf8');
      await writeFile(kubeconfig, direct.replaceAll(cluster.server, relay.url));
      while (workers.length < count) workers.push(await Service.start(bench, { ...settings, command: 'worker' }));
      watcher = await Service.start(bench, { ...settings, command: 'watcher' });

      const stage = { ...bench, cluster, size, repository, kind: TENANT, service: watcher, settings, edits: 0 };
      await onboard(stage, count === 1 ? 'onboard: 1 worker' : `onboard: ${count} workers`);
      const jobs = await Promise.all(workers.map((worker) => worker.metric('jobs_total', /queue="apply"/)));
      console.log(`  apply jobs of each worker: ${jobs.join(', ')}`);
      results.add('workers: with no apply job', size, jobs.filter((taken) => taken === 0).length);
      results.add('workers: round trip', size, await roundTripMs(cluster, relay.url));
    } finally {
      await watcher?.stop();
      await Promise.all(workers.map((worker) => worker.stop()));
      relay.stop();
      await Promise.all([redis.stop(), repository.remove()]);
    }
  });
}

/** By HTTP/2 pings, which cost the server nothing. */
async function roundTripMs({ caFile }: SandboxCluster, url: string): Promise<number> {
  const connection = connect(url, { ca: await readFile(caFile) });
  const ping = (): Promise<number> =>
    new Promise((resolve, reject) => {
      connection.ping((error, milliseconds) => (error ? reject(error) : resolve(milliseconds)));
    });
  try {
    await once(connection, 'connect');
    const trips: number[] = [];
    while (trips.length < PINGS) trips.push(await ping());
    return median(trips);
  } finally {
    connection.destroy();
  }
}
