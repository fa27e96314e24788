import { type Ansible, createAnsible } from '@tenantry/ansible';
import type { ServiceContext } from '@tenantry/service';

/** For each slot that watches share, how many are reserved for those that get none. */
export const RESERVED_PER_SLOT = 2;

type Pair = Record<'plays' | 'watches', Ansible>;

/** Each instance has slots of its own, as a run may wait for its cluster. */
export class Ansibles {
  readonly #pairs = new Map<string | undefined, Pair>();
  #closed = false;

  constructor(
    private readonly service: ServiceContext,
    private readonly options: { ansibleConcurrency: number; kubeconfig?: string },
  ) {}

  of(instance: string | undefined): Pair {
    const known = this.#pairs.get(instance);
    if (known) return known;
    const { env, secrets, network, dataDir } = this.service;
    const { ansibleConcurrency: concurrency, kubeconfig } = this.options;
    const settings = { env, secrets, childEnv: network.childEnv, concurrency, dataDir, kubeconfig };
    const pair = {
      plays: createAnsible(settings),
      watches: createAnsible({ ...settings, concurrency: concurrency * (1 + RESERVED_PER_SLOT) }),
    };
    this.#pairs.set(instance, pair);
    if (this.#closed) void closePair(pair);
    return pair;
  }

  async forget(instance: string): Promise<void> {
    const pair = this.#pairs.get(instance);
    this.#pairs.delete(instance);
    if (pair) await closePair(pair);
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all(Array.from(this.#pairs.values(), closePair));
  }
}

async function closePair({ plays, watches }: Pair): Promise<void> {
  await Promise.all([plays.close(), watches.close()]);
}
