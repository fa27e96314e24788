export interface Damping {
  /** How long a change has to last before it is worth a message. */
  settleMs: number;
  /** What fails again this soon after its recovery was told has to stay well this long before the next is. */
  flapMs: number;
}

/** `undecided` is neither a failure nor a recovery, as while a retry runs. */
export type Condition<Trouble> = { trouble: Trouble } | 'well' | 'undecided';

export interface News<Trouble> {
  failed: Map<string, Trouble>;
  recovered: string[];
  /** Some of it has settled. The rest goes along, so that a burst is one message. */
  due: boolean;
}

interface Entry<Trouble> {
  trouble: Trouble | undefined;
  /** When it last began or ceased to fail. */
  since: number;
  undecided: boolean;
  toldFailing: boolean;
  recoveryToldAt: number;
  flapping: boolean;
}

/** What is failing, beside what people were last told. News is the difference, so none ever queues up. */
export class Ledger<Trouble> {
  readonly #entries = new Map<string, Entry<Trouble>>();

  constructor(private readonly damping: Damping) {}

  get failing(): number {
    return [...this.#entries.values()].filter(({ trouble, undecided }) => trouble && !undecided).length;
  }

  /** What is not among them is gone, and so fails no more. */
  observe(conditions: ReadonlyMap<string, Condition<Trouble>>, now: number): void {
    for (const [id, condition] of conditions) if (typeof condition === 'object') this.#entryOf(id);
    for (const [id, entry] of this.#entries) {
      const condition = conditions.get(id) ?? 'well';
      entry.undecided = condition === 'undecided';
      if (condition === 'undecided') continue;
      const trouble = condition === 'well' ? undefined : condition.trouble;
      if (!trouble !== !entry.trouble) entry.since = now;
      entry.trouble = trouble;
    }
  }

  /** Takes what has changed while we were not looking as told, by whoever was. */
  inherit(conditions: ReadonlyMap<string, Condition<Trouble>>): void {
    for (const [id, { trouble }] of this.#entries) {
      if (trouble && (conditions.get(id) ?? 'well') === 'well') this.#entries.delete(id);
    }
    for (const [id, condition] of conditions) {
      if (typeof condition !== 'object' || this.#entries.get(id)?.trouble) continue;
      Object.assign(this.#entryOf(id), { trouble: condition.trouble, toldFailing: true, undecided: false });
    }
  }

  news(now: number): News<Trouble> {
    const { settleMs, flapMs } = this.damping;
    const news: News<Trouble> = { failed: new Map(), recovered: [], due: false };
    for (const [id, { trouble, since, undecided, toldFailing, recoveryToldAt, flapping }] of this.#entries) {
      if (!trouble && !toldFailing && now - recoveryToldAt >= flapMs) this.#entries.delete(id);
      if (undecided || (trouble !== undefined) === toldFailing) continue;
      if (trouble) news.failed.set(id, trouble);
      else if (flapping && now - since < flapMs) continue;
      else news.recovered.push(id);
      news.due ||= now - since >= settleMs;
    }
    return news;
  }

  told({ failed, recovered }: News<Trouble>, now: number): void {
    for (const id of failed.keys()) {
      const entry = this.#entryOf(id);
      [entry.toldFailing, entry.flapping] = [true, now - entry.recoveryToldAt < this.damping.flapMs];
    }
    for (const id of recovered) Object.assign(this.#entryOf(id), { toldFailing: false, recoveryToldAt: now });
  }

  #entryOf(id: string): Entry<Trouble> {
    const entry = this.#entries.get(id) ?? {
      trouble: undefined,
      since: 0,
      undecided: false,
      toldFailing: false,
      recoveryToldAt: -Infinity,
      flapping: false,
    };
    this.#entries.set(id, entry);
    return entry;
  }
}
