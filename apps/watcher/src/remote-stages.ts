import type { PlanTask, UnitPreview } from '@tenantry/kube';
import type { PlayStages, RenderCache, Stages } from '@tenantry/pipeline';
import { type Broker, createCache } from '@tenantry/queue';
import type { RenderOutcome } from '@tenantry/render';
import { jobs } from '@tenantry/service';
import type { Calls } from './calls.ts';

const CACHE_TTL_MS = 24 * 3_600_000;

export interface RunningPass {
  revision: string;
  signal?: AbortSignal;
}

/** The pipeline's heavy steps, done by workers. Jobs that still wait when their pass is cut short are withdrawn. */
export function remoteStages(caller: Calls, currentPass: () => RunningPass): Stages {
  return {
    render: (batch) => caller.call(jobs.render, { revision: currentPass().revision, batch }, currentPass()),
    apply: (task) => caller.call(jobs.apply, task, currentPass()),
    prune: (task) => caller.call(jobs.prune, task, currentPass()),
  };
}

/** These outlive the pass that asked for them. */
export function remotePlayStages(caller: Calls): PlayStages {
  return {
    check: (task, signal) => caller.call(jobs.check, task, { signal }),
    run: (task, signal) => caller.call(jobs.play, task, { signal }),
  };
}

/** A preview's steps. They wait behind a sync's. */
export function previewStages(
  caller: Calls,
  { revision, signal }: RunningPass,
): { render: Stages['render']; plan: (task: PlanTask) => Promise<UnitPreview> } {
  return {
    render: (batch) => caller.call(jobs.render, { revision, batch }, { signal, priority: jobs.plan.priority }),
    plan: (task) => caller.call(jobs.plan, task, { signal }),
  };
}

export function renderCache(broker: Broker): RenderCache {
  return createCache<RenderOutcome>(broker, { name: 'render', ttlMs: CACHE_TTL_MS, keyOf: ({ digest }) => digest });
}
