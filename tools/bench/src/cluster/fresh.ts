import { type SandboxCluster, startCluster } from '@tenantry/sandbox';

export async function onFreshCluster(work: (cluster: SandboxCluster) => Promise<void>): Promise<void> {
  const cluster = await startCluster();
  await work(cluster).finally(() => cluster.stop());
}
