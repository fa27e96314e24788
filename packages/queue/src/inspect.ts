import { messageOf } from '@tenantry/model';
import type { Broker } from './broker.ts';
import type { QueueName } from './job.ts';
import { isPresentWithOtherKey, whoIsPresent } from './presence.ts';

export interface RedisFacts {
  version: string;
  /** Its `maxmemory-policy`. */
  policy: string | undefined;
  clustered: boolean;
  replica: boolean;
  /** Why it would not run the scripts that the queues are made of. */
  scriptRefusal: string | undefined;
}

/** Changes nothing. It asks with INFO, since hosted Redis often has no CONFIG. */
export async function inspectRedis({ redis, prefix }: Broker): Promise<RedisFacts> {
  const info = await redis.info();
  const field = (name: string): string | undefined => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1];
  // No script has this digest, and Redis says so only to those who may run one.
  const answer = await redis.evalsha('0'.repeat(40), 1, `${prefix}:doctor`).then(() => '', messageOf);
  return {
    version: field('redis_version') ?? 'of an unknown version',
    policy: field('maxmemory_policy'),
    clustered: field('cluster_enabled') === '1',
    replica: field('role') === 'slave',
    scriptRefusal: answer === '' || answer.startsWith('NOSCRIPT') ? undefined : answer,
  };
}

/** Those that are on this Redis with another seal key, and not with ours. */
export async function strangersAmong(broker: Broker, roles: readonly (QueueName | 'watcher')[]): Promise<string[]> {
  const ours = await whoIsPresent(broker, roles);
  const strangers = [];
  for (const role of roles)
    if (!ours.includes(role) && (await isPresentWithOtherKey(broker, role))) strangers.push(role);
  return strangers;
}
