import { ADDONS, GATES } from '@tenantry/commands';
import { Plays } from '@tenantry/kinds';
import { messageOf } from '@tenantry/model';
import { Reconciler, type Target } from '@tenantry/pipeline';
import { RolloutHost } from '@tenantry/rollouts';
import {
  type Activity,
  jobs,
  remotePlayStages,
  remoteStages,
  renderCache,
  type RunningPass,
  type ServiceContext,
  type Source,
  type Trigger,
} from '@tenantry/service';
import type { SharedRenders } from './shared-renders.ts';
import type { SyncLoopOptions } from './sync-loop.ts';
import type { TermContext } from './term-context.ts';
import { createWatchHost } from './watch-host.ts';

interface EngineOptions {
  target: Target;
  concurrency: number;
  confirmTarget: boolean | undefined;
  tools: TermContext;
  source: Source;
  renders: SharedRenders;
  /** Asks for another pass. */
  trigger: Trigger;
  passes: Activity;
}

export interface RunningReconciler {
  reconciler: Reconciler;
  sync: SyncLoopOptions['sync'];
}

/** A reconciler that follows the cluster and has workers do its heavy steps. */
export async function startReconciler(service: ServiceContext, options: EngineOptions): Promise<RunningReconciler> {
  const { broker, log, onStop } = service;
  const { target, concurrency, confirmTarget, tools, source, renders, trigger, passes } = options;
  const { clusterId, renderer, caller, metrics } = tools;
  const onChange = (): void => trigger.fire();

  let running: RunningPass = { revision: '' };
  const following = new AbortController();
  onStop(() => following.abort());
  const stages = remoteStages(caller, clusterId, () => running);
  const reconciler = await Reconciler.start({
    ...target,
    renderer,
    concurrency,
    confirmTarget,
    follows: source,
    gates: GATES,
    addons: ADDONS,
    stages: { ...stages, render: renders.for(target.instance, stages.render) },
    hosts: [
      new Plays({ stages: remotePlayStages(caller, clusterId), onEnd: onChange }),
      new RolloutHost(service.network, (pods) => caller.call(jobs.dryRunPods, { pods, clusterId }, running)),
      createWatchHost(service, { ...tools, snapshotAt: (commit) => source.at(commit), onChange }),
    ],
    cache: renderCache(broker),
    signal: following.signal,
    onChange,
    onUnwatchable(kind, error) {
      log.warn({ kind, error: error.message }, 'cannot watch a kind; its drift is found at the resync');
    },
    onError(error) {
      metrics.failed('cluster');
      log.warn({ error: messageOf(error) }, 'cannot follow the cluster');
    },
  });

  return {
    reconciler,
    sync(snapshot, wanted) {
      running = { revision: snapshot.catalog.revision, signal: wanted.signal };
      return passes.run(() =>
        reconciler.sync(snapshot, {
          ...wanted,
          onProgress: ({ activity, done, total }) => passes.advanced(`${activity}, ${done} of ${total} done`),
        }),
      );
    },
  };
}
