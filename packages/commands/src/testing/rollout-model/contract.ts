/** What the manual promises of rollouts, judged by what the cluster holds. It uses none of Tenantry's code. */

export const MINUTE = 60_000;
export const SOAK = 10 * MINUTE;
/** Each unit's wave. */
export const RINGS: Readonly<Record<string, number>> = { a: 0, b: 1, c: 1, d: 2, e: 2 };

/** A unit's ConfigMap. Each change has a key of its own, so this tells which changes the unit has. */
export type Content = Readonly<Record<string, string>>;

export interface Change {
  key: string;
  /** `bad` takes a unit's workload down. */
  value: 'good' | 'bad' | 'fixed';
  commit: string;
  /** The units whose files it alters. */
  units: readonly string[];
}

interface Trial {
  /** Undefined while the unit is not healthy. */
  healthySince: number | undefined;
  hasSoaked: boolean;
  /** Its health says nothing of the change: it was down before, has been promoted past, or has been edited since. */
  isExcused: boolean;
}

interface Progress {
  /** The units that have to try the change before a later wave may. */
  reached: Set<string>;
  trials: Map<string, Trial>;
  /** Those that may get it out of turn: it may fix a halted change that they have, or git lacked them at its commit. */
  urgent: Set<string>;
  /** Those that have been down since the commit, and before they got it. */
  wereDown: Set<string>;
  promotions: number;
  /** It also reaches the instance before this one. */
  isShared: boolean;
}

export interface Sighting {
  startedAt: number;
  endedAt: number;
  live: ReadonlyMap<string, Content>;
  /** The units whose workload was down during the pass. */
  down: ReadonlySet<string>;
  /** The units that had a halted change before the pass, and the commits that were halted both before and after it. */
  halted: { units: readonly string[]; commits: readonly string[] };
  isFrozen: boolean;
  /** A pass that is cut short may not have seen that. */
  isWhole: boolean;
}

export const has = (content: Content | undefined, { key, value }: Change) => content?.[key] === value;

/** Follows one instance from pass to pass, and names the promises that it breaks. */
export class Contract {
  live: ReadonlyMap<string, Content> = new Map();
  readonly #progress = new Map<Change, Progress>();
  /** By a change's key, the units that were down when it was promoted. They do not count for its fix either. */
  readonly #promotedPast = new Map<string, string[]>();

  constructor(private readonly predecessor?: Contract) {}

