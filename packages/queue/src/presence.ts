import type { Broker } from './broker.ts';
import type { QueueName } from './job.ts';

/** The workers of one queue, or those who call them. */
type Role = QueueName | 'watcher';

function keyOf(prefix: string, role: Role): string {
  return `${prefix}:alive:${role}`;
}

export async function announce({ redis, prefix, timing }: Broker, roles: readonly Role[]): Promise<void> {
  await Promise.all(roles.map((role) => redis.set(keyOf(prefix, role), '1', 'PX', timing.lockMs)));
}

export async function whoIsPresent<Name extends Role>(broker: Broker, roles: readonly Name[]): Promise<Name[]> {
  const marks = await broker.redis.mget(roles.map((role) => keyOf(broker.prefix, role)));
  return roles.filter((_role, index) => marks[index] !== null);
}

export async function isPresentWithOtherKey({ redis, prefix }: Broker, role: Role): Promise<boolean> {
  for await (const keys of redis.scanStream({ match: keyOf('tenantry:*', role), count: 1000 })) {
    if ((keys as string[]).some((key) => key !== keyOf(prefix, role))) return true;
  }
  return false;
}
