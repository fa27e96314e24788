import {
  chart as chartField,
  dataMap,
  type Definition,
  duration,
  form,
  layerIn,
  objectName,
  strictMap,
} from '@tenantry/catalog';
import {
  type ChartSource,
  DEFAULT_HOOK_TIMEOUT_MS,
  digestOf,
  errorAt,
  LONGEST_RELEASE_NAME,
  memoized,
  type ValueLayer,
  valueAt,
} from '@tenantry/model';
import * as z from 'zod';
import { directoryOf, type SourceReading, type SourceRequest, validateSpec } from './source-reader.ts';
import type { ReleaseSource, ValuesReference } from './unit.ts';
import { readValuesFiles } from './values-files.ts';

const LONGEST_HOOK_TIMEOUT_MS = 86_400_000;
const UNESCAPED_DOT = /(?<!\\)\./;

const targetPath = z
  .string()
  .meta(form(/^[^.[][^[]*$/, 'must be keys with dots between them, and cannot lead into a list'))
  .refine((text) => !text.includes('['), 'cannot lead into a list; put the whole list in a key of YAML values')
  .transform((text) => text.split(UNESCAPED_DOT).map((step) => step.replaceAll('\\.', '.')))
  .refine((steps) => !steps.includes(''), 'must be keys with dots between them, such as auth.password');

const reference = strictMap({
  kind: z.enum(['Secret', 'ConfigMap']).describe("The kind of the object, which is in the release's namespace."),
  name: objectName.describe('Its name.'),
  key: z
    .string()
    .regex(/^[\w.-]+$/, 'must be letters, digits, "-", "_" and "."')
    .default('values.yaml')
    .describe('The key to read. It holds a YAML map of values, unless there is a targetPath.'),
  targetPath: targetPath.optional().describe("The key's text becomes this one value, such as auth.password."),
  optional: z.boolean().default(false).describe('Go on without it if the object or the key is missing.'),
});

export const ChartSpec = strictMap({
  chart: chartField.describe(
    'A directory relative to this file, oci://host/path/name:version, or a map of repo, name and version.',
  ),
  values: dataMap.nullish().describe('Values. They win over valuesFiles and valuesFrom.'),
  valuesFiles: z
    .array(z.string().min(1, 'cannot be empty'))
    .nullish()
    .describe('Files of values, relative to this file. Later ones win.'),
  valuesFrom: z.array(reference).nullish().describe('Values from Secrets and ConfigMaps. They win over valuesFiles.'),
  lookup: z.boolean().optional().describe('With false, the lookup function finds nothing. Default: true.'),
  releaseName: objectName
    .refine((name) => name.length <= LONGEST_RELEASE_NAME, `can have at most ${LONGEST_RELEASE_NAME} characters`)
    .optional()
    .describe("The name of the Helm release. It cannot change later. Default: the Release's name."),
  crds: z
    .enum(['apply', 'skip'])
    .default('apply')
    .describe("Whether the chart's crds/ directory is applied. Skipping it deletes no CRD."),
  hookTimeout: duration
    .refine((ms) => ms >= 1000 && ms <= LONGEST_HOOK_TIMEOUT_MS, 'must be from 1s to 24h')
    .optional()
    .describe('How long each hook may take, from 1s to 24h. Default: 5m.'),
});

const digestOfValues = memoized(digestOf);
/** Finding a field parses its file again. */
const chartLocationOf = memoized(({ locate }: Definition) => locate(['spec', 'chart']));

export async function readChartRelease(request: SourceRequest): Promise<SourceReading> {
  const { definition, charts } = request;
  const { locate, manifest } = definition;
  const { name } = manifest.object.metadata;
  const { spec, diagnostics } = validateSpec(ChartSpec, definition);
  const files = await readValuesFiles(request);
  diagnostics.push(...files.diagnostics);
  if (name.length > LONGEST_RELEASE_NAME && valueAt(manifest.object, 'spec', 'releaseName') === undefined) {
    const message = `the name has ${name.length} characters; Helm allows a release at most ${LONGEST_RELEASE_NAME}, so shorten it or set releaseName`;
    diagnostics.push(errorAt(locate(['metadata', 'name']), 'invalid-name', message));
  }
  const inputs = files.layers.map(({ values }) => digestOfValues(values));
  if (!spec) return { inputs, diagnostics };

  const { source, errors } = await charts.read(
    spec.chart,
    directoryOf(definition, ['chart']),
    chartLocationOf(definition),
  );
  if (errors.length > 0) return { inputs, diagnostics: [...diagnostics, ...errors] };
  const from = sourceOf(request.memory.chart(source), definition, spec, ...files.layers);
  return { from, inputs: [...inputs, source.type === 'builtin' ? '' : source.digest], diagnostics };
}

/** The same object in every read while nothing changes, and so is the release's unit. */
const sourceOf = memoized(
  (
    chart: ChartSource,
    definition: Definition,
    spec: z.output<typeof ChartSpec>,
    ...ofFiles: ValueLayer[]
  ): ReleaseSource => {
    const { name } = definition.manifest.object.metadata;
    const own = layerIn(definition, { name: `release ${name}`, values: spec.values ?? {} }, { field: ['values'] });
    const valuesFrom = (spec.valuesFrom ?? []).map((written, index): ValuesReference => ({
      ...written,
      source: definition.locate(['spec', 'valuesFrom', index]),
    }));
    return {
      type: 'chart',
      chart,
      releaseName: spec.releaseName ?? name,
      skipsCrds: spec.crds === 'skip',
      layers: [...ofFiles, own],
      valuesFrom,
      lookup: spec.lookup,
      hookTimeoutMs: spec.hookTimeout ?? DEFAULT_HOOK_TIMEOUT_MS,
    };
  },
);
