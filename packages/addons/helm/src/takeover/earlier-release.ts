import { type ApiIndex, type Target, targetOf } from '@tenantry/kube';
import { type KubeObject, objectKey, type ObjectRef, refOf } from '@tenantry/model';
import { decodeRelease, objectsIn } from '../release/record.ts';

export interface ReleaseName {
  name: string;
  namespace: string;
}

/** A release that Helm installed. */
export interface EarlierRelease extends ReleaseName {
  status: string;
  /** Of the last revision that succeeded, and of those that have failed since. */
  objects: KubeObject[];
  secrets: KubeObject[];
}

export function earlierReleaseIn(secrets: KubeObject[], name: ReleaseName): EarlierRelease | undefined {
  const lastGood = secrets.findLastIndex(({ metadata }) => metadata.labels?.status === 'deployed');
  const records = secrets.slice(Math.max(lastGood, 0)).flatMap((secret) => decodeRelease(secret) ?? []);
  const status = records.at(-1)?.status;
  if (status === undefined || status === 'uninstalled') return undefined;
  return { ...name, status, secrets, objects: records.flatMap(({ manifest }) => objectsIn(manifest)) };
}

/** Where each object of the release is, by `objectKey`, and those whose API does not answer. */
export function locateObjects(
  { objects, namespace }: EarlierRelease,
  apis: ApiIndex,
): { targets: Map<string, Target>; unreachable: ObjectRef[] } {
  const targets = new Map<string, Target>();
  const unreachable: ObjectRef[] = [];
  for (const written of objects.map(refOf)) {
    const lookup = apis.lookupAnyVersion(written);
    if (lookup.status === 'unknown') unreachable.push(written);
    if (lookup.status !== 'served') continue;
    const ref = { ...written, namespace: lookup.resource.namespaced ? (written.namespace ?? namespace) : undefined };
    targets.set(objectKey(ref), targetOf(lookup.resource, ref));
  }
  return { targets, unreachable };
}
