import {
  convert,
  type Definition,
  definitionsIn,
  type DefinitionType,
  distinct,
  type Draft,
  type FoundFile,
  head,
  isDnsName,
  objectName,
  OWN_VERSION,
  type ReadContext,
  type Reading,
  strictMap,
} from '@tenantry/catalog';
import {
  type Diagnostic,
  didYouMean,
  DNS_LABEL_RULE,
  errorAt,
  isDnsLabel,
  isError,
  isJsonObject,
  memoized,
  textAt,
} from '@tenantry/model';
import * as z from 'zod';
import { ChartSpec, readChartRelease } from './chart-release.ts';
import { readCommonSpec } from './common-spec.ts';
import {
  directoriesByVars,
  directoriesInUnreadable,
  DirectorySpec,
  heldIfWithin,
  type NamedDirectory,
  readDirectoryRelease,
  withoutManifests,
} from './directory.ts';
import { KustomizeSpec, readKustomizeRelease } from './kustomize.ts';
import { placeOf, type SourceReader, type SourceReading, type SourceRequest, withCommonSpec } from './source-reader.ts';
import { releaseWithVars, substitutes } from './substitute/documents.ts';
import { ownVarErrors, varsOf } from './substitute/own-vars.ts';
import { readTemplateRelease, TemplateSpec } from './template.ts';
import type { ReleaseUnit } from './unit.ts';

/** By the key of `spec` that says what a release is made from. */
const SOURCE_READERS: Readonly<Record<string, SourceReader>> = {
  chart: readChartRelease,
  template: readTemplateRelease,
  kustomize: readKustomizeRelease,
  directory: readDirectoryRelease,
};

export const RELEASE: DefinitionType = {
  apiVersion: OWN_VERSION,
  kind: 'Release',
  name: 'release',
  idOf: releaseIdOf,
  valuesAt: ['values'],
  jsonSchema() {
    const sources = [ChartSpec, TemplateSpec, KustomizeSpec, DirectorySpec].map(withCommonSpec);
    const spec = z.union(sources).describe('One of chart, template, kustomize and directory.');
    return { body: convert(strictMap({ ...head, spec })), name: convert(objectName) };
  },
};

function releaseIdOf({ name, namespace = '' }: { name: string; namespace?: string }): string {
  return `release/${namespace}/${name}`;
}

export async function readReleases(files: readonly FoundFile[], context: ReadContext): Promise<Reading> {
  const used = new Set<string>();
  const all: Draft<ReleaseUnit>[] = [];
  const unclear = await directoriesInUnreadable(files, context.layout);
  const replaced: Draft<ReleaseUnit>[] = [];
  const draftOf = async (written: Definition): Promise<Draft<ReleaseUnit>> => {
    const definition = substitutes(written) ? releaseWithVars(context.vars, written) : written;
    const vars = varsOf(context.vars, definition);
    const reading = await readSource({ definition, ...context, vars, use: (file) => used.add(file) }, unclear);
    const found = [...reading.diagnostics, ...(await ownVarErrors(written, context.layout.tree))];
    return found.length > 0 ? draftRelease(definition, reading, found) : faultlessDraftOf(definition, reading);
  };
  for (const definition of definitionsIn(files, RELEASE)) {
    const draft = await draftOf(definition);
    all.push(draft);
    if (!draft.body.from) unclear.push(...directoriesByVars(definition));
    // The files that an override has put others in place of must not become plain manifests.
    if (definition.override) replaced.push(await draftOf(definition.override.shared));
  }
  const drafts = distinct(all, 'duplicate-release');
  const taken = new Set(
    [...all, ...replaced].flatMap(({ body: { from } }) => (from?.type === 'directory' ? from.files : [])),
  );
  return {
    drafts,
    used,
    charts: drafts.flatMap(({ body: { from } }) => (from?.type === 'chart' ? from.chart : [])),
    // A file that defines units keeps them, whoever names it.
    remaining: (found) =>
      found
        .filter(({ path, definitions }) => !used.has(path) || definitions.some(({ type }) => type))
        .map((file) => (taken.has(file.path) ? withoutManifests(file) : heldIfWithin(file, unclear))),
  };
}

const faultlessDraftOf = memoized(
  (definition: Definition, reading: SourceReading) => draftRelease(definition, reading, []),
  (definition, { from, members = [], inputs }) => [definition, from, ...members, inputs.join()],
);

function draftRelease(
  definition: Definition,
  { from, members = [], inputs }: SourceReading,
  diagnostics: readonly Diagnostic[],
): Draft<ReleaseUnit> {
  const { object, source } = definition.manifest;
  const { name, namespace = '' } = object.metadata;
  const { patches, createNamespace, diagnostics: ofPatches } = readCommonSpec(definition);
  const problems = [...definition.errors, ...nameErrors(definition), ...diagnostics, ...ofPatches];
  return {
    id: releaseIdOf(object.metadata),
    body: { type: 'release', source, name, namespace, from, patches, createNamespace },
    definitions: [definition, ...members],
    inputs: [definition.digest, ...inputs],
    errors: problems.filter(isError),
    warnings: problems.filter((problem) => !isError(problem)),
  };
}

/** Adds to `unclear` the directories that it names, if it cannot be told what it is made from. */
async function readSource(request: SourceRequest, unclear: NamedDirectory[]): Promise<SourceReading> {
  const { manifest, locate } = request.definition;
  const keys = isJsonObject(manifest.object.spec) ? Object.keys(manifest.object.spec) : [];
  const chosen = Object.entries(SOURCE_READERS).filter(([key]) => keys.includes(key));
  // With several, each still says which files are in use.
  const [reading, conflicting] = await Promise.all(chosen.map(([, read]) => read(request)));
  if (reading && !conflicting) return reading;

  // Under a misspelt key may lie a file that must not be applied as it stands.
  for (const key of keys) {
    const written = textAt(manifest.object, 'spec', key);
    const place = written ? await placeOf(request, key) : undefined;
    if (place?.type === 'file') request.use(place.path);
    if (place?.type === 'directory') unclear.push({ path: place.path, namedIn: manifest.source.file });
  }
  const known = Object.keys(SOURCE_READERS);
  const advice = conflicting
    ? `; it has ${chosen.map(([key]) => key).join(' and ')}`
    : (keys.map((key) => didYouMean(key, known)).find(Boolean) ?? '');
  const message = `spec must have exactly one of ${known.join(', ')}${advice}`;
  return { inputs: [], diagnostics: [errorAt(locate(['spec']), 'invalid-release', message)] };
}

function nameErrors({ manifest, locate }: Definition): Diagnostic[] {
  const { name, namespace } = manifest.object.metadata;
  const error = (field: string, fault: string): Diagnostic[] => [
    errorAt(locate(['metadata', field]), 'invalid-release', `metadata.${field} ${fault}`),
  ];
  if (!namespace) return error('namespace', 'is missing; a Release names the namespace that its objects go to');
  if (!isDnsLabel(namespace)) return error('namespace', `must be ${DNS_LABEL_RULE}`);
  if (isDnsName(name)) return [];
  return error('name', 'must be lower-case letters, digits, "-" and ".", with a letter or digit at each end');
}
