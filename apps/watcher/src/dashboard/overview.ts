import type { PullKey } from '@tenantry/api';
import type { ClusterView, UnitRecord } from '@tenantry/apply';
import {
  type Catalog,
  type Diagnostic,
  placeInSource,
  type Rollout,
  sourceOfUnit,
  type Suspension,
  type Unit,
} from '@tenantry/model';
import { type Reconciler, rolloutOfRecord, type Snapshot, tidy } from '@tenantry/pipeline';
import type { InstanceTeamPulls, PullBoard, PullEntry } from '@tenantry/pulls';
import type { FinishedPass } from '../sync-loop.ts';

export interface OverviewOptions {
  instance: string;
  branch: string;
  repo: string;
  reconciler: Pick<Reconciler, 'view' | 'notes' | 'isIntact'>;
  /** Undefined while the platform's pull requests are off. */
  board: PullBoard | undefined;
  teams: Pick<InstanceTeamPulls, 'open' | 'find' | 'forgeOf'>;
}

/** A unit has a definition until it leaves the repository, and a record from when a pass first comes to it. */
export interface KnownUnit {
  id: string;
  definition: Unit | undefined;
  record: UnitRecord | undefined;
}

/** What a visitor may see of an instance. Every answer is made from this alone. */
export interface Visible {
  readonly options: Pick<OverviewOptions, 'instance' | 'branch' | 'repo'> & {
    board: Pick<PullBoard, 'isListed'> | undefined;
  };
  readonly tip: Snapshot | undefined;
  readonly followed: Snapshot | undefined;
  readonly synced: string | undefined;
  readonly suspensions: readonly Suspension[];
  readonly rollouts: Rollout[];

  /** Nothing has changed while these stay the same. */
  parts(): unknown[];
  unit(id: string): KnownUnit | undefined;
  /** By id. */
  units(): KnownUnit[];
  /** The open ones. */
  pulls(): PullEntry[];
  pull(key: PullKey): PullEntry | undefined;
  /** Whether a unit that `unit` does not give may still exist. */
  hides(id: string): boolean;
  notesOf(id: string): UnitNotes;
  /** Each with the commit whose lines it names. */
  diagnostics(): Map<Diagnostic, string>;
  showsTextOf(file: string): boolean;
}

type UnitNotes = ReturnType<Reconciler['notes']['get']>;

/** What the leader has in memory, for one term. */
export class Overview implements Visible {
  tip: Snapshot | undefined;
  /** The latest tip that may be applied. */
  followed: Snapshot | undefined;
  /** The commit of the last pass that ran to its end. */
  synced: string | undefined;

  constructor(readonly options: OverviewOptions) {}

  get view(): ClusterView {
    return this.options.reconciler.view;
  }

  get suspensions(): readonly Suspension[] {
    return this.view.suspensions;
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
    const { reconciler } = this.options;
    const { records, suspensions, rollouts } = this.view;
    return [this.tip, this.synced, reconciler.notes, ...suspensions, ...rollouts, ...this.pulls(), ...records.values()];
  }

  unit(id: string): KnownUnit | undefined {
    const [definition, record] = [this.followed?.catalog.units.get(id), this.view.records.get(id)];
    const isAwaited = definition !== undefined && this.followed?.catalog.revision !== this.synced;
    return record || isAwaited ? { id, definition, record } : undefined;
  }

  pulls(): PullEntry[] {
    return [...(this.options.board?.open ?? []), ...this.options.teams.open()];
  }

  pull(key: PullKey): PullEntry | undefined {
    return key.repository === undefined ? this.options.board?.find(key.number) : this.options.teams.find(key);
  }

  hides(): boolean {
    return false;
  }

  showsTextOf(): boolean {
    return true;
  }

  notesOf(id: string): UnitNotes {
    return this.options.reconciler.notes.get(id);
  }

  diagnostics(): Map<Diagnostic, string> {
    return diagnosticsAt(this.tip, this.tip?.catalog.diagnostics ?? [], [...this.options.reconciler.notes]);
  }

  units(): KnownUnit[] {
    const ids = [...(this.followed?.catalog.units.keys() ?? []), ...this.view.records.values().map(({ id }) => id)];
    return [...new Set(ids)].sort().flatMap((id) => this.unit(id) ?? []);
  }
}

/** Those of the tip's files, and those that passes have noted, by unit. */
export function diagnosticsAt(
  tip: Snapshot | undefined,
  ofFiles: readonly Diagnostic[],
  notes: readonly (readonly [string, UnitNotes])[],
): Map<Diagnostic, string> {
  if (!tip) return new Map();
  const { catalog } = tip;
  const noted = new Map(
    notes.flatMap(
      ([id, each]) => each?.diagnostics.map((found) => [found, notedCommitOf(found, id, each, catalog)] as const) ?? [],
    ),
  );
  const all = tidy([...ofFiles, ...noted.keys()]);
  return new Map(all.map((found) => [found, noted.get(found) ?? commitOfFile(catalog, found.file)]));
}

/** That of the repository which has the file. */
export function commitOfFile(catalog: Catalog, file: string): string {
  return (placeInSource(catalog, file)?.source.tree ?? catalog).revision;
}

/** Notes name a commit of the unit's own repository. That does not hold a chart which a team takes from the platform. */
function notedCommitOf({ file }: Diagnostic, id: string, { revision }: { revision: string }, catalog: Catalog): string {
  return placeInSource(catalog, file)?.source === sourceOfUnit(catalog, id) ? revision : commitOfFile(catalog, file);
}
