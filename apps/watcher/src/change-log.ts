import {
  describeLocation,
  describeRef,
  digestOf,
  isError,
  isTroubled,
  type Result,
  type UnitResult,
} from '@tenantry/model';
import type { Logger } from '@tenantry/report';

const MOST_CHANGES_SHOWN = 10;

/** Logs what differs from the pass before: a line for each unit, and one for each new diagnostic. */
export class ChangeLog {
  #units = new Map<string, UnitResult>();
  #diagnostics = new Set<string>();

  constructor(private readonly log: Logger) {}

  finished(result: Result): void {
    for (const unit of result.units) {
      // At start-up, a unit that is Ready and untouched is no news.
      const before = this.#units.get(unit.id) ?? { state: 'Ready', message: unit.message };
      if (unit.changes.length > 0 || unit.state !== before.state || unit.message !== before.message) {
        this.#logUnit(unit, result.revision);
      }
    }
    this.#units = new Map(result.units.map((unit) => [unit.id, unit]));

    for (const diagnostic of result.diagnostics) {
      if (this.#diagnostics.has(digestOf(diagnostic))) continue;
      const fields = { at: describeLocation(diagnostic), code: diagnostic.code, message: diagnostic.message };
      this.log.warn(fields, isError(diagnostic) ? 'error in the repository' : 'warning in the repository');
    }
    this.#diagnostics = new Set(result.diagnostics.map(digestOf));
  }

  departed(units: readonly UnitResult[], revision: string): void {
    for (const unit of units) this.#logUnit(unit, revision);
  }

  /** Of a pass that was cut short, only the writes are certain. */
  interrupted(result: Result): void {
    for (const unit of result.units) if (unit.changes.length > 0) this.#logUnit(unit, result.revision);
  }

  #logUnit({ id, state, message, changes }: UnitResult, revision: string): void {
    const shown = changes.slice(0, MOST_CHANGES_SHOWN).map((change) => `${change.action} ${describeRef(change)}`);
    if (changes.length > shown.length) shown.push(`and ${changes.length - shown.length} more`);
    const fields = { unit: id, state, revision, ...(message && { message }), ...(shown[0] && { changes: shown }) };
    this.log[isTroubled({ state }) ? 'warn' : 'info'](fields, 'unit changed');
  }
}
