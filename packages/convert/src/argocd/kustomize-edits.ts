import { type Json, type JsonObject, listAt, mapAt, textAt, valueAt } from '@tenantry/model';
import { unlessEmpty } from '../release-file.ts';
import { scalarAt } from './part.ts';

/** The fields of a kustomization that Argo CD's `kustomize edit` commands change, as they then are. */
export function editedFields(
  kustomization: Json | undefined,
  options: Json | undefined,
  expand: (text: string) => string,
): JsonObject {
  const has = (key: string): boolean => unlessEmpty({ ...(valueAt(options, key) as object) }) !== undefined;
  const appended = (key: string, items: Json[]): Json | undefined =>
    items.length > 0 ? [...listAt(kustomization, key), ...items] : undefined;
  const joined = (key: string, map: JsonObject): JsonObject => ({ ...mapAt(kustomization, key), ...map });
  const byName = (key: string, items: JsonObject[]): Json | undefined =>
    items.length > 0
      ? [...new Map([...listAt(kustomization, key), ...items].map((item) => [textAt(item, 'name'), item])).values()]
      : undefined;

  const labels = textsOf(mapAt(options, 'commonLabels'), expand);
  const annotations = textsOf(
    mapAt(options, 'commonAnnotations'),
    valueAt(options, 'commonAnnotationsEnvsubst') === true ? expand : String,
  );
  const sparesSelectors = valueAt(options, 'labelWithoutSelector') === true;
  const includeTemplates = valueAt(options, 'labelIncludeTemplates') === true || undefined;
  const fields = {
    namespace: textAt(options, 'namespace') || undefined,
    namePrefix: textAt(options, 'namePrefix') || undefined,
    nameSuffix: textAt(options, 'nameSuffix') || undefined,
    commonLabels: has('commonLabels') && !sparesSelectors ? joined('commonLabels', labels) : undefined,
    labels:
      has('commonLabels') && sparesSelectors ? appended('labels', [{ pairs: labels, includeTemplates }]) : undefined,
    commonAnnotations: has('commonAnnotations') ? joined('commonAnnotations', annotations) : undefined,
    images: byName(
      'images',
      listAt(options, 'images').map((image) => imageOf(expand(scalarAt(image) ?? ''), listAt(kustomization, 'images'))),
    ),
    replicas: byName(
      'replicas',
      listAt(options, 'replicas').map((each) => ({
        name: textAt(each, 'name'),
        count: Number(scalarAt(each, 'count')),
      })),
    ),
    components: appended(
      'components',
      listAt(options, 'components').filter((each) => !listAt(kustomization, 'components').includes(each)),
    ),
    patches: appended('patches', listAt(options, 'patches')),
  };
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));
}

/** `name=other:tag@digest`, in which a `*` keeps what the kustomization says. */
function imageOf(text: string, existing: readonly Json[]): JsonObject {
  const [, old, image = '', tag, digest] = /^(?:([^=]*)=)?(.*?)(?::([^:/@]+))?(?:@(.*))?$/s.exec(text) ?? [];
  const name = old ?? image;
  const before = existing.find((each) => textAt(each, 'name') === name);
  const kept = (key: string, value: string | undefined): Json | undefined =>
    value === '*' ? valueAt(before, key) : value;
  return {
    name,
    newName: kept('newName', old === undefined ? undefined : image),
    newTag: kept('newTag', tag),
    digest: kept('digest', digest),
  };
}

function textsOf(map: JsonObject, expand: (text: string) => string): JsonObject {
  return Object.fromEntries(Object.keys(map).map((key) => [key, expand(scalarAt(map, key) ?? '')]));
}