  /** `present` are the units that the instance has now, in git and in the cluster. */
  expect(change: Change, present: readonly string[], defined: ReadonlySet<string>): void {
    const reached = new Set(change.units.filter((unit) => present.includes(unit)));
    const isShared = this.predecessor !== undefined && this.predecessor.#progress.get(change)?.reached.size !== 0;
    this.#progress.set(change, {
      reached,
      trials: new Map(),
      urgent: new Set(change.units.filter((unit) => !defined.has(unit))),
      wereDown: new Set(this.#promotedPast.get(change.key)),
      promotions: 0,
      isShared,
    });
  }

  forget(change: Change): void {
    this.#progress.delete(change);
  }

  /** Of a unit that is suspended or removed. */
  leaveOut(unit: string): void {
    for (const { reached } of this.#progress.values()) reached.delete(unit);
  }

  promote(changes: readonly Change[], down: ReadonlySet<string>): void {
    for (const [change, progress] of this.#progress) {
      if (!changes.includes(change)) continue;
      progress.promotions++;
      for (const [unit, trial] of progress.trials) {
        if (!down.has(unit)) continue;
        trial.isExcused = true;
        this.#promotedPast.set(change.key, [...(this.#promotedPast.get(change.key) ?? []), unit]);
      }
    }
  }

  see(sighting: Sighting): string[] {
    const before = this.live;
    const broken: string[] = [];
    for (const [change, progress] of this.#progress) {
      for (const unit of sighting.down) if (!before.get(unit)?.[change.key]) progress.wereDown.add(unit);
      for (const unit of sighting.halted.units) progress.urgent.add(unit);
      for (const [unit, trial] of progress.trials) {
        if (sighting.down.has(unit) && sighting.isWhole) trial.healthySince = undefined;
        else trial.healthySince ??= sighting.startedAt;
        if (sighting.endedAt - (trial.healthySince ?? Infinity) >= SOAK) trial.hasSoaked = true;
      }
      for (const unit of change.units) {
        const earlier = before.get(unit);
        if (!earlier || has(earlier, change) || !has(sighting.live.get(unit), change)) continue;
        const why = this.#whyNot(unit, change, progress, sighting);
        if (why) broken.push(`${unit} got ${change.key}=${change.value} ${why}`);
      }
    }
    for (const [unit, content] of sighting.live)
      if (JSON.stringify(content) !== JSON.stringify(before.get(unit))) this.#noteWrite(unit, content, sighting);
    this.live = sighting.live;
    return broken;
  }

  #noteWrite(unit: string, content: Content, { startedAt, down }: Sighting): void {
    for (const [change, { trials, wereDown }] of this.#progress) {
      const trial = trials.get(unit);
      if (!has(content, change)) trials.delete(unit);
      else if (trial) trial.isExcused ||= !down.has(unit);
      else trials.set(unit, { healthySince: startedAt, hasSoaked: false, isExcused: wereDown.has(unit) });
    }
  }

  #whyNot(unit: string, change: Change, progress: Progress, sighting: Sighting): string | undefined {
    const { reached, trials, promotions, isShared } = progress;
    // What may be a fix brings all that the tip has for the unit.
    const carriers = progress.urgent.has(unit) ? [...this.#progress] : [[change, progress] as const];
    const isPromoted = carriers.some(([{ units }, each]) => units.includes(unit) && each.promotions > 0);
    if (sighting.isFrozen && !isPromoted) return 'in a freeze';
    if (progress.urgent.has(unit)) return undefined;
    if (sighting.halted.commits.includes(change.commit)) return 'after it had halted';

    const ring = RINGS[unit] ?? 0;
    const untried = this.#untried(progress, ring);
    const staged = isShared && this.predecessor ? this.predecessor.#hasPassed(change) : true;
    if (new Set(untried.map((other) => RINGS[other])).size + Number(!staged) > promotions)
      return staged ? `before ${untried.join(' and ')} had soaked` : 'before it had passed the earlier instance';

    const harmed = [...trials].find(([other, { isExcused, healthySince }]) => {
      return reached.has(other) && (RINGS[other] ?? 0) < ring && !isExcused && healthySince === undefined;
    });
    return harmed && promotions === 0 && reached.has(unit) && !this.#hasBegun(progress, ring)
      ? `while ${harmed[0]} was down with it`
      : undefined;
  }

  #hasBegun({ trials, reached }: Progress, ring: number): boolean {
    return [...trials.keys()].some((unit) => reached.has(unit) && RINGS[unit] === ring);
  }

  #untried({ reached, trials }: Progress, ring: number): string[] {
    const hasTried = (unit: string) => trials.get(unit)?.hasSoaked || trials.get(unit)?.isExcused;
    // A wave goes on without a unit that another change holds, once one of its units has tried this one.
    const isLeftOut = (unit: string) =>
      !trials.has(unit) &&
      [...this.#progress.values()].some(
        (other) => other.trials !== trials && other.reached.has(unit) && !other.trials.has(unit),
      ) &&
      [...reached].some((other) => RINGS[other] === RINGS[unit] && hasTried(other));
    return [...reached].filter((unit) => (RINGS[unit] ?? 0) < ring && !hasTried(unit) && !isLeftOut(unit));
  }

  #hasPassed(change: Change): boolean {
    const progress = this.#progress.get(change);
    if (!progress) return true;
    return new Set(this.#untried(progress, Infinity).map((unit) => RINGS[unit])).size <= progress.promotions;
  }
}
