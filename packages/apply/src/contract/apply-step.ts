import type { Cluster, KubeClient } from '@tenantry/kube';
import type { Change, Diagnostic, HealthCheck, HelmRelease, KubeObject, Manifest } from '@tenantry/model';
import type { HealthSource } from '../health/rule.ts';
import type { InventoryEntry, Status, UnitRecord } from '../records/record.ts';
import type { Fence, Task } from '../records/task.ts';
import type { ApprovalRequest, DesiredUnit, Rendered } from '../unit/desired-unit.ts';
import type { ObjectPlan, Problem } from './object-plan.ts';
import type { Doomed, Fate, PruneTask, Removal } from './removal.ts';
import type { OwnershipRule } from './rules.ts';

export interface ApplyTask extends Task, DesiredUnit {
  sourceDigest: string;
  teamDirectory?: string;
  /** Of a chart that has remote parts. */
  chartDigest?: string;
  /** What other units have recorded of objects that move to this one. */
  handedOver: readonly InventoryEntry[];
  /** False when objects may be missing from `manifests` that the unit still wants. */
  complete: boolean;
  /** With `report`, a unit whose inputs are as last applied is compared and not written. */
  drift?: 'heal' | 'report';
  healthChecks?: readonly HealthCheck[];
}

/** Takes part in applying, previewing and removing a unit. `apply` and `preview` are called once for each task. */
export interface ApplyStep {
  apply?(run: ApplyRun): ApplyHooks;
  preview?(run: PreviewRun): PreviewHooks;
  /** Undefined if the record holds nothing of this step's. The first step that gives one removes the unit. */
  teardown?(record: UnitRecord): Teardown | undefined;
  /** With no cluster: the hooks and waves that lie between two renders, whose objects differ by `changes`. */
  hooksBetween?(before: Rendered | undefined, after: Rendered | undefined, changes: readonly Change[]): string[];
  /** What the step has recorded in the cluster for a release. */
  readHistory?(cluster: Cluster, release: { name: string; namespace: string }): Promise<ReleaseHistory>;
  /** For a `TakeoverApproval`: what shows that the operator which the step takes over from still runs. */
  findOperator?(client: KubeClient): Promise<string | undefined>;
}

export interface ReleaseHistory {
  /** Whatever its status; 0 if there is none. */
  lastRevision: number;
  /** It can hold secrets, and others may be able to write it. */
  deployed?: Pick<HelmRelease, 'metadata' | 'defaults' | 'values'> & {
    revision: number;
    objects: KubeObject[];
    hooks: KubeObject[];
    /** To hold against `HelmState.deleteHooks`. */
    deleteHooks: string | undefined;
    /** Whether applying this would be no upgrade. */
    matches(release: HelmRelease, manifests: readonly Manifest[]): boolean;
  };
}

/** Why a unit cannot go on for now. */
export interface Halt {
  unitStatus: UnitRecord['outcome'];
  /** When to look again, in epoch milliseconds. */
  recheckAt?: number;
}

export interface ApplyRun {
  readonly cluster: Cluster;
  readonly task: ApplyTask;
  /** The record as it was when the task began. */
  readonly stored: UnitRecord;
  readonly ownership: readonly OwnershipRule[];
  readonly health: HealthSource;
  readonly fence: Fence;
  readonly problems: readonly Problem[];
  readonly written: ReadonlyMap<ObjectPlan, KubeObject>;
  /** Saves the record, so that after a crash it accounts for whatever is written next. */
  checkpoint(): Promise<void>;
  /** Writes these objects ahead of the others. */
  write(plans: readonly ObjectPlan[]): Promise<void>;
  /** As they were last read or written. */
  healthOf(plans: readonly ObjectPlan[]): Promise<Status>;
  addToInventory(entries: readonly InventoryEntry[]): void;
  noteChanges(changes: readonly Change[]): void;
  warn(warning: Diagnostic): void;
}

/** In the order in which they are called. The first halt ends the attempt, and later hooks are not called. */
export interface ApplyHooks {
  /** The recorded inventory, as the attempt is to start from it. */
  inventory?(recorded: readonly InventoryEntry[]): readonly InventoryEntry[];
  beforePlan?(): Promise<Halt | undefined>;
  /** Must not write. An approval request goes back to the caller, and nothing is recorded. */
  afterPlan?(plans: readonly ObjectPlan[]): Promise<Halt | { approvalRequest: ApprovalRequest } | undefined>;
  beforeWrite?(plans: readonly ObjectPlan[]): Promise<Halt | undefined>;
  /** Also called when some objects could not be written; see `problems`. */
  afterWrite?(plans: readonly ObjectPlan[]): Promise<Halt | undefined>;
  /** The step's own fields, for every save of the record. */
  state?(): Partial<UnitRecord>;
}

export interface PreviewRun {
  cluster: Cluster;
  desired: DesiredUnit;
  record: UnitRecord | undefined;
  graceMs: number;
}

/** The plans may leave out objects that are known to be unchanged; see `narrowed`. */
export interface PreviewHooks {
  /** May replace the plans with what they would be once the step has done its work. */
  afterPlan?(plans: readonly ObjectPlan[]): Promise<{
    approvalRequest?: ApprovalRequest;
    refusal?: UnitRecord['outcome'];
    plans?: readonly ObjectPlan[];
    warnings?: Diagnostic[];
  }>;
  /** What the step would do beside writing the unit's objects. */
  describe?(
    plans: readonly ObjectPlan[],
    problems: readonly Problem[],
  ): Promise<{ changes?: Change[]; diagnostics?: Diagnostic[]; hooks?: string[] }>;
}

/** Removes a whole unit in the engine's place. */
export interface Teardown {
  /** Whether `hooksAhead` is worth its requests. */
  mayHaveHooks: boolean;
  /** Objects that the step has made outside the inventory. */
  extraObjects: InventoryEntry[];
  /** The hooks that would run, now or when the grace period ends. */
  hooksAhead(cluster: Cluster, removal: Removal, fates: readonly Fate[]): Promise<string[]>;
  /** Those of `extraObjects` that would be deleted after the rest. */
  leftoversAhead(removal: Removal, fates: readonly Fate[], now: number): InventoryEntry[];
  run(run: PruneRun): Promise<TeardownProgress>;
}

export interface PruneRun {
  readonly cluster: Cluster;
  readonly task: PruneTask;
  readonly record: UnitRecord;
  readonly ownership: readonly OwnershipRule[];
  readonly health: HealthSource;
  readonly fence: Fence;
  readonly fates: readonly Fate[];
  readonly now: number;
  /** Saves the step's own fields. */
  checkpoint(state: Partial<UnitRecord>): Promise<void>;
  /** Deletes those that are due, and tells whether all of them have gone. */
  remove(doomed: readonly Doomed[]): Promise<boolean>;
}

export interface TeardownProgress {
  /** The step's own fields of the record. */
  state?: Partial<UnitRecord>;
  halt?: Halt;
  /** What the step has left behind, to be pruned like any other object. */
  leftovers?: InventoryEntry[];
  /** Called once nothing is left, before the record is deleted. */
  finish?: () => Promise<void>;
}
