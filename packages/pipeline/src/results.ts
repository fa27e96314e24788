import { refOfEntry, type RolloutRecord, type Status, type UnitRecord, unitStatusOf } from '@tenantry/apply';
import {
  type Change,
  compareText,
  describeSuspension,
  type Diagnostic,
  memoized,
  type Rollout,
  type Suspension,
  suspensionAmong,
  timestampOf,
  type UnitResult,
} from '@tenantry/model';
import type { DesiredState } from './desired/desired-state.ts';
import type { Selection } from './source/selection.ts';

const RESUMED: Status = { state: 'Progressing', message: 'resumed; the next sync applies it' };

/** Without changes, it is the same object for as long as the record is. */
export function resultOfRecord(record: UnitRecord, suspensions: readonly Suspension[], changes?: Change[]): UnitResult {
  const result = resultAtRest(record, suspensionAmong(suspensions, record.id, record.teamDirectory));
  return changes ? { ...result, changes } : result;
}

const resultAtRest = memoized((record: UnitRecord, suspension: Suspension | undefined): UnitResult => {
  const objects = record.inventory.filter(({ uid }) => uid).map(refOfEntry);
  const run = record.play?.last?.summary;
  const extras = { ...(run && { run }), ...(record.drift && { drift: record.drift.objects }) };
  return {
    id: record.id,
    ...statusUnder(suspension, record),
    ...(suspension && { suspension }),
    changes: [],
    revision: record.revision,
    objects,
    ...extras,
  };
});

/** A record learns of a suspension, and of its end, only from a sync. What is shown must not wait for one. */
function statusUnder(suspension: Suspension | undefined, record: UnitRecord): Status {
  const { outcome, removed } = record;
  if (outcome.suspended && !removed) {
    const message = describeSuspension(suspension, outcome.suspendedInGit);
    return unitStatusOf({ ...record, outcome: message ? { ...outcome, message } : RESUMED });
  }
  const { state, message } = unitStatusOf(record);
  return { state, message: [message, describeSuspension(suspension)].filter(Boolean).join('; ') };
}

export const rolloutOfRecord = memoized((record: RolloutRecord): Rollout => {
  const { commits, untraced, source, state, message, members, begunAt, healthySince, soakUntil } = record;
  const waves: string[][] = begunAt.map(() => []);
  for (const { id, wave } of members) (waves[wave] ??= []).push(id);
  return {
    commits,
    ...(untraced && { untraced }),
    ...(source && { source }),
    state,
    message,
    waves: Array.from(waves, (units: string[] | undefined) => units ?? []),
    begun: begunAt.length,
    passed: state === 'Waiting' && healthySince !== undefined ? begunAt.length : Math.max(begunAt.length - 1, 0),
    ...(soakUntil !== undefined && { soakUntil: timestampOf(soakUntil) }),
  };
});

export function byId(units: readonly UnitResult[]): UnitResult[] {
  return units.toSorted((left, right) => compareText(left.id, right.id));
}

/** The catalog's and the desired state's, less those that belong only to units that were not selected. */
export function diagnosticsOf({ snapshot, units }: DesiredState, isSelected: Selection): Diagnostic[] {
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

/** Sorts by file and drops repeats, so a flavor's fault is told once, however many tenants have it. */
export function tidy(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const distinct = new Map(diagnostics.toReversed().map((diagnostic) => [identityOf(diagnostic), diagnostic]));
  return [...distinct.values()].sort(
    (left, right) => left.file.localeCompare(right.file, 'en') || left.line - right.line || left.column - right.column,
  );
}

function identityOf({ file, line, code, message }: Diagnostic): string {
  return `${file}:${line}:${code}:${message}`;
}
