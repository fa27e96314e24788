import type { ClusterView, UnitRecord } from '@tenantry/apply';
import type { Rollout, Unit } from '@tenantry/model';
import { type Reconciler, rolloutOfRecord, type Snapshot } from '@tenantry/pipeline';
import type { PullBoard } from '@tenantry/pulls';
import type { FinishedPass } from '../sync-loop.ts';

export interface OverviewOptions {
  instance: string;
  branch: string;
  repo: string;
  reconciler: Pick<Reconciler, 'view' | 'notes' | 'isIntact'>;
  /** Undefined while pull requests are off. */
  board: PullBoard | undefined;
}

/** A unit has a definition until it leaves the repository, and a record from when a pass first comes to it. */
export interface KnownUnit {
  id: string;
  definition: Unit | undefined;
  record: UnitRecord | undefined;
}

/** What the leader has in memory, for one term. */
export class Overview {
  tip: Snapshot | undefined;
  /** The latest tip that may be applied. */
  followed: Snapshot | undefined;
  /** The commit of the last pass that ran to its end. */
  synced: string | undefined;

  constructor(readonly options: OverviewOptions) {}

  get view(): ClusterView {
    return this.options.reconciler.view;
  }

  get rollouts(): Rollout[] {
    return this.view.rollouts.map(rolloutOfRecord);
  }

  tipChanged(snapshot: Snapshot, held: boolean): void {
    this.tip = snapshot;
    if (!held) this.followed = snapshot;
  }

  passEnded({ result, superseded }: FinishedPass): void {
    if (!superseded) this.synced = result.revision;
  }

  /** None of these is ever changed in place, so nothing has changed while they stay the same objects. */
  parts(): unknown[] {
    const { reconciler, board } = this.options;
    const { records, suspensions, rollouts } = this.view;
    return [
      this.tip,
      this.synced,
      reconciler.notes,
      ...suspensions,
      ...rollouts,
      ...(board?.open ?? []),
      ...records.values(),
    ];
  }

  unit(id: string): KnownUnit | undefined {
    const [definition, record] = [this.followed?.catalog.units.get(id), this.view.records.get(id)];
    const isAwaited = definition !== undefined && this.followed?.catalog.revision !== this.synced;
    return record || isAwaited ? { id, definition, record } : undefined;
  }

  /** By id. */
  units(): KnownUnit[] {
    const ids = [...(this.followed?.catalog.units.keys() ?? []), ...this.view.records.values().map(({ id }) => id)];
    return [...new Set(ids)].sort().flatMap((id) => this.unit(id) ?? []);
  }
}
