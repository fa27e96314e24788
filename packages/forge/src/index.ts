export { ensureComment, ensureStatus } from './comments.ts';
export type { ForgeCredentials } from './connection.ts';
export { ForgeError } from './forge-error.ts';
export {
  FORGE_NAMES,
  type Comment,
  type CommitStatus,
  type Forge,
  type ForgeName,
  type NewPullRequest,
  type PullRequest,
} from './forge.ts';
export { openForge, type OpenForgeOptions } from './open.ts';
