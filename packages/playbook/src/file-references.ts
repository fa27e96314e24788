import { posix } from 'node:path';
import type { SourceLocation } from '@tenantry/model';
import { locateOffset } from './environment.ts';
import { nameIn } from './image.ts';
import { expressionsIn, isTemplate, lookupsIn, namesRead, pluginsIn } from './jinja.ts';
import { CONDITIONS } from './keywords.ts';
import { usePlugin } from './needs.ts';
import { resolve } from './paths.ts';
import { defineKeys } from './shared-keywords.ts';
import { type Action, atRunTime, load, report, type Scope } from './outline.ts';
import { isEmpty, type MapNode, type Node, textOf, textsBelow } from './yaml/node.ts';

type Kind = 'files' | 'templates' | 'vars';

const FILE_LOOKUPS = /^(?:file|template|fileglob|filetree|first_found|unvault)$/;
/** Their `src` is read on the controller. That of other modules counts only if it names a file of the repository. */
const READS_LOCALLY = /(?:^|[._])(?:copy|template|unarchive|assemble|script|include_vars|k8s|helm)$/;
const BELOW_KNOWN_DIRECTORY = /\{\{\s*(?:playbook_dir|role_path)\s*\}\}(?:\{\{.*?\}\}|[^\s"'])*/g;
const JOINED_TO_KNOWN_DIRECTORY = /\b(playbook_dir|role_path)\s*[~+]\s*["']([^"']*)["']\s*([~+])?/g;
const FILE_OPTIONS = ['src', 'template', 'chart_ref', 'values_files'];

export async function useFilesOfTask(scope: Scope, task: MapNode, { module, options }: Action): Promise<void> {
  const isVars = module === 'include_vars';
  const names = isVars ? ['_raw_params', 'file', 'dir'] : module === 'script' ? ['_raw_params', 'cmd'] : FILE_OPTIONS;
  const remote = options.get('remote_src');
  for (const option of remote && !isEmpty(remote) ? [] : names) {
    const kind = isVars ? 'vars' : option === 'template' || module.endsWith('template') ? 'templates' : 'files';
    for (const { text } of textsBelow(options.get(option))) {
      const name = module === 'script' ? text.replace(/(\{\{.*?\}\})|\s.*/gs, '$1') : text;
      if (!isTemplate(name) || READS_LOCALLY.test(module)) await useFile(scope, name, kind);
    }
  }
  const holder = isVars ? textOf(options.get('name')) : undefined;
  if (holder) scope.outline.variablesDefined.add(holder);
  for (const [key, { value }] of task.entries) {
    if (key.startsWith('with_')) for (const { text } of textsBelow(value)) await useLookup(scope, key.slice(5), text);
  }
}

async function useLookup(scope: Scope, plugin: string, term: string): Promise<void> {
  if (!FILE_LOOKUPS.test(plugin)) return;
  await useFile(scope, term.replace(/[*?[].*/s, '{{ pattern }}'), plugin === 'template' ? 'templates' : 'files');
}

/** A file that is not there may be made during the run, so that is no fault. */
export async function useFile(scope: Scope, written: string, kind: Kind): Promise<void> {
  const { outline, playbookDirectory, role } = scope;
  const name = await nameIn(scope, written);
  const bases = [...(role === undefined ? [] : [role]), ...scope.includedFrom, playbookDirectory];
  const directories = bases.flatMap((base) => [posix.join(base, kind), base]);
  if (isTemplate(name)) {
    await useComputed(scope, name, directories);
    return;
  }
  const path = name === '' ? undefined : await outline.find(directories.map((directory) => resolve(directory, name)));
  if (path === undefined || path === '.') return;
  if (kind === 'vars') await loadVariables(atRunTime(scope), path);
  else if (kind === 'templates') await scanTemplateFile(scope, path);
  else await outline.use(path);
}

/**
 * Uses, and lists, what a name with a template in it may stand for: the directory that its fixed start names, and
 * otherwise those that are searched. A directory that the playbook shares with the rest of the repository is left out.
 */
export async function useComputed(scope: Scope, name: string, directories: readonly string[]): Promise<string[]> {
  const { outline, role, playbookDirectory } = scope;
  const fixed = /^.*\//s.exec(name.replace(/\{[{%].*/s, ''))?.[0];
  const isShared = (path: string): boolean =>
    path === '.' || (path === playbookDirectory && !outline.ownDirectories.has(path));
  const isInRole = (path: string): boolean => role === undefined || `${path}/`.startsWith(`${role}/`);
  const searched = fixed === undefined && !name.includes('playbook_dir') ? directories.filter(isInRole) : directories;
  const paths: string[] = [];
  for (const path of new Set(searched.map((directory) => resolve(directory, fixed ?? '.')))) {
    if (path === undefined || isShared(path)) continue;
    // Manifests may lie beside a playbook, and a computed name must not take them away.
    for (const file of (await (path === playbookDirectory ? outline.mayUse(path) : outline.use(path))).keys())
      paths.push(file);
  }
  // The computed part may itself hold "..".
  if (role === undefined && !/^[/~]/.test(name) && !isShared(playbookDirectory))
    await outline.mayUse(playbookDirectory);
  return paths;
}

/** Reads a file of variables, or a directory of them. */
export async function loadVariables(scope: Scope, path: string): Promise<void> {
  for (const file of (await scope.outline.use(path)).keys()) {
    if (file !== path && !/\/[^./][^/]*\.(?:ya?ml|json)$/.test(file)) continue;
    const root = await load(scope, file);
    if (!root || root.kind === 'opaque' || isEmpty(root)) continue;
    if (root.kind !== 'map') report(atRunTime(scope), root.at, 'invalid-vars', 'a file of variables must be a map');
    defineKeys(scope, root);
    await scanValues(scope, root);
  }
}

/** Notes the variables and files that the keywords of a play, block or task read. */
export async function scanEntries(scope: Scope, node: MapNode, except: readonly string[] = []): Promise<void> {
  for (const [key, { value }] of node.entries) {
    if (!except.includes(key)) await (CONDITIONS.has(key) ? scanExpressions : scanValues)(scope, value);
  }
}

async function scanValues(scope: Scope, root: Node | undefined): Promise<void> {
  for (const { text, at, unsafe } of textsBelow(root, scope.outline.visited(scope, 'values'))) {
    if (!unsafe && isTemplate(text)) await scanTemplate(scope, text, () => at);
  }
}

export async function scanExpressions(scope: Scope, root: Node | undefined): Promise<void> {
  for (const { text, at } of textsBelow(root, scope.outline.visited(scope, 'expressions'))) {
    await scanTemplate(scope, isTemplate(text) ? text : `{{ ${text} }}`, () => at);
  }
}

async function scanTemplateFile(scope: Scope, path: string): Promise<void> {
  const { outline } = scope;
  const file = (await outline.use(path)).get(path);
  if (!file || outline.scannedTemplates.has(path)) return;
  outline.scannedTemplates.add(path);
  const text = await outline.loader.text(outline.files, file.path);
  await scanTemplate(scope, text, (offset) => locateOffset(file.path, text, offset));
}

async function scanTemplate(scope: Scope, text: string, locate: (offset: number) => SourceLocation): Promise<void> {
  const { variablesRead } = scope.outline;
  const bound = new Set<string>();
  const plugins = new Map<string, number>();
  for (const { code, offset } of expressionsIn(text)) {
    for (const name of namesRead(code, bound))
      if (!variablesRead.has(name)) variablesRead.set(name, locate(offset - 2));
    for (const plugin of pluginsIn(code)) if (!plugins.has(plugin)) plugins.set(plugin, offset - 2);
    for (const { plugin, term } of lookupsIn(code)) await useLookup(scope, plugin, term);
    for (const [, variable = '', rest = '', more] of code.matchAll(JOINED_TO_KNOWN_DIRECTORY)) {
      await useFile(scope, `{{ ${variable} }}${rest}${more ? '{{ computed }}' : ''}`, 'files');
    }
    const [, included] = /^[-+\s]*(?:include|import|from|extends)\s+["']([^"']+)["']/.exec(code) ?? [];
    if (included) await useFile(scope, included, 'templates');
  }
  for (const [plugin, offset] of plugins) usePlugin(scope.outline, plugin, locate(offset));
  for (const [path] of text.matchAll(BELOW_KNOWN_DIRECTORY)) await useFile(scope, path, 'files');
}
