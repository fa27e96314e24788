import type { SandboxCluster } from '@tenantry/sandbox';
import { countRequests } from './cluster/requests.ts';
import { contenderMiB, cpuSeconds, PARTS } from './machine/usage.ts';
import { describeCpu, describeRequests } from './report/figures.ts';
import type { Results } from './results.ts';

const MEMORY_SAMPLE_MS = 250;

export interface Setting {
  results: Results;
  cluster: SandboxCluster;
  size: number;
}

/** Runs `work`, keeps and prints what it cost, and gives its milliseconds. */
export async function phase(
  { results, cluster, size }: Setting,
  name: string,
  work: () => Promise<void>,
): Promise<number> {
  const requestsSince = await countRequests(cluster);
  const peakMiB = { service: 0, all: 0 };
  function sample(): void {
    const { service, all } = contenderMiB();
    peakMiB.service = Math.max(peakMiB.service, service);
    peakMiB.all = Math.max(peakMiB.all, all);
  }
  const sampler = setInterval(sample, MEMORY_SAMPLE_MS);
  const before = cpuSeconds();
  const startedAt = Number(process.hrtime.bigint() / 1000n);
  const milliseconds = await timed(work).finally(() => clearInterval(sampler));
  const cpu = cpuSeconds();
  sample();
  for (const part of PARTS) cpu[part] -= before[part];
  const requests = await requestsSince();

  const seconds = milliseconds / 1000;
  results.phases.push({ name, size, seconds, startedAt, cpu, peakMiB, requests });
  const memory = `${peakMiB.service > 0 ? `serve ${peakMiB.service.toFixed(0)}, ` : ''}all ${peakMiB.all.toFixed(0)}`;
  console.log(
    `${name} at ${size}: ${seconds.toFixed(2)} s | CPU s: ${describeCpu(cpu)} | MiB: ${memory} | ${describeRequests(requests)}`,
  );
  return milliseconds;
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
