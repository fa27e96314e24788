import { posix } from 'node:path';
import { didYouMean, type SourceLocation } from '@tenantry/model';
import { loadVariables, scanEntries } from './file-references.ts';
import { checkTaskFile, followComputed, isImportedAgain, reportMissing } from './task-files.ts';
import { nameIn } from './image.ts';
import { isTemplate } from './jinja.ts';
import { KEYWORDS } from './keywords.ts';
import { usePlugin } from './needs.ts';
import { isCollectionName, resolve } from './paths.ts';
import { checkKeywords, defineKeys, enter } from './shared-keywords.ts';
import { isFirstVisit, load, report, type Scope, warn } from './outline.ts';
import { quoted } from './wording.ts';
import { child, isEmpty, type Node, textOf } from './yaml/node.ts';

type Options = ReadonlyMap<string, Node>;

/** A play's `roles`, or a role's `dependencies`. */
export async function checkRoleEntries(scope: Scope, list: Node | undefined, keyword: string): Promise<void> {
  if (!list || list.kind === 'opaque' || isEmpty(list) || !isFirstVisit(scope, 'roles', list)) return;
  if (list.kind !== 'list') {
    report(scope, list.at, 'invalid-role', `"${keyword}" must be a list of roles`);
    return;
  }
  for (const entry of list.items) {
    const name = entry.kind === 'map' ? (child(entry, 'role') ?? child(entry, 'name')) : entry;
    if (entry.kind === 'map') {
      defineKeys(scope, entry);
      await scanEntries(scope, entry);
      for (const [key, { at }] of entry.entries) {
        const hint = KEYWORDS['role entry'].has(key) || key.length < 4 ? '' : didYouMean(key, KEYWORDS['role entry']);
        if (hint) warn(scope, at, 'unknown-keyword', `${quoted(key)} is passed to the role as a variable${hint}`);
      }
    }
    if (name?.kind === 'text') await followRole(entry.kind === 'map' ? enter(scope, entry) : scope, name.text, name.at);
    else if (name?.kind !== 'opaque' && !(keyword === 'dependencies' && child(entry, 'src'))) {
      report(scope, entry.at, 'invalid-role', 'a role entry must be a name, or a map with "role"');
    }
  }
}

export async function followRole(scope: Scope, written: string, at: SourceLocation, options?: Options): Promise<void> {
  const { outline, playbookDirectory, role } = scope;
  const name = await nameIn(scope, written);
  const homes = [posix.join(playbookDirectory, 'roles'), ...outline.rolesPaths];
  if (role !== undefined) homes.push(posix.dirname(role));
  if (isTemplate(name)) {
    for (const home of homes) if (home !== '.') await outline.use(home);
    return;
  }
  const places = [...homes, playbookDirectory, scope.workingDirectory];
  const path = await outline.find(places.map((home) => resolve(home, name)));
  if (path !== undefined) return checkRole(scope, path, at, options);
  usePlugin(outline, name, at);
  if (isCollectionName(name) || scope.searchesCollections || outline.requiredRoles.includes(name)) return;
  const hint = (await suggestRole(scope, name, homes)) || '; add it under roles/, or to requirements.yml';
  // A role that is installed brings along those that it depends on.
  const unsure = outline.requiredRoles.length > 0 && scope.reached === 'always';
  reportMissing(unsure ? { ...scope, reached: 'at-run-time' } : scope, at, 'role', name, hint);
}

export async function suggestRole({ outline }: Scope, name: string, homes: readonly string[]): Promise<string> {
  const names = new Set(outline.requiredRoles);
  for (const home of new Set(homes)) {
    if (home === '.') continue;
    for (const path of (await outline.files.under(home)).keys())
      names.add(path.slice(home.length + 1).replace(/\/.*/s, ''));
  }
  return didYouMean(name, names);
}

export async function checkRole(outer: Scope, role: string, at: SourceLocation, options?: Options): Promise<void> {
  await outer.outline.use(role);
  let scope: Scope = { ...outer, role, includedFrom: [], handlers: false };
  const metaPath = await findPart(scope, `${role}/meta`, 'main');
  const meta = metaPath === undefined ? undefined : await load(scope, metaPath);
  if (metaPath !== undefined && meta?.kind === 'map') {
    if (isImportedAgain(scope, metaPath, at)) return;
    checkKeywords(scope, meta, "role's meta file");
    scope = enter(scope, meta);
    const importing = [...scope.importing, metaPath];
    await checkRoleEntries({ ...scope, importing }, child(meta, 'dependencies'), 'dependencies');
  } else if (meta && meta.kind !== 'opaque' && !isEmpty(meta)) {
    report(scope, meta.at, 'invalid-role', "a role's meta file must be a map");
  }

  for (const part of ['defaults', 'vars', 'tasks', 'handlers']) {
    const directory = posix.join(role, part);
    const from = options?.get(`${part}_from`);
    const name = textOf(from) ?? 'main';
    const holdsTasks = part === 'tasks' || part === 'handlers';
    const inner = { ...scope, handlers: part === 'handlers' };
    if (isTemplate(name)) {
      if (holdsTasks) await followComputed(inner, name, [directory]);
      continue;
    }
    const path = await findPart(scope, directory, name, !holdsTasks);
    if (path === undefined) {
      if (from && (await scope.outline.find([directory])))
        reportMissing(scope, from.at, 'file', `${directory}/${name}`);
    } else if (!holdsTasks) await loadVariables(scope, path);
    else if (!isImportedAgain(scope, path, at)) await checkTaskFile(inner, path);
  }
}

function findPart(
  { outline }: Scope,
  directory: string,
  name: string,
  orDirectory = false,
): Promise<string | undefined> {
  const extensions = name === 'main' ? ['.yml', '.yaml', '.json', ''] : ['', '.yml', '.yaml', '.json'];
  const paths = extensions.map((extension) => resolve(directory, name + extension));
  return outline.find(paths, orDirectory ? undefined : 'file');
}
