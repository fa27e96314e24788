import type { Network } from '@tenantry/net';
import type { ReconcilerContext } from '@tenantry/pipeline';
import type { DryRunPods } from './pods.ts';

/** What a reconciler needs to judge a wave. */
export class RolloutHost {
  constructor(
    readonly network: Network,
    /** The watcher may not create pods, so a worker does this for it. */
    readonly dryRunPods: DryRunPods,
  ) {}
}

export function hostOf({ hosts }: ReconcilerContext): RolloutHost {
  const host = hosts.find((each) => each instanceof RolloutHost);
  if (!host) throw new Error('this reconciler has nothing to judge a rollout with');
  return host;
}
