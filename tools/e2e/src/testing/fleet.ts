import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { SandboxCluster } from '@tenantry/sandbox';

/** One kubeconfig with a context for each of these files. The first is the current one. */
export async function writeContexts(directory: string, files: Record<string, string>): Promise<string> {
  const names = Object.keys(files);
  const configs = await Promise.all(Object.values(files).map(async (file) => JSON.parse(await readFile(file, 'utf8'))));
  const kubeconfig = join(directory, 'contexts.kubeconfig');
  const merged = {
    clusters: configs.map(({ clusters }, index) => ({ ...clusters[0], name: names[index] })),
    users: configs.map(({ users }, index) => ({ ...users[0], name: names[index] })),
    contexts: names.map((name) => ({ name, context: { cluster: name, user: name } })),
    'current-context': names[0],
  };
  await writeFile(kubeconfig, JSON.stringify(merged));
  return kubeconfig;
}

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
