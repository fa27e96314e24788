import { childOf } from '@tenantry/catalog';
import { isJsonObject, type Json, type JsonObject, listAt, textAt, valueAt } from '@tenantry/model';
import { merge } from '@tenantry/render';
import { accountFor } from '../fields.ts';
import type { Origin } from '../findings.ts';
import { otherRepository } from '../other-repository.ts';
import { readLocalChart, readRemoteChart } from './chart.ts';
import { nameOf } from './definitions.ts';
import { readDirectory } from './directory.ts';
import { SOURCE_FIELDS } from './fields.ts';
import { readKustomization } from './kustomization.ts';
import { pathAt } from './own-repository.ts';
import { type AppSource, type ArgoContext, NOTHING, type Reading, scalarAt } from './part.ts';

/** With `sources`, Argo CD ignores `source`. */
export function sourcesOf(origin: Origin, application: JsonObject): AppSource[] {
  const several = listAt(application, 'spec', 'sources').map((fields, index) => ({
    fields,
    at: ['spec', 'sources', index],
  }));
  const all =
    several.length > 0 ? several : [{ fields: valueAt(application, 'spec', 'source'), at: ['spec', 'source'] }];
  return all.flatMap(({ fields, at }) => (isJsonObject(fields) ? { origin, application, at, fields } : []));
}

export async function readSource(context: ArgoContext, from: AppSource): Promise<Reading> {
  const { findings, own, source } = context;
  const { origin, at, fields } = from;
  const [url, written] = [textAt(fields, 'repoURL') ?? '', scalarAt(fields, 'path')];
  if (fields.chart || (url.startsWith('oci://') && fields.helm)) return readRemoteChart(context, from);
  if (fields.ref && !written) return NOTHING;
  const path = pathAt('.', written ?? '.');
  if (url.startsWith('oci://')) {
    findings.edit(
      origin,
      [...at, 'repoURL'],
      'an OCI artifact was not converted; if it is a chart, give the source "helm: {}", and else commit its files',
    );
    return NOTHING;
  }
  if (!own.is(url, [path])) {
    otherRepository(findings, origin, [...at, 'repoURL']);
    return NOTHING;
  }
  own.use(origin, [...at, 'targetRevision'], url, scalarAt(fields, 'targetRevision'));
  const place = await source.layout.resolve('.', path);
  if (place.type === 'directory') return readPath(context, from, place.path);
  findings.edit(origin, [...at, 'path'], `${path} is no directory of this repository, so nothing was converted`);
  return NOTHING;
}

/** The source's own settings choose the tool, and else the directory's files do: a kustomization before a chart. */
export async function readPath(context: ArgoContext, written: AppSource, directory: string): Promise<Reading> {
  const { source } = context;
  const from = await withOverrideFiles(context, written, directory);
  const { plugin, helm, kustomize, directory: plain } = from.fields;
  if (plugin) return NOTHING;
  const [isChart, isKustomization] = [source.has(childOf(directory, 'Chart.yaml')), source.kustomizationIn(directory)];
  if (isChart && isSet(helm)) return readLocalChart(context, from, directory);
  if (isKustomization && (isSet(kustomize) || !isSet(plain))) return readKustomization(context, from, directory);
  if (isChart && !isSet(plain)) return readLocalChart(context, from, directory);
  return readDirectory(context, from, directory);
}

/** Argo CD drops a tool's settings if all of them are empty. */
function isSet(value: Json | undefined): boolean {
  return value && typeof value === 'object' ? Object.values(value).some(isSet) : Boolean(value);
}

/** Argo CD Image Updater, for one, writes its choices into these. */
async function withOverrideFiles(
  { source, findings }: ArgoContext,
  from: AppSource,
  directory: string,
): Promise<AppSource> {
  let { fields } = from;
  for (const name of ['.argocd-source.yaml', `.argocd-source-${nameOf(from.application)}.yaml`]) {
    const [document] = await source.documents(childOf(directory, name));
    if (!isJsonObject(document?.value)) continue;
    accountFor(findings, from.origin, from.at, document.value, SOURCE_FIELDS);
    findings.note(
      from.origin,
      document.source,
      'these overrides were written into the Release, and the file is no longer read',
    );
    fields = merge(fields, document.value);
  }
  return { ...from, fields };
}
