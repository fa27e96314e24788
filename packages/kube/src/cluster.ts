import type { KubeClient } from './api/client.ts';
import { connectCluster, type ConnectOptions } from './api/connect.ts';
import { Discovery } from './api/discovery.ts';
import type { Access } from './api/kubeconfig.ts';

export interface Cluster {
  client: KubeClient;
  discovery: Discovery;
  /** Set when `client` acts as a team; see `confine`. */
  team?: { name: string; ownClient: KubeClient };
  close(): Promise<void>;
}

export async function openCluster(options: ConnectOptions, access?: Access): Promise<Cluster> {
  const client = await connectCluster(options, access);
  return { client, discovery: new Discovery(client), close: () => client.close() };
}
