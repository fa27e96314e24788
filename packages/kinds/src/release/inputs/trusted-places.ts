import {
  isJsonObject,
  type Json,
  keyOfObject,
  type KubeObject,
  type Manifest,
  stringifyJson,
  valueAt,
} from '@tenantry/model';

/** The base branch's objects twice, in one order. */
export interface BaseObjects {
  withStandIns: readonly Manifest[];
  withValues: readonly Manifest[];
}

/** An object's identity, then the keys down to a field. Positions in lists are left out, as items move. */
type Place = readonly string[];

/** What the real values make of each text, by its place. */
type Table = Map<string, Json>;

/**
 * Puts real values into a pull request's objects, but only in a field that the base branch fills with the same text in
 * the same object. What it does not change then equals the cluster, and it can send a value nowhere new.
 */
export function withValuesWhereBaseHasThem(manifests: readonly Manifest[], base: BaseObjects): Manifest[] {
  if (base.withStandIns.length !== base.withValues.length) return [...manifests];
  const table: Table = new Map();
  for (const [index, { object }] of base.withStandIns.entries()) {
    learn(table, [keyOfObject(object)], object, base.withValues[index]?.object);
  }
  return manifests.map(({ object, source }) => ({
    object: restore(table, [keyOfObject(object)], object) as KubeObject,
    source,
  }));
}

function learn(table: Table, place: Place, standIn: Json | undefined, real: Json | undefined): void {
  if (Array.isArray(standIn)) {
    for (const [index, item] of standIn.entries()) learn(table, place, item, valueAt(real, index));
  } else if (isJsonObject(standIn) && isJsonObject(real)) {
    const renamed = Object.keys(real).filter((key) => !Object.hasOwn(standIn, key));
    for (const [key, value] of Object.entries(standIn)) {
      const realKey = Object.hasOwn(real, key) ? key : (renamed.shift() ?? key);
      if (realKey !== key) table.set(entryFor('key', place, key), realKey);
      learn(table, [...place, key], value, valueAt(real, realKey));
    }
  } else if (real !== undefined && real !== standIn) {
    table.set(entryFor('value', place, standIn), real);
  }
}

function restore(table: Table, place: Place, data: Json): Json {
  if (Array.isArray(data)) return data.map((item) => restore(table, place, item));
  if (!isJsonObject(data)) return table.get(entryFor('value', place, data)) ?? data;
  return Object.fromEntries(
    Object.entries(data).map(([key, value = null]) => {
      const realKey = table.get(entryFor('key', place, key));
      return [typeof realKey === 'string' ? realKey : key, restore(table, [...place, key], value)];
    }),
  );
}

function entryFor(role: 'key' | 'value', place: Place, written: Json | undefined): string {
  return stringifyJson([role, place, written]);
}
