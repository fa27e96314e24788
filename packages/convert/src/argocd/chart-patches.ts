import {
  isJsonObject,
  type Json,
  type JsonObject,
  listAt,
  readYaml,
  textAt,
  valueAt,
  writeYaml,
  type YamlDocument,
} from '@tenantry/model';
import type { Origin } from '../findings.ts';
import { buildKustomization } from '../kustomize.ts';
import type { Context } from '../model.ts';
import { metadataPatch } from '../patches.ts';
import type { Source } from '../source.ts';
import { nameOf } from './definitions.ts';
import { pathAt } from './own-repository.ts';

/** Fields that do nothing to a chart's objects, or what a Release can do too. */
const OF_COMPONENT = ['apiVersion', 'kind', 'metadata', 'resources', 'patches'];
const HARMLESS = [
  ...OF_COMPONENT,
  'namespace',
  'bases',
  'helmCharts',
  'helmGlobals',
  'generatorOptions',
  'commonAnnotations',
];

/**
 * What a kustomization does to the objects of its `helmCharts`, as a Release's patches. `kept` are its own patches,
 * less those that would fail for want of these objects. The charts are not fetched, so any other target may be theirs.
 */
export async function chartPatchesOf(
  context: Context,
  origin: Origin,
  directory: string,
  document: YamlDocument,
): Promise<{ patches: Json[]; kept: Json[] }> {
  const { source, findings } = context;
  const kustomization = isJsonObject(document.value) ? document.value : {};
  const components = await componentsOf(source, directory, kustomization);
  for (const key of Object.keys(kustomization).filter((each) =>
    each === 'components' ? !components : isLost(kustomization, each),
  ))
    findings.edit(
      origin,
      document.locate([key]),
      `the chart's objects no longer get these ${key}; if they must, say the same in the chart's values or the Release's patches`,
    );

  const trial = source.fork();
  trial.write(
    document.source.file,
    writeYaml({ ...kustomization, helmCharts: undefined, helmGlobals: undefined, patches: undefined }),
  );
  const own = (await buildKustomization({ ...context, source: trial }, directory)).objects.map(({ object }) => object);
  const isOwn = ({ target }: JsonObject): boolean =>
    own.some(({ kind, metadata }) => kind === textAt(target, 'kind') && metadata.name === textAt(target, 'name'));

  const [kept, all]: [Json[], JsonObject[]] = [[], []];
  for (const component of components ?? [])
    for (const entry of listAt(component.value, 'patches'))
      all.push(...(await inlined(source, component.directory, entry)));
  for (const entry of listAt(kustomization, 'patches')) {
    const patches = await inlined(source, directory, entry);
    kept.push(...(valueAt(entry, 'target') || patches.every(isOwn) ? [entry] : patches.filter(isOwn)));
    all.push(...patches);
  }
  return { kept, patches: [...all.filter((patch) => !isOwn(patch)), ...metadataPatchesOf(kustomization)] };
}

/** With its text and a target. That names no namespace, as a chart's objects may have none yet. */
async function inlined(source: Source, directory: string, entry: Json): Promise<JsonObject[]> {
  const patch = textAt(entry, 'patch') ?? (await source.text(pathAt(directory, textAt(entry, 'path') ?? ''))) ?? '';
  const [target, options] = [valueAt(entry, 'target'), valueAt(entry, 'options')];
  if (isJsonObject(target)) return [{ target: { ...target, namespace: undefined }, patch, options }];
  const { documents } = readYaml(patch, { file: 'patch', duplicateKeys: 'last-wins' });
  return documents.map(({ value }) => ({
    target: { kind: textAt(value, 'kind'), name: nameOf(value) },
    patch: documents.length === 1 ? patch : writeYaml(value),
    options,
  }));
}

/** Undefined if one does more than add objects and patch targets. */
async function componentsOf(
  source: Source,
  directory: string,
  kustomization: Json,
): Promise<{ directory: string; value: Json }[] | undefined> {
  const components = [];
  for (const path of listAt(kustomization, 'components')) {
    const home = pathAt(directory, typeof path === 'string' ? path : '');
    const value = (await source.documents(source.kustomizationIn(home) ?? ''))[0]?.value;
    if (!isJsonObject(value) || Object.keys(value).some((key) => !OF_COMPONENT.includes(key))) return undefined;
    components.push({ directory: home, value });
  }
  return components;
}

/** Kustomize puts its common annotations on pod templates too, so without them the pods would restart. */
function metadataPatchesOf(kustomization: JsonObject): JsonObject[] {
  const labels = listAt(kustomization, 'labels').map((entry) => metadataPatch({ labels: valueAt(entry, 'pairs') }));
  const { commonAnnotations: annotations } = kustomization;
  if (!annotations) return labels;
  const template = { metadata: { annotations } };
  const specPatch = (kind: string, spec: JsonObject): JsonObject => ({
    target: { kind },
    patch: writeYaml({ apiVersion: 'v1', kind: 'Any', metadata: { name: 'any' }, spec }),
  });
  return [
    ...labels,
    metadataPatch({ annotations }),
    specPatch('Deployment|StatefulSet|DaemonSet|ReplicaSet|Job', { template }),
    specPatch('CronJob', { jobTemplate: { ...template, spec: { template } } }),
  ];
}

function isLost(kustomization: JsonObject, key: string): boolean {
  const entries = listAt(kustomization, key);
  if (key === 'labels')
    return entries.some((entry) =>
      ['includeSelectors', 'includeTemplates', 'fields'].some((each) => valueAt(entry, each)),
    );
  if (!key.endsWith('Generator')) return !HARMLESS.includes(key);
  // Kustomize writes the hash of a generated name into the objects that use it.
  const isPlain = (options: Json | undefined): boolean => valueAt(options, 'disableNameSuffixHash') === true;
  return !isPlain(kustomization.generatorOptions) && !entries.every((each) => isPlain(valueAt(each, 'options')));
}
