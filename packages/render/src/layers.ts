import { type ChartUnit, isJsonObject, type JsonObject, type ValueLayer } from '@tenantry/model';

export function layersOf(unit: ChartUnit): readonly ValueLayer[] {
  return unit.type === 'tenant' ? unit.layers : unit.from.layers;
}

export function mergeLayers(layers: readonly ValueLayer[], base: JsonObject = {}): JsonObject {
  return layers.reduce((values, layer) => merge(values, layer.values), base);
}

/** Maps merge at every depth; all else is replaced. */
export function merge(base: JsonObject, overlay: JsonObject): JsonObject {
  const merged = new Map(Object.entries(base));
  for (const [key, value] of Object.entries(overlay)) {
    const earlier = merged.get(key);
    merged.set(key, isJsonObject(earlier) && isJsonObject(value) ? merge(earlier, value) : value);
  }
  return Object.fromEntries(merged);
}
