import { isJsonObject, type Json, type JsonObject, valueAt } from '@tenantry/model';
import { merge } from '../layers.ts';
import type { Probed } from './probe.ts';
import type { Study } from './study.ts';

/**
 * A tenant's values in two parts. How nulls, globals, conditions and imports work out differs between versions of
 * Helm, so Helm itself merges the `shape`, once for all tenants that share it. The rest always wins over a default.
 */
export interface SplitValues {
  /** The maps and nulls, and the values that subcharts depend on, with placeholders for those that are not booleans. */
  shape: JsonObject;
  /** What each placeholder stands for. */
  held: Json[];
  rest: JsonObject;
}

/** `token` starts each placeholder, and occurs in no chart. */
export function splitValues(values: JsonObject, study: Study, token: string): SplitValues {
  const held: Json[] = [];

  function split(map: JsonObject, isShared: boolean): [shape: JsonObject, rest: JsonObject] {
    const shape: [string, Json][] = [];
    const rest: [string, Json][] = [];
    for (const key of Object.keys(map).sort()) {
      const value = map[key];
      if (value === undefined) continue;
      const shares = isShared || key === 'global' || (key === 'tags' && map === values);
      if (isJsonObject(value)) {
        const [inner, others] = split(value, shares);
        if (study.emptyMapsMatter || Object.keys(inner).length > 0) shape.push([key, inner]);
        if (!study.hasSubcharts || !shares) rest.push([key, others]);
      } else if (value === null) shape.push([key, null]);
      else if (!study.hasSubcharts || !(shares || study.decisiveKeys.has(key))) rest.push([key, value]);
      else shape.push([key, typeof value === 'boolean' ? value : `${token}${held.push(value) - 1}`]);
    }
    return [Object.fromEntries(shape), Object.fromEntries(rest)];
  }

  const [shape, rest] = split(values, false);
  return { shape, held, rest };
}

/** What templates see as `.Values`. Undefined if Helm would share a map between charts, which JSON cannot say. */
export function joinValues({ held, rest }: SplitValues, probed: Probed, token: string): JsonObject | undefined {
  const [start = '', ...parts] = probed.values.split(`"${token}`);
  const filled = parts.map((part) => JSON.stringify(held[parseInt(part)]) + part.slice(part.indexOf('"') + 1));
  // Helm holds every number as a double, so there is no bigint here.
  const values = merge(JSON.parse(start + filled.join('')) as JsonObject, rest);
  const subcharts = probed.layout.charts.slice(1);
  const globals = subcharts.flatMap(({ path }) => Object.values(valueAt(values, ...path, 'global') ?? {}) as Json[]);
  const isShared = globals.some((value) => (isJsonObject(value) ? Object.values(value) : [value]).some(holdsMap));
  return isShared ? undefined : values;
}

function holdsMap(value: Json | undefined): boolean {
  return isJsonObject(value) || (Array.isArray(value) && value.some(holdsMap));
}
