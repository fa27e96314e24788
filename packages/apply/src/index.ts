export { type Addons, hooksBetween, rulesFor } from './contract/addons.ts';
export type {
  ApplyHooks,
  ApplyRun,
  ApplyStep,
  ApplyTask,
  Halt,
  PreviewRun,
  PruneRun,
  ReleaseHistory,
  Teardown,
  TeardownProgress,
} from './contract/apply-step.ts';
export type { ObjectPlan, PlanContext } from './contract/object-plan.ts';
export type { Doomed, Fate, PruneTask, Removal } from './contract/removal.ts';
export type {
  AwaitedFor,
  Claim,
  ObjectRule,
  OperatorContext,
  OperatorManager,
  OwnershipRule,
} from './contract/rules.ts';
export { postDriftEvents } from './drift/events.ts';
export { findDrifted, findMoved, managedTypesOf } from './drift/find-drifted.ts';
export { isAsLastApplied } from './drift/findings.ts';
export { KindWatches } from './drift/kind-watches.ts';
export { type Suspect, Suspects } from './drift/suspects.ts';
export { conventionalHealth, isPaused } from './health/conventions.ts';
export { healthChecksFor } from './health/expressions.ts';
export { hasHealth, healthOf, isBuiltInGroup } from './health/health.ts';
export {
  awaitingController,
  blocked,
  conditionOf,
  conditionsIn,
  failed,
  type Health,
  type HealthRule,
  type HealthSource,
  healthy,
  isBehind,
  isStatusBehind,
  numberAt,
  progressing,
  STATE_OF_HEALTH,
  statusCount,
} from './health/rule.ts';
export { explained } from './health/status-fields.ts';
export { tellsOfFailure } from './health/wording.ts';
export { deploymentHealth, onceObserved } from './health/workloads.ts';
export { hasStatusToShow, isQuota, type Observation, observe, observePods } from './inspect/observe.ts';
export { checkHealth } from './inspect/unit-health.ts';
export { bodyOf, ownerOf, withoutStringData } from './objects/body.ts';
export { sidesOf } from './objects/content.ts';
export { awaitCrds, specDigestOf } from './objects/crds.ts';
export { DataLoss } from './objects/data-loss.ts';
export { ARGO_MANAGERS, handedOver, handOverFields } from './objects/hand-over.ts';
export { isMember, isOfOwnRelease, releaseOf, withoutMetadata } from './objects/helm-marks.ts';
export { fieldsOfOthers, lastAppliedAt, ourFields } from './objects/managed-fields.ts';
export {
  holdsOthersData,
  isManaged,
  isRecordedBy,
  objectionToOverwriting,
  objectionToTaking,
  OR_ADOPT,
  saysAdopt,
} from './plan/ownership.ts';
export { applyFitted } from './plan/apply-fitted.ts';
export { startPlan } from './plan/plan-object.ts';
export { REQUESTS_PER_UNIT } from './plan/plan-unit.ts';
export { scopeOf, scopesOf, upcomingIn } from './plan/prerequisites.ts';
export { causeOf, isInvalid } from './plan/problem.ts';
export { changesMoreThanMarks, isFromOtherTool, isInstalledByOtherTool, restartWarningsOf } from './plan/taken-over.ts';
export { unlessUpcoming } from './plan/team-rights.ts';
export type { PodsDescription } from './pods/describe-pods.ts';
export type { ObjectEvent } from './pods/events.ts';
export { withLog } from './pods/log.ts';
export { hasEnded } from './pods/pod-status.ts';
export { withCause } from './pods/workload-health.ts';
export { hasPods } from './pods/workload-pods.ts';
export { type CacheCheck, narrowed } from './preview/narrow.ts';
export { type PlanTask, planTask, type UnitPreview } from './preview/preview-unit.ts';
export { Finalizations, isOperand } from './prune/operators.ts';
export { previewPruneOffline } from './prune/preview-prune.ts';
export { HOW_TO_CONFIRM } from './prune/progress.ts';
export { leftToNamespace, pruneUnit } from './prune/prune-unit.ts';
export { isDue, reasonToKeep, retiresWhole } from './prune/rules.ts';
export { previewEndOfWait, type Waiting } from './prune/waiting.ts';
export { amendRecord } from './records/amend.ts';
export { ReadyCondition, readyCondition } from './records/condition.ts';
export { DriftState } from './records/drift-state.ts';
export { HelmState } from './records/helm-state.ts';
export { type HookObject, type HookRun, type HookState, hookStateOf, type Turn } from './records/hook-state.ts';
export { installRecordKinds } from './records/install.ts';
export {
  assertLatestSync,
  beginSync,
  type BoundSource,
  type InstanceStatus,
  latestSyncOf,
  readInstances,
  savePruneSettings,
  type SyncRequest,
} from './records/instance.ts';
export { type PlayInput, PlayState } from './records/play-state.ts';
export {
  asRemoved,
  blankRecord,
  type InventoryEntry,
  needsConfirmation,
  recordNameOf,
  refOfEntry,
  sourceAt,
  type Status,
  statusOfVersion,
  type UnitRecord,
  unitStatusOf,
  withKeys,
} from './records/record.ts';
export { type FencingToken, listRecords, readRecord, saveRecord, SupersededError } from './records/store.ts';
export { readRefusal, writeRefusal } from './records/refusal.ts';
export { amendRollouts, readRollouts, type RolloutMember, type RolloutRecord } from './records/rollouts.ts';
export { hasRunUnderWay, requestOfRun, runsOf } from './records/runs.ts';
export { addSuspensions, liftSuspensions, readSuspensions } from './records/suspensions.ts';
export type { Fence, TaskOutcome, TaskReport } from './records/task.ts';
export { confine, ownClientOf } from './team/confine.ts';
export { givesAccess, grantOf, isOfGrant, teamRulesWith } from './team/grant.ts';
export { objectionToTeam } from './team/marks.ts';
export { TeamRefusal } from './team/refusal.ts';
export {
  type ApprovalRequest,
  type Claimant,
  type DesiredUnit,
  kindNeed,
  namespaceNeed,
  type Owner,
  type Rendered,
  type TakeoverApproval,
  type UnitTraits,
  type Upcoming,
  type WantedSubscription,
} from './unit/desired-unit.ts';
export { stageOf, writeOrderOf } from './unit/stages.ts';
export { ClusterView } from './view/view.ts';
export { applyUnit } from './write/apply-unit.ts';
export { inventoryBytesOf } from './write/inventory.ts';
