import {
  type Addons,
  beginSync,
  blankRecord,
  type ClusterView,
  type FencingToken,
  readRecord,
  saveRecord,
  SupersededError,
  type SyncRequest,
  type TaskOutcome,
  type TaskReport,
  type UnitRecord,
} from '@tenantry/apply';
import type { Cluster } from '@tenantry/kube';
import { type Change, type Diagnostic, type Drift, type Instance, isCrd, sameJson } from '@tenantry/model';
import type { DriftInformer } from '../drift/informer.ts';
import type { Share } from '../drift/resync.ts';
import { type Decide, type Gate, type GateContext, prepareGates } from '../gates/gate.ts';
import type { Progress } from '../progress.ts';
import { redactDiagnostics } from '../redaction.ts';
import type { Selection } from '../source/selection.ts';
import type { Stages } from '../stages.ts';
import type { Schedule } from './schedule.ts';

/** What a reconciler's passes share. */
export interface ReconcilerContext {
  cluster: Cluster;
  view: ClusterView;
  stages: Stages;
  gates: readonly Gate[];
  addons: Addons;
  concurrency: number;
  retries: Schedule;
  healthChecks: Schedule;
  prunes: Schedule;
  /** What the kinds' runners work with. Each finds its own by its class. */
  hosts: readonly object[];
  /** Only a service has one. */
  driftInformer?: DriftInformer;
}

export interface PassOptions {
  instance: Instance;
  revision: string;
  /** By `teamCommitsOf`. */
  teamCommits?: string | undefined;
  bind: SyncRequest['bind'];
  isSelected: Selection;
  /** Look at everything, and not only at what has changed. */
  verify: boolean;
  /** Otherwise, the units that the resync has picked for it. */
  share?: Share;
  signal?: AbortSignal;
  onProgress?: (progress: Progress) => void;
}

/** One run over a commit: its sync number, and what it has done so far. */
export class Pass {
  readonly changes = new Map<string, Change[]>();
  /** By unit. */
  readonly diagnostics = new Map<string, Diagnostic[]>();
  readonly drift: { unit: string; drift: Drift }[] = [];
  /** Aborts with the caller's signal, and when newer work turns up. */
  readonly signal: AbortSignal;
  /** By unit, the values that must reach no message. */
  readonly secrets = new Map<string, readonly string[]>();
  /** The units that an earlier commit than this pass's has changed, with that commit. */
  changedAt: ReadonlyMap<string, string> = new Map();
  superseded = false;
  /** The cluster's kinds have changed, so another pass may find more to do. */
  kindsChanged = false;
  /** The earliest time at which a gate wants to be asked again. */
  recheckAt = Infinity;
  readonly #stop = new AbortController();
  #fencingToken?: Promise<FencingToken>;

  constructor(
    readonly engine: ReconcilerContext,
    readonly options: PassOptions,
  ) {
    this.signal = options.signal ? AbortSignal.any([options.signal, this.#stop.signal]) : this.#stop.signal;
  }

  get limits(): { concurrency: number; signal: AbortSignal } {
    return { concurrency: this.engine.concurrency, signal: this.signal };
  }

  /** The commit to record for a unit that has changed. */
  revisionOf(id: string): string {
    return this.changedAt.get(id) ?? this.options.revision;
  }

  verifies(id: string): boolean {
    return this.options.verify || this.options.share?.has(id) === true;
  }

  /** Prepares the gates for this pass, which then notes when their holds are to be looked at again. */
  async prepareGates(state: Pick<GateContext, 'desiredState' | 'records' | 'candidates'>): Promise<Decide> {
    const { cluster, view, gates } = this.engine;
    const decide = await prepareGates(gates, {
      ...state,
      instance: this.options.instance,
      rollouts: view.rollouts,
      recordOf: (id) => view.records.get(id),
      now: () => cluster.client.now(),
    });
    return (request) => {
      const holds = decide(request);
      for (const { recheckAt } of holds)
        if (recheckAt !== undefined) this.recheckAt = Math.min(this.recheckAt, cluster.client.localTimeOf(recheckAt));
      return holds;
    };
  }

  /** Taken with the first write, so that a commit that changes nothing writes nothing. */
  fencingToken(): Promise<FencingToken> {
    const { cluster, view } = this.engine;
    return (this.#fencingToken ??= beginSync(cluster.client, {
      instance: this.options.instance.name,
      revision: this.options.revision,
      teamCommits: this.options.teamCommits,
      bind: this.options.bind,
      highestRecorded: view.records.values().reduce((highest, { sync }) => Math.max(highest, sync), 0),
    }));
  }

  /** The fencing token for work on one unit. */
  async fencingTokenFor(id: string): Promise<FencingToken> {
    return { ...(await this.fencingToken()), revision: this.revisionOf(id), secrets: this.secrets.get(id) };
  }

  /** Changes a record and none of its objects. */
  async note(id: string, update: Partial<UnitRecord>): Promise<void> {
    const { cluster, view } = this.engine;
    const record = view.records.get(id) ?? blankRecord(this.options.instance.name, id);
    if (record.resourceVersion && sameJson({ ...record, ...update }, record)) return;
    try {
      view.remember(await saveRecord(cluster.client, await this.fencingTokenFor(id), record, update));
    } catch (error) {
      if (!(error instanceof SupersededError)) throw error;
      this.supersede();
    }
  }

  /** For a record that others write between syncs. False if one has: the view is then fresh, so decide again. */
  async noteIfUnchanged(record: UnitRecord, update: Partial<UnitRecord>): Promise<boolean> {
    const { cluster, view } = this.engine;
    if (record.resourceVersion && sameJson({ ...record, ...update }, record)) return true;
    const fencingToken = await this.fencingToken();
    try {
      view.remember(await saveRecord(cluster.client, fencingToken, record, update));
      return true;
    } catch (error) {
      if (!(error instanceof SupersededError)) throw error;
      const current = await readRecord(cluster.client, record.instance, record.id);
      if (current.sync > fencingToken.sync || !current.resourceVersion) this.supersede();
      else view.remember(current);
      return false;
    }
  }

  /** After a stage has thrown. What it saved before that would otherwise pass for someone else's work. */
  async reread(id: string): Promise<void> {
    const record = await readRecord(this.engine.cluster.client, this.options.instance.name, id);
    if (record.resourceVersion) this.engine.view.remember(record);
  }

  /** Takes in what a stage did. Undefined if it gave way to newer work. */
  absorb(id: string, outcome: TaskOutcome): TaskReport | undefined {
    if (outcome.superseded) {
      this.supersede();
      return undefined;
    }
    const { cluster, view } = this.engine;
    if (outcome.suspendedIn) view.instance.observe(outcome.suspendedIn);
    if (outcome.record) view.remember(outcome.record);
    else view.records.delete(id, outcome.deletedVersion);
    this.changes.set(id, [...(this.changes.get(id) ?? []), ...outcome.changes]);
    this.report(id, ...redactDiagnostics(outcome.diagnostics, this.secrets.get(id) ?? [], outcome.record?.inventory));
    if (outcome.changes.some((change) => isCrd(change) || change.kind === 'APIService')) {
      cluster.discovery.invalidate();
      this.kindsChanged = true;
    }
    return outcome;
  }

  report(id: string, ...diagnostics: Diagnostic[]): void {
    this.diagnostics.set(id, [...(this.diagnostics.get(id) ?? []), ...diagnostics]);
  }

  supersede(): void {
    this.superseded = true;
    this.#stop.abort();
  }
}
