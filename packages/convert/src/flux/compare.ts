import { digestOf, isJsonObject, type Json, type KubeObject } from '@tenantry/model';
import type { Sync } from './objects.ts';

/** Whether a Release in `namespace` has the objects that Flux builds. */
export function isSameAsFlux(sync: Sync, rendered: readonly KubeObject[] | undefined, namespace: string): boolean {
  if (rendered?.length !== sync.objects.length) return false;
  const left = [...rendered];
  return sync.objects.every(({ object }) => {
    const wanted = digestOf(comparable(object));
    // Kustomize puts a namespace on any kind that it does not know, and Tenantry takes it off those that have none.
    const index = left.findIndex(
      (other) =>
        other.metadata.name === object.metadata.name &&
        [undefined, object.metadata.namespace ?? namespace].includes(other.metadata.namespace) &&
        digestOf(comparable(other)) === wanted,
    );
    return index >= 0 && left.splice(index, 1).length > 0;
  });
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
