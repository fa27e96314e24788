import { backoffMs, LONGEST_TIMER_MS } from '@tenantry/model';

/** From the least pressing. `routine` is the period, a retry, start-up and a change of the entry. */
const CAUSES = ['routine', 'dependent', 'edit'] as const;
export type Cause = (typeof CAUSES)[number];

const FIRST_REST_MS = 2000;
const LONGEST_REST_MS = 5 * 60_000;
/** An edit may be the fix, so it does not sit out a long back-off. */
const LONGEST_EDIT_REST_MS = 10_000;
/** An event during a run, or this soon after, may be the run's own doing. */
const ECHO_MS = 2000;
const FREE_ECHOES = 2;
const LONGEST_ECHO_REST_MS = 60_000;

/** One object's place in the queue. Times are those of `performance.now()`. */
interface Turn {
  running: boolean;
  /** The object went during the run. */
  forgotten: boolean;
  wanted: Cause | undefined;
  routineAt: number;
  endedAt: number;
  /** How long after `endedAt` the next run must wait. */
  restMs: number;
  failures: number;
  echoed: boolean;
  /** Runs in a row that an echo has started. */
  echoes: number;
  timer?: NodeJS.Timeout;
}

/** Never rejects. */
type Work = (key: string, cause: Cause) => Promise<{ failed: boolean; againInMs: number }>;

/** Decides when each object runs: once at a time, events first, and never in a hot loop. */
export class RunQueue {
  readonly #turns = new Map<string, Turn>();
  readonly #urgent = new Set<string>();
  readonly #routine = new Set<string>();
  readonly #running = new Set<Promise<void>>();

  constructor(
    private readonly concurrency: number,
    private readonly work: Work,
  ) {}

  get isBusy(): boolean {
    return this.#running.size > 0;
  }

  request(key: string, cause: Cause): void {
    const turn = this.#turns.get(key) ?? newTurn();
    this.#turns.set(key, turn);
    turn.forgotten = false;
    if (cause !== 'routine' && (turn.running || performance.now() - turn.endedAt < ECHO_MS)) turn.echoed = true;
    if (!turn.wanted || CAUSES.indexOf(cause) > CAUSES.indexOf(turn.wanted)) turn.wanted = cause;
    this.#advance(key, turn);
  }

  /** Brings the next routine run forward. */
  requestWithin(key: string, delayMs: number): void {
    const turn = this.#turns.get(key);
    if (!turn) return;
    turn.routineAt = Math.min(turn.routineAt, performance.now() + delayMs);
    this.#advance(key, turn);
  }

  forget(key: string): void {
    const turn = this.#turns.get(key);
    clearTimeout(turn?.timer);
    this.#urgent.delete(key);
    this.#routine.delete(key);
    if (turn?.running) Object.assign(turn, { forgotten: true, wanted: undefined });
    else this.#turns.delete(key);
  }

  /** Drops all that waits, and every back-off. Runs under way still keep their objects to themselves. */
  clear(): void {
    for (const [key, turn] of this.#turns) {
      turn.failures = turn.echoes = 0;
      this.forget(key);
    }
  }

  /** Waits for the runs under way. */
  async drain(): Promise<void> {
    await Promise.all(this.#running);
  }

  #advance(key: string, turn: Turn): void {
    if (turn.running) return;
    clearTimeout(turn.timer);
    const restMs = turn.wanted === 'edit' ? Math.min(turn.restMs, LONGEST_EDIT_REST_MS) : turn.restMs;
    const waitMs = Math.max(turn.endedAt + restMs, turn.wanted ? 0 : turn.routineAt) - performance.now();
    if (waitMs > 0) {
      turn.timer = setTimeout(() => this.#advance(key, turn), Math.min(Math.ceil(waitMs), LONGEST_TIMER_MS));
      return;
    }
    turn.wanted ??= 'routine';
    if (turn.wanted !== 'routine') this.#routine.delete(key);
    (turn.wanted === 'routine' ? this.#routine : this.#urgent).add(key);
    this.#fill();
  }

  #fill(): void {
    while (this.#running.size < this.concurrency) {
      const line = this.#urgent.size > 0 ? this.#urgent : this.#routine;
      const [key] = line;
      if (key === undefined) return;
      line.delete(key);
      const turn = this.#turns.get(key);
      if (turn) this.#start(key, turn);
    }
  }

  #start(key: string, turn: Turn): void {
    const cause = turn.wanted ?? 'routine';
    turn.echoes = turn.echoed ? turn.echoes + 1 : 0;
    Object.assign(turn, { running: true, wanted: undefined, echoed: false, routineAt: Infinity });
    const run = this.work(key, cause).then(({ failed, againInMs }) => {
      this.#running.delete(run);
      turn.running = false;
      turn.endedAt = performance.now();
      turn.failures = failed ? turn.failures + 1 : 0;
      turn.restMs = restAfter(turn);
      turn.routineAt = Math.min(turn.routineAt, turn.endedAt + (failed ? 0 : againInMs));
      if (turn.forgotten) this.#turns.delete(key);
      else this.#advance(key, turn);
      this.#fill();
    });
    this.#running.add(run);
  }
}

function newTurn(): Turn {
  const idle = { running: false, forgotten: false, wanted: undefined, echoed: false };
  return { ...idle, routineAt: Infinity, endedAt: -Infinity, restMs: 0, failures: 0, echoes: 0 };
}

function restAfter({ failures, echoes }: Turn): number {
  if (failures > 0) return backoffMs(failures - 1, FIRST_REST_MS, LONGEST_REST_MS, 0.5);
  return echoes > FREE_ECHOES ? backoffMs(echoes - FREE_ECHOES - 1, FIRST_REST_MS, LONGEST_ECHO_REST_MS, 0.5) : 0;
}
