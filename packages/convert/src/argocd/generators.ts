import {
  isJsonObject,
  type Json,
  type JsonObject,
  listAt,
  readYaml,
  sameJson,
  textAt,
  type ValuePath,
  valueAt,
} from '@tenantry/model';
import { merge } from '@tenantry/render';
import { accountFor } from '../fields.ts';
import type { Origin } from '../findings.ts';
import { IN_CLUSTER, type KnownCluster } from './clusters.ts';
import { normalized } from './definitions.ts';
import { GENERATOR_FIELDS } from './fields.ts';
import { gitParameters, pathsOf } from './git-generator.ts';
import { type ArgoContext, scalarAt } from './part.ts';
import { requirementsOf, selects } from './selector.ts';
import { type Fill, SetRefusal } from './templates.ts';

export interface SetContext extends ArgoContext {
  set: Origin;
  clusters: readonly KnownCluster[];
  /** With Go templates, parameters are nested. Otherwise they are texts, under names with dots. */
  isGo: boolean;
  fill: Fill;
  /** The parameters of the first generator of each matrix on the way. */
  outer: JsonObject;
}

type Generate = (context: SetContext, generator: Json, at: ValuePath) => Promise<JsonObject[]> | JsonObject[];

const GENERATORS: Readonly<Record<string, Generate>> = { list, clusters, git, matrix, merge: merged };

/** The parameters of each Application that an entry of `generators` gives. */
export async function parametersOf(context: SetContext, entry: Json, at: ValuePath): Promise<JsonObject[]> {
  const { findings, set, isGo, fill, outer } = context;
  const type = typeOf(entry);
  const [generate, fields] = Object.hasOwn(GENERATORS, type) ? [GENERATORS[type], GENERATOR_FIELDS[type]] : [];
  if (!generate || !fields)
    throw new SetRefusal(
      `the ${type} generator is not run; write what it gives as a list generator, and convert again`,
    );
  accountFor(findings, set, [...at, type], valueAt(entry, type), fields);

  const { values, template, ...written } = { ...(valueAt(entry, type) as JsonObject) };
  const [generator = written] =
    Object.keys(outer).length > 0 && !written.generators ? await fill(written, [outer]) : [];
  const shaped = (row: JsonObject): JsonObject => (isGo ? row : flattened(row));
  const rows = (await generate(context, generator, [...at, type])).map(shaped);
  const filled = isJsonObject(values)
    ? await fill(
        values,
        rows.map((row) => ({ ...row, ...outer })),
      )
    : [];
  return rows
    .map((row, index) => (filled[index] ? { ...row, ...shaped({ values: filled[index] }) } : row))
    .filter((row) => selects(valueAt(entry, 'selector'), flattened(row)));
}

export function typeOf(entry: Json): string {
  return Object.keys(isJsonObject(entry) ? entry : {}).find((key) => key !== 'selector') ?? 'empty';
}

function list(_: SetContext, generator: Json): JsonObject[] {
  const [more] = readYaml(textAt(generator, 'elementsYaml') ?? '', {
    file: 'elementsYaml',
    duplicateKeys: 'last-wins',
  }).documents;
  return [...listAt(generator, 'elements'), ...listAt(more?.value)].filter(isJsonObject);
}

function clusters({ findings, set, clusters: known }: SetContext, generator: Json, at: ValuePath): JsonObject[] {
  const selector = valueAt(generator, 'selector');
  const isSelective = requirementsOf(selector).length > 0;
  const advice =
    "add a file with each cluster's Secret, which needs only its labels, name and server, and convert again";
  if (known.length === 0 && isSelective)
    throw new SetRefusal(`it selects among clusters that these files do not define; ${advice}`);
  findings.note(set, at, `only the clusters that these files define are known; if Argo CD has more, ${advice}`);
  const hasOwn = isSelective || known.some(({ server }) => server === IN_CLUSTER.server);
  const rows = [...known.filter(({ labels }) => selects(selector, labels)), ...(hasOwn ? [] : [IN_CLUSTER])].map(
    ({ labels, annotations, ...cluster }) => ({
      ...cluster,
      nameNormalized: normalized(cluster.name),
      metadata: { labels, annotations },
    }),
  );
  return valueAt(generator, 'flatList') === true ? [{ clusters: rows }] : rows;
}

function git({ source, findings, own, set, isGo }: SetContext, generator: Json, at: ValuePath): Promise<JsonObject[]> {
  const url = textAt(generator, 'repoURL') ?? '';
  // A pattern such as `*` matches something in any repository.
  const telling = [...listAt(generator, 'directories'), ...listAt(generator, 'files')].some((item) =>
    /^[\w.-]/.test(textAt(item, 'path') ?? ''),
  );
  if (!own.is(url, telling ? pathsOf(source, generator) : []))
    throw new SetRefusal(
      'its git generator reads another repository; write what it gives as a list generator, and convert again',
    );
  own.use(set, [...at, 'revision'], url, scalarAt(generator, 'revision'));
  findings.note(set, at, "each of today's directories or files got a Release; add one for each that you add");
  return gitParameters(source, generator, isGo);
}

/** The second generator is run for each result of the first, and can use its parameters. */
async function matrix(context: SetContext, generator: Json, at: ValuePath): Promise<JsonObject[]> {
  const [first, second, ...more] = listAt(generator, 'generators');
  if (!first || !second || more.length > 0) throw new SetRefusal('a matrix must have two generators');
  const rows: JsonObject[] = [];
  for (const row of await parametersOf(context, first, [...at, 'generators', 0])) {
    const outer = { ...row, ...context.outer };
    for (const inner of await parametersOf({ ...context, outer }, second, [...at, 'generators', 1]))
      rows.push(merge(inner, row));
  }
  return rows;
}

/** Later generators change the results of the first that have the same values under `mergeKeys`. */
async function merged(context: SetContext, generator: Json, at: ValuePath): Promise<JsonObject[]> {
  const keyOf = (row: JsonObject): Json =>
    listAt(generator, 'mergeKeys').map((key) => valueAt(row, scalarAt(key) ?? '') ?? null);
  let rows: JsonObject[] | undefined;
  for (const [index, entry] of listAt(generator, 'generators').entries()) {
    const own = await parametersOf(context, entry, [...at, 'generators', index]);
    if (own.some((row) => own.find((other) => sameJson(keyOf(other), keyOf(row))) !== row))
      throw new SetRefusal('two results of a generator have the same merge keys');
    rows = rows?.map((row) => merge(row, own.find((other) => sameJson(keyOf(other), keyOf(row))) ?? {})) ?? own;
  }
  return rows ?? [];
}

function flattened(value: Json | undefined, path: readonly string[] = []): JsonObject {
  if (value === undefined || value === null) return {};
  if (typeof value !== 'object') return { [path.join('.')]: String(value) };
  return Object.assign(
    {},
    ...Object.entries(value).map(([key, child]) => flattened(child, [...path, key])),
  ) as JsonObject;
}
