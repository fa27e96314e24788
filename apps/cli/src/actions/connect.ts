import { type Cluster, type ConnectOptions, openCluster } from '@tenantry/kube';
import { createNetwork, type Network } from '@tenantry/net';
import { type Snapshot, TargetGuard } from '@tenantry/pipeline';
import { oneLine } from '@tenantry/report';
import type { ClusterOptions } from '../options.ts';
import type { Scope } from '../scope.ts';

/** The cluster that the options choose, which it names. A command that has a network already passes it. */
export async function connect(
  scope: Scope,
  { kubeconfig, context, caFile, onWrite }: ClusterOptions & Pick<ConnectOptions, 'onWrite'> & { caFile?: string },
  network: Network = scope.use(createNetwork({ env: process.env, caFile })),
): Promise<Cluster> {
  const onChosen: ConnectOptions['onChosen'] = (choice) =>
    process.stderr.write(`${oneLine(`Context: ${choice.context ?? "this pod's"} (${choice.server})`)}\n`);
  return scope.use(await openCluster({ kubeconfig, context, env: process.env, network, onChosen, onWrite }));
}

/** Connects when it is first called, which a team's own repository may need before the command does. */
export function connectOnce(...args: Parameters<typeof connect>): () => Promise<Cluster> {
  let connecting: Promise<Cluster> | undefined;
  return () => (connecting ??= connect(...args));
}

/** Has the teams' own repositories fetched, as far as that needs no Secret. */
export function noCluster(): Promise<undefined> {
  return Promise.resolve(undefined);
}

/** For a command that runs something of `snapshot` against the cluster, outside any sync. */
export async function connectAsSource(
  scope: Scope,
  snapshot: Snapshot,
  options: ClusterOptions & { confirmTarget?: boolean },
  network: Network,
): Promise<Cluster> {
  const cluster = await connect(scope, options, network);
  const { instance } = snapshot.catalog;
  if (instance) await new TargetGuard(cluster, instance.name, options).check(snapshot);
  return cluster;
}
