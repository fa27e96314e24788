import { once } from 'node:events';
import { LONGEST_TIMER_MS } from '@tenantry/model';
import type { LimitFunction } from 'p-limit';

/** Wakes a sleeping loop. Calls of `fire` while the loop is awake count as one, and none is lost. */
export class Trigger {
  #fired = false;
  #wake: (() => void) | undefined;

  fire(): void {
    this.#fired = true;
    this.#wake?.();
  }

  /** Until `time` (epoch milliseconds), `fire` or the abort, whichever is first. Tells whether it was fired. */
  async sleepUntil(time: number, signal: AbortSignal): Promise<boolean> {
    if (!this.#fired && !signal.aborted) {
      await new Promise<void>((resolve) => {
        const wake = (): void => {
          clearTimeout(timer);
          signal.removeEventListener('abort', wake);
          resolve();
        };
        const timer = setTimeout(wake, Math.max(0, Math.min(time - Date.now(), LONGEST_TIMER_MS)));
        signal.addEventListener('abort', wake, { once: true });
        this.#wake = wake;
      });
    }
    const fired = this.#fired;
    this.#fired = false;
    return fired;
  }
}

/** A sleep that only the abort cuts short. */
export async function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  await new Trigger().sleepUntil(Date.now() + milliseconds, signal);
}

/** Resolves when the work settles or the time is up, and tells whether the time was first. */
export async function outlasts(work: Promise<unknown>, milliseconds: number): Promise<boolean> {
  const settled = new AbortController();
  void Promise.allSettled([work]).then(() => settled.abort());
  await pause(milliseconds, settled.signal);
  return !settled.signal.aborted;
}

/** Does the work in one of the limit's slots, and gives that up after a time, so that slow work holds up no other. */
export async function inSlotFor<T>(milliseconds: number, limit: LimitFunction, work: () => Promise<T>): Promise<T> {
  const { started } = await limit(async () => {
    const started = work();
    await outlasts(started, milliseconds);
    return { started };
  });
  return started;
}

export async function whenAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}
