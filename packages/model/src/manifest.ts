import { type Diagnostic, errorAt } from './diagnostic.ts';
import { standInNameOf } from './hooks.ts';
import { isJsonObject, type Json, type JsonObject, listAt, textAt, valueAt } from './json.ts';
import { annotationProblems, identityProblem, isBase64, type Problem } from './manifest-checks.ts';
import { LAST_APPLIED } from './marks.ts';
import { isSecret, type KubeObject, type Manifest } from './object.ts';
import { encryptedTypeOf } from './sops.ts';
import type { YamlDocument } from './yaml/read.ts';

export const SERVER_METADATA: ReadonlySet<string> = new Set([
  'uid',
  'resourceVersion',
  'creationTimestamp',
  'deletionTimestamp',
  'deletionGracePeriodSeconds',
  'generation',
  'managedFields',
  'selfLink',
]);

/**
 * The objects of a document, without what the server owns. An object with errors is still returned, without its bad
 * values, unless it is unclear which object it is.
 */
export function manifestsOf(document: YamlDocument): { manifests: Manifest[]; diagnostics: Diagnostic[] } {
  const manifests: Manifest[] = [];
  const diagnostics: Diagnostic[] = [];
  for (const { value, source, locate } of objectDocumentsOf(document)) {
    const problems: Problem[] = [];
    const object = objectOf(value, problems);
    if (object) manifests.push({ object, source });
    for (const { path, code, message } of problems) diagnostics.push(errorAt(locate(path), code, message));
  }
  return { manifests, diagnostics };
}

/** One document for each thing that means to be an object: the items of a list, itself, or none. */
export function objectDocumentsOf(document: YamlDocument): YamlDocument[] {
  const { value } = document;
  const claimsType = isJsonObject(value) && (value.apiVersion !== undefined || value.kind !== undefined);
  // Passing over a bare list of objects would read as their removal.
  const bareList = listAt(value).some((item) => textAt(item, 'apiVersion') && textAt(item, 'kind'));
  return claimsType || bareList ? flatten(document) : [];
}

function flatten(document: YamlDocument): YamlDocument[] {
  const { value, locate } = document;
  const [apiVersion, kind] = [textAt(value, 'apiVersion'), textAt(value, 'kind')];
  const items = valueAt(value, 'items');
  const isList = kind === 'List' || (kind?.endsWith('List') && !valueAt(value, 'metadata', 'name'));
  if (!apiVersion || !kind || !isList || (items !== null && !Array.isArray(items))) return [document];
  const implied = kind === 'List' ? {} : { apiVersion, kind: kind.slice(0, -'List'.length) };
  return (items ?? []).flatMap((item, index) =>
    flatten({
      value: isJsonObject(item) ? { ...implied, ...item } : (item ?? ''),
      source: locate(['items', index]),
      locate: (path) => locate(['items', index, ...path]),
    }),
  );
}

function objectOf(value: Json, problems: Problem[]): KubeObject | undefined {
  if (!isJsonObject(value)) {
    const message = 'an object must be a map; put --- between objects, or make them the items of a List';
    problems.push({ path: [], code: 'invalid-manifest', message });
    return undefined;
  }
  const unclear = identityProblem(value);
  if (unclear) {
    problems.push(unclear);
    return undefined;
  }
  const { status, ...object } = value as KubeObject;
  const { labels, annotations, namespace, ...rest } = object.metadata;
  const metadata = Object.fromEntries(Object.entries(rest).filter(([key]) => !SERVER_METADATA.has(key)));
  metadata.name ??= standInNameOf(value);
  if (namespace) metadata.namespace = namespace;
  const keptLabels = textMapAt(value, ['metadata', 'labels'], problems);
  const { [LAST_APPLIED]: applied, ...keptAnnotations } = textMapAt(value, ['metadata', 'annotations'], problems);
  if (Object.keys(keptLabels).length > 0) metadata.labels = keptLabels;
  if (Object.keys(keptAnnotations).length > 0) metadata.annotations = keptAnnotations;
  problems.push(...annotationProblems(keptAnnotations, value));
  const result = { ...object, metadata } as KubeObject;
  return isSecret(result) ? withSecretValues(result, problems) : result;
}

function withSecretValues(secret: KubeObject, problems: Problem[]): KubeObject {
  const { data, stringData, ...result } = secret;
  if (data !== undefined && data !== null) {
    const encoded = textMapAt(secret, ['data'], problems);
    for (const [key, text] of Object.entries(encoded)) {
      if (isBase64(text) || encryptedTypeOf(text)) continue;
      const message = `${describeEntry(['data'], key)} is not base64; encode it, or move it to stringData`;
      problems.push({ path: ['data', key], code: 'invalid-secret', message });
    }
    result.data = encoded;
  }
  if (stringData !== undefined && stringData !== null) result.stringData = textMapAt(secret, ['stringData'], problems);
  return result;
}

/** A key without a value is empty text, as it is to the API server. Charts often render those. */
function textMapAt(object: JsonObject, path: string[], problems: Problem[]): Record<string, string> {
  const map = valueAt(object, ...path) ?? {};
  const code = path[0] === 'metadata' ? 'invalid-metadata' : 'invalid-secret';
  if (!isJsonObject(map)) {
    problems.push({ path, code, message: `${path.join('.')} must be a map of names to text` });
    return {};
  }
  const entries: [string, string][] = [];
  for (const [key, value] of Object.entries(map)) {
    if (value === null || typeof value === 'string') entries.push([key, value ?? '']);
    else problems.push({ path: [...path, key], code, message: `${describeEntry(path, key)} must be text; quote it` });
  }
  return Object.fromEntries(entries);
}

/** What is not a well-formed key may be a value that lacks the space after its colon. */
function describeEntry(path: string[], key: string): string {
  return /^[\w./-]+$/.test(key) ? `"${key}" in ${path.join('.')}` : `a value in ${path.join('.')}`;
}
