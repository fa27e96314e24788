import { type Change, describeRef } from '@tenantry/model';
import { oneLine } from '../printable.ts';
import { tally } from '../wording.ts';
import type { Colors } from './colors.ts';

/** Whether the changes are still to be made. */
export type Tense = 'planned' | 'done';

const VERBS = {
  create: { planned: 'create', done: 'created', sign: '+', color: 'green' },
  update: { planned: 'update', done: 'updated', sign: '~', color: 'yellow' },
  adopt: { planned: 'adopt', done: 'adopted', sign: '~', color: 'yellow' },
  replace: { planned: 'replace', done: 'replaced', sign: '!', color: 'red' },
  delete: { planned: 'delete', done: 'deleted', sign: '-', color: 'red' },
  retire: { planned: 'delete later', done: 'to delete later', sign: '-', color: 'red' },
} as const;

type Verb = keyof typeof VERBS;

/** `2 to create, 1 to delete`, or `2 created, 1 deleted`. */
export function tallyChanges(changes: readonly Change[], tense: Tense): string {
  return tally(
    Object.entries(VERBS).map(([verb, words]) => [
      tense === 'planned' ? `to ${words.planned}` : words.done,
      changes.filter((change) => verbOf(change) === verb).length,
    ]),
  );
}

/** Anything but a plain creation or update. */
export function deservesNotice(change: Change): boolean {
  return !['create', 'update'].includes(verbOf(change));
}

/** `- delete Namespace shop (after a grace of 24h; loses everything in it)` */
export function describeChange(change: Change, tense: Tense, colors: Colors): string {
  const words = VERBS[verbOf(change)];
  const notes = [
    change.adopted && 'it existed, and no unit owned it',
    change.replaced && 'deleted and created again, as an immutable field changes',
    change.unvalidated && 'not validated, as its namespace or kind does not exist yet',
    change.grace && `after a grace of ${change.grace}`,
    change.loses && `loses ${change.loses}`,
  ].filter(Boolean);
  const headline = colors[words.color](`${words.sign} ${words[tense]} ${oneLine(describeRef(change))}`);
  return `${colors.bold(headline)}${notes.length > 0 ? ` (${oneLine(notes.join('; '))})` : ''}\n`;
}

function verbOf({ action, replaced, adopted, grace }: Change): Verb {
  if (action === 'delete') return grace ? 'retire' : 'delete';
  if (replaced) return 'replace';
  return adopted ? 'adopt' : action;
}
