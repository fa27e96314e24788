import { type LoggedBackoff, pause, Trigger } from '@tenantry/service';

export interface PublisherOptions<Status> {
  /** The least time between two pushes, unless the second is urgent. */
  gapMs: number;
  backoff: LoggedBackoff;
  /** Equal for two statuses that would give the same files. */
  digest: (status: Status) => string;
  push: (status: Status) => Promise<void>;
}

export interface Offer {
  /** Goes out without waiting for the gap. */
  urgent: boolean;
  /** Goes out even if it equals the last, in case someone has changed the branch. */
  verify: boolean;
}

/** The one writer of a status branch. It holds only the latest status, and nobody waits for it. */
export class StatusPublisher<Status> {
  readonly #trigger = new Trigger();
  readonly #stopping = new AbortController();
  readonly #running: Promise<void>;
  #next: (Offer & { status: Status }) | undefined;
  #published: string | undefined;
  #pushedAt = 0;

  constructor(private readonly options: PublisherOptions<Status>) {
    this.#running = this.#run();
  }

  offer(status: Status, { urgent, verify }: Offer): void {
    const waiting = this.#next;
    this.#next = { status, urgent: urgent || !!waiting?.urgent, verify: verify || !!waiting?.verify };
    this.#trigger.fire();
  }

  /** Gives what still waits one last try. */
  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      const due = this.#next ? (this.#next.urgent ? 0 : this.#pushedAt + this.options.gapMs) : Infinity;
      if (Date.now() < due) await this.#trigger.sleepUntil(due, signal);
      else await this.#publish();
    }
    await this.#publish();
  }

  async #publish(): Promise<void> {
    const { digest, push, backoff } = this.options;
    const offer = this.#next;
    if (!offer) return;
    this.#next = undefined;
    try {
      const content = digest(offer.status);
      if (content === this.#published && !offer.verify) return;
      // A push that fails may still have arrived.
      this.#published = undefined;
      await push(offer.status);
      [this.#published, this.#pushedAt] = [content, Date.now()];
      backoff.succeeded();
    } catch (error) {
      this.#next ??= offer;
      await pause(backoff.failed(error), this.#stopping.signal);
    }
  }
}
