import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { UsageError } from '@tenantry/model';
import { createNetwork } from '@tenantry/net';
import { QUEUE_NAMES } from '@tenantry/queue';
import { createLogger } from '@tenantry/report';
import { type Access, runService, type ServiceOptions } from '@tenantry/service';
import { createWatcher } from '@tenantry/watcher';
import { workerRole } from '@tenantry/worker';
import { defaultDataDirectory } from '../data-directory.ts';
import { forgeCredentials, type ForgeOptions, readSigningKey } from '../forge-options.ts';
import { readNotifyUrl } from '../notify-url.ts';
import type { ClusterOptions } from '../options.ts';
import { ownSecrets } from '../own-secrets.ts';
import { parseQueues } from '../queues.ts';
import { readSecret, SEAL_KEY_ADVICE } from '../secrets.ts';
import { version } from '../version.ts';

interface CommonFlags extends ClusterOptions, ForgeOptions {
  repo?: string;
  all?: boolean;
  redis?: string;
  listen?: { host: string; port: number };
  concurrency: number;
  ansibleConcurrency: number;
  helm?: string;
  caFile?: string;
  dataDir?: string;
  shutdownTimeout: number;
  logLevel: string;
  logFormat?: 'json' | 'text';
}

export interface WatcherFlags extends CommonFlags {
  repo: string;
  branch?: string;
  path?: string;
  confirmTarget?: boolean;
  verify?: string;
  poll: number;
  resync: number;
  lease: number;
  stuckAfter: number;
  publicUrl?: string;
  trustedProxy?: string;
  proxyUserHeader?: string;
  proxyGroupsHeader?: string;
  proxyAdminGroups?: string;
}

export interface WorkerFlags extends CommonFlags {
  queues?: string;
}

interface Secrets extends Pick<Access, 'credentials' | 'gitToken' | 'signingKey'> {
  webhookSecret: string | undefined;
  notifyUrl: URL | undefined;
  dashboardToken: string | undefined;
  sealKey: string;
}

const SHORTEST_INTERVAL_MS = 100;
/** On a large machine V8 lets the heap grow to four times what is in use before it collects. */
const HEAP_GROWTH = '--heap-growing-percent=30';

export function serve(flags: WatcherFlags): Promise<never> {
  const secrets = readSecrets(randomBytes(32).toString('hex'));
  const { role, routes, remark } = watcherOf(flags, secrets);
  const workers = workerRole({ ...flags, ...secrets, queues: QUEUE_NAMES });
  return run(flags, secrets, { roles: [workers, role], routes, remark });
}

export function watcher(flags: WatcherFlags): Promise<never> {
  const secrets = readSecrets();
  const { role, routes, remark } = watcherOf(flags, secrets);
  return run(flags, secrets, { roles: [role], routes, remark });
}

export function worker(flags: WorkerFlags): Promise<never> {
  const queues = parseQueues(flags.queues);
  const secrets = readSecrets();
  return run(flags, secrets, {
    roles: [workerRole({ ...flags, ...secrets, queues })],
    routes: [],
  });
}

function watcherOf(flags: WatcherFlags, secrets: Secrets): ReturnType<typeof createWatcher> {
  for (const name of ['poll', 'resync'] as const) {
    if (flags[name] < SHORTEST_INTERVAL_MS) throw new UsageError(`--${name} must be ${SHORTEST_INTERVAL_MS}ms or more`);
  }
  const { poll: pollMs, resync: resyncMs, lease, stuckAfter: stuckAfterMs } = flags;
  if (lease === 0 || lease % 1000 !== 0) throw new UsageError('--lease must be a whole number of seconds, 1s or more');
  // A variable that was meant to name the keys must not turn the check off by being empty.
  if (flags.verify === '') throw new UsageError('--verify is empty; name the file or directory of the trusted keys');
  if (stuckAfterMs < 1000) throw new UsageError('--stuck-after must be 1s or more');
  return createWatcher({ ...flags, ...secrets, pollMs, resyncMs, leaseMs: lease, stuckAfterMs });
}

async function run(
  flags: CommonFlags,
  { sealKey }: Secrets,
  parts: Pick<ServiceOptions, 'roles' | 'routes' | 'remark'>,
): Promise<never> {
  setFlagsFromString(HEAP_GROWTH);
  const { env } = process;
  const hidden = [sealKey, ...ownSecrets(flags, env)];
  const format = flags.logFormat ?? (process.stderr.isTTY ? 'text' : 'json');
  const network = createNetwork({ env, caFile: flags.caFile });
  const stopping = new AbortController();
  // Not `once`: libraries that clean up on a signal end the process when theirs is the only listener left.
  for (const name of ['SIGTERM', 'SIGINT']) process.on(name, () => stopping.abort());

  try {
    await runService({
      ...parts,
      env,
      network,
      sealKey,
      version: version(),
      secrets: hidden,
      log: createLogger({ level: flags.logLevel, format, secrets: hidden }),
      dataDir: resolve(flags.dataDir ?? defaultDataDirectory(env)),
      redis: flags.redis,
      listen: flags.listen,
      shutdownTimeoutMs: flags.shutdownTimeout,
      signal: stopping.signal,
    });
  } finally {
    await network.close();
  }
  // Work that outlasted the time limit would keep the process alive.
  process.exit(0);
}

function readSecrets(fallbackSealKey?: string): Secrets {
  const credentials = forgeCredentials(process.env);
  const gitToken = readSecret(process.env, 'TENANTRY_GIT_TOKEN');
  const sealKey = readSecret(process.env, 'TENANTRY_SEAL_KEY') ?? fallbackSealKey;
  if (sealKey === undefined) throw new UsageError(SEAL_KEY_ADVICE);
  const webhookSecret = readSecret(process.env, 'TENANTRY_WEBHOOK_SECRET');
  const dashboardToken = readSecret(process.env, 'TENANTRY_DASHBOARD_TOKEN');
  const signingKey = readSigningKey(process.env);
  return {
    credentials,
    gitToken,
    signingKey,
    webhookSecret,
    dashboardToken,
    sealKey,
    notifyUrl: readNotifyUrl(process.env),
  };
}
