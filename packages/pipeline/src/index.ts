export { forEachLimited, settleAll } from './concurrency.ts';
export { ChartRenders } from './desired/chart-renders.ts';
export { buildDesiredState, type DesiredState } from './desired/desired-state.ts';
export { desiredOf } from './desired/needs.ts';
export { markOccupied } from './desired/occupied.ts';
export { droppedBy, type PruneCandidate } from './desired/prune-candidate.ts';
export { pruneCandidatesOf } from './desired/removals.ts';
export { suspensionLookupOf } from './desired/suspensions.ts';
export type { DesiredStateOptions } from './desired/resolve-units.ts';
export { isAnyStillThere, lostValuesError } from './desired/unstable/lost-values.ts';
export type { ConflictRules } from './drift/manager-conflicts.ts';
export { dependencyGate } from './gates/dependencies.ts';
export type { Decide, Gate, GateContext, GateRequest, Hold } from './gates/gate.ts';
export { invalidInputGate, pendingInputGate, uncertainRemovalGate } from './gates/inputs.ts';
export { massRemovalGate } from './gates/mass-removal.ts';
export { suspensionGate } from './gates/suspension.ts';
export { unknownOverrideGate } from './gates/unknown-override.ts';
export { affectedUnits } from './preview/affected.ts';
export { chartVersionWarnings } from './preview/chart-versions.ts';
export { amendPlan, planWarnings, type PreviewContext, type WarningContext } from './preview/kind.ts';
export { type Merge, mergeSnapshot, mergeSourceSnapshot } from './preview/merge.ts';
export { previewChange } from './preview/preview.ts';
export { followUpWarnings } from './preview/follow-ups.ts';
export { settingsDiagnostics } from './preview/settings.ts';
export { type PlannedUnit, SyncPlanner } from './preview/sync-planner.ts';
export type { Progress, Watchful } from './progress.ts';
export { withCredentialsMasked } from './redaction.ts';
export {
  type BlockingReason,
  type InputContext,
  type Inputs,
  resolveInTurn,
  type Resolver,
} from './resolved/inputs.ts';
export { type DesiredKind, fetchedDigestOf, installOf, traitsOf } from './resolved/kind.ts';
export { blockedBy, type ResolvedUnit, withDiagnostics, withFindings } from './resolved/resolved-unit.ts';
export { byId, diagnosticsOf, resultOfRecord, rolloutOfRecord, tidy } from './results.ts';
export { type Checkout, fetchKeyOf, type SourceFetcher, type WantedSource } from './source/checkouts.ts';
export { readUnmerged } from './source/unmerged.ts';
export { instanceOf, selectionOf } from './source/selection.ts';
export {
  type History,
  singleSource,
  type Snapshot,
  snapshotOf,
  snapshotOfFiles,
  treeOf,
  withAllConfirmed,
} from './source/snapshot.ts';
export { type Target, TargetError, TargetGuard } from './source/target.ts';
export { scopeOf, speaksFor } from './source/team-scope.ts';
export { heldTo } from './sync/prune-settings.ts';
export { directoryOf } from './teams/places.ts';
export { localStages, type RenderCache, type Stages } from './stages.ts';
export type { SyncGate, Withheld } from './sync/gate.ts';
export { hiddenValuesIn } from './sync/kind.ts';
export { Pass, type ReconcilerContext } from './sync/pass.ts';
export { finalizationsOf, operatorHoldOn } from './sync/prune-units.ts';
export { Reconciler, type SyncOptions, type SyncOutcome } from './sync/reconciler.ts';
export type { Wait } from './sync/waits.ts';
export type { ExplainContext, Layer, Layers, UnitKind } from './unit-kind.ts';
export { teamOfFile, tenantOfUnit } from './teams/owners.ts';
