import { posix } from 'node:path';
import { childOf, relativePath } from '@tenantry/catalog';
import { digestOf, type Json, type JsonObject, listAt, valueAt, writeYaml } from '@tenantry/model';
import { type Build, buildKustomization, KUSTOMIZATION_TYPE, unreadDocumentsIn } from '../kustomize.ts';
import { removeDocuments } from '../remove.ts';
import type { Source } from '../source.ts';
import { editYaml } from '../yaml-text.ts';
import { isDefinition, nameOf, normalized } from './definitions.ts';
import { inflatedCharts } from './inflated-charts.ts';
import { editedFields } from './kustomize-edits.ts';
import { pathAt } from './own-repository.ts';
import { type AppSource, type ArgoContext, homeOf, type Part, type Reading, withEnvironment } from './part.ts';

export async function readKustomization(context: ArgoContext, from: AppSource, written: string): Promise<Reading> {
  const { source } = context;
  const directory = await withOptions(context, from, written);
  const file = source.kustomizationIn(directory) ?? '';
  const { charts, rest } = (await inflatedCharts(context, from, directory)) ?? {};
  const trial = source.fork();
  if (rest) {
    const text = await textWith(source, file, rest);
    trial.write(file, text);
    context.later.push(() => source.write(file, text));
  }

  const isEmpty =
    rest &&
    !Object.keys({ ...((await trial.documents(file))[0]?.value as object) }).some((key) =>
      /^(?:resources|bases)$|enerator$/.test(key),
    );
  if (isEmpty) return { parts: charts ?? [], definitions: [] };
  const build = await buildKustomization({ ...context, source: trial }, directory);
  for (const error of await unreadDocumentsIn(source, build.files))
    context.findings.edit(from.origin, error, error.message);
  const seen =
    build.objects.length > 0 ? build : await buildWithoutRemotes({ ...context, source: trial }, directory, build);
  const definitions = seen.objects.filter(({ object }) => isDefinition(object));
  const objects = build.objects.flatMap(({ object }) => (isDefinition(object) ? [] : object));
  const isBuilt = build.objects.length > 0 || build.errors.length === 0;
  // `check` tells why one does not build.
  const part: Part = {
    suffix: charts ? 'manifests' : posix.basename(written),
    spec: { kustomize: directory },
    objects: isBuilt ? objects : undefined,
  };
  if (definitions.length > 0 && (objects.length > 0 || !isBuilt))
    context.later.push(() => removeDocuments(source, build.files, isDefinition));
  return { parts: [...(charts ?? []), ...(isBuilt && objects.length === 0 ? [] : [part])], definitions };
}

/**
 * The directory of a kustomization that has the source's options. Argo CD edits the file itself, which others may use
 * too. An overlay is written if it builds the same, and else an edited copy of the directory.
 */
async function withOptions(context: ArgoContext, from: AppSource, directory: string): Promise<string> {
  const { source } = context;
  const file = source.kustomizationIn(directory) ?? '';
  const options = withoutMissingComponents(source, directory, from.fields.kustomize);
  const expand = (text: string): string => withEnvironment(context, from, text);
  const fields = editedFields((await source.documents(file))[0]?.value, options, expand);
  if (Object.keys(fields).length === 0) return directory;

  const name = normalized(nameOf(from.application));
  const wanted = `${homeOf(source, 'overlays')}/${name}`;
  const overlayAt = (home: string): Record<string, string> => {
    const own = editedFields({}, options, expand);
    const components =
      own.components &&
      listAt(own, 'components').map((path) =>
        typeof path === 'string' ? relativePath(home, pathAt(directory, path)) : path,
      );
    return {
      'kustomization.yaml': writeYaml({
        ...KUSTOMIZATION_TYPE,
        resources: [relativePath(home, directory)],
        ...own,
        components,
      }),
    };
  };
  const [edited, overlaid, text] = [source.fork(), source.fork(), await textWith(source, file, fields)];
  edited.write(file, text);
  const builds = [
    await buildKustomization({ ...context, source: edited }, directory),
    await buildKustomization({ ...context, source: overlaid }, overlaid.addDirectory(wanted, overlayAt)),
  ];
  if (new Set(builds.map(printOf)).size === 1 && builds[0]?.errors.length === 0)
    return source.addDirectory(wanted, overlayAt);

  // Beside the original, its relative paths still hold.
  const copy = source.freePath(directory === '.' ? name : `${directory}-${name}`);
  const { tree } = source.layout;
  for (const each of source.filesIn(directory)) {
    const path = childOf(copy, relativePath(directory, each));
    if (each === file) source.write(path, text);
    else source.write(path, await tree.read(each), tree.files.get(each)?.type);
  }
  return copy;
}

/** Argo CD's own installation is often a URL beside the Applications, which are worth following without it. */
async function buildWithoutRemotes(context: ArgoContext, directory: string, failed: Build): Promise<Build> {
  const source = context.source.fork();
  for (const file of failed.files.filter((each) => source.kustomizationIn(posix.dirname(each)) === each)) {
    const value = (await source.documents(file))[0]?.value;
    const isHere = (entry: Json): boolean => {
      const path = pathAt(posix.dirname(file), typeof entry === 'string' ? entry : '');
      return source.has(path) || source.isDirectory(path);
    };
    const resources = listAt(value, 'resources');
    if (resources.every(isHere)) continue;
    // A patch that names no target fails without its object.
    const patches = listAt(value, 'patches').filter((patch) => valueAt(patch, 'target'));
    source.write(
      file,
      await textWith(source, file, { resources: resources.filter(isHere), patches, patchesStrategicMerge: null }),
    );
  }
  return buildKustomization({ ...context, source }, directory);
}

function withoutMissingComponents(source: Source, directory: string, options: Json | undefined): Json | undefined {
  if (valueAt(options, 'ignoreMissingComponents') !== true) return options;
  const components = listAt(options, 'components').filter(
    (path) => typeof path === 'string' && source.isDirectory(pathAt(directory, path)),
  );
  return { ...(options as JsonObject), components };
}

/** With its comments. A field that is null is removed. */
async function textWith(source: Source, file: string, fields: JsonObject): Promise<string> {
  const kept = editYaml((await source.text(file)) ?? '', (document) => {
    for (const key of Object.keys(fields)) document.delete(key);
  });
  const added = Object.entries(fields).filter(([, value]) => value !== null);
  return added.length > 0 ? `${kept.replace(/^\{\}\n$/, '')}${writeYaml(Object.fromEntries(added))}` : kept;
}

function printOf({ objects }: Build): string {
  return objects
    .map(({ object }) => digestOf(object))
    .sort()
    .join();
}
