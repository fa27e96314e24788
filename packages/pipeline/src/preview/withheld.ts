import {
  type Catalog,
  type Change,
  describeRef,
  type Diagnostic,
  isError,
  keyOfObject,
  objectKey,
  sameJson,
  summarize,
  type Unit,
  warningAt,
  withoutContent,
} from '@tenantry/model';
import type { DesiredState } from '../desired/desired-state.ts';
import { redactPlanned, withCredentialsMasked } from '../redaction.ts';
import { credentialsOf, installOf } from '../resolved/kind.ts';
import type { ResolvedUnit } from '../resolved/resolved-unit.ts';
import type { PlannedUnit } from './sync-planner.ts';

/**
 * Takes out of the plans what comes of a Secret's values, or of their placeholders. Only the base branch can tell
 * what that is: a change may drop the very reference by which a value came into an object.
 */
export function withoutWithheld(
  plannedUnits: Map<string, PlannedUnit>,
  before: DesiredState,
  after: DesiredState,
): void {
  // An object can move to another unit, with the values that it holds.
  const secrets = [...plannedUnits.keys()].flatMap((id) => before.units.get(id)?.secrets ?? []);
  // Of a release that is broken on the base branch, we cannot tell which values its objects hold.
  const broken = [...before.units.values()].filter(({ kind, blockingReason }) => kind.readsSecrets && blockingReason);
  const unmaskable = new Set(broken.flatMap(({ record }) => record?.inventory.map(objectKey) ?? []));
  for (const [id, planned] of plannedUnits) {
    const [earlier, later] = [before.units.get(id), after.units.get(id)];
    const shown = later && hasPlaceholders(later) ? withoutArtefacts(planned, earlier, later) : planned;
    const changes = shown.result.changes.map((change) =>
      unmaskable.has(objectKey(change)) ? withoutContent(change) : change,
    );
    plannedUnits.set(id, redactPlanned({ ...shown, result: { ...shown.result, changes } }, secrets));
  }
}

/** Hides the credentials that either side has in git. It comes after all other hiding; see `resolveInputs`. */
export function withoutCredentials(plannedUnits: Map<string, PlannedUnit>, before: Catalog, after: Catalog): void {
  for (const [id, planned] of plannedUnits) {
    const unit = after.units.get(id);
    const merged = credentialsOf(before, before.units.get(id));
    const shown = redactPlanned(planned, [...merged, ...credentialsOf(after, unit)], true);
    // A change chooses its own credentials, and with them which words of its diff are hidden.
    const plainer = shown === planned ? planned : redactPlanned(planned, merged, true);
    const [result, plain] = [withCredentialsMasked(shown.result), withCredentialsMasked(plainer.result)];
    const masked = result.changes.filter((change, index) => !sameJson(change, plain.changes[index]));
    const warnings = unit ? maskingWarnings(unit, masked) : [];
    plannedUnits.set(id, { ...shown, result, diagnostics: [...shown.diagnostics, ...warnings] });
  }
}

function maskingWarnings({ source }: Unit, [first, ...others]: readonly Change[]): Diagnostic[] {
  if (!first) return [];
  const more = others.length > 0 ? ` and ${others.length} more` : '';
  const message = `${describeRef(first)}${more}: *** hides text that this change also sets as a password or token; read that in the files`;
  return [warningAt(source, 'diff-masked', message)];
}

function hasPlaceholders(resolved: ResolvedUnit): boolean {
  return installOf(resolved)?.secondRenderLayers !== undefined && resolved.manifests !== undefined;
}

function withoutArtefacts(planned: PlannedUnit, earlier: ResolvedUnit | undefined, later: ResolvedUnit): PlannedUnit {
  const [old, next] = [earlier, later].map(
    (side) => side?.manifests && new Map(side.manifests.map(({ object }) => [keyOfObject(object), object])),
  );
  const isTheChanges = (change: Change): boolean =>
    !old || !sameJson(old.get(objectKey(change)), next?.get(objectKey(change)));
  const changes = planned.result.changes.filter(isTheChanges);

  const unsure = [...(later.guessed ?? []), ...planned.result.changes.filter((change) => !isTheChanges(change))];
  const diagnostics = planned.diagnostics.map((diagnostic) => {
    const { code, message } = diagnostic;
    const isDoubtful = code !== 'not-owned' && unsure.some((ref) => message.startsWith(`${describeRef(ref)}: `));
    if (!isError(diagnostic) || !isDoubtful) return diagnostic;
    return { ...diagnostic, severity: 'warning' as const, message: `${message} (a placeholder may be the cause)` };
  });
  const errors = diagnostics.filter(isError);
  if (errors.length === planned.diagnostics.filter(isError).length) {
    return { ...planned, result: { ...planned.result, changes } };
  }
  const state = errors.length > 0 ? planned.result.state : 'Ready';
  return { ...planned, diagnostics, result: { ...planned.result, state, message: summarize(errors), changes } };
}
