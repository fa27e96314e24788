import { setTimeout as sleep } from 'node:timers/promises';
import { eventually, type GitHost, type SandboxCluster, startCluster, startGitHost } from '@tenantry/sandbox';
import type { Bench } from '../bench.ts';
import { Service } from '../contenders/service.ts';
import { until } from '../hosted-repository.ts';
import { cpuSeconds, quiet } from '../machine/usage.ts';
import { timed } from '../phase.ts';
import { Repository } from '../repository.ts';
import { type Files, tenantFile, tenantsOf } from '../workload.ts';

const RUNS = 5;
const POLL_MS = 15_000;
const IDLE_POLLS = 4;

const configMap = (value: string): Files => ({
  'map.json': JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'map' }, data: { value } }),
});

/** Tenants that each have a repository of their own: what they cost while idle, and what one commit does. */
export async function sources(bench: Bench): Promise<void> {
  const { results, options } = bench;
  const size = options.sources;
  const [host, cluster, platform] = [await startGitHost(), await startCluster(), await Repository.create(bench)];
  const files: Files = {};
  const copies = [];
  for (const tenant of tenantsOf(size)) {
    const copy = await host.create(`${tenant.name}/app`, configMap('first'));
    const head = {
      apiVersion: 'tenantry.dev/v1alpha1',
      kind: 'Source',
      metadata: { name: 'app', namespace: tenant.name },
    };
    Object.assign(files, tenantFile(tenant), {
      [`sources/${tenant.name}.json`]: JSON.stringify({ ...head, spec: { repo: copy.url } }),
    });
    copies.push({ team: tenant.name, copy });
  }
  await platform.push(files);

  const settings = { repository: platform.url, kubeconfig: cluster.productKubeconfig };
  let service = await Service.start(bench, { ...settings, flags: ['--poll', `${POLL_MS}ms`] });
  try {
    for (const { team } of copies) await hasValue(cluster, team, 'first');
    await quiet();
    await idle(bench, host, service);

    // With no poll in between, each request is that commit's.
    await service.stop();
    service = await Service.start(bench, { ...settings, flags: ['--poll', '1h'] });
    for (const { team, copy } of copies.slice(0, options.runs ?? RUNS)) {
      await copy.commit('Change', configMap('second'));
      await quiet();
      host.requests.length = 0;
      const passes = service.timesLogged({ msg: 'synced', changed: 1 });
      const milliseconds = await timed(async () => {
        await service.webhook(`${team}/app`);
        await until('the sync', () => service.timesLogged({ msg: 'synced', changed: 1 }) > passes);
      });
      await hasValue(cluster, team, 'second');
      await quiet();
      results.add('commit to a source', size, milliseconds);
      const others = host.requests.filter(({ repository }) => repository !== `${team}/app`);
      results.add('commit to a source: requests to others', size, others.length);
    }
  } finally {
    await service.stop();
    await Promise.all([cluster.stop(), host.stop(), platform.remove()]);
  }
}

async function idle({ results, options: { sources: size } }: Bench, host: GitHost, service: Service): Promise<void> {
  const [requests, { service: seconds }] = [host.requests.length, cpuSeconds()];
  await sleep(IDLE_POLLS * POLL_MS);
  results.add(
    'idle sources: share of a core',
    size,
    (100_000 * (cpuSeconds().service - seconds)) / (IDLE_POLLS * POLL_MS),
  );
  results.add('idle sources: requests for each in a poll', size, (host.requests.length - requests) / IDLE_POLLS / size);
  results.add('idle sources: memory', size, service.residentMiB);
}

async function hasValue(cluster: SandboxCluster, namespace: string, value: string): Promise<void> {
  await eventually(async () => {
    const found = JSON.stringify((await cluster.get(`/api/v1/namespaces/${namespace}/configmaps/map`)) ?? {});
    if (!found.includes(`"value":"${value}"`)) throw new Error(`the ConfigMap of ${namespace} does not say ${value}`);
  });
}
