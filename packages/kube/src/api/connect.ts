import type { JsonObject } from '@tenantry/model';
import type { Network } from '@tenantry/net';
import { KubeClient } from './client.ts';
import { CredentialSource } from './credentials.ts';
import { type Access, type ClusterChoice, findAccess } from './kubeconfig.ts';
import { type ApiRequest, Transport } from './transport.ts';

export interface ConnectOptions extends ClusterChoice {
  network: Network;
  /** For each request; by default a little over the minute after which the server gives up by itself. */
  timeoutMs?: number;
  /** Told which cluster was chosen, before any request. */
  onChosen?: (choice: { context?: string; server: string }) => void;
  /** Told of each request that has changed something. */
  onWrite?: (write: Pick<ApiRequest, 'method' | 'path'>) => void;
}

/** Finds the cluster and its credentials. The first request opens the connection. */
export async function connectCluster(options: ConnectOptions, given?: Access): Promise<KubeClient> {
  const { network, timeoutMs = 70_000, env, onChosen, onWrite } = options;
  const access = given ?? (await findAccess(options));
  onChosen?.({ context: access.context, server: access.server });
  const credentials = new CredentialSource(access, env, network);
  await credentials.current();

  class ObservedTransport extends Transport {
    override async request(request: ApiRequest): Promise<JsonObject> {
      const answer = await super.request(request);
      if (request.method !== 'GET' && !request.path.includes('dryRun=All')) onWrite?.(request);
      return answer;
    }
  }
  return new KubeClient(new ObservedTransport({ access, credentials, network, timeoutMs }));
}
