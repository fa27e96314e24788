import { listAt, textAt, valueAt } from './json.ts';
import type { KubeObject, TypeRef } from './object.ts';

/** The kind that a CRD defines, in the form of `groupKindOf`. */
export function kindDefinedBy(crd: KubeObject): string {
  return `${textAt(crd, 'spec', 'names', 'kind') ?? ''}.${textAt(crd, 'spec', 'group') ?? ''}`;
}

export function typesServedBy(crd: KubeObject): TypeRef[] {
  const [group, kind] = [textAt(crd, 'spec', 'group') ?? '', textAt(crd, 'spec', 'names', 'kind') ?? ''];
  return listAt(crd, 'spec', 'versions')
    .filter((version) => valueAt(version, 'served') === true)
    .map((version) => ({ apiVersion: `${group}/${textAt(version, 'name') ?? ''}`, kind }));
}

/** What a CRD adds to Helm's `.Capabilities.APIVersions`. */
export function apiVersionsOf(crd: KubeObject): string[] {
  return typesServedBy(crd).flatMap(({ apiVersion, kind }) => [apiVersion, `${apiVersion}/${kind}`]);
}
