import { posix } from 'node:path';
import { didYouMean, type SourceLocation } from '@tenantry/model';
import { nameIn } from './image.ts';
import { isTemplate } from './jinja.ts';
import { INCLUDE_KEYWORDS, KEYWORDS, ROLE_INCLUDE_OPTIONS, TASK_INCLUDE_OPTIONS } from './keywords.ts';
import { resolve } from './paths.ts';
import { followRole } from './roles.ts';
import { type Action, atRunTime, report, type Scope } from './outline.ts';
import { checkTaskFile, followComputed, isImportedAgain, reportMissing } from './task-files.ts';
import { quoted } from './wording.ts';
import { isEmpty, type MapNode } from './yaml/node.ts';

/** Follows `import_tasks`, `include_tasks`, `import_role` and `include_role`. */
export async function followInclude(scope: Scope, task: MapNode, action: Action): Promise<void> {
  const [, manner, subject] = /^(import|include)_(tasks|role)$/.exec(action.module) ?? [];
  if (!manner) return;
  const { module, options, at } = action;
  const isRole = subject === 'role';
  checkIncludeKeywords(scope, task, action, manner === 'import');
  if (isRole && scope.handlers) {
    report(scope, at, 'invalid-include', `a handler cannot use ${module}`);
    return;
  }

  const known = isRole ? ROLE_INCLUDE_OPTIONS : TASK_INCLUDE_OPTIONS;
  for (const [option, value] of options) {
    if (known.has(option) || option === '_raw_params') continue;
    const message = `${quoted(option)} is not an option of ${module}${didYouMean(option, known)}`;
    report(scope, value.at, 'invalid-include', message);
  }
  const names = (isRole ? ['name', 'role'] : ['_raw_params', 'file']).map((option) => options.get(option));
  const target = names.find((name) => name && !isEmpty(name));
  if (!target) {
    report(scope, at, 'invalid-include', `${module} needs ${isRole ? 'a "name"' : 'a file'}`);
    return;
  }
  if (target.kind !== 'text') return;

  const inner = manner === 'import' ? scope : atRunTime(scope);
  await (isRole ? followRole(inner, target.text, target.at, options) : followTasks(inner, target.text, target.at));
}

function checkIncludeKeywords(scope: Scope, task: MapNode, { module, key: own }: Action, isImport: boolean): void {
  for (const [key, { at, value }] of task.entries) {
    if (isImport && (key === 'loop' || key.startsWith('with_')) && value.kind !== 'null') {
      report(scope, at, 'invalid-include', `${module} cannot loop; use ${module.replace('import', 'include')}`);
    } else if (!isImport && key !== own && KEYWORDS.task.has(key) && !INCLUDE_KEYWORDS.has(key)) {
      report(scope, at, 'invalid-include', `${module} does not take "${key}"; put it under "apply", or on a block`);
    }
  }
}

async function followTasks(scope: Scope, written: string, at: SourceLocation): Promise<void> {
  const { outline, playbookDirectory, role } = scope;
  const name = await nameIn(scope, written);
  const subdirectories = scope.handlers ? ['handlers', 'tasks'] : ['tasks'];
  const directories = [
    ...scope.includedFrom,
    ...(role === undefined ? [] : [...subdirectories.map((sub) => posix.join(role, sub)), role]),
    playbookDirectory,
    ...[playbookDirectory, ...scope.includedFrom].flatMap((base) => subdirectories.map((sub) => posix.join(base, sub))),
  ];
  if (isTemplate(name)) return followComputed(scope, name, directories);
  const path = await outline.find(
    [...directories, scope.workingDirectory].map((directory) => resolve(directory, name)),
    'file',
  );
  if (path === undefined) reportMissing(scope, at, 'task file', name);
  else if (isImportedAgain(scope, path, at)) return;
  else await checkTaskFile(scope, path);
}
