import { isJsonObject, type Json, type JsonObject, valueAt } from '@tenantry/model';

/**
 * Maps merge at every depth, all else is replaced, and null removes a key. Among Helm's values, which begin at
 * `valuesAt`, a null stays, so that it also removes what a flavor, a values file or the chart sets.
 */
export function mergeOverride(
  shared: Json | undefined,
  override: JsonObject,
  valuesAt: readonly string[] | undefined,
): JsonObject {
  const merged = new Map(isJsonObject(shared) ? Object.entries(shared) : []);
  for (const [key, value] of Object.entries(override)) {
    const inValues = valuesAt?.length === 0;
    const below = inValues || valuesAt?.[0] === key ? valuesAt.slice(1) : undefined;
    if (value === null && !inValues) merged.delete(key);
    else merged.set(key, isJsonObject(value) ? mergeOverride(merged.get(key), value, below) : value);
  }
  return Object.fromEntries(merged);
}

/** Takes `merged` apart again, into what the override gives and what lies under it. `flat` stops at the first level. */
export function splitOverride(
  merged: JsonObject,
  { shared, override }: { shared: Json | undefined; override: JsonObject },
  flat: boolean,
): [under: JsonObject, over: JsonObject] {
  const [under, over] = [new Map(Object.entries(merged)), new Map<string, Json>()];
  for (const [key, written] of Object.entries(override)) {
    const [value = null, earlier] = [valueAt(merged, key), valueAt(shared, key)];
    const isMerged = !flat && isJsonObject(value) && isJsonObject(written);
    const [below, above] = isMerged
      ? splitOverride(value, { shared: earlier, override: written }, flat)
      : [earlier, value];
    over.set(key, above);
    if (earlier === undefined || (isMerged && !isJsonObject(earlier))) under.delete(key);
    else under.set(key, below);
  }
  return [Object.fromEntries(under), Object.fromEntries(over)];
}
