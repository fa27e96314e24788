import { jsonSchemaOf, type SchemaName } from '@tenantry/catalog';
import { type Json, valueAt } from '@tenantry/model';
import { builtinValuesSchema } from '@tenantry/render';
import { jsonText } from '@tenantry/report';

/** Tenantry reads no dot-directory. */
export const SCHEMA_DIRECTORY = '.tenantry/schemas';
export const VSCODE_SETTINGS = '.vscode/settings.json';

const OWN_FILES = ['tenantry.yaml', 'watches.yaml', 'watches.yml'];
/** A schema that is named in the settings displaces the one that an editor would have found for such a file. */
const OTHER_TOOLS_FILES = ['.*', '.*/**', 'Chart.yaml', 'kustomization.yaml', 'templates/**', 'roles/**'];

const FILES_OF = {
  tenantry: ['tenantry.yaml'],
  watches: ['watches.yaml', 'watches.yml'],
  objects: ['*.yaml', '*.yml', ...[...OWN_FILES, ...OTHER_TOOLS_FILES].map((glob) => `!${glob}`)],
};

/** `settings` is the instance's `tenantry.yaml`. The values of a chart of its own are not known here. */
export function schemaText(name: SchemaName, settings?: Json): string {
  const isBuiltin = valueAt(settings, 'tenants', 'chart') === undefined;
  return jsonText(jsonSchemaOf(name, isBuiltin ? builtinValuesSchema() : undefined));
}

/** By path from the instance's directory. */
export function schemaFiles(settings?: Json): Map<string, string> {
  const names = Object.keys(FILES_OF) as (keyof typeof FILES_OF)[];
  return new Map(names.map((name) => [pathOf(name), schemaText(name, settings)]));
}

export function vscodeSettings(): string {
  const schemas = Object.entries(FILES_OF).map(([name, globs]) => [`./${pathOf(name)}`, globs] as const);
  return jsonText({ 'yaml.schemas': Object.fromEntries(schemas), 'yaml.customTags': ['!vault', '!unsafe'] });
}

/** The comment that gives a file its schema in any editor with yaml-language-server. `root` leads to the instance. */
export function modeline(root: string, name: keyof typeof FILES_OF): string {
  return `# yaml-language-server: $schema=${root}/${pathOf(name)}\n`;
}

function pathOf(name: string): string {
  return `${SCHEMA_DIRECTORY}/${name}.json`;
}
