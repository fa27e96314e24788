import { LIMITS } from '@tenantry/model';
import { type Alarm, pause } from './alarm.ts';
import type { Outage } from './outage.ts';

/** However many webhooks come, git is not asked more often than this. */
const SHORTEST_GAP_MS = 1000 / LIMITS.pollsPerSecond;

export interface FollowOptions {
  /** The commit that is known already. */
  commit: string;
  pollMs: number;
  hints: Alarm;
  outage: Outage;
  signal: AbortSignal;
  remoteTip: () => Promise<string>;
  /** Fetches the branch, hands its tip on, and gives that commit: it may be newer than the one polled. */
  takeTip: () => Promise<string>;
}

export async function followBranch(options: FollowOptions): Promise<void> {
  const { pollMs, hints, outage, signal, remoteTip, takeTip } = options;
  let { commit } = options;
  let delay = pollMs;
  for (;;) {
    const due = Date.now() + delay;
    await pause(Math.min(delay, SHORTEST_GAP_MS), signal);
    await hints.sleepUntil(due, signal);
    if (signal.aborted) return;
    try {
      if ((await remoteTip()) !== commit) commit = await takeTip();
      outage.succeeded();
      delay = pollMs;
    } catch (error) {
      // Stopping closes the clone under a poll in flight.
      if (!options.signal.aborted) delay = outage.failed(error);
    }
  }
}
