import { posix } from 'node:path';
import { childOf } from '@tenantry/catalog';
import {
  isExactVersion,
  type JsonObject,
  type KubeObject,
  listAt,
  type SourceLocation,
  startOf,
  textAt,
  valueAt,
  type ValuePath,
  writeYaml,
  type YamlDocument,
} from '@tenantry/model';
import type { Origin } from '../findings.ts';
import { idOf } from '../model.ts';
import { chartAt, repoOf } from '../remote-chart.ts';
import { renderApplications } from '../render.ts';
import { GROUP, isDefinition, nameOf } from './definitions.ts';
import { valuesOf } from './helm-values.ts';
import { type AppSource, type ArgoContext, destinationNamespaceOf, type Part, type Reading, scalarAt } from './part.ts';

const DEFINES = /^\s*kind:\s*["']?(?:Application|ApplicationSet|AppProject)\b/m;

export async function readRemoteChart(context: ArgoContext, from: AppSource): Promise<Reading> {
  const { origin, at, fields } = from;
  const url = repoOf(context.findings, origin, [...at, 'repoURL'], textAt(fields, 'repoURL') ?? '');
  const version = scalarAt(fields, 'targetRevision') ?? '';
  // An OCI Helm repository has no scheme, and an OCI source names the chart in its URL.
  const repo = url.includes('://') ? url : `oci://${url}`;
  const chart = chartAt(fields.chart ? `${repo}/${scalarAt(fields, 'chart') ?? ''}` : repo, version);
  if (!isExactVersion(version) && !version.startsWith('sha256:'))
    context.findings.edit(
      origin,
      [...at, 'targetRevision'],
      `"${version}" is no exact version; write the one that runs, which "argocd app get" shows`,
    );
  reportOwnChart(context, origin, at, chart.name);
  return { parts: [await partOf(context, from, chart, chart.name)], definitions: [] };
}

/** For a remote chart, which may be one of Argo CD's own. */
export function reportOwnChart(
  { findings }: ArgoContext,
  origin: Origin,
  place: ValuePath | SourceLocation,
  name: string | undefined,
): void {
  if (name === 'argocd-apps')
    findings.edit(
      origin,
      place,
      'this chart makes Applications, and is not fetched; commit what "helm template" gives, and convert again',
    );
  if (name === 'argo-cd')
    findings.note(origin, place, 'this installs Argo CD itself; remove it once all else has moved');
}

export async function readLocalChart(context: ArgoContext, from: AppSource, directory: string): Promise<Reading> {
  const { origin, application } = from;
  const part = await partOf(context, from, directory, posix.basename(directory));
  for (const document of await context.source.documents(childOf(directory, 'Chart.yaml')))
    for (const [index, dependency] of listAt(document.value, 'dependencies').entries())
      reportOwnChart(context, origin, document.locate(['dependencies', index]), textAt(dependency, 'name'));
  const templates = await templatesOfDefinitions(context, directory);
  if (templates.size === 0) return { parts: [part], definitions: [] };

  const trial = { origin, name: 'trial', namespace: destinationNamespaceOf(application), spec: part.spec };
  const { units } = await renderApplications(context, { name: 'trial', applications: [trial], settings: {} });
  const { objects, errors = [] } = units.get(idOf(trial)) ?? {};
  if (!objects) {
    const cause = errors[0]?.message ?? 'it needs a chart from the network';
    context.findings.edit(origin, from.at, `its chart may make Applications, and does not render: ${cause}`);
    return { parts: [part], definitions: [] };
  }
  const [defined, others] = [objects.filter(isDefinition), objects.filter((object) => !isDefinition(object))];
  if (defined.length > 0)
    context.findings.note(origin, from.at, 'the Applications of a chart were converted as its values make them today');
  const patches = defined.length > 0 ? deletionsOf(defined) : undefined;
  return {
    parts: others.length > 0 ? [{ ...part, spec: { ...part.spec, patches }, objects: others }] : [],
    definitions: defined.map((object) => ({ object, document: documentOf(object, templates) })),
  };
}

async function partOf(
  context: ArgoContext,
  from: AppSource,
  chart: string | JsonObject,
  suffix: string,
): Promise<Part> {
  const { origin, application, at, fields } = from;
  const { helm } = fields;
  if ((textAt(helm, 'namespace') || destinationNamespaceOf(application)) !== destinationNamespaceOf(application))
    context.findings.edit(
      origin,
      [...at, 'helm', 'namespace'],
      "a chart is rendered for the Release's own namespace; see which of the two it needs",
    );
  const spec = {
    chart,
    releaseName: textAt(helm, 'releaseName') || nameOf(application),
    crds: valueAt(helm, 'skipCrds') === true ? 'skip' : undefined,
    ...(await valuesOf(context, from, typeof chart === 'string' ? chart : undefined)),
  };
  const own = textAt(origin.document.value, 'kind') === 'ApplicationSet' ? ['spec', 'template', ...at] : at;
  const comments = [
    { from: [...own, 'helm', 'valuesObject'], to: ['spec', 'values'] },
    { from: [...own, 'targetRevision'], to: ['spec', 'chart', 'version'] },
  ];
  return { suffix, spec, comments };
}

/** The text of each file that looks as if it gave a definition. */
async function templatesOfDefinitions({ source }: ArgoContext, directory: string): Promise<Map<string, string>> {
  const templates = new Map<string, string>();
  for (const file of source.filesIn(directory).filter((each) => /\.(?:ya?ml|tpl)$/.test(each))) {
    const text = (await source.text(file)) ?? '';
    if (text.includes(`${GROUP}/v1alpha1`) && DEFINES.test(text)) templates.set(file, text);
  }
  return templates;
}

/** Helm does not say which line gave an object, so this is the template that most likely did. */
function documentOf(object: KubeObject, templates: ReadonlyMap<string, string>): YamlDocument {
  const lines = (text: string): string[] => text.split(/\r\n?|\n/).map((line) => line.trimEnd().replace(/["']/g, ''));
  const ofKind = [...templates].filter(([, text]) => lines(text).includes(`kind: ${object.kind}`));
  const [file = ''] =
    ofKind.find(([, text]) => lines(text).includes(`  name: ${object.metadata.name}`)) ??
    ofKind.find(([, text]) => /^ {2}name: .*\{\{/m.test(text)) ??
    [...templates][0] ??
    [];
  const source = startOf(file);
  return { value: object, source, locate: () => source };
}

function deletionsOf(objects: readonly KubeObject[]): JsonObject[] {
  const secrets = { kind: 'Secret', labelSelector: 'argocd.argoproj.io/secret-type' };
  const patch = writeYaml({ $patch: 'delete', apiVersion: 'v1', kind: 'Any', metadata: { name: 'any' } });
  return [...new Set(objects.map(({ kind }) => kind))].map((kind) => ({
    target: kind === 'Secret' ? secrets : { group: GROUP, kind },
    patch,
  }));
}
