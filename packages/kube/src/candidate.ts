import { type KubeObject, valueAt } from '@tenantry/model';
import type { Cluster } from './cluster.ts';
import { acquireLease, type HeldLease, holderOf, isHeld, newHolder } from './lease.ts';

const CLOCK_DIFFERENCE_MS = 60_000;

/**
 * One process's tries for a Lease. The clocks of API servers can differ, so it takes the Lease once it has itself seen no renewal for the
 * Lease's duration. Only one that expired more than `CLOCK_DIFFERENCE_MS` ago, by its own date, is taken at once.
 */
export class Candidate {
  #holder: string | undefined;
  #seen: { holder: string | undefined; version: string | undefined; at: number; renewed: boolean } | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly name: string,
    private readonly seconds: number,
    readonly identity = newHolder(),
  ) {}

  /** Who else had the Lease at the last try. */
  get holder(): string | undefined {
    return this.#holder;
  }

  /** That holder has been seen to renew it. */
  get isHolderAlive(): boolean {
    return this.#holder !== undefined && this.#seen?.renewed === true;
  }

  /** One that the caller does not want is left free. `isWanted` is asked once `holder` is up to date. */
  acquire(isWanted = (): boolean => true): Promise<HeldLease | undefined> {
    const { cluster, name, seconds, identity: holder } = this;
    return acquireLease(cluster, name, {
      seconds,
      holder,
      isTaken: (lease) => {
        this.#holder = lease && this.#isTaken(lease) ? holderOf(lease) : undefined;
        return this.#holder !== undefined || !isWanted();
      },
    });
  }

  #isTaken(lease: KubeObject): boolean {
    const holder = holderOf(lease);
    if (holder === this.identity || !isHeld(lease, this.cluster.client.now() - CLOCK_DIFFERENCE_MS)) return false;
    const version = lease.metadata.resourceVersion;
    if (!this.#seen || this.#seen.version !== version)
      this.#seen = { holder, version, at: performance.now(), renewed: this.#seen?.holder === holder };
    return performance.now() - this.#seen.at < Number(valueAt(lease, 'spec', 'leaseDurationSeconds')) * 1000;
  }
}
