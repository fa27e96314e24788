import type { PriorityGate } from '@tenantry/service';

/** So at most this many of their writes are ahead of one that someone waits for. */
const AT_ONCE = 2;

/** It may give up its place before it ends. It never rejects. */
type Job = (leave: () => void) => Promise<void>;

/** Work on pull requests that nobody has just asked for. It goes a little at a time, and gives way to all else. */
export class Backlog {
  /** By pull request, oldest first. */
  readonly #queues = { first: new Map<number, Job>(), rest: new Map<number, Job>() };
  #busy = 0;
  #isHeld = false;

  constructor(private readonly priorityGate: Pick<PriorityGate, 'giveWay'>) {}

  /** One that is waiting already keeps its place. */
  add(number: number, job: Job, queue: 'first' | 'rest'): void {
    this.#queues[queue === 'first' ? 'rest' : 'first'].delete(number);
    this.#queues[queue].set(number, job);
    this.#fill();
  }

  has(number: number): boolean {
    return this.#queues.first.has(number) || this.#queues.rest.has(number);
  }

  delete(number: number): void {
    for (const queue of Object.values(this.#queues)) queue.delete(number);
  }

  /** While it is held, nothing starts. */
  hold(isHeld: boolean): void {
    this.#isHeld = isHeld;
    this.#fill();
  }

  #fill(): void {
    const { first, rest } = this.#queues;
    if (this.#isHeld || this.#busy >= AT_ONCE || first.size + rest.size === 0) return;
    this.#busy++;
    let hasLeft = false;
    const leave = (): void => {
      if (hasLeft) return;
      hasLeft = true;
      this.#busy--;
      this.#fill();
    };
    void this.priorityGate
      .giveWay()
      .then(() => this.#take()?.(leave))
      .finally(leave);
    this.#fill();
  }

  #take(): Job | undefined {
    const [next] = this.#isHeld ? [] : [...this.#queues.first, ...this.#queues.rest];
    if (next) this.delete(next[0]);
    return next?.[1];
  }
}
