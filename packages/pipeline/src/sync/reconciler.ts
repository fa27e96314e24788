import {
  type Addons,
  type CacheCheck,
  ClusterView,
  installRecordKinds,
  SupersededError,
  type UnitRecord,
} from '@tenantry/apply';
import {
  type Catalog,
  DEFAULT_CONCURRENCY,
  type HealthCheck,
  type Result,
  sameJson,
  tenantIdOf,
  type UnitResult,
  UsageError,
} from '@tenantry/model';
import type { Renderer } from '@tenantry/render';
import { ChartRenders } from '../desired/chart-renders.ts';
import { buildDesiredState, type DesiredState } from '../desired/desired-state.ts';
import { pruneCandidatesOf } from '../desired/removals.ts';
import { confirmedTakeovers } from '../desired/takeovers.ts';
import { DriftInformer, type DriftInformerOptions } from '../drift/informer.ts';
import { Resync, type ResyncOptions } from '../drift/resync.ts';
import type { Watchful } from '../progress.ts';
import { byId, diagnosticsOf, resultOfRecord, rolloutOfRecord, tidy } from '../results.ts';
import { teamCommitsOf } from '../source/checkouts.ts';
import { withPins } from '../source/pinned.ts';
import { selectionOf } from '../source/selection.ts';
import type { Snapshot } from '../source/snapshot.ts';
import { type Target, TargetGuard, type TargetOptions } from '../source/target.ts';
import type { RenderCache, Stages } from '../stages.ts';
import { revisionsInSources, unreadIn } from '../teams/sources.ts';
import { hasGrant, withoutGrantInVersion } from '../teams/teams.ts';
import { applyUnits } from './apply-units.ts';
import { cancelDeletions } from './cancel-deletions.ts';
import { checkUnitsHealth } from './check-health.ts';
import { beginDrift, endDrift, movedBy } from './drift.ts';
import type { SyncGate } from './gate.ts';
import type { SyncKind } from './kind.ts';
import { Pass, type ReconcilerContext } from './pass.ts';
import { heldTo, recordPruneSettings } from './prune-settings.ts';
import { pruneUnits, recordUnconfirmed } from './prune-units.ts';
import { LONGEST_POLL_MS, Schedule } from './schedule.ts';
import { SlowApplies } from './slow-applies.ts';
import { notesAfter, type UnitNotes } from './unit-notes.ts';
import { type Wait, waitsAmong } from './waits.ts';

const LONGEST_RETRY_MS = 5 * 60_000;

export interface ReconcilerOptions extends Target, TargetOptions {
  renderer: Renderer;
  stages: Stages;
  gates: readonly SyncGate[];
  addons: Addons;
  cache?: RenderCache;
  /** How many units are applied at once. */
  concurrency?: number;
  /** What the kinds' runners work with. A runner that finds none of its own runs nothing. */
  hosts?: readonly object[];
}

export interface SyncOptions extends Watchful {
  units?: readonly string[];
  /** Also look for drift, and look again at what is Blocked or Ready. */
  verify?: boolean;
  /** Do that for a share of the units that `resync` has found. */
  resynced?: boolean;
  /** Aborts, with `signal`, when there is a newer commit. A service then does not wait for a unit that hangs. */
  overtaken?: AbortSignal;
}

export interface SyncOutcome {
  /** Every recorded unit, with the changes of this pass. */
  result: Result;
  /** Units whose last objects and record went in this pass. */
  departed: UnitResult[];
  /** What this pass put back, or reported for the first time. */
  drift: Pass['drift'];
  /** The units that have not come to rest. */
  waits: Wait[];
  /** When a retry, a health check or a deletion is next due, in epoch milliseconds. */
  wakeAt?: number;
  /** The resync has found units that no pass has verified yet. */
  resyncing: boolean;
  /** Someone else is syncing this instance, so the pass stopped early. */
  superseded: boolean;
}

/** Moves the cluster towards a commit, one pass at a time. A pass decides from the commit and the records alone. */
export class Reconciler {
  readonly #engine: ReconcilerContext;
  readonly #charts: ChartRenders;
  readonly #resync = new Resync();
  #guard: TargetGuard;
  #healthChecks?: readonly HealthCheck[];
  /** The snapshot that the guard has let through, since the cluster was last read. */
  #admitted?: Snapshot;
  /** Of the latest pass, with what is known of its history. */
  #traced?: { catalog: Catalog; tip: Catalog; changedAt: ReadonlyMap<string, string> };
  #stale = true;
  #slowApplies?: SlowApplies;
  /** The units that follow what the last pass wrote. */
  #moved: ReadonlySet<string> = new Set();
  /** Those of the last snapshot. Before the first, nothing runs. */
  #kinds: readonly SyncKind[] = [];
  #notes: ReadonlyMap<string, UnitNotes> = new Map();

