/** Enough for a branch and a few pull requests to take turns. */
const READS_KEPT = 4;

/** Keeps only what the last few reads used. It also finds what `lender` keeps, without making the lender keep it longer. */
export class RecentReads<Value> {
  readonly #entries = new Map<string, { value: Value; usedAt: number }>();
  #reads = 0;

  constructor(private readonly lender?: RecentReads<Value>) {}

  get(key: string): Value | undefined {
    const own = this.#entries.get(key);
    // The lender's comes first: later stages remember results by object, so both should use the same one.
    const entry = (this.lender && this.lender.#entries.get(key)) ?? own;
    if (!entry) return undefined;
    if (entry === own) own.usedAt = this.#reads;
    else this.set(key, entry.value);
    return entry.value;
  }

  set(key: string, value: Value): Value {
    this.#entries.set(key, { value, usedAt: this.#reads });
    return value;
  }

  endRead(): void {
    this.#reads++;
    for (const [key, { usedAt }] of this.#entries) {
      if (usedAt < this.#reads - READS_KEPT) this.#entries.delete(key);
    }
  }
}
