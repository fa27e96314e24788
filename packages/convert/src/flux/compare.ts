import { digestOf, isJsonObject, type Json, type KubeObject } from '@tenantry/model';
import type { Sync } from './objects.ts';

/** An object that Flux builds and a Release in `namespace` does not render just so, or else one that it has beyond those. */
export function firstDifference(
  sync: Sync,
  rendered: readonly KubeObject[],
  namespace: string,
): KubeObject | undefined {
  const left = [...rendered];
  for (const { object } of sync.objects) {
    const wanted = digestOf(comparable(object));
    // Kustomize puts a namespace on any kind that it does not know, and Tenantry takes it off those that have none.
    const index = left.findIndex(
      (other) =>
        other.metadata.name === object.metadata.name &&
        [undefined, object.metadata.namespace ?? namespace].includes(other.metadata.namespace) &&
        digestOf(comparable(other)) === wanted,
    );
    if (index < 0) return object;
    left.splice(index, 1);
  }
  return left[0];
}

/** A null is as good as no field. */
function comparable(object: KubeObject): Json {
  const withoutNulls = (value: Json | undefined): Json => {
    if (Array.isArray(value)) return value.map(withoutNulls);
    if (!isJsonObject(value)) return value ?? null;
    const entries = Object.entries(value).filter(([, child]) => child !== null && child !== undefined);
    return Object.fromEntries(entries.map(([key, child]) => [key, withoutNulls(child)]));
  };
  return withoutNulls({ ...object, metadata: { ...object.metadata, namespace: undefined } });
}
