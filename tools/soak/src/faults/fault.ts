import assert from 'node:assert';
import { Redis } from 'ioredis';
import type { Member } from '../member.ts';
import { BAIT_PREFIX } from '../model.ts';
import { patiently, witness } from '../patience.ts';
import type { Random } from '../random.ts';
import { membersIn, type World } from '../world.ts';

/** Two faults can share a round unless they need the same part. */
export type Part = 'watcher' | 'worker' | 'redis' | 'api' | 'network' | 'status' | 'history' | 'comments';

export interface Scene {
  world: World;
  /** This fault's own. */
  bait: string;
  random: Random;
  /** Lets an outage go on for a while after it has been felt. */
  linger: () => Promise<void>;
}

export interface Fault {
  name: string;
  /** The first names its bait. */
  needs: readonly [Part, ...Part[]];
  /** Resolves once the fault has been shown to strike, and is over. It never helps the service to recover. */
  strike(scene: Scene): Promise<void>;
}

export interface HeldApply {
  worker: Member;
  /** Lets the writes go on, and waits until each has been answered or cut off. */
  release: () => Promise<unknown>;
}

/** Changes the bait, and resolves while a worker is in the middle of applying that: its writes are held on their way. */
export async function holdApply({ world, bait }: Scene): Promise<HeldApply> {
  const path = `/api/v1/namespaces/default/configmaps/${BAIT_PREFIX}${bait}`;
  const ended: Promise<unknown>[] = [];
  let holder: Member | undefined;
  let open = (): void => undefined;
  const opened = new Promise<void>((resolve) => (open = resolve));
  const rules = membersIn(world, 'worker').map((worker) =>
    worker.api.intercept(
      (request) => request.method === 'PATCH' && request.path.startsWith(path) && !request.query.has('dryRun'),
      (_request, response) => {
        if ((holder ??= worker) !== worker) return undefined;
        ended.push(new Promise((resolve) => response.on('close', resolve)));
        return opened;
      },
    ),
  );
  await world.history.changeBait(bait);
  const worker = await patiently(() => {
    assert(holder, 'no worker began to apply the commit');
    return holder;
  });
  for (const rule of rules) rule.remove();
  return {
    worker,
    release() {
      open();
      return witness('the held writes end', Promise.all(ended));
    },
  };
}

/** Changes the bait, and waits until the cluster has that change. */
export async function landChange({ world, bait }: Scene): Promise<void> {
  const value = await world.history.changeBait(bait);
  await patiently(async () => {
    const path = `/api/v1/namespaces/default/configmaps/${BAIT_PREFIX}${bait}`;
    const { data } = (await world.cluster.get(path)) as { data: { value: string } };
    assert.equal(data.value, String(value), 'a new commit was not applied');
  });
}

/** Waits for a line with all these texts from one of the members. */
export function logged(members: Iterable<Member>, since: Date, ...texts: string[]): Promise<void> {
  return patiently(() => {
    const found = [...members].some((member) => member.loggedSince(since, ...texts).length > 0);
    assert(found, `nobody logged "${texts.join('" with "')}"`);
  });
}

/** Waits for Redis if another fault has stopped it. */
export async function withRedis<Value>({ redis }: World, work: (client: Redis) => Promise<Value>): Promise<Value> {
  const client = new Redis(redis.url, { maxRetriesPerRequest: null }).on('error', () => undefined);
  return witness('an answer from Redis', work(client)).finally(() => client.disconnect());
}
