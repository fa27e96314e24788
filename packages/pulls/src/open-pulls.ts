import type { PullRequest } from '@tenantry/forge';
import type { Backlog } from './backlog.ts';
import { Attempts } from './context.ts';
import { Conversation } from './conversation.ts';
import { Freshness } from './freshness.ts';
import type { Base } from './fleet-previewer.ts';
import { type OpenPullContext, OpenPull } from './open-pull.ts';

/** A look that a moving base has cut short so often is then let finish on the base that it has. */
const MOST_RESTARTS = 2;
/** If more than this many have changed at once, as they have at the start, they go into the backlog. */
const MOST_URGENT = 10;
/** Of those that wait for CI or the like, a poll asks about no more. */
const MOST_CHECKED = 5;

/** One head of a pull request. */
interface Tracked {
  /** As last listed. */
  pull: PullRequest;
  work: OpenPull;
  /** It may have changed on the forge since it was last read. */
  isUnread: boolean;
  restarts: number;
  freshness: Freshness;
  attempts: Attempts;
}

/** Gives each open pull request a look when it needs one. One that has just changed waits for no other. */
export class OpenPulls {
  readonly #tracked = new Map<number, Tracked>();
  readonly #running = new Map<number, Promise<void>>();
  /** Those that were still busy when their turn came. */
  readonly #passedOver = new Set<number>();
  /** Those that have left the list, until their preview says so. */
  readonly #ending = new Map<number, Attempts>();

  constructor(
    private readonly context: OpenPullContext,
    private readonly backlog: Backlog,
    private readonly pollAgain: () => void,
  ) {}

