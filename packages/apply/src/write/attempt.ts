import type { Cluster } from '@tenantry/kube';
import { type Change, type Diagnostic, type KubeObject, keyOfObject, objectKey, refOf } from '@tenantry/model';
import type { Addons } from '../contract/addons.ts';
import type { ApplyHooks, ApplyRun, ApplyTask } from '../contract/apply-step.ts';
import type { ObjectPlan, Problem } from '../contract/object-plan.ts';
import type { OwnershipRule } from '../contract/rules.ts';
import { healthChecksFor } from '../health/expressions.ts';
import { HealthReader } from '../inspect/health-reader.ts';
import { statusOfHealth } from '../inspect/unit-health.ts';
import type { UnitPlan } from '../plan/plan-unit.ts';
import { roundsOf } from '../plan/prerequisites.ts';
import { type InventoryEntry, sourceAt, type Status, type UnitRecord } from '../records/record.ts';
import { saveRecord } from '../records/store.ts';
import type { Fence } from '../records/task.ts';
import { ownClientOf } from '../team/confine.ts';
import { awaitRights } from './await-rights.ts';
import { Inventory } from './inventory.ts';
import { writeInStages, type WriteProgress } from './write-in-stages.ts';
import type { Writer } from './write-object.ts';

/** An API server reads admission policies again once a second, and the rest sooner. */
const SETTLING_MS = 5000;

/** One attempt to apply a unit: what it has planned and written so far, and its record. */
export class Attempt implements ApplyRun, WriteProgress {
  readonly changes: Change[] = [];
  readonly problems: Problem[] = [];
  readonly written = new Map<ObjectPlan, KubeObject>();
  readonly ownership: readonly OwnershipRule[];
  readonly health: HealthReader;
  readonly hooks: readonly ApplyHooks[];
  readonly inventory: Inventory;
  readonly #started = new Set<ObjectPlan>();
  #record: UnitRecord;
  #plan?: UnitPlan;

  constructor(
    readonly cluster: Cluster,
    readonly task: ApplyTask,
    readonly stored: UnitRecord,
    readonly addons: Addons,
    readonly fence: Fence,
    private readonly onCheckpoint: (record: UnitRecord) => void,
  ) {
    this.#record = stored;
    this.ownership = addons.ownership;
    this.health = new HealthReader(cluster, addons, task.healthChecks);
    this.hooks = addons.steps.flatMap((step) => step.apply?.(this) ?? []);
    let recorded: readonly InventoryEntry[] = stored.inventory;
    for (const hooks of this.hooks) recorded = hooks.inventory?.(recorded) ?? recorded;
    this.inventory = new Inventory(recorded, task.handedOver, addons);
  }

  get plan(): UnitPlan {
    if (!this.#plan) throw new Error(`${this.task.unit} has not been planned yet`);
    return this.#plan;
  }

  set plan(plan: UnitPlan) {
    this.#plan = plan;
  }

  async save(update: Partial<UnitRecord>): Promise<UnitRecord> {
    const { task, stored } = this;
    await this.fence();
    this.#record = await saveRecord(ownClientOf(this.cluster), task, this.#record, {
      digest: task.digest,
      ...sourceAt(hasMoved(stored, task) ? undefined : stored, task.sourceDigest, task.revision),
      applied: false,
      healthChecks: healthChecksFor(task.healthChecks, update.inventory ?? this.#record.inventory),
      ...(task.team && { team: task.team, teamDirectory: task.teamDirectory ?? stored.teamDirectory }),
      ...(stored.removed && { removed: undefined, removal: undefined }),
      ...this.hooks.reduce<Partial<UnitRecord>>((state, hooks) => ({ ...state, ...hooks.state?.() }), {}),
      ...update,
    });
    return this.#record;
  }

  async checkpoint(): Promise<void> {
    const { task, stored } = this;
    const wasRefused = stored.outcome.state === 'Failed' || stored.outcome.awaits !== undefined;
    const isRetry = stored.digest === task.digest && wasRefused && !stored.applied;
    const outcome = isRetry ? stored.outcome : { state: 'Progressing' as const, message: 'applying' };
    // An empty digest tells whoever comes after a crash that this attempt never ended.
    const unfinished = { appliedDigest: undefined, ...(!isRetry && { digest: '' }) };
    this.onCheckpoint(await this.save({ outcome, inventory: this.inventory.entries(), ...unfinished }));
  }

  /** Leaves out those that an earlier call had. */
  async write(all: readonly ObjectPlan[]): Promise<void> {
    const { cluster, task, fence, inventory, written } = this;
    const plans = all.filter((plan) => !this.#started.has(plan));
    for (const plan of plans) {
      this.#started.add(plan);
      inventory.expect(plan);
    }
    const writes = plans.filter(({ step }) => step === 'write' || step === 'replace');
    if (writes.length === 0) return;
    await this.checkpoint();
    const writer = { cluster, desired: task, context: this.plan.context, fence, ...this.#settling() };
    const before = this.problems.length;
    for (const round of roundsOf(writes)) if (this.problems.length === before) await writeInStages(round, writer, this);
    await awaitRights(cluster, written, this.plan.objects);
  }

  #settling(): Pick<Writer, 'recent' | 'settlingMs'> {
    const { unit, upcoming = [] } = this.task;
    const pending = new Set(upcoming.map(({ ref }) => objectKey(ref)));
    const arrived = (this.stored.outcome.awaits ?? []).filter((ref) => !pending.has(objectKey(ref)));
    const own = this.plan.objects.filter(({ change }) => change).map(({ body }) => refOf(body));
    let endsAt: number | undefined;
    return {
      recent: [...own, ...arrived].map((ref) => ({ ref, unit, action: 'write' })),
      settlingMs: () => (endsAt ??= Date.now() + SETTLING_MS) - Date.now(),
    };
  }

  /** As they were last read or written. */
  liveOf(plans: readonly ObjectPlan[]): KubeObject[] {
    return plans.flatMap((plan) => this.written.get(plan) ?? plan.live ?? []);
  }

  healthOf(plans: readonly ObjectPlan[]): Promise<Status> {
    const { health, task, fence, stored } = this;
    const context = { subscriptions: task.subscriptions, fence, lastMessage: stored.outcome.message };
    const absent = new Set(plans.flatMap((plan) => ((plan.live ?? plan.change) ? [] : keyOfObject(plan.body))));
    const gone = stored.inventory.filter((entry) => entry.spent && absent.has(objectKey(entry)));
    return statusOfHealth(health, this.liveOf(plans), gone, context);
  }

  addToInventory(entries: readonly InventoryEntry[]): void {
    this.inventory.add(entries);
  }

  noteChanges(changes: readonly Change[]): void {
    this.changes.push(...changes);
  }

  warn(warning: Diagnostic): void {
    this.plan.warnings.push(warning);
  }
}

/** Its recorded commit may be another repository's. */
function hasMoved(
  { teamDirectory: before }: UnitRecord,
  { teamDirectory: after }: { teamDirectory?: string },
): boolean {
  return before !== undefined && after !== undefined && before !== after;
}
