/** A forge's lists may lag behind its webhooks, so this many polls follow each. After that, one in so many is made. */
const QUIET_POLLS = 8;
const DISTRUST_MS = 24 * 60 * 60_000;

/** Something that each poll reads from the forge. While webhooks are seen to announce its changes, most polls skip it. */
export class Polled<Value> {
  #last: { value: Value; version: string; at: number } | undefined;
  #stirredAt = 0;
  #hasWebhooks = false;
  #distrustedUntil = 0;

  constructor(
    private readonly pollMs: number,
    private readonly versionOf: (value: Value) => string,
  ) {}

  /** A webhook has come. */
  announced(): void {
    this.#hasWebhooks = true;
    this.stirred();
  }

  /** There is another reason to expect a change. */
  stirred(): void {
    this.#stirredAt = Date.now();
  }

  async read(ask: () => Promise<Value>): Promise<Value> {
    const [last, at] = [this.#last, Date.now()];
    // Half a poll less, so that a timer which is a little early does not put it off by a whole one.
    if (last && this.#isQuiet() && at < last.at + (QUIET_POLLS - 0.5) * this.pollMs) return last.value;
    const value = await ask();
    const version = this.versionOf(value);
    // No webhook told of this. They may lack an event, or go to a standby.
    if (last && last.version !== version && this.#isQuiet()) this.#distrustedUntil = at + DISTRUST_MS;
    if (last?.version !== version) this.stirred();
    this.#last = { value, version, at };
    return value;
  }

  #isQuiet(): boolean {
    return (
      this.#hasWebhooks && Date.now() >= Math.max(this.#distrustedUntil, this.#stirredAt + QUIET_POLLS * this.pollMs)
    );
  }
}
