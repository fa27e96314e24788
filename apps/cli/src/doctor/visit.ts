import type { Network } from '@tenantry/net';
import type { QueueName } from '@tenantry/queue';
import type { ForgeOptions } from '../forge-options.ts';
import type { ClusterOptions } from '../options.ts';
import type { Scope } from '../scope.ts';
import type { Check, Checker } from './check.ts';

export interface DoctorFlags extends ClusterOptions, ForgeOptions {
  role?: 'serve' | 'watcher' | 'worker';
  queues?: string;
  repo?: string;
  branch?: string;
  path?: string;
  all?: boolean;
  redis?: string;
  helm?: string;
  caFile?: string;
  dataDir?: string;
  listen?: { host: string };
  publicUrl?: string;
  trustedProxy?: string;
  proxyUserHeader?: string;
  proxyGroupsHeader?: string;
  proxyAdminGroups?: string;
  timeout: number;
  output: 'text' | 'json';
}

/** A process is the watcher, the workers of some queues, or all of these. */
export type Part = 'watcher' | QueueName;

/** What the checks of one run share. */
export interface Visit {
  flags: DoctorFlags;
  env: NodeJS.ProcessEnv;
  role: NonNullable<DoctorFlags['role']>;
  /** Whether the process has any of these parts. */
  has: (...parts: Part[]) => boolean;
  check: Checker;
  network: Check<Network>;
  scope: Scope;
}
