import {
  isError,
  isJsonObject,
  type Json,
  type JsonObject,
  listAt,
  readYaml,
  stringifyJson,
  textAt,
  valueAt,
  type YamlDocument,
} from '@tenantry/model';
import { merge } from '@tenantry/render';
import { accountFor } from '../fields.ts';
import type { KnownCluster } from './clusters.ts';
import { type Found, nameOf } from './definitions.ts';
import { SET_FIELDS } from './fields.ts';
import { parametersOf, type SetContext, typeOf } from './generators.ts';
import type { ArgoContext } from './part.ts';
import { fillByHelm, fillPlain, SetRefusal } from './templates.ts';

/** An Application that a set makes, and what of the set must be settled before it is applied. */
export interface Generated extends Found {
  faults: string[];
}

/** The Applications that a set makes of today's files. */
export async function expandSet(
  argo: ArgoContext,
  { object, document }: Found,
  clusters: readonly KnownCluster[],
): Promise<Generated[]> {
  const { findings } = argo;
  const { spec } = object;
  const set = findings.define('ApplicationSet', nameOf(object), document);
  accountFor(findings, set, ['spec'], spec, SET_FIELDS);
  const isGo = valueAt(spec, 'goTemplate') === true;
  const context = { ...argo, set, clusters, isGo, outer: {}, fill: isGo ? fillByHelm(argo, set) : fillPlain };
  const ofSet = findings.editsOf(set).map(({ message }) => `its set: ${message}`);
  const ofTemplate: YamlDocument = { ...document, locate: (path) => document.locate(['spec', 'template', ...path]) };

  const generated: Generated[] = [];
  for (const [index, entry] of listAt(spec, 'generators').entries()) {
    const at = ['spec', 'generators', index];
    try {
      for (const application of await applicationsOf(context, spec, entry, await parametersOf(context, entry, at)))
        generated.push({ object: application, document: ofTemplate, faults: [...ofSet, ...gapsIn(application, isGo)] });
    } catch (error) {
      if (!(error instanceof SetRefusal)) throw error;
      findings.edit(set, at, error.message);
    }
  }
  if (generated.length === 0 && findings.editsOf(set).length === 0)
    findings.note(set, ['spec', 'generators'], 'it makes no Application today');
  return generated;
}

async function applicationsOf(
  { fill }: SetContext,
  spec: Json | undefined,
  entry: Json,
  parameters: readonly JsonObject[],
): Promise<JsonObject[]> {
  const mapOf = (value: Json | undefined): JsonObject => (isJsonObject(value) ? withoutEmptyTexts(value) : {});
  const template = merge(mapOf(valueAt(spec, 'template')), mapOf(valueAt(entry, typeOf(entry), 'template')));
  const filled = await fill({ template, patch: textAt(spec, 'templatePatch') ?? '' }, parameters);
  const keepsObjects = valueAt(spec, 'syncPolicy', 'preserveResourcesOnDeletion') === true;
  const base = { metadata: { finalizers: keepsObjects ? [] : ['resources-finalizer.argocd.argoproj.io'] } };
  return filled.map(({ template: application, patch }) => {
    const { documents, diagnostics } = readYaml(patch, { file: 'templatePatch', duplicateKeys: 'last-wins' });
    if (diagnostics.some(isError)) throw new SetRefusal('its templatePatch gives no YAML');
    // A patch cannot change the project.
    const project = { spec: { project: valueAt(application, 'spec', 'project') } };
    const changes = documents[0]?.value;
    return [application, isJsonObject(changes) ? changes : {}, project].reduce(merge, base);
  });
}

/** A generator's template must name fields that it does not mean to set. Values are left as they are. */
function withoutEmptyTexts(map: JsonObject): JsonObject {
  const entries = Object.entries(map).filter(([, value]) => value !== '');
  const isStructure = (key: string): boolean => ['metadata', 'spec', 'source', 'destination'].includes(key);
  return Object.fromEntries(
    entries.map(([key, value]) => [key, isStructure(key) && isJsonObject(value) ? withoutEmptyTexts(value) : value]),
  );
}

/** In values, braces may be meant for the chart. */
function gapsIn(application: JsonObject, isGo: boolean): string[] {
  const sources = [valueAt(application, 'spec', 'source'), ...listAt(application, 'spec', 'sources')];
  const places = sources.flatMap((source) => ['repoURL', 'path', 'targetRevision'].map((key) => textAt(source, key)));
  const hasGap = isGo
    ? stringifyJson(application).includes('<no value>')
    : stringifyJson([nameOf(application), valueAt(application, 'spec', 'destination'), places]).includes('{{');
  return hasGap ? ['its template uses a parameter that the generator does not give'] : [];
}
