import type { Logger } from '@tenantry/report';
import { Activity, LoggedBackoff, pause, type Problems, type Trigger } from '@tenantry/service';
import type { WatcherOptions } from './options.ts';
import type { Polls } from './polls.ts';
import type { TermContext } from './term-context.ts';
import type { Tip, TrustedTips } from './trusted-tips.ts';

interface FollowOptions extends Pick<WatcherOptions, 'verify' | 'stuckAfterMs'> {
  polls: Polls;
  tips: TrustedTips;
  first: Tip;
  /** Also fires when a team's own repository has changed. */
  polled: Trigger;
  tools: Pick<TermContext, 'metrics' | 'priorityGate'>;
  log: Logger;
  take: (tip: Tip) => void;
}

/** Reads one instance at each new tip. That can ask its cluster, so the polls do not wait for it. */
export function followTips(options: FollowOptions, stopping: AbortSignal): Problems {
  const { polls, tips, first, tools, log, take, verify, stuckAfterMs, polled } = options;
  const { metrics, priorityGate } = tools;
  const reading = new Activity('reading the repository', stuckAfterMs);
  const backoff = new LoggedBackoff('read the repository', log, () => metrics.failed('git'));
  const isStopping = (): boolean => stopping.aborted;
  let [taken, latest] = [first, first.commit];

  async function run(): Promise<void> {
    for (;;) {
      await polled.sleepUntil(Infinity, stopping);
      if (isStopping()) return;
      const [commit, seenAt] = [latest, performance.now()];
      try {
        // Under --verify, the verdict on the same commit may change.
        if (commit !== taken.commit || verify !== undefined || tips.isOutdated) {
          const tip = await reading.run(() => priorityGate.during(() => tips.at(commit)));
          if (isStopping()) return;
          if (tip.snapshot?.catalog.revision !== taken.snapshot?.catalog.revision) metrics.tipSeen(commit, seenAt);
          take((taken = tip));
        }
        backoff.succeeded();
      } catch (error) {
        // Stopping closes the clone under a read in flight.
        if (!isStopping()) await pause(backoff.failed(error), stopping);
        polled.fire();
      }
    }
  }

  if (!isStopping()) take(first);
  polls.follow(
    {
      asking() {
        const release = priorityGate.claim();
        return () => {
          release();
          metrics.polled();
        };
      },
      failed: () => metrics.failed('git'),
      polled(commit) {
        latest = commit;
        polled.fire();
      },
    },
    stopping,
  );
  void run();
  return () => [polls, backoff, reading].flatMap((part) => part.problems());
}
