import { didYouMean, type SourceLocation } from '@tenantry/model';
import { KEYWORDS, type Place } from './keywords.ts';
import { useCollection } from './needs.ts';
import { report, type Scope, warn } from './outline.ts';
import { quoted } from './wording.ts';
import { child, itemsOf, keysOf, type MapNode, type Node, textOf } from './yaml/node.ts';

export function checkKeywords(scope: Scope, node: MapNode, place: Place): void {
  for (const [key, { at }] of node.entries) {
    if (!KEYWORDS[place].has(key)) report(scope, at, 'unknown-keyword', describeUnknown(key, place));
  }
}

export function describeUnknown(key: string, place: Place): string {
  const home = (['play', 'task', 'handler'] as const).find((other) => KEYWORDS[other].has(key));
  const hint = home ? `; it belongs on a ${home}` : didYouMean(key, KEYWORDS[place]);
  return `${quoted(key)} is not a keyword of a ${place}${hint}`;
}

/** Checks the keywords that plays, blocks, tasks and role entries share. Gives the scope of what is inside. */
export function enter(scope: Scope, node: MapNode): Scope {
  const name = node.entries.get('name');
  if (name?.value.kind === 'map' || name?.value.kind === 'list') {
    report(scope, name.at, 'invalid-keyword', '"name" must be text; quote it if it holds brackets');
  }
  const tags = node.entries.get('tags');
  if (tags && ['map', 'null', 'scalar'].includes(tags.value.kind)) {
    reportIfRecent(scope, tags.at, '"tags" must be text or a list');
  }
  const vars = node.entries.get('vars');
  if (vars?.value.kind === 'map') {
    for (const [variable, { at }] of vars.value.entries) define(scope, variable, at);
  } else if (vars && vars.value.kind !== 'null' && vars.value.kind !== 'opaque') {
    reportIfRecent(scope, vars.at, '"vars" must be a map of names to values');
  }
  const collections = itemsOf(child(node, 'collections'));
  for (const item of collections) useCollection(scope.outline, textOf(item) ?? '', item.at);
  const searches = collections.some((item) => !/^ansible\.(?:builtin|legacy)$/.test(textOf(item) ?? ''));
  return searches ? { ...scope, searchesCollections: true } : scope;
}

export function define(scope: Scope, variable: string, at: SourceLocation): void {
  scope.outline.variablesDefined.add(variable);
  if (/^[A-Za-z_]\w*$/.test(variable)) return;
  reportIfRecent(scope, at, `${quoted(variable)} cannot name a variable; use letters, digits and _`);
}

export function defineKeys(scope: Scope, node: Node | undefined): void {
  for (const key of keysOf(node)) scope.outline.variablesDefined.add(key);
}

/** An older Ansible accepts these, such as the Operator SDK's, or one in someone's image. */
function reportIfRecent(scope: Scope, at: SourceLocation, message: string): void {
  const { external, release } = scope.outline;
  (external || release === 'sdk' ? warn : report)(scope, at, 'invalid-keyword', message);
}
