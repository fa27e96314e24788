import type { RenderCache, Stages } from '@tenantry/pipeline';
import { type Broker, type Caller, createCache } from '@tenantry/queue';
import type { RenderOutcome } from '@tenantry/render';
import { jobs } from '@tenantry/service';

const CACHE_TTL_MS = 24 * 3_600_000;

/** The pipeline's heavy steps, done by workers. `tip` only names the render jobs. */
export function remoteStages(caller: Caller, tip: () => string): Stages {
  return {
    render: (batch) => caller.call(jobs.render, { revision: tip(), batch }),
    apply: (task) => caller.call(jobs.apply, task),
    prune: (task) => caller.call(jobs.prune, task),
  };
}

export function renderCache(broker: Broker): RenderCache {
  return createCache<RenderOutcome>(broker, { name: 'render', ttlMs: CACHE_TTL_MS, keyOf: ({ digest }) => digest });
}
