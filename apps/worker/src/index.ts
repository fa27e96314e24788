export { workerRole } from './worker.ts';
