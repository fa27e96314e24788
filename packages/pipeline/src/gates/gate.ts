import type { ClusterView, RolloutRecord, UnitRecord } from '@tenantry/apply';
import type { Instance, Preview, UnitResult } from '@tenantry/model';
import type { DesiredState } from '../desired/desired-state.ts';
import type { PruneCandidate } from '../desired/prune-candidate.ts';
import type { ResolvedUnit } from '../resolved/resolved-unit.ts';
import type { Snapshot } from '../source/snapshot.ts';

/** One rule for whether a unit may go ahead. Syncs and previews ask the same gates, in the same order. */
export interface Gate {
  /** Called once for each sync or preview, before anything is applied. A gate does its I/O here. */
  prepare(context: GateContext): Check | Promise<Check>;
  /** For a hold that the sync itself clears, or that the plan already reports. */
  skippedInPreview?: boolean;
  /** Whether a unit whose inputs have not changed is due all the same, so that its record learns of a new hold. */
  makesDue?(id: string, record: UnitRecord | undefined, view: ClusterView): boolean;
  /** What a pull request's preview says of the change as a whole. There is no view offline. */
  amendPreview?(before: Snapshot, merged: Snapshot, view: ClusterView | undefined): Promise<Partial<Preview>>;
}

export type Check = (request: GateRequest) => Hold | undefined;

export interface GateContext {
  instance: Instance;
  desiredState: DesiredState;
  /** The records and what would leave them, before anything is applied. */
  records: readonly UnitRecord[];
  candidates: readonly PruneCandidate[];
  rollouts: readonly RolloutRecord[];
  /** The record as it is now, with what this sync has written. */
  recordOf: (id: string) => UnitRecord | undefined;
  /** On the API server's clock. */
  now: () => number;
}

export interface GateRequest {
  /** To write a unit's objects, to delete them, or to run a play or a watch's controller. */
  action: 'apply' | 'prune' | 'run';
  id: string;
  record: UnitRecord | undefined;
  /** Undefined if the unit has left the repository. */
  resolved: ResolvedUnit | undefined;
  /** What a prune would delete. */
  candidate?: PruneCandidate;
  /** The units that must be applied before a run, as they make what it reads. */
  providers?: readonly string[];
}

export interface Hold {
  /**
   * - `suspend`: nothing of the unit happens, and its controller is paused.
   * - `block`: this version cannot be used. A controller goes on with the last good one.
   * - `wait`: the change is put off. A preview still shows it, and a play that owes no run is left alone.
   */
  effect: 'suspend' | 'block' | 'wait';
  /** What the unit's record says. Without it, the record is left as it is, and the unit is tried again later. */
  status?: UnitRecord['outcome'];
  /** What a preview shows, where that is not `status`. */
  preview?: Partial<UnitResult>;
  /** Only a confirmation of the removal lifts it. */
  awaitsConfirmation?: boolean;
  /** When to ask again if nothing else brings a sync, on the API server's clock. */
  recheckAt?: number;
}

/** Every hold on the request, in the order of the gates. With none, the unit may go. The first is the one to report. */
export type Decide = (request: GateRequest) => Hold[];

export async function prepareGates(gates: readonly Gate[], context: GateContext): Promise<Decide> {
  const checks: Check[] = [];
  for (const gate of gates) checks.push(await gate.prepare(context));
  return function decide(request) {
    return checks.flatMap((check) => check(request) ?? []);
  };
}
