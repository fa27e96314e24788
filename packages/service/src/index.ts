export { Activity } from './activity.ts';
export { Calls } from './calls.ts';
export { claimDirectory, openClone } from './clone.ts';
export { type Access, committerOf, connect, type Remote } from './connect.ts';
export type { Problems, Role, ServiceContext } from './context.ts';
export { type ForCluster, jobs, type StatusTask } from './jobs.ts';
export { LoggedBackoff } from './logged-backoff.ts';
export { Polled } from './polled.ts';
export { PriorityGate } from './priority-gate.ts';
export {
  bulkStages,
  previewStages,
  remotePlayStages,
  remoteStages,
  renderCache,
  type RunningPass,
} from './remote-stages.ts';
export { runService, type ServiceOptions } from './run-service.ts';
export { openSource, reasonToHold, requireInstance, type Source } from './source.ts';
export { attemptStop, type StopStep } from './stop-step.ts';
export { inSlotFor, outlasts, pause, Trigger, whenAborted } from './trigger.ts';
