import type { Access } from '@tenantry/service';

export interface WatcherOptions extends Access {
  repo: string;
  branch?: string;
  path?: string;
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
  /** Where people reach the dashboard. `pageUrl` makes links from it. */
  publicUrl?: string;
  webhookSecret: string | undefined;
  notifyUrl: URL | undefined;
}
