import { isJsonObject, valueAt, type ValueLayer } from '@tenantry/model';
import type { Definition } from '../files/definitions.ts';
import { splitOverride } from './merge.ts';

/** The values at `field` of a definition's spec. With `flat`, a later layer replaces a whole variable, even a map. */
export function layerIn(
  { locate, override }: Definition,
  { name, values }: Pick<ValueLayer, 'name' | 'values'>,
  { field = [], flat = false }: { field?: readonly string[]; flat?: boolean } = {},
): ValueLayer {
  const layer: ValueLayer = { name, values, locate: (path) => locate(['spec', ...field, ...path]) };
  const written = valueAt(override?.spec, ...field);
  if (!override || !isJsonObject(written)) return layer;
  const shared = valueAt(override.shared.manifest.object, 'spec', ...field);
  const [under, over] = splitOverride(values, { shared, override: written }, flat);
  const parts: ValueLayer[] = [
    { name, values: under, locate: (path) => override.shared.locate(['spec', ...field, ...path]) },
    { name: `override of ${name}`, values: over, locate: (path) => override.locate([...field, ...path]) },
  ];
  return { ...layer, parts };
}
