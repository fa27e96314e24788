import type { Snapshot, SyncOutcome } from '@tenantry/pipeline';
import { type Alarm, pause } from './alarm.ts';
import type { Outage } from './outage.ts';
import type { RightOfWay } from './right-of-way.ts';

/** A busy cluster can ask for a pass at every moment. */
const SHORTEST_GAP_MS = 100;
/** After so many passes of new commits in a row, the next also does some of what the sweep has found. */
const TIMES_PUT_OFF = 3;

export interface Pass extends SyncOutcome {
  /** The first to finish for its tip. */
  first: boolean;
  verified: boolean;
  milliseconds: number;
}

export interface SyncLoopOptions {
  sync: (snapshot: Snapshot, options: { signal: AbortSignal; swept: boolean }) => Promise<SyncOutcome>;
  /** Ring it for another pass. */
  alarm: Alarm;
  outage: Outage;
  rightOfWay: RightOfWay;
  onPass: (pass: Pass) => void;
}

/** Keeps the cluster at the latest tip, one pass at a time. */
export class SyncLoop {
  #tip: Snapshot | undefined;
  #finished: Snapshot | undefined;
  /** Aborts when the tip changes. */
  #current = new AbortController();
  readonly #sweeps = { read: 0, actedOn: 0, putOff: 0 };

  constructor(private readonly options: SyncLoopOptions) {}

  /** Cuts the running pass short. With no snapshot, nothing is done until the next. */
  follow(snapshot: Snapshot | undefined): void {
    this.#tip = snapshot;
    this.#current.abort();
    this.#current = new AbortController();
    this.options.alarm.ring();
  }

  /** A sweep has read the cluster. Passes act on it once the tip has had its own. */
  swept(): void {
    this.#sweeps.read++;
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
    const { sync, outage, rightOfWay, onPass } = this.options;
    const started = Date.now();
    const first = tip !== this.#finished;
    const sweeps = this.#sweeps;
    const { read } = sweeps;
    const swept = sweeps.actedOn < read && (!first || sweeps.putOff++ >= TIMES_PUT_OFF);
    const syncing = (): Promise<SyncOutcome> => sync(tip, { signal, swept });
    const outcome = await (first ? rightOfWay.during(syncing) : syncing());
    const superseded = outcome.superseded || signal.aborted;
    onPass({
      ...outcome,
      superseded,
      first,
      verified: swept && !outcome.sweeping,
      milliseconds: Date.now() - started,
    });
    if (signal.aborted) return 0;
    if (superseded)
      throw new Error('someone else changed the records; is another watcher or `tenantry apply` running?');

    outage.succeeded();
    this.#finished = tip;
    if (swept) sweeps.putOff = 0;
    if (swept && !outcome.sweeping) sweeps.actedOn = read;
    return sweeps.actedOn < sweeps.read ? 0 : (outcome.wakeAt ?? Infinity);
  }
}

/** At once, and then `resyncMs` after each. */
export async function keepSweeping(
  { sweep, resyncMs, outage }: { sweep: () => Promise<void>; resyncMs: number; outage: Outage },
  stopping: AbortSignal,
): Promise<void> {
  const isStopping = (): boolean => stopping.aborted;
  while (!isStopping()) {
    try {
      await sweep();
      outage.succeeded();
      await pause(resyncMs, stopping);
    } catch (error) {
      if (!isStopping()) await pause(outage.failed(error), stopping);
    }
  }
}
