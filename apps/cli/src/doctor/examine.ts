import { redactor, UsageError } from '@tenantry/model';
import { createNetwork } from '@tenantry/net';
import { ownSecrets } from '../own-secrets.ts';
import { parseQueues } from '../queues.ts';
import type { Scope } from '../scope.ts';
import { type Check, createChecker, ok } from './check.ts';
import { checkCluster, checkClusters } from './cluster.ts';
import { checkRedis } from './redis.ts';
import { checkRemote } from './remote.ts';
import { checkSettings } from './settings.ts';
import { checkTools } from './tools.ts';
import type { DoctorFlags, Part, Visit } from './visit.ts';

/** Runs every check that the role needs. They only read, and what they say holds no secret. */
export async function examine(flags: DoctorFlags, env: NodeJS.ProcessEnv, scope: Scope): Promise<Check[]> {
  const role = flags.role ?? (flags.queues === undefined ? 'serve' : 'worker');
  if (role !== 'worker' && flags.queues !== undefined) throw new UsageError('--queues goes only with --role worker');
  const parts = new Set<Part>(role === 'watcher' ? [] : parseQueues(flags.queues));
  if (role !== 'worker') parts.add('watcher');

  const check = createChecker(flags.timeout, scope.signal, redactor(ownSecrets(flags, env)));
  const network = await check('network', 'check --ca-file and HTTPS_PROXY', () => {
    const opened = scope.use(createNetwork({ env, caFile: flags.caFile }));
    return ok('the proxy and certificate settings can be read', opened);
  });
  const visit: Visit = {
    flags,
    env,
    role,
    check,
    network,
    scope,
    has: (...some) => some.some((one) => parts.has(one)),
  };

  const remote = checkRemote(visit);
  const groups = await Promise.all([
    // The repository says which tools are needed, and with --all which clusters.
    remote.then(({ catalogs }) => checkTools(visit, catalogs)),
    flags.all ? remote.then(({ catalogs }) => checkClusters(visit, catalogs)) : checkCluster(visit),
    checkRedis(visit),
    remote.then(({ checks }) => checks),
    checkSettings(visit),
  ]);
  return [network, ...groups.flat()].map(({ name, status, message, fix }) => ({ name, status, message, fix }));
}
