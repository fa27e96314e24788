import { type KubeObject, LAST_APPLIED } from '@tenantry/model';

/** What a user would call the object: no status and none of the server's bookkeeping. */
export function contentOf({ status, metadata, ...rest }: KubeObject): KubeObject {
  const { uid, resourceVersion, generation, creationTimestamp, managedFields, annotations, ...kept } = metadata;
  const { [LAST_APPLIED]: lastApplied, ...written } = annotations ?? {};
  const { apiVersion, kind, ...body } = rest;
  const shown = Object.keys(written).length > 0 ? { ...kept, annotations: written } : kept;
  return { apiVersion, kind, metadata: shown, ...body };
}
