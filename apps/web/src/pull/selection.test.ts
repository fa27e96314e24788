import { expect, test } from 'vitest';
import { countActions, narrowed, worstFirst } from './selection.ts';

const change = (action, kind, more = {}) => ({ action, apiVersion: 'v1', kind, name: 'x', diff: [], ...more });
const units = [
  { id: 'new', state: 'Ready', changes: [change('create', 'Namespace')] },
  { id: 'play', state: 'Ready', changes: [] },
  { id: 'mixed', state: 'Ready', changes: [change('update', 'Role'), change('delete', 'Secret')] },
  { id: 'replaced', state: 'Ready', changes: [change('update', 'Job', { replaced: true })] },
  { id: 'broken', state: 'Blocked', changes: [] },
];
const outline = (list) => list.map(({ id, changes }) => [id, ...changes.map(({ kind }) => kind)].join(' '));

test('what fails comes first, then what deletes', () => {
  expect(outline(worstFirst(units))).toEqual(['broken', 'mixed Secret Role', 'replaced Job', 'play', 'new Namespace']);
  expect(countActions([...units[2].changes, ...units[3].changes]).join(' ')).toBe('delete,1 replace,1 update,1');
});

test('a search keeps the objects that match, and a unit without objects by its id', () => {
  expect(outline(narrowed(units, 'secret', undefined))).toEqual(['mixed Secret']);
  expect(outline(narrowed(units, 'play', undefined))).toEqual(['play']);
  expect(outline(narrowed(units, '', 'update'))).toEqual(['mixed Role']);
});
