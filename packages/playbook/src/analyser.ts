import { posix } from 'node:path';
import { type AnsibleEntry, errorAt, isError, type SourceLocation } from '@tenantry/model';
import { contentOf } from './content.ts';
import { openPlaybook } from './entry.ts';
import { mayReadEnvironment } from './environment.ts';
import { useFilesOfImage } from './image.ts';
import { Loader } from './loader.ts';
import { usePlugin } from './needs.ts';
import { isCollectionName, resolve } from './paths.ts';
import { checkPlaybook } from './plays.ts';
import { followInclude } from './includes.ts';
import { checkRole, suggestRole } from './roles.ts';
import { scanSurroundings } from './surroundings.ts';
import { type Scope, Outline } from './outline.ts';
import type { Analyser, Analysis, PlaybookSource, Request, RoleSource } from './types.ts';
import { quoted } from './wording.ts';

interface Found {
  entry?: AnsibleEntry;
  requirements?: string;
}

/** Checks Ansible content without running anything. Keep one: it remembers the files that it has parsed. */
export function createAnalyser(): Analyser {
  const loader = new Loader();
  return { analyse: (files, request) => analyse(new Outline(files, loader, request), request) };
}

async function analyse(outline: Outline, request: Request): Promise<Analysis> {
  const { entry, requirements } = await ('role' in request
    ? scanRole(outline, request)
    : scanPlaybook(outline, request));
  await useFilesOfImage(outline);
  const runnable = entry && !outline.diagnostics.some(isError);
  const content = runnable ? await contentOf(outline, { entry, requirements }, request.at) : undefined;
  return {
    content,
    diagnostics: outline.diagnostics,
    playbookText: entry?.type === 'inline' ? entry.text : undefined,
    uses: outline.owned,
    home: outline.home,
    mayUse: new Set([...outline.used.values()].map(({ path }) => path)),
    variables: new Map([...outline.variablesRead].filter(([name]) => !outline.variablesDefined.has(name))),
    environment: () => environmentOf(outline),
  };
}

async function environmentOf({ used, owned, loader, files }: Outline): Promise<Map<string, SourceLocation>> {
  const found = new Map<string, SourceLocation>();
  for (const file of used.values()) {
    if (!owned.has(file.path) || !mayReadEnvironment(file.path)) continue;
    for (const [name, at] of await loader.environment(files, file)) if (!found.has(name)) found.set(name, at);
  }
  return found;
}

async function scanPlaybook(outline: Outline, request: Request & PlaybookSource): Promise<Found> {
  const playbook = await openPlaybook(outline, request);
  if (!playbook) return {};
  const { entry, directory, plays } = playbook;
  const scope = topScope(outline, directory);
  const requirements = await scanSurroundings(scope, request);
  if (plays) await checkPlaybook({ ...scope, importing: entry.type === 'playbook' ? [entry.path] : [] }, plays);
  return { entry, requirements };
}

async function scanRole(outline: Outline, request: Request & RoleSource): Promise<Found> {
  const { role: name, at } = request;
  const scope = topScope(outline, posix.dirname(at.file));
  const requirements = await scanSurroundings(scope, request);
  const named = /^\.\.?\//.test(name) ? [] : outline.rolesPaths.map((directory) => resolve(directory, name));
  const path =
    name === '' ? undefined : await outline.find([...named, resolve(scope.playbookDirectory, name)], 'directory');
  if (path !== undefined) {
    await checkRole(scope, path, at);
    return { entry: { type: 'role', role: { path } }, requirements };
  }
  if (isCollectionName(name) || outline.requiredRoles.includes(name) || outline.external) {
    usePlugin(outline, name, at);
    return { entry: { type: 'role', role: { name } }, requirements };
  }
  const hint = await suggestRole(scope, posix.basename(name), outline.rolesPaths);
  outline.add(errorAt(at, 'missing-role', `role ${quoted(name)} is not in the repository${hint}`));
  return {};
}

function topScope(outline: Outline, playbookDirectory: string): Scope {
  const searchesCollections = /(?:^|\/)ansible_collections\//.test(playbookDirectory);
  return {
    outline,
    followInclude,
    reached: 'always',
    workingDirectory: playbookDirectory,
    playbookDirectory,
    includedFrom: [],
    importing: [],
    searchesCollections,
  };
}
