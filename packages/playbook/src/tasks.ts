import { didYouMean } from '@tenantry/model';
import { actionOf } from './action.ts';
import { scanEntries, scanExpressions, useFilesOfTask } from './file-references.ts';
import { checkKeywords, define, describeUnknown, enter } from './shared-keywords.ts';
import { usePlugin } from './needs.ts';
import { isFirstVisit, report, type Scope } from './outline.ts';
import { quoted } from './wording.ts';
import { child, isEmpty, type MapNode, type Node, textOf } from './yaml/node.ts';

const SECTIONS = ['block', 'rescue', 'always'];

/** The tasks of a play's section or of a file. Unlike a block, these may be absent or have empty items. */
export async function checkTasks(scope: Scope, list: Node | undefined, subject: string): Promise<void> {
  if (!list || list.kind === 'null' || list.kind === 'opaque' || !isFirstVisit(scope, 'tasks', list)) return;
  if (list.kind !== 'list') {
    report(scope, list.at, 'invalid-tasks', mustBeList(subject));
    return;
  }
  for (const item of list.items) {
    if (item.kind === 'map' && SECTIONS.some((section) => item.entries.has(section))) await checkBlock(scope, item);
    else if (item.kind !== 'null') await checkTask(scope, item);
  }
}

function mustBeList(subject: string): string {
  return `${subject} must be a list of tasks; start each task with "- "`;
}

async function checkBlock(outer: Scope, block: MapNode): Promise<void> {
  if (!isFirstVisit(outer, 'block', block)) return;
  checkKeywords(outer, block, 'block');
  const scope = enter(outer, block);
  await scanEntries(scope, block, SECTIONS);
  const body = child(block, 'block');
  for (const section of SECTIONS) {
    const entry = block.entries.get(section);
    if (!entry || entry.value.kind === 'opaque') continue;
    if (entry.value.kind !== 'list') {
      report(scope, entry.at, 'invalid-tasks', mustBeList(`"${section}"`));
      continue;
    }
    if (!body && !isEmpty(entry.value))
      report(scope, entry.at, 'invalid-tasks', `"${section}" needs a "block" beside it`);
    for (const item of entry.value.items) {
      if (item.kind === 'map' && item.entries.has('block')) await checkBlock(scope, item);
      else await checkTask(scope, item);
    }
  }
}

async function checkTask(outer: Scope, task: Node): Promise<void> {
  if (task.kind === 'opaque' || !isFirstVisit(outer, 'task', task)) return;
  if (task.kind !== 'map') {
    report(outer, task.at, 'invalid-tasks', 'a task must be a map, such as "- ansible.builtin.ping:"');
    return;
  }
  const scope = enter(outer, task);
  const listen = task.entries.get('listen');
  if (listen && !scope.handlers) report(scope, listen.at, 'unknown-keyword', describeUnknown('listen', 'task'));
  const register = child(task, 'register');
  if (register?.kind === 'text') define(scope, register.text, register.at);
  checkLoop(scope, task);
  await scanEntries(scope, task);

  const action = actionOf(scope, task);
  if (!action) return;
  const { module, options } = action;
  usePlugin(scope.outline, module, action.at);
  if (module === 'set_fact') for (const name of options.keys()) scope.outline.variablesDefined.add(name);
  if (module === 'assert') await scanExpressions(scope, options.get('that'));
  if (module === 'debug') await scanExpressions(scope, options.get('var'));
  await useFilesOfTask(scope, task, action);
  await scope.followInclude(scope, task, action);
}

function checkLoop(scope: Scope, task: MapNode): void {
  let loops = false;
  for (const [key, { at, value }] of task.entries) {
    if (key.startsWith('with_')) {
      if (loops) report(scope, at, 'invalid-loop', `a task can have one loop, and ${quoted(key)} is a second`);
      if (value.kind === 'null') report(scope, at, 'invalid-loop', `${quoted(key)} needs something to loop over`);
      if (isMisspeltItems(scope, key.slice('with_'.length))) {
        report(scope, at, 'unknown-keyword', `${quoted(key)} is not a keyword of a task; did you mean "with_items"?`);
      }
    }
    loops ||= (key === 'loop' || key.startsWith('with_')) && value.kind !== 'null';
  }
  const control = task.entries.get('loop_control');
  if (!control || control.value.kind === 'opaque') return;
  if (control.value.kind !== 'map') {
    report(scope, control.at, 'invalid-loop', '"loop_control" must be a map');
    return;
  }
  checkKeywords(scope, control.value, 'loop_control');
  for (const key of ['loop_var', 'index_var']) {
    const name = textOf(child(control.value, key));
    if (name) scope.outline.variablesDefined.add(name);
  }
}

/** Any lookup plugin gives a `with_*` keyword, so only the commonest slip can be told from one. */
function isMisspeltItems({ outline, searchesCollections }: Scope, lookup: string): boolean {
  if (outline.external || searchesCollections || !didYouMean(lookup, ['items'])) return false;
  return ![...outline.used.keys()].some((path) => path.endsWith(`/${lookup}.py`));
}
