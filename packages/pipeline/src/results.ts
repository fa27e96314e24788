import { refOfEntry, type UnitRecord, verdictOf } from '@tenantry/kube';
import type { Change, Diagnostic, UnitResult } from '@tenantry/model';
import type { Selection } from './source/selection.ts';
import type { Survey } from './survey/survey.ts';

export function resultOfRecord(record: UnitRecord, changes: Change[] = []): UnitResult {
  const objects = record.inventory.filter(({ uid }) => uid).map(refOfEntry);
  const run = record.play?.last?.summary;
  return { id: record.id, ...verdictOf(record), changes, revision: record.revision, objects, ...(run && { run }) };
}

export function byId(units: readonly UnitResult[]): UnitResult[] {
  return units.toSorted((left, right) => (left.id < right.id ? -1 : 1));
}

/** The catalog's and the survey's, less those that belong only to units that were not selected. */
export function diagnosticsOf({ snapshot, units }: Survey, isSelected: Selection): Diagnostic[] {
  const all = [...units.values()];
  const [selected, others] = [
    all.filter(({ unit }) => isSelected(unit.id)),
    all.filter(({ unit }) => !isSelected(unit.id)),
  ];
  const foreign = new Set(others.flatMap(({ unit }) => unit.errors.map(identityOf)));
  return [
    ...snapshot.catalog.diagnostics.filter((diagnostic) => !foreign.has(identityOf(diagnostic))),
    ...selected.flatMap(({ unit, diagnostics }) => [...unit.errors, ...diagnostics]),
  ];
}

/** In the order of the files. A flavor's fault is told once, however many tenants have it. */
export function tidy(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const distinct = new Map(diagnostics.toReversed().map((diagnostic) => [identityOf(diagnostic), diagnostic]));
  return [...distinct.values()].sort(
    (left, right) => left.file.localeCompare(right.file, 'en') || left.line - right.line || left.column - right.column,
  );
}

function identityOf({ file, line, code, message }: Diagnostic): string {
  return `${file}:${line}:${code}:${message}`;
}
