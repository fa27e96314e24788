export { statusContext } from './context.ts';
export type { ListedInstance } from './instances.ts';
export { platformOrigin } from './origin.ts';
export { Previewer, type PreviewTools } from './previewer.ts';
export { PullBoard, type PullEntry } from './pull-board.ts';
export { type InstancePulls, PullRequests } from './pull-requests.ts';
export type { SourceForge } from './sources/source-pulls.ts';
export { type InstanceTeamPulls, TeamPulls } from './sources/team-pulls.ts';
export { pullForTeams, rolloutAmong } from './for-teams.ts';
