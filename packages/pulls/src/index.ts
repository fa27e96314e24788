export { statusContext } from './context.ts';
export { PullBoard, type PullEntry } from './pull-board.ts';
export { PullRequests } from './pull-requests.ts';
