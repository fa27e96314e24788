import type { Logger } from '@tenantry/report';
import { Activity, LoggedBackoff, type Source, Trigger } from '@tenantry/service';
import { followBranch } from './follow-branch.ts';
import type { WatcherOptions } from './options.ts';

export interface Follower {
  /** A poll begins. Gives the function to call at its end. */
  asking?: () => () => void;
  failed?: () => void;
  /** Told of every poll that began after it joined. Those who joined later wait for this, so it must ask no cluster. */
  polled(commit: string): Promise<void> | void;
}

/** Asks git for the tip, once for all who follow it, and not at all while nobody does. */
export class Polls {
  readonly #followers = new Set<Follower>();
  readonly #activity: Activity;
  readonly #backoff: LoggedBackoff;
  #running: AbortController | undefined;
  #hasNewFollower = false;

  constructor(
    private readonly source: Pick<Source, 'remoteTip'>,
    private readonly hints: Trigger,
    private readonly options: Pick<WatcherOptions, 'pollMs' | 'stuckAfterMs'> & { log: Logger },
  ) {
    this.#activity = new Activity('reading the repository', options.stuckAfterMs);
    this.#backoff = new LoggedBackoff('read the repository', options.log, () => {
      for (const follower of this.#followers) follower.failed?.();
    });
  }

  /** Until the signal aborts. */
  follow(follower: Follower, signal: AbortSignal): void {
    if (signal.aborted) return;
    this.#followers.add(follower);
    signal.addEventListener(
      'abort',
      () => {
        this.#followers.delete(follower);
        if (this.#followers.size > 0) return;
        this.#running?.abort();
        this.#running = undefined;
      },
      { once: true },
    );
    // The others may have used up a webhook while this one was starting.
    if (this.#running) {
      this.#hasNewFollower = true;
      this.hints.fire();
    } else this.#start();
  }

  problems(): string[] {
    return [...this.#backoff.problems(), ...this.#activity.problems()];
  }

  #start(): void {
    this.#running = new AbortController();
    this.#backoff.succeeded();
    let waiting: Follower[] = [];
    // Nothing waits for a poll in flight: it has nothing to finish.
    void followBranch({
      pollMs: this.options.pollMs,
      hints: this.hints,
      isWebhook: () => {
        const hadNewFollower = this.#hasNewFollower;
        this.#hasNewFollower = false;
        return !hadNewFollower;
      },
      backoff: this.#backoff,
      signal: this.#running.signal,
      remoteTip: () => {
        waiting = [...this.#followers];
        const ends = waiting.map((follower) => follower.asking?.());
        return this.#activity.run(() => this.source.remoteTip()).finally(() => ends.forEach((end) => end?.()));
      },
      takeTip: (commit) =>
        this.#activity.run(async () => {
          for (const follower of waiting) if (this.#followers.has(follower)) await follower.polled(commit);
        }),
    });
  }
}
