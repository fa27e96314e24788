import { type ClusterView, hasRunUnderWay, needsConfirmation } from '@tenantry/apply';
import {
  type Catalog,
  type Change,
  commitOfRollout,
  digestOf,
  objectKey,
  type Result,
  type Rollout,
  type UnitResult,
  withTenant,
} from '@tenantry/model';
import { affectedUnits } from '@tenantry/pipeline';
import type { SyncOutcome } from '@tenantry/pipeline';

/** What the passes have done to each unit since the repository last changed it. */
export class Progress {
  readonly #changes = new Map<string, Map<string, Change>>();
  #unwellSince = new Map<string, number>();
  #catalog: Catalog | undefined;
  #result: Result | undefined;
  #units = new Map<string, UnitResult>();
  #digest = '';

  constructor(readonly view: ClusterView) {}

  /** Of the last pass that finished. */
  get result(): Result | undefined {
    return this.#result;
  }

  tipChanged(catalog: Catalog): void {
    for (const id of this.#catalog ? affectedUnits(this.#catalog, catalog) : []) {
      this.#changes.delete(id);
      this.#unwellSince.delete(id);
    }
    this.#catalog = catalog;
  }

  /** Tells whether there is news. */
  passEnded({ result, departed, superseded }: SyncOutcome): boolean {
    for (const { id, changes } of [...result.units, ...departed]) {
      if (changes.length === 0) continue;
      const known = this.#changes.get(id) ?? new Map<string, Change>();
      for (const change of changes) if (!known.has(objectKey(change))) known.set(objectKey(change), change);
      this.#changes.set(id, known);
    }
    if (superseded) return false;

    this.#result = result;
    this.#units = new Map(result.units.map((unit) => [unit.id, unit]));
    const troubled = result.units.filter(({ state, suspension }) => state !== 'Ready' || suspension);
    // The time for which a unit was suspended does not count towards a rollback.
    const unwell = troubled.filter(({ suspension }) => !suspension);
    this.#unwellSince = new Map(unwell.map(({ id }) => [id, this.#unwellSince.get(id) ?? Date.now()]));
    const before = this.#digest;
    this.#digest = digestOf([
      result.revision,
      result.rollouts,
      troubled.map(({ id, state, message }) => [id, state, message]),
    ]);
    return this.#digest !== before;
  }

  resultOf(id: string, removed: boolean): UnitResult {
    const unrecorded = removed
      ? { state: 'Retiring' as const, message: 'removed' }
      : { state: 'Progressing' as const, message: '' };
    const changes = [...(this.#changes.get(id)?.values() ?? [])];
    // How its earlier version is doing is not the commit's result.
    const message = this.view.records.get(id)?.waiting;
    const waiting = message !== undefined && { state: 'Waiting' as const, message };
    return withTenant(this.#catalog ?? { kinds: [] }, {
      id,
      ...(this.#units.get(id) ?? unrecorded),
      ...waiting,
      changes,
    });
  }

  /** The open rollout of one of these commits, unless a later one has taken it over. A halted one comes first. */
  rolloutOf(commits: readonly string[]): Rollout | undefined {
    const own = this.#result?.rollouts?.filter((rollout) => commits.includes(commitOfRollout(rollout))) ?? [];
    return own.find(({ state }) => state === 'Halted') ?? own[0];
  }

  awaitsConfirmation(id: string): boolean {
    return needsConfirmation(this.view.records.get(id));
  }

  /** What waits for a person on purpose has not failed. */
  hasFailed({ id, state, suspension }: UnitResult, afterMs: number): boolean {
    if (suspension || this.awaitsConfirmation(id) || this.view.records.get(id)?.outcome.suspended) return false;
    if (state === 'Blocked') return true;
    // A play has a time-out of its own.
    if (state === 'Progressing' && this.#waitsForPlay(id)) return false;
    return (
      (state === 'Failed' || state === 'Progressing') && Date.now() - (this.#unwellSince.get(id) ?? Infinity) >= afterMs
    );
  }

  #waitsForPlay(id: string): boolean {
    const chain = new Set([id]);
    for (const link of chain) {
      const record = this.view.records.get(link);
      if (record && hasRunUnderWay(record)) return record.outcome.state === 'Progressing';
      if (record?.outcome.dependency) chain.add(record.outcome.dependency);
    }
    return false;
  }
}
