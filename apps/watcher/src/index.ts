export { Gate } from './dashboard/gate.ts';
export { createWatcher } from './watcher.ts';
