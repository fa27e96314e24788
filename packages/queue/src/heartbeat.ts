import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@tenantry/model';
import type { Broker } from './broker.ts';

export interface Heartbeat {
  /** Why the latest beat failed, and since when beats have. */
  failure(): { message: string; since: number } | undefined;
  stop(): void;
}

/** Runs `beat` now and then regularly, never two at once. */
export function startHeartbeat({ redis, timing }: Broker, beat: () => Promise<void>): Heartbeat {
  const stopping = new AbortController();
  let failure: ReturnType<Heartbeat['failure']>;

  async function run(): Promise<void> {
    while (!stopping.signal.aborted) {
      const started = Date.now();
      try {
        await beat();
        failure = undefined;
      } catch (error) {
        const message = redis.status === 'ready' ? `Redis fails: ${messageOf(error)}` : 'Redis cannot be reached';
        failure = { message, since: failure?.since ?? started };
      }
      await sleep(timing.beatMs, undefined, { signal: stopping.signal }).catch(() => undefined);
    }
  }

  void run();
  return { failure: () => failure, stop: () => stopping.abort() };
}
