import {
  type Diagnostic,
  errorAt,
  firstProblems,
  isError,
  isJsonObject,
  listAt,
  textOf,
  type SourceLocation,
  type ValueLayer,
} from '@tenantry/model';
import type { YamlParser } from '@tenantry/parser';
import { encryptedValuesErrors } from '../encrypted.ts';
import { describePlace } from '../layout.ts';
import { placeOf, type SourceRequest } from './source-reader.ts';

export interface Layers {
  layers: ValueLayer[];
  diagnostics: Diagnostic[];
}

export type LoadValues = (file: string) => Promise<Layers>;

/** Reads what it can of `valuesFiles`, whatever else is wrong with the release. */
export async function readValuesFiles(request: SourceRequest): Promise<Layers> {
  const { manifest, locate } = request.definition;
  const all: Layers = { layers: [], diagnostics: [] };
  for (const [index, written] of listAt(manifest.object, 'spec', 'valuesFiles').entries()) {
    if (typeof written !== 'string' || written === '') continue;
    const place = await placeOf(request, written);
    if (place.type !== 'file') {
      const message = `values file "${written}" ${describePlace(place)}`;
      all.diagnostics.push(errorAt(locate(['spec', 'valuesFiles', index]), 'invalid-path', message));
      continue;
    }
    request.use(place.path);
    const { layers, diagnostics } = await request.loadValues(place.path);
    all.layers.push(...layers);
    all.diagnostics.push(...diagnostics);
  }
  return all;
}

/** A layer for each document, as in Helm. */
export async function parseValues(bytes: Uint8Array, file: string, parser: YamlParser): Promise<Layers> {
  const text = textOf(bytes, file);
  if (typeof text !== 'string') return { layers: [], diagnostics: [text] };
  const { documents, diagnostics } = await parser.read(text, { file, duplicateKeys: 'error' });
  diagnostics.push(...documents.flatMap(encryptedValuesErrors));
  if (diagnostics.some(isError)) return { layers: [], diagnostics };
  const layers: ValueLayer[] = [];
  for (const { value, locate, source } of documents) {
    if (isJsonObject(value)) layers.push({ name: file, values: value, locate });
    else if (value !== null) diagnostics.push(notAMap(source));
  }
  return { layers, diagnostics: firstProblems(diagnostics) };
}

function notAMap(source: SourceLocation): Diagnostic {
  return errorAt(source, 'invalid-values', 'a values file must hold a map, such as "replicas: 2"');
}
