import type { Change } from '@tenantry/model';
import { tally } from './wording.ts';

/** Whether the changes are still to be made. */
export type Tense = 'planned' | 'done';

export const VERBS = {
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

export function verbOf({ action, replaced, adopted, grace }: Change): Verb {
  if (action === 'delete') return grace ? 'retire' : 'delete';
  if (replaced) return 'replace';
  return adopted ? 'adopt' : action;
}
