import { posix } from 'node:path';
import { type AnsibleEntry, errorAt, isError } from '@tenantry/model';
import { contentOf } from './content.ts';
import { openPlaybook } from './entry.ts';
import { Loader } from './loader.ts';
import { isCollectionName, resolve } from './paths.ts';
import { checkPlaybook } from './plays.ts';
import { checkRole, suggestRole } from './roles.ts';
import { surveySurroundings } from './surroundings.ts';
import { type Scope, Survey } from './survey.ts';
import type { Analyser, Analysis, PlaybookSource, Request, RoleSource } from './types.ts';
import { quoted } from './wording.ts';

interface Found {
  entry?: AnsibleEntry;
  requirements?: string;
}

/** Checks Ansible content without running anything. Keep one: it remembers the files that it has parsed. */
export function createAnalyser(): Analyser {
  const loader = new Loader();
  return { analyse: (files, request) => analyse(new Survey(files, loader, request.external ?? false), request) };
}

async function analyse(survey: Survey, request: Request): Promise<Analysis> {
  const { entry, requirements } = await ('role' in request
    ? surveyRole(survey, request)
    : surveyPlaybook(survey, request));
  const runnable = entry && !survey.diagnostics.some(isError);
  const content = runnable ? await contentOf(survey, { entry, requirements }, request.at) : undefined;
  return {
    content,
    diagnostics: survey.diagnostics,
    playbookText: entry?.type === 'inline' ? entry.text : undefined,
    uses: survey.owned,
    mayUse: new Set([...survey.used.values()].map(({ path }) => path)),
    variables: new Map([...survey.variablesRead].filter(([name]) => !survey.variablesDefined.has(name))),
  };
}

async function surveyPlaybook(survey: Survey, request: Request & PlaybookSource): Promise<Found> {
  const playbook = await openPlaybook(survey, request);
  if (!playbook) return {};
  const { entry, directory, plays } = playbook;
  const scope = topScope(survey, directory);
  const requirements = await surveySurroundings(scope, request);
  if (plays) await checkPlaybook({ ...scope, importing: entry.type === 'playbook' ? [entry.path] : [] }, plays);
  return { entry, requirements };
}

async function surveyRole(survey: Survey, request: Request & RoleSource): Promise<Found> {
  const { role: name, at } = request;
  const scope = topScope(survey, posix.dirname(at.file));
  const requirements = await surveySurroundings(scope, request);
  const named = /^\.\.?\//.test(name) ? [] : survey.rolesPaths.map((directory) => resolve(directory, name));
  const path =
    name === '' ? undefined : await survey.find([...named, resolve(scope.playbookDirectory, name)], 'directory');
  if (path !== undefined) {
    await checkRole(scope, path, at);
    return { entry: { type: 'role', role: { path } }, requirements };
  }
  if (isCollectionName(name) || survey.requiredRoles.includes(name) || survey.external) {
    return { entry: { type: 'role', role: { name } }, requirements };
  }
  const hint = await suggestRole(scope, posix.basename(name), survey.rolesPaths);
  survey.add(errorAt(at, 'missing-role', `role ${quoted(name)} is not in the repository${hint}`));
  return {};
}

function topScope(survey: Survey, playbookDirectory: string): Scope {
  const searchesCollections = /(?:^|\/)ansible_collections\//.test(playbookDirectory);
  return {
    survey,
    reached: 'always',
    workingDirectory: playbookDirectory,
    playbookDirectory,
    includedFrom: [],
    importing: [],
    searchesCollections,
  };
}
