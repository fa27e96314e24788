import type { Status } from '@tenantry/apply';
import type { Namespaces } from '@tenantry/kube';
import type { Tree, WatchUnit } from '@tenantry/model';
import type { ReconcilerContext, Snapshot } from '@tenantry/pipeline';

/** Runs controllers, by unit id. Asking for what is already so does nothing. */
export interface WatchControllers {
  ids(): string[];
  /** Starts the unit's controller, moves it to this version, or ends its pause. Its finalizer runs in `finalizeIn`. */
  run(unit: WatchUnit, tree: Tree, finalizeIn: Namespaces): Promise<void>;
  pause(id: string): void;
  /** Pauses, except for the finalizers of the objects with these UIDs. */
  finalizeOnly(id: string, uids: readonly string[]): void;
  isBusy(id: string): boolean;
  /** Undefined until the controller has heard from the cluster. */
  unitStatusOf(id: string): Status | undefined;
  stop(id: string): void;
}

/** Only the service has one. Without it, watches are recorded and not run. */
export class WatchHost {
  constructor(
    readonly controllers: WatchControllers,
    /** Undefined when that revision cannot be had. */
    readonly snapshotAt: (revision: string) => Promise<Snapshot | undefined>,
  ) {}
}

export function watchHostOf({ hosts }: ReconcilerContext): WatchHost | undefined {
  return hosts.find((host) => host instanceof WatchHost);
}
