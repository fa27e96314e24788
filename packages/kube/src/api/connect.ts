import type { Network } from '@tenantry/net';
import { KubeClient } from './client.ts';
import { CredentialSource } from './credentials.ts';
import { type ClusterChoice, findAccess } from './kubeconfig.ts';
import { Transport } from './transport.ts';

export interface ConnectOptions extends ClusterChoice {
  network: Network;
  /** For each request; by default a little over the minute after which the server gives up by itself. */
  timeoutMs?: number;
}

/** Finds the cluster and its credentials. The first request opens the connection. */
export async function connectCluster({ network, timeoutMs = 70_000, ...choice }: ConnectOptions): Promise<KubeClient> {
  const access = await findAccess(choice);
  const credentials = new CredentialSource(access, choice.env, network);
  await credentials.current();
  return new KubeClient(new Transport({ access, credentials, network, timeoutMs }));
}
