export { statusContext } from './context.ts';
export type { ListedInstance } from './instances.ts';
export type { PreviewTools } from './previewer.ts';
export { PullBoard, type PullEntry } from './pull-board.ts';
export { type InstancePulls, PullRequests } from './pull-requests.ts';
export { rolloutAmong } from './tenants.ts';
