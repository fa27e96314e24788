import { parseJson } from '@tenantry/model';
import { CHECKOUT } from './checkout.ts';
import { runTenantry } from './cli.ts';
import { block, code, generatedPage, prose, table } from './markdown.ts';

/** The part of JSON Schema that the tables show. */
interface Schema {
  type?: string | string[];
  description?: string;
  default?: string | number | boolean | string[];
  enum?: string[];
  pattern?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  anyOf?: Schema[];
  not?: Schema;
}

const COLUMNS = ['Field', 'Type', 'Default', 'Meaning'];
const TYPE_NAMES: Record<string, string> = { array: 'list', object: 'map' };
const STATED_DEFAULT = / ?Default: (.*)\.$/;
/** The pattern of the text that `watches.yaml` accepts in any field, as it may be a `$VARIABLE`. */
const SUBSTITUTION = '\\$';

export async function settingsReference(): Promise<string> {
  return generatedPage('Settings', 'the schema of `tenantry.yaml`', [
    block('yaml', '# tenantry.yaml\nname: platform\nprune: { grace: 48h }\npullRequests: { autoMerge: true }'),
    'A duration has the units `ms`, `s`, `m`, `h` and `d`, as in `1h30m`. ' +
      '[The repository](repository.md#tenantryyaml) describes how the file is read.',
    fieldTable(await schemaOf('tenantry')),
  ]);
}

export async function definitionsReference(): Promise<string> {
  const specOf = async (name: string): Promise<Schema> => (await schemaOf(name)).properties?.spec ?? {};
  const sources = alternativesOf(await specOf('release')).map((source) => rowsOf(source, ''));
  const isShared = ([field]: string[]): boolean => sources.every((rows) => rows.some(([other]) => other === field));
  const shared = (sources[0] ?? []).filter(isShared);
  return generatedPage('Definitions', 'the schemas that editors use', [
    block('sh', 'tenantry schema release    # the same fields, as JSON Schema'),
    'The tables list the fields under `spec`. A nested field is required only if its parent is set. The `spec` of a ' +
      'tenant or flavor holds [chart values](tenants.md#the-built-in-chart), and [annotations](repository.md#annotations) ' +
      'are the same for every kind.',
    '## Release',
    'Every [release](releases.md) can have these fields:',
    table(COLUMNS, shared),
    'It also has the fields of exactly one of these tables.',
    ...sources.map((rows) =>
      table(
        COLUMNS,
        rows.filter((row) => !isShared(row)),
      ),
    ),
    '## Source',
    "[A team's own repository](sources.md). Its `metadata.namespace` is the tenant.",
    fieldTable(await specOf('source')),
    '## Play',
    '[Plays](plays.md) describes when and how one runs.',
    fieldTable(await specOf('play')),
    '## OpenStackAnsibleEE',
    '[OpenStackAnsibleEE](ansibleee.md) describes the Job that it becomes.',
    fieldTable(await specOf('ansibleee')),
    '## watches.yaml',
    'The file is a list of [watches](watches.md), each with these fields.',
    fieldTable((await schemaOf('watches')).items ?? {}),
  ]);
}

async function schemaOf(name: string): Promise<Schema> {
  const { code: exitCode, output } = await runTenantry(['schema', name], CHECKOUT, {});
  if (exitCode !== 0) throw new Error(`printing the schema ${name}: ${output}`);
  return parseJson(output) as Schema;
}

function fieldTable(schema: Schema): string {
  return table(COLUMNS, rowsOf(schema, ''));
}

function rowsOf(schema: Schema, path: string): string[][] {
  const alternatives = alternativesOf(schema);
  // Where a map has several forms, no one field is required.
  const hasOneForm = alternatives.filter(({ properties }) => properties).length === 1;
  return alternatives.flatMap(({ items, properties = {}, required = [] }) => {
    if (items) return rowsOf(items, `${path}[]`);
    return Object.entries(properties)
      .filter(([, field]) => field.not === undefined)
      .flatMap(([key, field]) => {
        const name = path === '' ? key : `${path}.${key}`;
        const meaning = prose(field.description?.replace(STATED_DEFAULT, '') ?? '');
        const isRequired = hasOneForm && required.includes(key);
        const row = [code(name), typeOf(field), isRequired ? 'required' : defaultOf(field), meaning];
        return [row, ...rowsOf(field, name)];
      });
  });
}

function alternativesOf(schema: Schema): Schema[] {
  if (schema.type === undefined && schema.anyOf) return schema.anyOf.flatMap(alternativesOf);
  return schema.type === 'null' || schema.pattern === SUBSTITUTION ? [] : [schema];
}

function typeOf(schema: Schema): string {
  const alternatives = alternativesOf(schema);
  if (alternatives.some(({ pattern }) => pattern?.includes('ms|'))) return 'duration';
  const names = alternatives.flatMap(({ enum: choices, type = [] }) => {
    const types = [type].flat().filter((name) => name !== 'null');
    // Such a field takes any scalar, and reads it as text.
    if (types.join() === 'string,number,boolean') return 'string';
    return choices?.map(code) ?? types.map((name) => TYPE_NAMES[name] ?? name);
  });
  return [...new Set(names)].join(', ');
}

function defaultOf({ default: value, description = '' }: Schema): string {
  const text = STATED_DEFAULT.exec(description)?.[1] ?? String(value ?? '');
  return text === '' || text.includes(' ') ? prose(text) : code(text);
}
