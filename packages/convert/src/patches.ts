import { Annotation, type JsonObject, writeYaml } from '@tenantry/model';

/** An entry of a Release's `patches` that adds to the metadata of its targets, and not to their pod templates. */
export function metadataPatch(metadata: JsonObject, target: JsonObject = { name: '.*' }): JsonObject {
  return { target, patch: writeYaml({ apiVersion: 'v1', kind: 'Any', metadata: { name: 'any', ...metadata } }) };
}

/** A later patch of the same object replaces the fields of an earlier one. */
export function ignoreFieldsPatch(fields: readonly string[], target?: JsonObject): JsonObject {
  return metadataPatch({ annotations: { [Annotation.ignoreFields]: fields.join(', ') } }, target);
}
