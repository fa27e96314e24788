import type { Access } from '@tenantry/service';
import type { AccessOptions } from './dashboard/gate.ts';

export interface WatcherOptions extends Access, AccessOptions {
  repo: string;
  branch?: string;
  path?: string;
  /** Every instance at or below the path, each in the cluster of its name. */
  all?: boolean;
  confirmTarget?: boolean;
  /** Where the keys are that a tip must be signed with. */
  verify?: string;
  kubeconfig?: string;
  context?: string;
  helm?: string;
  pollMs: number;
  resyncMs: number;
  leaseMs: number;
  /** How long work may make no progress before the watcher is not ready. */
  stuckAfterMs: number;
  /** How many units may be with the workers at once. */
  concurrency: number;
  webhookSecret: string | undefined;
  notifyUrl: URL | undefined;
}
