import { posix } from 'node:path';
import { requireCollections } from './needs.ts';
import { resolve } from './paths.ts';
import { load, report, type Scope, type Outline, warn } from './outline.ts';
import type { Request } from './types.ts';
import { quoted } from './wording.ts';
import { child, itemsOf, type Node, textOf } from './yaml/node.ts';

const PLUGIN_TYPES = `action become cache callback cliconf connection filter httpapi inventory lookup netconf shell strategy
  terminal test vars`;
const INVENTORY_SIBLINGS = ['group_vars', 'host_vars'];
const SIBLINGS = ['files', 'templates', 'vars', 'library', 'module_utils', 'collections', 'ansible.cfg'];

/** Uses what Ansible picks up beside a playbook without being told. */
export async function useSiblings(outline: Outline, directory: string): Promise<void> {
  const plugins = PLUGIN_TYPES.split(/\s+/).map((type) => `${type}_plugins`);
  for (const name of [...SIBLINGS, ...INVENTORY_SIBLINGS, ...plugins]) await outline.use(posix.join(directory, name));
}

/** Settles where roles come from, and uses what the request names beside its entry. Gives the requirements file. */
export async function scanSurroundings(scope: Scope, request: Request): Promise<string | undefined> {
  const { outline, playbookDirectory } = scope;
  const naming = posix.dirname(request.at.file);
  const find = async (what: string, name: string, kind?: 'file'): Promise<string[]> => {
    const path = await outline.find([resolve('.', name)], kind);
    if (path !== undefined) return [path];
    if (!outline.external)
      report(scope, request.at, 'missing-file', `${what} ${quoted(name)} is not in the repository`);
    return [];
  };

  await useSiblings(outline, playbookDirectory);
  for (const name of request.alsoUses ?? []) {
    for (const path of await find('the path', name)) {
      await outline.use(path);
      for (const sibling of INVENTORY_SIBLINGS) await outline.use(posix.join(posix.dirname(path), sibling));
    }
  }

  const rolesPaths: string[] = [];
  const usual = [playbookDirectory, naming, '.'].map((at) => posix.join(at, 'roles'));
  for (const path of [...(await configuredRolesPaths(scope)), ...usual]) {
    if (path !== undefined && (await outline.find([path], 'directory'))) rolesPaths.push(path);
  }
  outline.rolesPaths = [...new Set(rolesPaths)];

  const [requirements] =
    request.requirements === undefined
      ? await findRequirements(scope, request)
      : await find('the requirements file', request.requirements, 'file');
  const required = requirements === undefined ? undefined : await load(scope, requirements);
  outline.requiredRoles = rolesRequiredBy(required);
  requireCollections(outline, required);
  return requirements;
}

async function configuredRolesPaths({ outline, playbookDirectory }: Scope): Promise<(string | undefined)[]> {
  const config = outline.used.get(posix.join(playbookDirectory, 'ansible.cfg'));
  const text = config ? await outline.loader.text(outline.files, config.path) : '';
  const [, paths] = /^roles_path[ \t]*[=:]([^;\n]*)/m.exec(text) ?? [];
  return paths?.split(':').map((path) => resolve(playbookDirectory, path.trim())) ?? [];
}

async function findRequirements(scope: Scope, { at }: Request): Promise<string[]> {
  const found: string[] = [];
  for (const directory of ['.', 'roles', 'collections']) {
    const paths = ['yml', 'yaml'].map((end) => resolve(scope.playbookDirectory, directory, `requirements.${end}`));
    const path = await scope.outline.find(paths, 'file');
    if (path !== undefined) found.push(path);
  }
  const [first, second] = found;
  if (first && second && !scope.outline.external) {
    warn(
      scope,
      at,
      'two-requirements',
      `only ${quoted(first)} is installed; move what ${quoted(second)} lists into it`,
    );
  }
  return found;
}

function rolesRequiredBy(root: Node | undefined): string[] {
  return itemsOf(root?.kind === 'list' ? root : child(root, 'roles')).map((entry) => {
    const name = textOf(child(entry, 'name') ?? child(entry, 'role') ?? child(entry, 'src') ?? entry) ?? '';
    const [source = '', , alias] = name.split(',');
    return alias ?? posix.basename(source).replace(/\.(?:git|tar\.gz)$/, '');
  });
}
