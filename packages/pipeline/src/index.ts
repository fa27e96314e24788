export { applySnapshot } from './commands/apply.ts';
export { checkSnapshot } from './commands/check.ts';
export { diffSnapshot } from './commands/diff.ts';
export { listInstances, readStatus } from './commands/status.ts';
export type { Progress } from './progress.ts';
export { openSource } from './source/open-source.ts';
export { type Snapshot, snapshotOf } from './source/snapshot.ts';
export type { RenderCache, Stages } from './stages.ts';
export { Reconciler, type SyncOutcome } from './sync/reconciler.ts';
