/** Passes can follow each other at once. What they ask of other systems is asked no more often than a rollout polls. */
export class Readings {
  readonly #readings = new Map<string, { until: number; value: unknown }>();

  async of<T>(key: string, now: number, pollMs: number, read: () => Promise<T>): Promise<T> {
    for (const [other, { until }] of this.#readings) if (until <= now) this.#readings.delete(other);
    const reading = this.#readings.get(key) ?? { until: now + pollMs / 2, value: await read() };
    this.#readings.set(key, reading);
    return reading.value as T;
  }
}
