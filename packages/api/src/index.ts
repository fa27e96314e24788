export type { ApiError, Diagnostic, Excerpt, ObjectRef, Place, Revision, UnitState, UnitType } from './common.ts';
export type { Fleet, UnitSummary } from './fleet.ts';
export type { Instances, InstanceSummary } from './instances.ts';
export { type Page, pageAt, pageHash, pageUrl } from './pages.ts';
export {
  API_PATHS,
  type ChangeHint,
  HEARTBEAT_MS,
  ofInstance,
  pullInstancesPath,
  pullPath,
  type Session,
  type SignIn,
  unitPath,
} from './paths.ts';
export type {
  ObjectChange,
  PreviewedUnit,
  PullDetail,
  PullInInstance,
  PullInstances,
  PullKey,
  PullPreview,
  PullSummary,
} from './pull.ts';
export type { Rollout, RolloutPlan, Wave, WaveUnits } from './rollout.ts';
export type {
  Dependency,
  FollowedRepository,
  HistoryEntry,
  PlayRun,
  Quota,
  QuotaUse,
  UnitDetail,
  UnitObject,
} from './unit.ts';
export { type KubeEvent, type Pod, podsPath, type WorkloadPods } from './workload.ts';
