import { describePlace, encryptedValuesErrors, type FileParser, type ParseTools } from '@tenantry/catalog';
import {
  type Diagnostic,
  errorAt,
  firstProblems,
  isError,
  isJsonObject,
  listAt,
  type SourceLocation,
  textOf,
  type ValueLayer,
} from '@tenantry/model';
import { placeOf, type SourceRequest } from './source-reader.ts';
import { layerWithVars, substitutes } from './substitute/documents.ts';

interface Layers {
  layers: ValueLayer[];
  diagnostics: Diagnostic[];
}

const VALUES_PARSER: FileParser<Layers> = {
  parse: parseValues,
  tooLarge: (error) => ({ layers: [], diagnostics: [error] }),
};

/** Reads what it can of `valuesFiles`, whatever else is wrong with the release. */
export async function readValuesFiles(request: SourceRequest): Promise<Layers> {
  const { manifest, locate } = request.definition;
  const all: Layers = { layers: [], diagnostics: [] };
  for (const [index, written] of listAt(manifest.object, 'spec', 'valuesFiles').entries()) {
    if (typeof written !== 'string' || written === '') continue;
    const place = await placeOf(request, 'valuesFiles', index);
    if (place.type !== 'file') {
      const message = `values file "${written}" ${describePlace(place)}`;
      all.diagnostics.push(errorAt(locate(['spec', 'valuesFiles', index]), 'invalid-path', message));
      continue;
    }
    request.use(place.path);
    const { layers, diagnostics } = await request.memory.load(VALUES_PARSER, request.layout.tree, place.path);
    all.diagnostics.push(...diagnostics);
    for (const layer of layers) {
      const read = substitutes(request.definition) ? layerWithVars(request.vars, layer) : { layer, errors: [] };
      all.layers.push(read.layer);
      all.diagnostics.push(...read.errors);
    }
  }
  return all;
}

/** A layer for each document, as in Helm. */
async function parseValues(bytes: Uint8Array, file: string, { parser }: ParseTools): Promise<Layers> {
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
