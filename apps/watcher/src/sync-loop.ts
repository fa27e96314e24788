import type { Snapshot, SyncOutcome } from '@tenantry/pipeline';
import { type LoggedBackoff, pause, type PriorityGate, type Trigger } from '@tenantry/service';

/** A busy cluster can ask for a pass at every moment. */
const SHORTEST_GAP_MS = 100;
/** After so many passes of new commits in a row, the next also does some of what the resync has found. */
const TIMES_PUT_OFF = 3;

export interface FinishedPass extends SyncOutcome {
  snapshot: Snapshot;
  /** The first to finish for its tip. */
  first: boolean;
  verified: boolean;
  milliseconds: number;
}

export interface SyncLoopOptions {
  sync: (
    snapshot: Snapshot,
    options: { signal: AbortSignal; overtaken: AbortSignal; resynced: boolean },
  ) => Promise<SyncOutcome>;
  /** Asks for another pass. */
  trigger: Trigger;
  backoff: LoggedBackoff;
  priorityGate: PriorityGate;
  onPass: (pass: FinishedPass) => void;
}

/** Keeps the cluster at the latest tip, one pass at a time. */
export class SyncLoop {
  #tip: Snapshot | undefined;
  #finished: Snapshot | undefined;
  /** Both abort when the tip changes, and the first also when the service stops. */
  #current = new AbortController();
  #overtaken = new AbortController();
  readonly #resyncs = { read: 0, actedOn: 0, putOff: 0 };

  constructor(private readonly options: SyncLoopOptions) {}

  /** Cuts the running pass short. With no snapshot, nothing is done until the next. */
  follow(snapshot: Snapshot | undefined): void {
    this.#tip = snapshot;
    this.#current.abort();
    this.#overtaken.abort();
    [this.#current, this.#overtaken] = [new AbortController(), new AbortController()];
    this.options.trigger.fire();
  }

  /** A resync has read the cluster. Passes act on it once the tip has had its own. */
  resynced(): void {
    this.#resyncs.read++;
    this.options.trigger.fire();
  }

  async run(stopping: AbortSignal): Promise<void> {
    const { trigger, backoff } = this.options;
    stopping.addEventListener('abort', () => this.#current.abort(), { once: true });
    let due = 0;
    for (;;) {
      await trigger.sleepUntil(due, stopping);
      if (stopping.aborted) return;
      const { signal } = this.#current;
      try {
        due = this.#tip ? await this.#pass(this.#tip, signal) : Infinity;
        await pause(SHORTEST_GAP_MS, signal);
      } catch (error) {
        due = 0;
        if (!signal.aborted) await pause(backoff.failed(error), signal);
      }
    }
  }

  /** Gives the time of the next pass. */
  async #pass(tip: Snapshot, signal: AbortSignal): Promise<number> {
    const { sync, backoff, priorityGate, onPass } = this.options;
    const started = Date.now();
    const first = tip !== this.#finished;
    const resyncs = this.#resyncs;
    const { read } = resyncs;
    const resynced = resyncs.actedOn < read && (!first || resyncs.putOff++ >= TIMES_PUT_OFF);
    const syncing = (): Promise<SyncOutcome> => sync(tip, { signal, overtaken: this.#overtaken.signal, resynced });
    const outcome = await (first ? priorityGate.during(syncing) : syncing());
    const superseded = outcome.superseded || signal.aborted;
    onPass({
      ...outcome,
      snapshot: tip,
      superseded,
      first,
      verified: resynced && !outcome.resyncing,
      milliseconds: Date.now() - started,
    });
    if (signal.aborted) return 0;
    if (superseded)
      throw new Error('someone else changed the records; is another watcher or `tenantry apply` running?');

    backoff.succeeded();
    this.#finished = tip;
    if (resynced) resyncs.putOff = 0;
    if (resynced && !outcome.resyncing) resyncs.actedOn = read;
    return resyncs.actedOn < resyncs.read ? 0 : (outcome.wakeAt ?? Infinity);
  }
}

/** At once, and then `resyncMs` after each. */
export async function keepResyncing(
  { resync, resyncMs, backoff }: { resync: () => Promise<void>; resyncMs: number; backoff: LoggedBackoff },
  stopping: AbortSignal,
): Promise<void> {
  const isStopping = (): boolean => stopping.aborted;
  while (!isStopping()) {
    try {
      await resync();
      backoff.succeeded();
      await pause(resyncMs, stopping);
    } catch (error) {
      if (!isStopping()) await pause(backoff.failed(error), stopping);
    }
  }
}
