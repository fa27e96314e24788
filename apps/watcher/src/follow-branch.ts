import { LIMITS } from '@tenantry/model';
import { type LoggedBackoff, pause, Polled, type Trigger } from '@tenantry/service';

/** However many webhooks come, git is not asked more often than this. */
const SHORTEST_GAP_MS = 1000 / LIMITS.pollsPerSecond;

export interface FollowOptions {
  pollMs: number;
  hints: Trigger;
  /** Asked once for each wake by `hints`. Only a webhook shows that polls can be spared. */
  isWebhook: () => boolean;
  backoff: LoggedBackoff;
  signal: AbortSignal;
  remoteTip: () => Promise<string>;
  /** Called at each poll, also for the same commit, as the verdict on it may change. */
  takeTip: (commit: string) => Promise<unknown>;
}

export async function followBranch(options: FollowOptions): Promise<void> {
  const { pollMs, hints, isWebhook, backoff, signal, remoteTip, takeTip } = options;
  let [delay, askedAt] = [pollMs, Date.now()];
  const tips = new Polled<string>(pollMs, String);
  for (;;) {
    const due = Date.now() + delay;
    await pause(Math.min(delay, SHORTEST_GAP_MS, askedAt + SHORTEST_GAP_MS - Date.now()), signal);
    if (await hints.sleepUntil(due, signal)) {
      if (isWebhook()) tips.announced();
      else tips.stirred();
    }
    if (signal.aborted) return;
    askedAt = Date.now();
    try {
      await takeTip(await tips.read(remoteTip));
      backoff.succeeded();
      delay = pollMs;
    } catch (error) {
      // Stopping closes the clone under a poll in flight.
      if (!options.signal.aborted) delay = backoff.failed(error);
    }
  }
}
