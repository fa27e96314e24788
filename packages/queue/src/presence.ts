import { isDnsLabel } from '@tenantry/model';
import type { Broker } from './broker.ts';
import type { QueueName } from './job.ts';

/** The workers of one queue, or those who call them, or the one who does so for an instance. */
type Role = QueueName | 'watcher' | `instance:${string}`;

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

export async function announceInstance(broker: Broker, instance: string): Promise<void> {
  await Promise.all([announce(broker, [`instance:${instance}`]), broker.redis.sadd(instancesKey(broker), instance)]);
}

/** Those that have a caller now. A name only makes a worker listen, so it need not be sealed. */
export async function presentInstances(broker: Broker): Promise<string[]> {
  const names = await broker.redis.smembers(instancesKey(broker));
  if (names.length === 0) return [];
  const present = new Set(
    await whoIsPresent(
      broker,
      names.map((name) => `instance:${name}` as const),
    ),
  );
  const gone = names.filter((name) => !present.has(`instance:${name}`));
  if (gone.length > 0) await broker.redis.srem(instancesKey(broker), gone);
  return names.filter((name) => present.has(`instance:${name}`) && isDnsLabel(name));
}

function instancesKey({ prefix }: Broker): string {
  return `${prefix}:instances`;
}

export async function isPresentWithOtherKey({ redis, prefix }: Broker, role: Role): Promise<boolean> {
  for await (const keys of redis.scanStream({ match: keyOf('tenantry:*', role), count: 1000 })) {
    if ((keys as string[]).some((key) => key !== keyOf(prefix, role))) return true;
  }
  return false;
}
