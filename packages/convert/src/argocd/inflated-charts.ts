import { isJsonObject, type Json, type JsonObject, listAt, readYaml, textAt, valueAt, writeYaml } from '@tenantry/model';
import { buildKustomization } from '../kustomize.ts';
import { unlessEmpty } from '../release-file.ts';
import { nameOf } from './definitions.ts';
import { pathAt } from './own-repository.ts';
import { type AppSource, type ArgoContext, type Part, scalarAt } from './part.ts';

/** Fields of a kustomization that do nothing to a chart's objects, or what a Release can do too. */
const HARMLESS = ['apiVersion', 'kind', 'metadata', 'namespace', 'resources', 'bases', 'patches', 'helmCharts', 'helmGlobals'];
const GENERATORS = ['configMapGenerator', 'secretGenerator'];
const CHART_FIELDS = [
  ...['name', 'repo', 'version', 'releaseName', 'namespace', 'includeCRDs', 'skipTests', 'apiVersions', 'kubeVersion'],
  ...['valuesFile', 'valuesInline', 'additionalValuesFiles', 'debug'],
];

/**
 * A Release for each of a kustomization's `helmCharts`, and the fields that then change in the kustomization. Undefined
 * if it has none.
 */
export async function inflatedCharts(context: ArgoContext, { origin }: AppSource, directory: string): Promise<{ charts: Part[]; rest: JsonObject } | undefined> {
  const { source, findings } = context;
  const file = source.kustomizationIn(directory) ?? '';
  const [document] = await source.documents(file);
  const kustomization = document?.value;
  if (!document || !isJsonObject(kustomization) || listAt(kustomization, 'helmCharts').length === 0) return undefined;

  for (const key of Object.keys(kustomization).filter((each) => actsOnCharts(kustomization, each)))
    findings.edit(origin, document.locate([key]), `${key} no longer reaches the chart's objects; if it must, say the same in the chart's values or the Release's patches`);

  const trial = source.fork();
  trial.write(file, writeYaml({ ...kustomization, helmCharts: undefined, helmGlobals: undefined, patches: undefined }));
  const own = (await buildKustomization({ ...context, source: trial }, directory)).objects.map(({ object }) => object);
  const [kept, patches]: [Json[], Json[]] = [[], []];
  for (const entry of listAt(kustomization, 'patches')) {
    const patch = textAt(entry, 'patch') ?? (await source.text(pathAt(directory, textAt(entry, 'path') ?? ''))) ?? '';
    const [target, options] = [valueAt(entry, 'target'), valueAt(entry, 'options')];
    const named = readYaml(patch, { file, duplicateKeys: 'last-wins' }).documents.map(({ value }) => value);
    const targets = isJsonObject(target) ? [{ target, patch }] : named.map((value) => ({ target: { kind: textAt(value, 'kind'), name: nameOf(value) }, patch: writeYaml(value) }));
    const isOwn = (each: { target: JsonObject }): boolean => own.some(({ kind, metadata }) => kind === each.target.kind && metadata.name === each.target.name);
    if (target || targets.every(isOwn)) kept.push(entry);
    else kept.push(...targets.filter(isOwn));
    // The chart's objects may name no namespace yet.
    patches.push(...targets.filter((each) => !isOwn(each)).map((each) => ({ ...each, target: { ...each.target, namespace: undefined }, options })));
  }

  const charts = listAt(kustomization, 'helmCharts').map((entry, index): Part => {
    for (const key of Object.keys(isJsonObject(entry) ? entry : {}).filter((each) => !CHART_FIELDS.includes(each)))
      findings.edit(origin, document.locate(['helmCharts', index, key]), `${key} has no equivalent, and was left out`);
    const [name = '', repo] = [textAt(entry, 'name'), textAt(entry, 'repo')];
    const namespaces = [textAt(kustomization, 'namespace'), textAt(entry, 'namespace')].filter(Boolean);
    if (new Set(namespaces).size > 1)
      findings.edit(origin, document.locate(['helmCharts', index, 'namespace']), 'the chart and the kustomization name different namespaces; see which it needs');
    const home = pathAt(directory, textAt(kustomization, 'helmGlobals', 'chartHome') ?? 'charts');
    const paths = (files: Json[]): string[] => files.flatMap((path) => (typeof path === 'string' ? pathAt(directory, path) : []));
    const [inline, additional] = [valueAt(entry, 'valuesInline'), paths(listAt(entry, 'additionalValuesFiles'))];
    if (inline && additional.length > 0)
      findings.edit(origin, document.locate(['helmCharts', index, 'valuesInline']), 'these values now win over the additional files; move those that must not');
    const spec = {
      chart: repo === undefined ? `${home}/${name}` : { repo: repo.replace(/\/+$/, ''), name, version: scalarAt(entry, 'version') },
      releaseName: textAt(entry, 'releaseName') ?? 'release-name',
      crds: valueAt(entry, 'includeCRDs') === true ? undefined : 'skip',
      valuesFiles: unlessEmpty([...paths([valueAt(entry, 'valuesFile') ?? null]), ...additional]),
      values: inline,
      patches: unlessEmpty(patches),
    };
    return { suffix: name, namespace: namespaces[0], spec };
  });
  findings.note(origin, document.locate(['helmCharts']), "each of a kustomization's helmCharts became a Release of its own");
  const hasSamePatches = listAt(kustomization, 'patches').every((entry) => kept.includes(entry));
  return { charts, rest: { helmCharts: null, helmGlobals: null, ...(!hasSamePatches && { patches: unlessEmpty(kept) ?? null }) } };
}

/** A generator does if its names get a hash, which kustomize also writes into the objects that use them. */
function actsOnCharts(kustomization: JsonObject, key: string): boolean {
  if (!GENERATORS.includes(key)) return !HARMLESS.includes(key) && key !== 'generatorOptions';
  const isPlain = (options: Json | undefined): boolean => valueAt(options, 'disableNameSuffixHash') === true;
  return !isPlain(kustomization.generatorOptions) && !listAt(kustomization, key).every((each) => isPlain(valueAt(each, 'options')));
}
