export { ensureComment, ensureStatus } from './comments.ts';
export type { ForgeCredentials } from './connection.ts';
export {
  type Comment,
  type CommitStatus,
  type Forge,
  type ForgeName,
  type PullRequest,
  type PushHistory,
  type QueuedCommit,
} from './forge.ts';
export { openForge } from './open.ts';