  private constructor(private readonly options: ReconcilerOptions) {
    const { instance, cluster, renderer, stages, cache, concurrency = DEFAULT_CONCURRENCY } = options;
    this.#guard = new TargetGuard(cluster, instance, options);
    this.#charts = new ChartRenders(renderer, stages.render, cache);
    this.#engine = {
      cluster,
      view: new ClusterView(cluster, instance),
      stages,
      gates: options.gates,
      addons: options.addons,
      concurrency,
      retries: new Schedule(LONGEST_RETRY_MS),
      healthChecks: new Schedule(LONGEST_POLL_MS),
      prunes: new Schedule(LONGEST_POLL_MS),
      hosts: options.hosts ?? [],
    };
  }

  /** For a few passes in a row. */
  static async open(options: ReconcilerOptions): Promise<Reconciler> {
    const reconciler = new Reconciler(options);
    await reconciler.reload();
    return reconciler;
  }

  /** For a service: it follows the cluster until `signal` aborts. */
  static async start(
    options: ReconcilerOptions & DriftInformerOptions & { onError: (error: unknown) => void },
  ): Promise<Reconciler> {
    const reconciler = await Reconciler.open(options);
    reconciler.#engine.driftInformer = new DriftInformer(options);
    reconciler.#slowApplies = new SlowApplies(options.onChange);
    function onChange(): void {
      for (const { runner } of reconciler.#kinds) runner?.onClusterChange?.(reconciler.#engine);
      options.onChange();
    }
    reconciler.#engine.view.follow({ ...options, onChange }).catch(options.onError);
    return reconciler;
  }

  /** What it knows of the cluster, for previews to share. */
  get view(): ClusterView {
    return this.#engine.view;
  }

  /** Of each unit of the last pass that ran to its end. */
  get notes(): ReadonlyMap<string, UnitNotes> {
    return this.#notes;
  }

  /** What its watches know, which a preview need not ask the cluster. */
  readonly isIntact: CacheCheck = (entry) => this.#engine.driftInformer?.isIntact(entry) === true;

  /** Finds the units that are worth verifying. It may run beside the passes. */
  resync(options: ResyncOptions = {}): Promise<void> {
    return this.#resync.read(this.#engine, this.options.instance, options);
  }

  async sync(snapshot: Snapshot, options: SyncOptions = {}): Promise<SyncOutcome> {
    const { instance, revision } = snapshot.catalog;
    if (instance?.name !== this.options.instance)
      throw new UsageError(`revision ${revision} does not define the instance "${this.options.instance}"`);
    this.#kinds = snapshot.catalog.kinds;
    if (this.#stale) await this.reload();

    const { view, retries, healthChecks, prunes, driftInformer } = this.#engine;
    // A wave that the old rules have stopped is not to wait for its back-off.
    if (!sameJson(instance.health, this.#healthChecks)) for (const { id } of view.records.values()) retries.clear(id);
    this.#healthChecks = instance.health;
    const startedAt = Date.now();
    const isSelected = selectionOf(options.units, snapshot.catalog, view.records.values());
    const skipped = unreadIn(snapshot.catalog, view.records.values());
    const pass = new Pass(this.#engine, {
      ...options,
      instance: heldTo(instance, view.pruneSettings),
      revision,
      teamCommits: teamCommitsOf(snapshot.catalog),
      bind: async (status) => (await this.#guard.bind(snapshot, status)).source,
      isSelected: (id) => isSelected(id) && !skipped.has(id),
      verify: options.verify ?? false,
      share: options.resynced ? this.#resync.nextShare() : undefined,
    });
    // After a pass that throws, we cannot tell which writes have landed.
    this.#stale = true;
    const earlier = view.records.values();
    await this.#admit(pass, snapshot);
    const inForce = await this.#withhold(pass, snapshot, skipped);
    pass.changedAt = await this.#trace(inForce, snapshot.catalog);
    const desiredState = await this.#run(pass, inForce, skipped, options);
    this.#moved = new Set([...(pass.signal.aborted ? this.#moved : []), ...(await movedBy(pass))]);
    await endDrift(pass);
    if (pass.options.share) this.#resync.settle(pass.options.share, pass.signal.aborted);
    this.#stale = pass.superseded;
    if (!pass.signal.aborted) this.#notes = notesAfter(this.#notes, pass, desiredState);

    const recorded = view.records.values().filter(({ id }) => isSelected(id));
    const result = {
      revision,
      units: byId(recorded.map((record) => resultOfRecord(record, view.suspensions, pass.changes.get(record.id)))),
      diagnostics: tidy([...diagnosticsOf(desiredState, isSelected), ...[...pass.diagnostics.values()].flat()]),
      ...(view.rollouts.length > 0 && { rollouts: view.rollouts.map(rolloutOfRecord) }),
      ...(instance.rollout?.followers[0] && { followers: instance.rollout.followers.map(({ name }) => name) }),
    };
    const departed = [...pass.changes]
      .filter(([id]) => !view.records.get(id))
      .map(([id, changes]): UnitResult => ({ id, state: 'Retiring', message: 'removed', changes }));
    const soon =
      freesTeams(pass, earlier, desiredState) ||
      pass.kindsChanged ||
      this.#moved.size > 0 ||
      this.#kinds.some((kind) => kind.inputsChangedBy?.(pass.changes, snapshot.catalog)) ||
      pass.signal.aborted;
    const wakeAt = soon
      ? Date.now() + (pass.superseded ? 1000 : 0)
      : Math.min(
          pass.recheckAt,
          ...[retries, healthChecks, prunes, driftInformer?.managerConflicts].map(
            (each) => each?.nextAfter(startedAt) ?? Infinity,
          ),
        );
    const waits = waitsAmong(recorded, (id) => view.records.get(id));
    const { drift, superseded } = pass;
    const resyncing = !this.#resync.isOver;
    return { result, departed, drift, waits, resyncing, wakeAt: wakeAt === Infinity ? undefined : wakeAt, superseded };
  }

  /** Reads the cluster again. A reconciler that follows the cluster needs this only after a fault. */
  async reload(): Promise<void> {
    await installRecordKinds(this.#engine.cluster);
    await this.#engine.view.load();
    this.#stale = false;
    this.#admitted = undefined;
  }

  /** Plays, watches and mirrors write with no sync number, so the guard is asked before the pass as well as for that. */
  async #admit(pass: Pass, snapshot: Snapshot): Promise<void> {
    if (this.#admitted === snapshot) return;
    const { cluster, instance, follows, confirmTarget } = this.options;
    try {
      if ((await this.#guard.check(snapshot)).isNew) await pass.fencingToken();
      for (const record of this.#engine.view.records.values()) {
        const update = withoutGrantInVersion(record, snapshot.catalog);
        if (update) await pass.note(record.id, update);
      }
      this.#admitted = snapshot;
      // A confirmation is for what the cluster was bound to then, and not for whoever takes it over later.
      if (confirmTarget) this.#guard = new TargetGuard(cluster, instance, { follows });
    } catch (error) {
      if (!(error instanceof SupersededError)) throw error;
      pass.supersede();
    }
  }

  /** Gives the snapshot to work with, and adds the units that are to be left alone to `skipped`. */
  async #withhold(pass: Pass, tip: Snapshot, skipped: Set<string>): Promise<Snapshot> {
    let snapshot = tip;
    try {
      for (const gate of pass.signal.aborted ? [] : this.options.gates) {
        const withheld = await gate.withhold?.(pass, tip);
        if (withheld) snapshot = withPins(snapshot, withheld.pins);
        for (const id of withheld?.skipped ?? []) skipped.add(id);
      }
    } catch (error) {
      if (!(error instanceof SupersededError)) throw error;
      pass.supersede();
    }
    return snapshot;
  }

  /** Several commits may arrive together. A first sync credits its own commit, as it has no change to trace. */
  async #trace({ catalog, changedAt: search }: Snapshot, tip: Catalog): Promise<ReadonlyMap<string, string>> {
    if (this.#traced?.catalog === catalog) return this.#traced.changedAt;
    const { records } = this.#engine.view;
    const recorded = records.values();
    const changed = [
      ...[...catalog.units.values()].filter(({ id, digest }) => records.get(id)?.sourceDigest !== digest),
      ...recorded.filter(({ id, removed }) => !removed && !catalog.units.has(id)),
    ];
    const ofTeams = revisionsInSources(catalog, recorded);
    const ids = recorded.length > 0 ? changed.map(({ id }) => id).filter((id) => !ofTeams.has(id)) : [];
    const changedAt = new Map([...ofTeams, ...(await search(ids, this.#traced?.tip))]);
    this.#traced = { catalog, tip, changedAt };
    return changedAt;
  }

  async #run(
    pass: Pass,
    snapshot: Snapshot,
    skipped: ReadonlySet<string>,
    { overtaken }: SyncOptions,
  ): Promise<DesiredState> {
    const { cluster, view, retries } = this.#engine;
    const { gates } = this.options;
    const { instance, verify, onProgress } = pass.options;
    if (verify) cluster.discovery.invalidate();
    const kinds = this.#kinds;
    for (const { runner } of kinds) runner?.follow?.(this.#engine, snapshot.catalog);
    const drifted = new Set([...(await beginDrift(pass)), ...this.#moved]);
    const confirmed = await confirmedTakeovers(snapshot, view.records.values());

    function isDue(id: string, digest: string, record: UnitRecord | undefined): boolean {
      if (skipped.has(id)) return false;
      if (gates.some((gate) => gate.makesDue?.(id, record, view))) return true;
      if (!pass.verifies(id) && !retries.isDue(id, digest)) return false;
      if (record?.digest !== digest) return true;
      if (record.applied) return drifted.has(id);
      if (confirmed.has(id)) return true;
      return pass.verifies(id) || record.outcome.state !== 'Blocked' || record.outcome.operators !== undefined;
    }

    const live = { apis: await cluster.discovery.current(), view };
    let desiredState = await buildDesiredState(snapshot, {
      addons: this.#engine.addons,
      charts: this.#charts,
      live,
      applying: true,
      isDue,
      signal: pass.signal,
      onProgress,
    });
    for (const [id, { secrets, due }] of desiredState.units) {
      // Only a render finds what a chart has generated, and an operator may quote that passes later.
      const earlier = due ? undefined : this.#notes.get(id)?.secrets;
      const known = earlier?.length ? [...new Set([...earlier, ...secrets])] : secrets;
      if (known.length > 0) pass.secrets.set(id, known);
    }
    // A desired state that was cut short does not know all that the commit wants.
    if (pass.signal.aborted) return desiredState;
    try {
      const runApply = overtaken && (await this.#slowApplies?.begin(pass, desiredState, overtaken));
      await cancelDeletions(pass, desiredState);
      const records = view.records.values();
      const candidates = pruneCandidatesOf(desiredState, instance, records);
      const decide = await pass.prepareGates({ desiredState, records, candidates });
      for (const { runner } of kinds) await runner?.supervise?.(pass, desiredState, decide);
      await checkUnitsHealth(pass, desiredState);
      await recordUnconfirmed(pass, desiredState, candidates, decide);
      for (const kind of kinds) desiredState = (await kind.beforeApply?.(pass, desiredState)) ?? desiredState;
      await applyUnits(pass, desiredState, decide, runApply);
      await pruneUnits(pass, desiredState, decide);
      for (const { runner } of kinds) await runner?.settle?.(pass);
      for (const gate of gates) await gate.settle?.(pass);
      for (const kind of kinds) await kind.afterPass?.(pass, desiredState);
      await recordPruneSettings(pass, desiredState);
    } catch (error) {
      if (!(error instanceof SupersededError)) throw error;
      pass.supersede();
    }
    return desiredState;
  }
}

/** Whether this pass has changed what a team may have, so that the next gets further. It also ends their back-offs. */
function freesTeams({ engine, changes }: Pass, before: readonly UnitRecord[], { units }: DesiredState): boolean {
  const { view, retries } = engine;
  const earlier = new Map(before.map((record) => [record.id, record]));
  const hasShrunk = ({ id, inventory }: UnitRecord): boolean =>
    (view.records.get(id)?.inventory.length ?? 0) < inventory.length;
  const hasLetGo = before.some((record) => record.team === undefined && hasShrunk(record));

  const freed = [...units.values()].filter(({ unit: { id, team } }) => {
    if (team === undefined || view.records.get(id)?.applied) return false;
    const tenant = tenantIdOf(team);
    const isGranted = hasGrant(view.records.get(tenant)) && !hasGrant(earlier.get(tenant));
    return hasLetGo || isGranted || Boolean(changes.get(tenant)?.length);
  });
  for (const { unit } of freed) retries.clear(unit.id);
  // With a team's last unit goes its grant.
  return freed.length > 0 || before.some(({ id, team }) => team !== undefined && view.records.get(id)?.team !== team);
}
