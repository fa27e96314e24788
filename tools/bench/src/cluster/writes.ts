import type { SandboxCluster } from '@tenantry/sandbox';

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/tenantry-system/leases';
const MOST_SHOWN = 3;

/** Gives a function that counts the audited writes since, those to the leader's Lease apart, and prints the first few. */
export async function countWrites(cluster: SandboxCluster): Promise<() => Promise<{ lease: number; others: number }>> {
  const before = (await cluster.writes()).length;
  return async () => {
    const all = (await cluster.writes()).slice(before);
    // A new leader creates its Lease, and that request's path has no name.
    const created = all.find(({ verb, uri }) => verb === 'create' && uri.startsWith(LEASES));
    const renewals = new Set(all.filter(({ verb, uri }) => verb === 'patch' && uri.startsWith(`${LEASES}/leader-`)));
    const others = all.filter((write) => write !== created && !renewals.has(write));
    for (const { verb, uri } of others.slice(0, MOST_SHOWN)) console.log(`  wrote: ${verb} ${uri}`);
    return { lease: all.length - others.length, others: others.length };
  };
}
