import { dataMap, describePlace, strictMap } from '@tenantry/catalog';
import {
  type Diagnostic,
  digestOf,
  errorAt,
  isError,
  isJsonObject,
  listAt,
  plainWordAt,
  readText,
  textAt,
  valueAt,
  type ValuePath,
} from '@tenantry/model';
import { type Assignment, assignParameters, readParameterFile, readTemplate } from '@tenantry/template';
import { placeOf, type SourceReading, type SourceRequest, validateSpec } from './source-reader.ts';
import * as z from 'zod';

const path = z.string().min(1, 'cannot be empty');
export const TemplateSpec = strictMap({
  template: path.describe('A file that holds one OpenShift Template, relative to this file.'),
  parameters: dataMap
    .meta({ additionalProperties: { type: ['string', 'number', 'boolean', 'null'] } })
    .nullish()
    .describe('Values by name. Quote what YAML would change, such as 1.10 or no.'),
  parameterFiles: z.array(path).nullish().describe('Files of NAME=value lines.'),
});

export async function readTemplateRelease(request: SourceRequest): Promise<SourceReading> {
  const { definition } = request;
  const { diagnostics } = validateSpec(TemplateSpec, definition);
  const assignments: Assignment[] = [];
  for (const index of listAt(definition.manifest.object, 'spec', 'parameterFiles').keys()) {
    const entries = await readNamedFile(request, ['parameterFiles', index], readParameterFile);
    assignments.push(...(entries.assignments ?? []));
    diagnostics.push(...entries.diagnostics);
  }
  for (const entry of await inlineParameters(request)) {
    if ('severity' in entry) diagnostics.push(entry);
    else assignments.push(entry);
  }
  const read = await readNamedFile(request, ['template'], readTemplate);
  diagnostics.push(...read.diagnostics);
  if (!read.template) return { inputs: [], diagnostics };

  const { template, diagnostics: problems } = assignParameters(read.template, assignments);
  // What could not be read may be the value that is missing.
  const isIncomplete = diagnostics.some(isError);
  diagnostics.push(...problems.filter(({ code }) => !isIncomplete || code !== 'missing-parameter'));
  const content = [
    template.objects.map(({ value }) => value),
    template.labels,
    Object.fromEntries(template.parameters.map(({ name, value, generate, from }) => [name, [value, generate, from]])),
  ];
  return {
    from: diagnostics.some(isError) ? undefined : { type: 'template', template },
    inputs: [digestOf(content)],
    diagnostics,
  };
}

/** Reads the file that a field of the spec names, whatever else is wrong with the release. */
async function readNamedFile<Reading>(
  request: SourceRequest,
  field: ValuePath,
  read: (text: string, file: string) => Reading & { diagnostics: Diagnostic[] },
): Promise<Partial<Reading> & { diagnostics: Diagnostic[] }> {
  const nothing: Partial<Reading> = {};
  const { manifest, locate } = request.definition;
  const written = textAt(manifest.object, 'spec', ...field);
  if (!written) return { ...nothing, diagnostics: [] };
  const place = await placeOf(request, ...field);
  if (place.type !== 'file') {
    const message = `"${written}" ${describePlace(place)}`;
    return { ...nothing, diagnostics: [errorAt(locate(['spec', ...field]), 'invalid-path', message)] };
  }
  request.use(place.path);
  const text = await readText(request.layout.tree, place.path);
  return typeof text === 'string' ? read(text, place.path) : { ...nothing, diagnostics: [text] };
}

/** A number or boolean stands for its text only where YAML has not changed it, as it does `1.10`, `007` and `no`. */
async function inlineParameters({ definition, layout }: SourceRequest): Promise<(Assignment | Diagnostic)[]> {
  const { manifest, locate } = definition;
  const parameters = valueAt(manifest.object, 'spec', 'parameters');
  if (!isJsonObject(parameters)) return [];
  const texts = new Map<string, string>();
  for (const name of Object.keys(parameters).filter((each) => typeof parameters[each] !== 'string')) {
    const { file } = locate(['spec', 'parameters', name]);
    const text = texts.has(file) ? undefined : await readText(layout.tree, file);
    if (typeof text === 'string') texts.set(file, text);
  }

  return Object.entries(parameters).map(([name, value = null]) => {
    const source = locate(['spec', 'parameters', name]);
    if (value === null || typeof value === 'string') return { name, value: value ?? '', source };
    const written = plainWordAt(texts.get(source.file) ?? '', source);
    if (typeof value !== 'object' && written === String(value)) return { name, value: written, source };
    const advice = typeof value === 'object' ? 'write it as JSON, in quotes' : 'quote it';
    return errorAt(source, 'invalid-release', `spec.parameters.${name} must be text; ${advice}`);
  });
}
