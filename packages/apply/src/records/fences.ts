import type { KubeClient } from '@tenantry/kube';
import { type KubeObject, memoized, suspensionAmong } from '@tenantry/model';
import { assertLatestSync } from './instance.ts';
import type { FencingToken } from './store.ts';
import { suspensionsIn } from './suspensions.ts';

/** A worker that was paused for longer than this asks again whether its task is still the latest. */
const VALID_MS = 1000;

interface Reading {
  startedAt: number;
  instance: Promise<KubeObject>;
}

/** Reads of the Instance, which the tasks of one sync share for as long as any of them runs. */
class Fences {
  readonly #syncs = new Map<string, { tasks: number; reading?: Reading }>();

  constructor(private readonly client: KubeClient) {}

  /** `check` throws if a newer sync has begun, and gives the Instance if that suspends the unit. */
  async during<T>(
    task: FencingToken & { unit: string; teamDirectory?: string | undefined },
    work: (check: () => Promise<KubeObject | undefined>) => Promise<T>,
  ): Promise<T> {
    const key = `${task.instanceUid} ${task.sync}`;
    const shared = this.#syncs.get(key) ?? { tasks: 0 };
    this.#syncs.set(key, shared);
    shared.tasks++;

    const check = async (): Promise<KubeObject | undefined> => {
      // The process can also be paused while the answer is on its way. An answer that old is asked for again.
      for (;;) {
        if (!shared.reading || Date.now() - shared.reading.startedAt > VALID_MS)
          shared.reading = { startedAt: Date.now(), instance: assertLatestSync(this.client, task) };
        const { reading } = shared;
        let passes = false;
        try {
          const instance = await reading.instance;
          passes = suspensionAmong(suspensionsIn(instance), task.unit, task.teamDirectory) === undefined;
          if (!passes) return instance;
          if (Date.now() - reading.startedAt <= 10 * VALID_MS) return undefined;
        } finally {
          // Only a reading that lets a task go on is shared: a failure or a suspension may be over by the next task.
          if (!passes && shared.reading === reading) shared.reading = undefined;
        }
      }
    };
    try {
      return await work(check);
    } finally {
      if (--shared.tasks === 0) this.#syncs.delete(key);
    }
  }
}

export const fencesOf = memoized((client: KubeClient) => new Fences(client));
