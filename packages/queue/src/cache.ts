import type { Broker } from './broker.ts';

export interface SealedCache<Value> {
  get(keys: readonly string[]): Promise<(Value | undefined)[]>;
  set(values: readonly Value[]): Promise<void>;
}

interface CacheOptions<Value> {
  name: string;
  ttlMs: number;
  keyOf: (value: Value) => string;
}

/** An entry that is forged, moved or out of reach is a miss: the cache never fails its user. */
export function createCache<Value>(broker: Broker, { name, ttlMs, keyOf }: CacheOptions<Value>): SealedCache<Value> {
  const { redis, seal } = broker;
  const placeOf = (key: string): string => `${broker.prefix}:cache:${name}:${key}`;

  return {
    async get(keys) {
      const entries = keys.length > 0 ? await redis.mget(keys.map(placeOf)).catch(() => []) : [];
      return keys.map((key, index) => seal.open(['cache', name, key], entries[index]) as Value | undefined);
    },

    async set(values) {
      const writes = redis.pipeline();
      for (const value of values) {
        const key = keyOf(value);
        writes.set(placeOf(key), seal.close(['cache', name, key], value), 'PX', ttlMs);
      }
      await writes.exec().catch(() => undefined);
    },
  };
}
