import { readFile } from 'node:fs/promises';
import type { SandboxCluster } from '@tenantry/sandbox';

/** Gives the instance its cluster, by a Secret in `home` as Cluster API writes it. */
export async function storeKubeconfig(home: SandboxCluster, instance: string, cluster: SandboxCluster): Promise<void> {
  const config = JSON.parse(await readFile(cluster.productKubeconfig, 'utf8'));
  config.clusters[0].cluster = {
    server: cluster.server,
    'certificate-authority-data': await readFile(cluster.caFile, 'base64'),
  };
  const metadata = { name: `${instance}-kubeconfig`, namespace: 'tenantry-system' };
  const items = [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: metadata.namespace } },
    { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { value: JSON.stringify(config) } },
  ];
  await home.kubectl(['apply', '-f', '-'], { input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });
}

export function instanceFile(name: string, settings: object = {}): Record<string, string> {
  return { [`clusters/${name}/tenantry.yaml`]: JSON.stringify({ name, include: ['../../common'], ...settings }) };
}
