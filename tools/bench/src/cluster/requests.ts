import type { SandboxCluster } from '@tenantry/sandbox';
import { sumOfSeries } from '../prometheus.ts';

export interface RequestCounts {
  reads: number;
  writes: number;
  dryRuns: number;
}

/** Gives a function that tells how many requests the API server has answered since, to anyone. */
export async function countRequests(cluster: SandboxCluster): Promise<() => Promise<RequestCounts>> {
  const before = await totals(cluster);
  return async () => {
    const { reads, writes, dryRuns } = await totals(cluster);
    return { reads: reads - before.reads, writes: writes - before.writes, dryRuns: dryRuns - before.dryRuns };
  };
}

async function totals(cluster: SandboxCluster): Promise<RequestCounts> {
  const { text } = await cluster.request('GET', '/metrics');
  return {
    reads: sumOfSeries(text, 'apiserver_request_total', /verb="(GET|LIST)"/),
    writes: sumOfSeries(text, 'apiserver_request_total', /dry_run="".*verb="(POST|PUT|PATCH|APPLY|DELETE\w*)"/),
    dryRuns: sumOfSeries(text, 'apiserver_request_total', /dry_run="All"/),
  };
}
