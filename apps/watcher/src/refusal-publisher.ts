import { writeRefusal } from '@tenantry/apply';
import { ensureStatus, type Forge } from '@tenantry/forge';
import type { Target } from '@tenantry/pipeline';
import { statusContext } from '@tenantry/pulls';
import type { Logger } from '@tenantry/report';
import { LoggedBackoff } from '@tenantry/service';
import type { WatcherMetrics } from './metrics.ts';
import { StatusPublisher } from './status-publisher.ts';
import type { Tip } from './trusted-tips.ts';

interface RefusalOptions {
  target: Target;
  forge: Forge | undefined;
  log: Logger;
  metrics: WatcherMetrics;
}

/** Says why a tip is not trusted in the log, on its commit, and on the Instance for `tenantry status`. */
export class RefusalPublisher {
  readonly #publisher: StatusPublisher<Tip>;

  constructor(private readonly options: RefusalOptions) {
    const { target, forge, log, metrics } = options;
    this.#publisher = new StatusPublisher({
      gapMs: 0,
      backoff: new LoggedBackoff('report whether the tip is trusted', log, () => metrics.failed('status')),
      digest: ({ refusal = '' }) => refusal,
      async push({ commit, snapshot, refusal }) {
        await writeRefusal(target.cluster.client, target.instance, refusal);
        // A commit that was applied while it was trusted keeps its result.
        if (!forge || !refusal || snapshot?.catalog.revision === commit) return;
        const context = statusContext(target, 'apply');
        await ensureStatus(forge, commit, { context, state: 'failure', description: `Not applied: ${refusal}` });
      },
    });
  }

  publish(tip: Tip): void {
    if (tip.refusal) this.options.log.error({ revision: tip.commit, reason: tip.refusal }, 'the tip is not trusted');
    this.#publisher.offer(tip, { urgent: true, verify: false });
  }

  stop(): Promise<void> {
    return this.#publisher.stop();
  }
}
