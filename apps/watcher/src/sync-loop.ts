import type { Snapshot, SyncOutcome } from '@tenantry/pipeline';
import { type Alarm, pause } from './alarm.ts';
import type { Outage } from './outage.ts';

/** A busy cluster can ask for a pass at every moment. */
const SHORTEST_GAP_MS = 100;

export interface Pass extends SyncOutcome {
  /** The first to finish for its tip. */
  first: boolean;
  verified: boolean;
  milliseconds: number;
}

export interface SyncLoopOptions {
  sync: (snapshot: Snapshot, options: { signal: AbortSignal; verify: boolean }) => Promise<SyncOutcome>;
  resyncMs: number;
  /** Ring it for another pass. */
  alarm: Alarm;
  outage: Outage;
  onPass: (pass: Pass) => void;
}

/** Keeps the cluster at the latest tip, one pass at a time. */
export class SyncLoop {
  #tip: Snapshot | undefined;
  #finished: Snapshot | undefined;
  /** Aborts when the tip changes. */
  #current = new AbortController();
  #verifyAt = 0;

  constructor(private readonly options: SyncLoopOptions) {}

  /** Cuts the running pass short. With no snapshot, nothing is done until the next. */
  follow(snapshot: Snapshot | undefined): void {
    this.#tip = snapshot;
    this.#current.abort();
    this.#current = new AbortController();
    this.options.alarm.ring();
  }

  async run(stopping: AbortSignal): Promise<void> {
    const { alarm, outage } = this.options;
    stopping.addEventListener('abort', () => this.#current.abort(), { once: true });
    let due = 0;
    for (;;) {
      await alarm.sleepUntil(due, stopping);
      if (stopping.aborted) return;
      const { signal } = this.#current;
      try {
        due = this.#tip ? await this.#pass(this.#tip, signal) : Infinity;
        await pause(SHORTEST_GAP_MS, signal);
      } catch (error) {
        due = 0;
        if (!signal.aborted) await pause(outage.failed(error), signal);
      }
    }
  }

  /** Gives the time of the next pass. */
  async #pass(tip: Snapshot, signal: AbortSignal): Promise<number> {
    const { sync, resyncMs, outage, onPass } = this.options;
    const started = Date.now();
    const verify = started >= this.#verifyAt;
    const outcome = await sync(tip, { signal, verify });
    const superseded = outcome.superseded || signal.aborted;
    onPass({
      ...outcome,
      superseded,
      first: tip !== this.#finished,
      verified: verify,
      milliseconds: Date.now() - started,
    });
    if (signal.aborted) return 0;
    if (superseded)
      throw new Error('someone else changed the records; is another watcher or `tenantry apply` running?');

    outage.succeeded();
    this.#finished = tip;
    if (verify) this.#verifyAt = Date.now() + resyncMs;
    return Math.min(outcome.wakeAt ?? Infinity, this.#verifyAt);
  }
}
