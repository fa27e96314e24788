import { join } from 'node:path';
import { type Cluster, openCluster, openInstanceCluster } from '@tenantry/kube';
import type { Target } from '@tenantry/pipeline';
import { Caller } from '@tenantry/queue';
import { createRenderer, type Renderer } from '@tenantry/render';
import { Calls, PriorityGate, type ServiceContext, whenAborted } from '@tenantry/service';
import type { Term } from './leader/term.ts';
import { createMetrics, type WatcherMetrics } from './metrics.ts';
import type { WatcherOptions } from './options.ts';

/** What a leader works with. */
export interface TermContext {
  cluster: Cluster;
  clusterId: string;
  renderer: Renderer;
  caller: Calls;
  metrics: WatcherMetrics;
  priorityGate: PriorityGate;
}

export interface LedTarget extends Target {
  /** By `readClusterId`. */
  clusterId: string;
}

type ClusterChoice = Pick<WatcherOptions, 'kubeconfig' | 'context' | 'all'>;
type ConnectionOptions = Pick<Parameters<typeof openInstanceCluster>[1], 'timeoutMs' | 'onChosen' | 'onWithdrawn'>;

export function openClusterOf(
  instance: string,
  { env, network }: ServiceContext,
  { kubeconfig, context, all }: ClusterChoice,
  connection: ConnectionOptions,
): Promise<Cluster> {
  const options = { ...connection, kubeconfig, context, env, network };
  return all ? openInstanceCluster(instance, options) : openCluster(options);
}

/** A connection that is cut as soon as the Lease is lost, without waiting for the loops to wind down. */
export async function openLeaderCluster(
  term: Term,
  instance: string,
  choice: ClusterChoice & { onWithdrawn: () => void },
): Promise<Cluster> {
  const cluster = await openClusterOf(instance, term.context, choice, { onWithdrawn: choice.onWithdrawn });
  term.context.onStop(() => cluster.close());
  void whenAborted(term.revoked).then(() => Promise.allSettled([cluster.close()]));
  return cluster;
}

export async function openTermContext(
  term: Term,
  { instance, cluster, clusterId }: LedTarget,
  { helm, stuckAfterMs, all }: Pick<WatcherOptions, 'helm' | 'stuckAfterMs' | 'all'>,
): Promise<TermContext> {
  const { broker, network, env, dataDir, metrics, onStop } = term.context;
  const renderer = createRenderer({ helm, env, remote: { network, cacheDirectory: join(dataDir, 'charts') } });
  onStop(() => renderer.close());
  const caller = await Caller.open(broker, all ? instance : undefined);
  onStop(() => caller.close());
  // Waiting jobs are withdrawn as soon as the Lease is lost.
  void whenAborted(term.revoked).then(() => Promise.allSettled([caller.close()]));

  return {
    cluster,
    clusterId,
    renderer,
    caller: new Calls(caller, { confirm: () => term.confirm(), stuckAfterMs }),
    metrics: createMetrics(metrics, caller),
    priorityGate: new PriorityGate(),
  };
}
