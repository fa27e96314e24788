import { setTimeout as sleep } from 'node:timers/promises';

/** Calls `attempt` until it stops throwing and returns its value. When time is up, throws its last error. */
export async function eventually<T>(attempt: () => T | Promise<T>, { timeoutMs = 180_000 } = {}): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (let pauseMs = 20; ; pauseMs = Math.min(pauseMs * 1.5, 250)) {
    const start = Date.now();
    try {
      return await attempt();
    } catch (error) {
      if (Date.now() >= deadline) throw error;
    }
    // A costly attempt, such as a fetch, would otherwise take the CPU from what it waits for.
    await sleep(Math.max(pauseMs, Math.min(5 * (Date.now() - start), 1000)));
  }
}
