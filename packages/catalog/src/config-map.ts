import { type Diagnostic, errorAt, isJsonObject, valueAt, type YamlDocument } from '@tenantry/model';

/** The server refuses a value that is not text, and takes null for an empty one. */
export function configMapErrors({ value, locate }: YamlDocument): Diagnostic[] {
  if (valueAt(value, 'apiVersion') !== 'v1' || valueAt(value, 'kind') !== 'ConfigMap') return [];
  return ['data', 'binaryData'].flatMap((field) => {
    const map = valueAt(value, field) ?? {};
    const error = (path: string[], message: string): Diagnostic => errorAt(locate(path), 'invalid-config-map', message);
    if (!isJsonObject(map)) return error([field], `${field} must be a map of names to text`);
    return Object.keys(map)
      .filter((key) => typeof map[key] !== 'string')
      .map((key) => error([field, key], `a value in ${field} must be text; quote it, or write "" for an empty one`));
  });
}
