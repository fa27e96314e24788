import type { TeamClone } from '@tenantry/commands';
import type { Cluster } from '@tenantry/kube';
import type { Checkout } from '@tenantry/pipeline';
import { outlasts, pause, Polled, Trigger } from '@tenantry/service';

/** How long anything that all teams share waits for one team's host. */
export const PATIENCE_MS = 5000;
/** However many webhooks come, one repository is not asked more often than this. */
const SHORTEST_GAP_MS = 500;

export interface Subscriber {
  /** Has the Secret. */
  cluster: Cluster;
  onChange: () => void;
}

interface FeedOptions {
  pollMs: number;
  /** Starts a request once there is room for it. */
  inTurn: <T>(work: () => Promise<T>) => Promise<T>;
}

/** Keeps one team's repository up to date. It is polled only while an instance follows it. */
export class Feed {
  readonly #subscribers = new Set<Subscriber>();
  readonly #hints = new Trigger();
  #polling: AbortController | undefined;
  #refreshing: Promise<void> | undefined;
  /** Ends with the first fetch, or with the patience for it. */
  #first: Promise<unknown> | undefined;
  #refreshedAt = 0;
  #usedAt = Date.now();

  constructor(
    readonly repo: string,
    private readonly clone: TeamClone,
    private readonly options: FeedOptions,
  ) {}

  get checkout(): Checkout {
    return this.clone.checkout;
  }

  get idleMs(): number {
    return this.#polling || this.#refreshing ? 0 : Date.now() - this.#usedAt;
  }

  /** What is known now. Only the first fetch is waited for, and only once. */
  async current(cluster: Cluster): Promise<Checkout> {
    this.#usedAt = Date.now();
    // While nobody here followed it, another leader may have applied a newer commit.
    if (!this.#polling && !this.#refreshing && Date.now() - this.#refreshedAt > this.options.pollMs) {
      this.clone.forget();
      this.#first = outlasts(this.#refresh(cluster), PATIENCE_MS);
    }
    await this.#first;
    return this.checkout;
  }

  /** Asks now, whatever a poll under way may find. */
  async catchUp(cluster: Cluster): Promise<void> {
    await outlasts(
      (this.#refreshing ?? Promise.resolve()).then(() => this.#refresh(cluster)),
      PATIENCE_MS,
    );
  }

  subscribe(subscriber: Subscriber): void {
    this.#subscribers.add(subscriber);
    if (!this.#polling) void this.#poll((this.#polling = new AbortController()).signal);
  }

  unsubscribe(subscriber: Subscriber): void {
    if (!this.#subscribers.delete(subscriber) || this.#subscribers.size > 0) return;
    this.#polling?.abort();
    [this.#polling, this.#usedAt] = [undefined, Date.now()];
  }

  hint(): void {
    this.#hints.fire();
  }

  close(): Promise<void> {
    this.#polling?.abort();
    return this.clone.close();
  }

  async #poll(signal: AbortSignal): Promise<void> {
    const { pollMs } = this.options;
    const tips = new Polled<Checkout>(pollMs, ({ tree, fault }) => [tree?.revision, fault].join());
    await this.#refreshing;
    for (;;) {
      const due = Date.now() + pollMs;
      await pause(Math.min(pollMs, this.#refreshedAt + SHORTEST_GAP_MS - Date.now()), signal);
      if (await this.#hints.sleepUntil(due, signal)) tips.announced();
      const [subscriber] = this.#subscribers;
      if (signal.aborted || !subscriber) return;
      await tips.read(() => this.#refresh(subscriber.cluster).then(() => this.checkout));
    }
  }

  #refresh(cluster: Cluster): Promise<void> {
    const before = this.checkout;
    return (this.#refreshing ??= this.options
      .inTurn(() => this.clone.refresh(cluster))
      .then((checkout) => {
        [this.#refreshing, this.#refreshedAt] = [undefined, Date.now()];
        if (checkout !== before) for (const { onChange } of this.#subscribers) onChange();
      }));
  }
}
