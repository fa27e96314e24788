import { posix } from 'node:path';
import { didYouMean } from '@tenantry/model';
import { loadVariables, scanEntries, useComputed, useFile } from './file-references.ts';
import { isImportedAgain, reportMissing } from './task-files.ts';
import { nameIn } from './image.ts';
import { isTemplate } from './jinja.ts';
import { KEYWORDS } from './keywords.ts';
import { isCollectionName, resolve } from './paths.ts';
import { checkRoleEntries } from './roles.ts';
import { checkKeywords, enter } from './shared-keywords.ts';
import { useSiblings } from './surroundings.ts';
import { atRunTime, isFirstVisit, load, report, type Scope } from './outline.ts';
import { checkTasks } from './tasks.ts';
import { child, isEmpty, itemsOf, keysOf, type MapNode, type Node, textOf } from './yaml/node.ts';

const SECTIONS = ['pre_tasks', 'tasks', 'post_tasks', 'handlers'];
const IMPORT = /^(?:ansible\.(?:builtin|legacy)\.)?import_playbook$/;

export async function checkPlaybook(scope: Scope, root: Node): Promise<void> {
  if (root.kind === 'opaque' || !isFirstVisit(scope, 'playbook', root)) return;
  if (isEmpty(root)) {
    report(scope, root.at, 'invalid-playbook', 'this playbook is empty; it needs a play');
    return;
  }
  if (root.kind !== 'list') {
    const found = root.kind === 'map' ? 'this is one play; start it with "- "' : 'this is a single value';
    report(scope, root.at, 'invalid-playbook', `a playbook is a list of plays, but ${found}`);
    return;
  }
  for (const play of root.items) {
    if (play.kind === 'map') {
      const importKey = keysOf(play).find((key) => IMPORT.test(key));
      await (importKey === undefined ? checkPlay(scope, play) : followImport(scope, play, importKey));
    } else if (play.kind !== 'opaque') {
      report(scope, play.at, 'invalid-play', 'a play is a map, with "hosts" and "tasks" or "roles"');
    }
  }
}

async function checkPlay(outer: Scope, play: MapNode): Promise<void> {
  const keys = keysOf(play);
  const hosts = play.entries.get('hosts');
  const unknown = keys.filter((key) => !KEYWORDS.play.has(key));
  const isMisspelt = (word: string): boolean => unknown.some((key) => didYouMean(key, [word]) !== '');
  if (!hosts && !isMisspelt('hosts')) {
    const looksLikeTask = unknown.length > 0 && ![...SECTIONS, 'roles'].some((key) => keys.includes(key));
    const advice = isMisspelt('import_playbook')
      ? 'did you mean "import_playbook"?'
      : looksLikeTask
        ? 'if it is a task, put it under the "tasks" of a play'
        : 'add "hosts: localhost" to run it on the worker';
    report(outer, play.at, 'missing-hosts', `this play has no "hosts"; ${advice}`);
    if (looksLikeTask) return;
  }
  const isName = ({ kind }: Node): boolean => kind === 'text' || kind === 'opaque';
  if (hosts && (isEmpty(hosts.value) || !itemsOf(hosts.value).every(isName))) {
    report(outer, hosts.at, 'invalid-hosts', '"hosts" must be a name or pattern, or a list of them; quote a number');
  }
  checkKeywords(outer, play, 'play');
  const scope = enter(outer, play);
  await scanEntries(scope, play, [...SECTIONS, 'roles']);
  for (const prompt of itemsOf(child(play, 'vars_prompt'))) {
    scope.outline.variablesDefined.add(textOf(child(prompt, 'name')) ?? '');
  }
  for (const entry of itemsOf(child(play, 'vars_files'))) await followVarsFile(scope, entry);
  await checkRoleEntries(scope, child(play, 'roles'), 'roles');
  for (const section of SECTIONS) {
    await checkTasks({ ...scope, handlers: section === 'handlers' }, child(play, section), `"${section}"`);
  }
}

/** An entry may be a list of names, of which the first that exists is read. */
async function followVarsFile(scope: Scope, entry: Node): Promise<void> {
  const { outline, playbookDirectory } = scope;
  const names = itemsOf(entry).flatMap((item) => textOf(item) ?? []);
  let isCertain = true;
  for (const written of names) {
    const name = await nameIn(scope, written);
    if (isTemplate(name)) {
      isCertain = false;
      await useFile(scope, written, 'vars');
      continue;
    }
    const path = await outline.find([resolve(playbookDirectory, 'vars', name), resolve(playbookDirectory, name)]);
    if (path !== undefined) return loadVariables(isCertain ? scope : atRunTime(scope), path);
  }
  if (isCertain && names[0] !== undefined) reportMissing(atRunTime(scope), entry.at, 'vars file', names[0]);
}

async function followImport(outer: Scope, entry: MapNode, key: string): Promise<void> {
  checkKeywords(outer, entry, 'playbook import');
  const scope = enter(outer, entry);
  await scanEntries(scope, entry);
  const target = child(entry, key);
  if (target?.kind === 'opaque') return;
  if (target?.kind !== 'text') {
    report(scope, entry.at, 'invalid-include', 'import_playbook needs a path');
    return;
  }
  const { outline, playbookDirectory } = scope;
  const name = await nameIn(scope, target.text);
  if (isTemplate(name)) {
    for (const path of await useComputed(scope, name, [playbookDirectory])) {
      const plays = /\.ya?ml$/.test(path) ? itemsOf((await outline.parse(path))?.root) : [];
      if (plays.some((play) => child(play, 'hosts'))) await checkImported({ ...scope, reached: 'perhaps' }, path);
    }
    return;
  }
  const path = await outline.find([resolve(playbookDirectory, name)], 'file');
  if (path === undefined) {
    if (!isCollectionName(name)) reportMissing(scope, target.at, 'playbook', name);
  } else if (!isImportedAgain(scope, path, target.at)) await checkImported(scope, path);
}

async function checkImported(scope: Scope, path: string): Promise<void> {
  const root = await load(scope, path);
  if (!root) return;
  const playbookDirectory = posix.dirname(path);
  if (playbookDirectory !== '.') scope.outline.ownDirectories.add(playbookDirectory);
  await useSiblings(scope.outline, playbookDirectory);
  await checkPlaybook({ ...scope, playbookDirectory, importing: [...scope.importing, path] }, root);
}
