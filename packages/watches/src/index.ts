export type { RunReport } from './control/controller.ts';
export { Controllers } from './control/controllers.ts';
export type { Runner } from './control/definition.ts';
export { runEachOnce } from './control/run-once.ts';
export { tuningOf } from './control/tuning.ts';
export { runWatch } from './run/run-watch.ts';
export type { WatchOutcome, WatchTask } from './run/task.ts';
