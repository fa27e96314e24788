import { type Platform, TENANT_PREFIX } from './model.ts';
import type { Random } from './random.ts';

const FLAVORS = ['small', 'large'];
const DIRECTORIES = ['maps/east', 'maps/west', 'maps/north'];
const TENANTS = ['a', 'b', 'c', 'd', 'e'].map((letter) => TENANT_PREFIX + letter);
/** Enough for a pass to list namespaces instead of making dry-runs. */
const MANY_TENANTS = Array.from({ length: 10 }, (_, index) => `${TENANT_PREFIX}many-${index}`);
const MAPS = ['one', 'two', 'three', 'four', 'five', 'six'];

export function firstPlatform(baits: readonly string[], teamRepository: string, hasEdge: boolean): Platform {
  return {
    teamRepository,
    hasEdge,
    flavors: { small: 5, large: 50 },
    tenants: { [`${TENANT_PREFIX}a`]: { flavor: 'small' }, [`${TENANT_PREFIX}b`]: { flavor: 'large' } },
    maps: {
      one: { directory: 'maps/east', value: 'first' },
      two: { directory: 'maps/east', value: 'first' },
      three: { directory: 'maps/west', value: 'first' },
    },
    baits: Object.fromEntries(baits.map((bait) => [bait, 0])),
  };
}

/** By commit subject. Names come from small sets, so that what was removed comes back. */
export const EDITS: Record<string, (platform: Platform, random: Random) => Partial<Platform>> = {
  'Add or change a tenant': ({ tenants }, random) => {
    const tenant = { flavor: random.pick(FLAVORS), ...(random.below(2) === 0 && { pods: 1 + random.below(99) }) };
    return { tenants: { ...tenants, [random.pick(TENANTS)]: tenant } };
  },
  'Remove a tenant': ({ tenants }, random) => ({ tenants: withoutOne(tenants, random) }),
  'Add or remove many tenants': ({ tenants }, random) => {
    const others = Object.entries(tenants).filter(([name]) => !MANY_TENANTS.includes(name));
    const many = MANY_TENANTS.some((name) => name in tenants) ? [] : MANY_TENANTS;
    const added = many.map((name) => [name, { flavor: random.pick(FLAVORS) }] as const);
    return { tenants: Object.fromEntries([...others, ...added]) };
  },
  'Edit a flavor': ({ flavors }, random) => ({ flavors: { ...flavors, [random.pick(FLAVORS)]: 1 + random.below(99) } }),
  'Add or change a manifest': ({ maps }, random) => ({ maps: { ...maps, [random.pick(MAPS)]: anyMap(random) } }),
  'Move a manifest': ({ maps }, random) => {
    const [name, map] = random.pick(Object.entries(maps));
    const directory = random.pick(DIRECTORIES.filter((other) => other !== map.directory));
    return { maps: { ...maps, [name]: { ...map, directory } } };
  },
  'Remove a manifest': ({ maps }, random) => ({ maps: withoutOne(maps, random) }),
};

function anyMap(random: Random): Platform['maps'][string] {
  return { directory: random.pick(DIRECTORIES), value: `v${random.below(1e6)}` };
}

/** The last one stays. */
function withoutOne<Value>(all: Record<string, Value>, random: Random): Record<string, Value> {
  const entries = random.shuffled(Object.entries(all));
  return Object.fromEntries(entries.slice(entries.length > 1 ? 1 : 0));
}
