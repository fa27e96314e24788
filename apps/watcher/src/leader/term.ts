import type { HeldLease } from '@tenantry/kube';
import { attemptStop, pause, type ServiceContext, type StopStep, whenAborted } from '@tenantry/service';

/** How long a revoked term waits for its work. What is still running then can no longer act, so it is left behind. */
const WIND_DOWN_MS = 5000;

type Network = ServiceContext['network'];

/**
 * One unbroken hold of the Lease. What is opened through its context can send only during it, and is closed after it.
 */
export class Term {
  readonly context: ServiceContext;
  readonly #revoked = new AbortController();
  readonly #steps: StopStep[] = [];

  constructor(
    private readonly service: ServiceContext,
    private readonly lease: HeldLease,
  ) {
    const log = service.log.child({});
    // Revoking makes the work under way fail, which is not worth a log line each.
    this.revoked.addEventListener('abort', () => (log.level = 'silent'), { once: true });
    if (lease.lost.aborted) this.revoke(lease.lost.reason);
    lease.lost.addEventListener('abort', () => this.revoke(lease.lost.reason), { once: true });
    this.context = {
      ...service,
      log,
      network: guarded(service.network, () => this.confirm()),
      metrics: service.metrics.child(),
      onStop: (step) => this.#steps.unshift(step),
    };
  }

  /** Aborts when acting has to stop at once. An orderly stop comes through `context.onStop`. */
  get revoked(): AbortSignal {
    return this.#revoked.signal;
  }

  revoke(reason: unknown): void {
    this.#revoked.abort(reason);
  }

  /** Throws unless this process still leads. */
  confirm(): void {
    this.lease.confirm();
    this.revoked.throwIfAborted();
  }

  /** Serves the context's metrics until the term ends, so that a standby shows no stale ones. */
  showMetrics(): void {
    this.context.onStop(this.context.metrics.show());
  }

  /** Lets work in flight finish while the Lease lasts, and then releases that. Never rejects. */
  async end(): Promise<void> {
    const ended = new AbortController();
    const outOfPatience = whenAborted(this.revoked).then(() => pause(WIND_DOWN_MS, ended.signal));
    for (const step of this.#steps.splice(0)) await Promise.race([attemptStop(step, this.service.log), outOfPatience]);
    ended.abort();
    this.revoke(new Error('this process no longer leads'));
    await this.lease.release();
  }
}

/** Asks before every request, as a process that wakes from a pause may handle answers before its timers. */
function guarded(network: Network, confirm: () => void): Network {
  return {
    ca: network.ca,
    get childEnv() {
      return network.childEnv;
    },
    dispatcher: (options) =>
      network.dispatcher(options).compose((dispatch) => (request, handler) => {
        confirm();
        return dispatch(request, handler);
      }),
    async fetch(url, init) {
      confirm();
      return network.fetch(url, init);
    },
    close: () => network.close(),
  };
}
