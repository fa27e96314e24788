import { groupBy, isSecret, isTroubled, stringifyJson } from '@tenantry/model';
import { NOT_COMPARED, someOf } from '../wording.ts';
import { type Entry, isMark, objectIdentity } from './entries.ts';
import { fieldWords } from './field-words.ts';
import { fold, generalized, type Group, sortedUnitsOf, unitsOf, withoutName } from './fold.ts';
import { name, objectOf, prose, subjectOf } from './names.ts';

const MOST_FIELDS = 5;
const MOST_CREATIONS_NAMED = 4;

export interface FoldedChanges {
  /** List items. */
  lines: string[];
  /** The changes that share one diff. */
  variants: Group<Entry>[];
}

/** Creations and updates in words: each common change once, and then its exceptions. */
export function foldChanges(entries: readonly Entry[]): FoldedChanges {
  const updates = fold(
    entries.filter(({ change }) => change.action === 'update'),
    identityOf,
  );
  const byObject = groupBy(updates, ([first]) => withoutName(objectIdentity(first), first.unit, '*'));
  const ordered = [...byObject.values()].flat();

  const creations = fold(
    entries.filter(({ change }) => change.action === 'create'),
    identityOf,
  ).map((group) => ({
    group,
    variants: fold(group, ({ change }) => stringifyJson(change.after ?? null)),
  }));
  const byUnits = groupBy(creations, ({ group }) =>
    stringifyJson([sortedUnitsOf(group), isTroubled(group[0]) && group[0].state]),
  );
  return {
    lines: [...ordered.map(updateLine), ...Array.from(byUnits.values(), creationLine)],
    variants: [
      ...ordered,
      ...creations.flatMap(({ variants }) => variants).sort((left, right) => right.length - left.length),
    ],
  };
}

function identityOf(entry: Entry): string {
  const { adopted = false, replaced = false, unvalidated = false, fields = [] } = entry.change;
  return (
    objectIdentity(entry) +
    stringifyJson([adopted, replaced, unvalidated, fields, isTroubled(entry) && entry.state, entry.fields])
  );
}

function updateLine(group: Group<Entry>): string {
  const [{ change, fields }] = group;
  const told = fields.filter((field) => !(change.adopted && isMark(field)));
  const words = told.map((field) => fieldWords(field, isSecret(change), (text) => generalized(text, group)));
  const paths = change.fields?.map((path) => name(generalized(path, group))) ?? [];
  const what =
    paths.length > 0
      ? `gets ${someOf(paths, MOST_FIELDS)}`
      : someOf(words, MOST_FIELDS) || (change.adopted ? 'stays as it is' : 'is updated');
  const notes = [
    change.adopted && 'adopted: it exists, and no unit owns it',
    change.fields && NOT_COMPARED,
    change.replaced && 'deleted and created again, as an immutable field changes',
    change.unvalidated && 'the server could not check it yet',
  ];
  return lineOf(group, `${objectOf(change, group)} ${what}`, notes);
}

function creationLine(creations: Group<{ group: Group<Entry>; variants: Group<Entry>[] }>): string {
  const kinds = groupBy(creations, ({ group }) => group[0].change.kind);
  const objects =
    creations.length <= MOST_CREATIONS_NAMED
      ? creations.map(({ group }) => objectOf(group[0].change, group))
      : Array.from(kinds, ([kind, { length }]) => `${length} ${prose(length > 1 ? pluralOf(kind) : kind)}`);
  const varying = new Set(
    creations.flatMap(({ group, variants }) => (variants.length > 1 ? prose(group[0].change.kind) : [])),
  );
  const notes = [varying.size > 0 && `not the same in all: ${someOf([...varying], 5)}`];
  return lineOf(creations[0].group, `creates ${someOf(objects, 15)}`, notes);
}

function lineOf(group: Group<Entry>, text: string, notes: readonly (string | false | undefined)[]): string {
  const all = [...notes, isTroubled(group[0]) && `the unit would be ${group[0].state}`].filter(Boolean);
  return `- ${subjectOf(unitsOf(group))}: ${text}${all.length > 0 ? ` (${all.join('; ')})` : ''}\n`;
}

function pluralOf(kind: string): string {
  if (kind.endsWith('ss')) return `${kind}es`;
  return kind.endsWith('s') ? kind : `${kind.replace(/(?<=[^aeiou])y$/, 'ie')}s`;
}
