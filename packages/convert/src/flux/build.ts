import { childOf, relativePath } from '@tenantry/catalog';
import {
  type Diagnostic,
  errorAt,
  isError,
  objectDocumentsOf,
  groupBy,
  isJsonObject,
  type Json,
  type JsonObject,
  listAt,
  manifestsOf,
  mapAt,
  stringifyJson,
  textAt,
  valueAt,
} from '@tenantry/model';
import { type Build, buildKustomization, graphOf, unreadDocumentsIn } from '../kustomize.ts';
import type { Context } from '../model.ts';
import { pathFrom, unlessEmpty } from '../release-file.ts';
import type { Source } from '../source.ts';
import { type Definition, specAt, type Sync } from './objects.ts';
import type { Remote } from './references.ts';

type Plan = Pick<Sync, 'definition' | 'directory' | 'scanned' | 'components'>;

/** The patches of a Kustomization or a post-renderer, those in the forms of older APIs included. */
export function patchesIn(spec: Json | undefined): Json[] {
  return [
    ...listAt(spec, 'patchesStrategicMerge').map((patch) => ({ patch: stringifyJson(patch) })),
    ...listAt(spec, 'patches'),
    ...listAt(spec, 'patchesJson6902').map((entry) => ({
      target: valueAt(entry, 'target'),
      patch: stringifyJson(valueAt(entry, 'patch')),
    })),
  ];
}

/** What a Kustomization's spec adds to its directory's kustomization, for a kustomization in `directory`. */
export function additionsOf({ definition, components }: Plan, directory: string): JsonObject {
  return {
    namespace: textAt(specAt(definition, 'targetNamespace')) || undefined,
    namePrefix: specAt(definition, 'namePrefix'),
    nameSuffix: specAt(definition, 'nameSuffix'),
    components: unlessEmpty(components.map((component) => pathFrom(directory, component))),
    images: unlessEmpty(listAt(specAt(definition, 'images'))),
    patches: unlessEmpty(patchesIn(specAt(definition))),
  };
}

/** Builds as kustomize-controller does, which writes the spec into the directory's own kustomization. */
export async function buildAsFlux(context: Context, plan: Plan, remotes: readonly Remote[]): Promise<Build> {
  const { directory, scanned } = plan;
  const errors = await errorsAsWritten(context.source, plan);
  if (errors.length > 0) return { objects: [], files: [], errors };
  const source = context.source.fork();
  for (const [file, own] of groupBy(remotes, ({ at }) => at.file)) {
    const kustomization = { ...((await source.documents(file))[0]?.value as JsonObject) };
    for (const list of new Set(own.map(({ path }) => String(path[0])))) {
      const isLocal = (_: Json, index: number): boolean =>
        !own.some(({ path }) => path[0] === list && path[1] === index);
      kustomization[list] = listAt(kustomization, list).filter(isLocal);
    }
    source.write(file, stringifyJson({ ...kustomization, buildMetadata: ['originAnnotations'] }));
  }

  const file = source.kustomizationIn(directory) ?? childOf(directory, 'kustomization.yaml');
  const resources = scanned?.map((path) => relativePath(directory, path));
  const own = resources ? { resources } : ((await source.documents(file))[0]?.value ?? {});
  if (isJsonObject(own)) {
    const images = mergedImages(context, plan.definition, listAt(own, 'images'));
    source.write(file, stringifyJson({ ...merged(own, additionsOf(plan, directory)), images: unlessEmpty(images) }));
  }
  const build = await buildKustomization({ ...context, source }, directory);
  const located =
    build.errors.length > 0
      ? await manifestErrorsIn(source, scanned ?? [])
      : await unreadDocumentsIn(source, build.files);
  return located.length > 0 ? { ...build, errors: located } : build;
}

/** Those that have a line in the user's files, which the build of a rewritten kustomization could not tell. */
async function errorsAsWritten(source: Source, { directory, scanned }: Plan): Promise<Diagnostic[]> {
  const errors: Diagnostic[] = [];
  for (const path of scanned ?? [directory]) {
    if (!source.has(path)) {
      errors.push(...(await graphOf(source, path)).errors.filter(({ code }) => code !== 'kustomize-remote'));
      continue;
    }
    const { documents, diagnostics } = await source.yaml(path);
    const others = documents.filter(
      (document) => objectDocumentsOf(document).length === 0 && !valueAt(document.value, 'kind'),
    );
    const message = 'this is no Kubernetes object, and Flux reads every YAML file here; list it in .sourceignore';
    errors.push(
      ...diagnostics.filter(isError),
      ...others.map((other) => errorAt(other.source, 'invalid-manifest', message)),
    );
  }
  return errors;
}

/** Kustomize does not say in which file an object lacks its kind or name. */
async function manifestErrorsIn(source: Source, files: readonly string[]): Promise<Diagnostic[]> {
  const errors: Diagnostic[] = [];
  for (const file of files)
    for (const { manifests, diagnostics } of (await source.documents(file)).map(manifestsOf))
      if (manifests.length === 0) errors.push(...diagnostics);
  return errors;
}

function merged(own: JsonObject, additions: JsonObject): JsonObject {
  const result = { ...own };
  for (const [key, value] of Object.entries(additions)) {
    if (value !== undefined) result[key] = Array.isArray(value) ? [...listAt(own, key), ...value] : value;
  }
  return result;
}

/** A tag and a digest are replaced together. */
function mergedImages({ findings }: Context, definition: Definition, own: readonly Json[]): Json[] {
  const images = [...own];
  for (const [index, added] of listAt(specAt(definition, 'images')).entries()) {
    const at = images.findIndex((each) => textAt(each, 'name') === textAt(added, 'name'));
    const replaces = (...keys: string[]): boolean => keys.some((key) => valueAt(added, key));
    const kept = [
      ...(replaces('newName') ? [] : ['newName']),
      ...(replaces('newTag', 'digest') ? [] : ['newTag', 'digest']),
    ]
      .map((key) => [key, valueAt(images[at], key)] as const)
      .filter(([, value]) => value);
    images[at < 0 ? images.length : at] = { ...mapAt(added), ...Object.fromEntries(kept) };
    if (kept.length > 0)
      findings.edit(
        definition.origin,
        ['spec', 'images', index],
        "it keeps a part of the kustomization's entry for this image, which kustomize-controller before 1.9.4 dropped; see which image runs",
      );
  }
  return images;
}
