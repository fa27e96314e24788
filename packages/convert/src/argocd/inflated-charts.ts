import { isJsonObject, type Json, type JsonObject, listAt, textAt, valueAt } from '@tenantry/model';
import { unlessEmpty } from '../release-file.ts';
import { repoOf } from '../remote-chart.ts';
import { reportOwnChart } from './chart.ts';
import { chartPatchesOf } from './chart-patches.ts';
import { pathAt } from './own-repository.ts';
import { type AppSource, type ArgoContext, type Part, scalarAt } from './part.ts';

const CHART_FIELDS = [
  ...['name', 'repo', 'version', 'releaseName', 'namespace', 'includeCRDs', 'skipTests', 'apiVersions', 'kubeVersion'],
  ...['valuesFile', 'valuesInline', 'additionalValuesFiles', 'debug'],
];

/**
 * A Release for each of a kustomization's `helmCharts`, and the fields that then change in the kustomization. Undefined
 * if it has none.
 */
export async function inflatedCharts(
  context: ArgoContext,
  { origin }: AppSource,
  directory: string,
): Promise<{ charts: Part[]; rest: JsonObject } | undefined> {
  const { source, findings } = context;
  const file = source.kustomizationIn(directory) ?? '';
  const [document] = await source.documents(file);
  const kustomization = document?.value;
  if (!document || !isJsonObject(kustomization) || listAt(kustomization, 'helmCharts').length === 0) return undefined;

  const { patches, kept } = await chartPatchesOf(context, origin, directory, document);
  const charts = listAt(kustomization, 'helmCharts').map((entry, index): Part => {
    const at = ['helmCharts', index];
    for (const key of Object.keys(isJsonObject(entry) ? entry : {}).filter((each) => !CHART_FIELDS.includes(each)))
      findings.edit(origin, document.locate([...at, key]), `${key} has no equivalent, and was left out`);
    const [name = '', repo] = [textAt(entry, 'name'), textAt(entry, 'repo')];
    const namespaces = [textAt(kustomization, 'namespace'), textAt(entry, 'namespace')].filter(Boolean);
    if (new Set(namespaces).size > 1)
      findings.edit(
        origin,
        document.locate([...at, 'namespace']),
        'the chart and the kustomization name different namespaces; see which it needs',
      );
    const home = pathAt(directory, textAt(kustomization, 'helmGlobals', 'chartHome') ?? 'charts');
    const paths = (files: Json[]): string[] =>
      files.flatMap((path) => (typeof path === 'string' ? pathAt(directory, path) : []));
    const [inline, additional] = [valueAt(entry, 'valuesInline'), paths(listAt(entry, 'additionalValuesFiles'))];
    if (inline && additional.length > 0)
      findings.edit(
        origin,
        document.locate([...at, 'valuesInline']),
        'these values now win over the additional files; move those that must not',
      );
    if (repo !== undefined) reportOwnChart(context, origin, document.locate(at), name);
    const spec = {
      chart:
        repo === undefined
          ? `${home}/${name}`
          : {
              repo: repoOf(findings, origin, document.locate([...at, 'repo']), repo),
              name,
              version: scalarAt(entry, 'version'),
            },
      releaseName: textAt(entry, 'releaseName') ?? 'release-name',
      crds: valueAt(entry, 'includeCRDs') === true ? undefined : 'skip',
      valuesFiles: unlessEmpty([...paths([valueAt(entry, 'valuesFile') ?? null]), ...additional]),
      values: inline,
      patches: unlessEmpty(patches),
    };
    const comments = [
      { in: document.source, from: [...at, 'valuesInline'], to: ['spec', 'values'] },
      { in: document.source, from: at, to: ['spec', 'chart'] },
    ];
    return { suffix: name, namespace: namespaces[0], spec, comments };
  });
  findings.note(
    origin,
    document.locate(['helmCharts']),
    "each of a kustomization's helmCharts became a Release of its own",
  );
  const hasSamePatches = listAt(kustomization, 'patches').every((entry) => kept.includes(entry));
  return {
    charts,
    rest: { helmCharts: null, helmGlobals: null, ...(!hasSamePatches && { patches: unlessEmpty(kept) ?? null }) },
  };
}
