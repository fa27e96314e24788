export { describeGitHub, describeGitLab } from './description.ts';
export { GITHUB_LIMITS, type MockGitHub, startGitHub } from './github/github.ts';
export { GITLAB_FREE_LIMITS, GITLAB_LIMITS, type MockGitLab, startGitLab } from './gitlab/gitlab.ts';
export type { MockForge } from './mock-forge.ts';
export { costOf, type LoggedRequest, type RateLimit } from './server.ts';
