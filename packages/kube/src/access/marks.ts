import {
  groupKindOf,
  isJsonObject,
  type Json,
  type JsonObject,
  type KubeObject,
  listAt,
  textAt,
  valueAt,
} from '@tenantry/model';

/** The names that the Operator SDK gives them, so that objects which it made are recognised. */
export const OwnerAnnotation = {
  /** `<namespace>/<name>` */
  object: 'operator-sdk/primary-resource',
  /** `<Kind>.<group>` */
  type: 'operator-sdk/primary-resource-type',
} as const;

export interface Owner {
  object: KubeObject;
  namespaced: boolean;
}

export type Mark = 'reference' | 'annotations';

/** A reference cannot leave a namespace: the garbage collector would take the owner for gone, and delete. */
export function markFor({ object, namespaced }: Owner, namespace: string | undefined): Mark {
  return !namespaced || namespace === object.metadata.namespace ? 'reference' : 'annotations';
}

export function isOwnedBy(owner: Owner, object: Json | undefined): boolean {
  const annotated = Object.entries(annotationsOf(owner)).every(
    ([key, value]) => textAt(object, 'metadata', 'annotations', key) === value,
  );
  return annotated || refersTo(owner, object);
}

/** The fields of `metadata` to set. Nothing if the object is malformed there, which is for the server to say. */
export function markedFields(owner: Owner, object: JsonObject, mark: Mark): JsonObject | undefined {
  if (mark === 'annotations') {
    const annotations = valueAt(object, 'metadata', 'annotations') ?? {};
    return isJsonObject(annotations) ? { annotations: { ...annotations, ...annotationsOf(owner) } } : undefined;
  }
  const references = valueAt(object, 'metadata', 'ownerReferences') ?? [];
  if (!Array.isArray(references)) return undefined;
  const { apiVersion, kind, metadata } = owner.object;
  const ours = refersTo(owner, object) ? [] : [{ apiVersion, kind, name: metadata.name, uid: metadata.uid }];
  return { ownerReferences: [...references, ...ours] };
}

function refersTo(owner: Owner, object: Json | undefined): boolean {
  const references = listAt(object, 'metadata', 'ownerReferences');
  return references.some((reference) => textAt(reference, 'uid') === owner.object.metadata.uid);
}

function annotationsOf({ object }: Owner): Record<string, string> {
  const { namespace = '', name } = object.metadata;
  return { [OwnerAnnotation.object]: `${namespace}/${name}`, [OwnerAnnotation.type]: groupKindOf(object) };
}
