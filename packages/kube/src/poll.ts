import { setTimeout as sleep } from 'node:timers/promises';

/** Asks until there is an answer. For what the API server settles in moments; health is never awaited this way. */
export async function pollFor<T>(limitMs: number, ask: () => Promise<T | undefined>): Promise<T | undefined> {
  const deadline = Date.now() + limitMs;
  for (let pause = 20; ; pause = Math.min(pause * 2, 500)) {
    const answer = await ask();
    if (answer !== undefined || Date.now() >= deadline) return answer;
    await sleep(pause);
  }
}