  /** Starts what is due, and gives the time at which it wants to be called again. */
  poll(base: Base, pulls: readonly PullRequest[]): number {
    this.#endUnlisted(pulls);
    if (this.context.stopping.aborted) return Infinity;
    this.rebase(base);
    const idle: Tracked[] = [];
    const changed = new Set<Tracked>();
    for (const pull of pulls) {
      const tracked = this.#tracked.get(pull.number) ?? this.#track(pull, base);
      const isNews = tracked.pull.version !== pull.version;
      tracked.pull = pull;
      if (this.#running.has(pull.number)) {
        const isBehind = tracked.isUnread || !tracked.work.holdsFor(base) || Date.now() >= tracked.freshness.dueAt;
        if (isNews || isBehind) this.#passedOver.add(pull.number);
        continue;
      }
      if (!tracked.work.holdsFor(base)) tracked.work = tracked.work.on(base);
      // One in the backlog has yet to be read at all.
      if ((isNews || !tracked.isUnread) && tracked.freshness.take(pull.version)) changed.add(tracked);
      else if (tracked.isUnread && !this.backlog.has(pull.number)) changed.add(tracked);
      if (changed.has(tracked)) tracked.isUnread = true;
      idle.push(tracked);
    }

    const urgent = new Set(changed.size <= MOST_URGENT ? changed : []);
    const waiting = idle.filter(({ work, attempts }) => !work.isUntried && !attempts.retryAt && work.isCheckDue);
    waiting.sort((left, right) => left.work.checkAt - right.work.checkAt);
    for (const tracked of waiting.slice(0, MOST_CHECKED)) urgent.add(tracked);
    for (const tracked of urgent) void this.#attend(tracked, this.context.instances.priorityGate.claim());
    const needsWork = ({ isUnread, work, attempts: { retryAt } }: Tracked): boolean =>
      isUnread || work.isUntried || Date.now() >= (retryAt ?? Infinity);
    this.#putOff(
      idle.filter((tracked) => !urgent.has(tracked) && needsWork(tracked)),
      base,
    );
    const read = idle.filter(({ pull }) => !this.backlog.has(pull.number));
    return Math.min(...read.map(({ freshness }) => freshness.dueAt));
  }

  /** Nothing says which pull request a webhook is about. CI is likeliest to end for those that were approved last. */
  hint(): void {
    const waiting = [...this.#tracked.values()].map(({ work }) => work).filter(({ waitsSince }) => waitsSince > 0);
    waiting.sort((left, right) => right.waitsSince - left.waitsSince);
    for (const work of waiting.slice(0, MOST_CHECKED)) work.checkSoon();
  }

  /** Aborts the work on any other base. */
  rebase(base?: Base): void {
    for (const [number, tracked] of this.#tracked) {
      if (tracked.work.base === base || tracked.work.isAborted) continue;
      if (this.#running.has(number) && tracked.restarts++ >= MOST_RESTARTS) continue;
      tracked.work.abort();
    }
  }

  /** Aborts all work. */
  async abandon(): Promise<void> {
    this.#drop(() => true);
    await Promise.all(this.#running.values());
  }

  #endUnlisted(pulls: readonly PullRequest[]): void {
    for (const number of this.context.instances.boards.flatMap((board) => board.listed(pulls)))
      this.#ending.set(number, new Attempts(this.context, 'attend to a pull request', { pull: number }));
    const heads = new Map(pulls.map(({ number, head }) => [number, head]));
    this.#drop(({ number, head }) => head !== heads.get(number));
    for (const [number, attempts] of this.#ending) {
      if (heads.has(number)) this.#ending.delete(number);
      else if (this.#running.has(number)) this.#passedOver.add(number);
      else if (Date.now() >= (attempts.retryAt ?? 0))
        void this.#run(
          number,
          attempts.run(() => this.#end(number)),
        );
    }
  }

  #drop(isStale: (pull: PullRequest) => boolean): void {
    for (const [number, { pull, work }] of this.#tracked) {
      if (!isStale(pull)) continue;
      work.abort();
      this.backlog.delete(number);
      this.#tracked.delete(number);
    }
  }

  #track(pull: PullRequest, base: Base): Tracked {
    const tracked = {
      pull,
      work: new OpenPull(this.context, base),
      isUnread: false,
      restarts: 0,
      freshness: new Freshness(),
      attempts: new Attempts(this.context, 'attend to a pull request', { pull: pull.number }),
    };
    this.#tracked.set(pull.number, tracked);
    return tracked;
  }

  #putOff(due: readonly Tracked[], base: Base): void {
    let fetched: Promise<unknown> | undefined;
    for (const tracked of due) {
      const job = async (leave: () => void): Promise<void> => {
        // Each look meets a fault of the fetch itself.
        await (fetched ??= this.#fetch(due, base).catch(() => undefined));
        const { pull, work } = tracked;
        if (!work.isAborted && !this.#running.has(pull.number)) await this.#attend(tracked, leave);
      };
      this.backlog.add(tracked.pull.number, job, tracked.work.waitsSince > 0 ? 'first' : 'rest');
    }
  }

  /** The heads that are trusted come in one request. */
  async #fetch(due: readonly Tracked[], { snapshot }: Base): Promise<void> {
    const heads: string[] = [];
    for (const { pull, work } of due) if (await work.isTrusted(pull)) heads.push(pull.head);
    const { repository, origin } = this.context;
    await repository.fetchHeads(origin.treeIn(snapshot).revision, heads);
  }

  #attend(tracked: Tracked, letOthersOn: () => void): Promise<void> {
    const { pull, work, isUnread, attempts, freshness } = tracked;
    this.backlog.delete(pull.number);
    const mustRead = isUnread || attempts.retryAt !== undefined;
    if (mustRead) freshness.reading();
    tracked.isUnread = false;
    const attending = attempts.run(() => work.attend(pull, { mustRead, letOthersOn }), work.signal);
    return this.#run(
      pull.number,
      attending.then(() => {
        letOthersOn();
        if (work.isAborted) tracked.isUnread ||= mustRead;
        else tracked.restarts = 0;
      }),
    );
  }

  async #end(number: number): Promise<void> {
    const pull = await this.context.forge.getPull(number);
    if (pull?.state === 'merged') for (const board of this.context.instances.boards) board.merged(number);
    if (pull) await (await Conversation.read(this.context, pull)).endPreview();
    this.#ending.delete(number);
  }

  #run(number: number, work: Promise<void>): Promise<void> {
    const running = work.then(() => {
      this.#running.delete(number);
      if (this.#passedOver.delete(number)) this.pollAgain();
    });
    this.#running.set(number, running);
    return running;
  }
}
