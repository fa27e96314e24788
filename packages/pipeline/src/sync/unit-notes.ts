import { type Diagnostic, isError, sourceOfUnit } from '@tenantry/model';
import { tidy } from '../results.ts';
import type { DesiredState } from '../desired/desired-state.ts';
import type { Pass } from './pass.ts';

/** What passes have learnt of a unit, and its record does not hold. */
export interface UnitNotes {
  digest: string;
  /** Beyond those of the catalog. */
  diagnostics: readonly Diagnostic[];
  /** The commit whose lines they name. */
  revision: string;
  /** Values that must reach no message. Undefined while a blocking reason keeps some of them from being read. */
  secrets: readonly string[] | undefined;
}

/** A render or an apply tells its errors only in the pass that tries it, so they stand until the next try. */
export function notesAfter(
  earlier: ReadonlyMap<string, UnitNotes>,
  pass: Pass,
  { snapshot, units }: DesiredState,
): Map<string, UnitNotes> {
  const notes = new Map<string, UnitNotes>();
  for (const [id, { digest, due, diagnostics, secrets, blockingReason }] of units) {
    const before = earlier.get(id);
    const kept = !due && before?.digest === digest ? before : undefined;
    const found = [...diagnostics, ...(pass.diagnostics.get(id) ?? [])];
    const isUnready = pass.engine.view.records.get(id)?.outcome.state !== 'Ready';
    const isAsBefore = kept !== undefined && isUnready && !found.some(isError) && kept.diagnostics.some(isError);
    notes.set(id, {
      digest,
      diagnostics: isAsBefore ? kept.diagnostics : found.length > 0 ? tidy(found) : found,
      revision: isAsBefore ? kept.revision : (sourceOfUnit(snapshot.catalog, id)?.tree ?? snapshot.catalog).revision,
      // Only a render finds the values that a chart has generated.
      secrets: blockingReason
        ? undefined
        : kept?.secrets?.length
          ? [...new Set([...kept.secrets, ...secrets])]
          : secrets,
    });
  }
  return notes;
}
