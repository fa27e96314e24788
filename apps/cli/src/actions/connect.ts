import { type Cluster, openCluster } from '@tenantry/kube';
import { createNetwork, type Network } from '@tenantry/net';
import type { ClusterOptions } from '../options.ts';
import type { Scope } from '../scope.ts';

/** The cluster that the options choose. A command that has a network already passes it. */
export async function connect(
  scope: Scope,
  { kubeconfig, context, caFile }: ClusterOptions & { caFile?: string },
  network: Network = scope.use(createNetwork({ env: process.env, caFile })),
): Promise<Cluster> {
  return scope.use(await openCluster({ kubeconfig, context, env: process.env, network }));
}
