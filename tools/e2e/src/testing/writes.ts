import type { SandboxCluster } from '@tenantry/sandbox';
import { expect } from 'vitest';

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/tenantry-system/leases';

/** What a service writes by starting and stopping. */
export const LEASE_TAKEN_AND_RELEASED = [
  { verb: 'create', uri: expect.stringContaining(`${LEASES}?`) as string },
  { verb: 'delete', uri: expect.stringContaining(`${LEASES}/leader-`) as string },
];

/** Every write but the renewals of a leader's Lease, which go on while it is idle. */
export async function writesOf(cluster: SandboxCluster): ReturnType<SandboxCluster['writes']> {
  return (await cluster.writes()).filter(({ verb, uri }) => verb !== 'patch' || !uri.startsWith(`${LEASES}/leader-`));
}
