import { groupBy, isJsonObject, type Json, sameJson, stringifyJson, textAt, valueAt } from '@tenantry/model';

/** A key, or a list's item by its name or index. */
export type Step = string | { item: string };

export interface FieldChange {
  path: Step[];
  before?: Json;
  after?: Json;
  /** The value joins or leaves the list at `path`. */
  member?: boolean;
}

/** The smallest fields in which two values differ, in an order that does not depend on their keys' order. */
export function changedFields(before: Json | undefined, after: Json | undefined, path: Step[] = []): FieldChange[] {
  if (before === after) return [];
  const sides = [before, after].filter((side) => side !== undefined);
  if (sides.every(isJsonObject)) {
    const keys = [...new Set(sides.flatMap((side) => Object.keys(side)))].sort();
    // An empty object can mean much: an empty selector selects everything.
    if (keys.length === 0) return sides.length === 2 ? [] : [{ path, before, after }];
    return keys.flatMap((key) => changedFields(valueAt(before, key), valueAt(after, key), [...path, key]));
  }
  const inList = Array.isArray(before) && Array.isArray(after) ? changedItems(before, after, path) : undefined;
  return inList ?? [{ path, before, after }];
}

/** Undefined where only the list as a whole can tell what happened, as when its order changes. */
function changedItems(before: Json[], after: Json[], path: Step[]): FieldChange[] | undefined {
  if (sameJson(before, after)) return [];
  const named = [...before, ...after].every((item) => textAt(item, 'name') !== undefined);
  if (!named && before.length === after.length && before.every(isJsonObject)) {
    return before.flatMap((item, index) => changedFields(item, after[index], [...path, { item: String(index) }]));
  }

  const keyOf = (item: Json): string => (named ? (textAt(item, 'name') ?? '') : stringifyJson(item));
  const [old, next] = [groupBy(before, keyOf), groupBy(after, keyOf)];
  const kept = [...old.keys()].filter((key) => next.has(key));
  const sameOrder = sameJson(
    kept,
    [...next.keys()].filter((key) => old.has(key)),
  );
  if (old.size < before.length || next.size < after.length || !sameOrder) return undefined;
  return [
    ...kept.flatMap((key) => changedFields(old.get(key)?.[0], next.get(key)?.[0], [...path, { item: key }])),
    ...before.filter((item) => !next.has(keyOf(item))).map((item) => ({ path, before: item, member: true })),
    ...after.filter((item) => !old.has(keyOf(item))).map((item) => ({ path, after: item, member: true })),
  ];
}
