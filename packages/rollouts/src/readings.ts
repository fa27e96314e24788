/** How long passes wait for one answer in all. Healing must not stop with a git host that hangs. */
const PATIENCE_MS = 10_000;
/** Longer than a rollout goes without a pass. */
const LATE_KEPT_MS = 30_000;

export interface Reading<T> {
  value: Promise<T>;
  /** Gives `otherwise` for an answer that takes long. The reading goes on, for a later pass. */
  promptly(otherwise: T): Promise<T>;
}

/** Passes can follow each other at once. What they ask of other systems is asked no more often than a rollout polls. */
export class Readings {
  readonly #readings = new Map<string, Reading<unknown> & { until: number }>();

  constructor(private readonly now: () => number) {}

  /** An answer is kept for `keptMs` from when it comes, and one that came late until some pass has had time to take it. */
  of<T>(key: string, keptMs: number, read: () => Promise<T>): Reading<T> {
    const now = this.now();
    for (const [other, { until }] of this.#readings) if (until <= now) this.#readings.delete(other);
    const known = this.#readings.get(key);
    if (known) return known as Reading<T>;

    const value = read();
    let isLate = false;
    let timer: NodeJS.Timeout | undefined;
    const overdue = new Promise((resolve) => (timer = setTimeout(() => resolve((isLate = true)), PATIENCE_MS)));
    const promptly = (otherwise: T): Promise<T> => Promise.race([value, overdue.then(() => otherwise)]);
    const reading = { value, promptly, until: Infinity };
    this.#readings.set(key, reading);
    void value
      .then(
        () => (reading.until = this.now() + (isLate ? Math.max(keptMs, LATE_KEPT_MS) : keptMs)),
        () => this.#readings.delete(key),
      )
      .finally(() => clearTimeout(timer));
    return reading;
  }
}
