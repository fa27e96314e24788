import type { Gate } from '../gates/gate.ts';
import type { Pins } from '../source/pinned.ts';
import type { Snapshot } from '../source/snapshot.ts';
import type { Pass } from './pass.ts';

/** The units whose version at the commit has to wait. */
export interface Withheld {
  /** The same map for as long as it has the same entries. */
  pins: Pins;
  /** Those with no earlier version to be had. The pass leaves them alone. */
  skipped: ReadonlySet<string>;
}

/** A gate that decides which version of a unit a sync works with. */
export interface SyncGate extends Gate {
  /** Before the desired state is built. */
  withhold?(pass: Pass, tip: Snapshot): Promise<Withheld>;
  /** After pruning. */
  settle?(pass: Pass): Promise<void>;
}
