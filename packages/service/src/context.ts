import type { Network } from '@tenantry/net';
import type { Broker } from '@tenantry/queue';
import type { Logger } from '@tenantry/report';
import type { Metrics } from './metrics.ts';

/** What the roles of one process share. */
export interface ServiceContext {
  broker: Broker;
  network: Network;
  log: Logger;
  metrics: Metrics;
  env: NodeJS.ProcessEnv;
  dataDir: string;
  /** The process's own, which are kept out of all that it says. */
  secrets: readonly string[];
  /** The steps run last to first when the service stops, or fails to start. */
  onStop: (step: () => Promise<void> | void) => void;
}

/** What keeps a role from making progress. Empty when it is ready. */
export type Problems = () => string[];

/** Starts the watcher, or the workers. */
export type Role = (context: ServiceContext) => Promise<Problems>;
