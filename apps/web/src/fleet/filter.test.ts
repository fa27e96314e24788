import { expect, test } from 'vitest';
import { filterAt, filterHash, unitsMatching } from './filter.ts';

test('a filter survives its address, and what names no state or kind is dropped', () => {
  const filter = { query: 'a&b ?#%+', state: 'Failed', kind: 'play', wave: { rollout: 'abc1234', number: 2 } };
  expect(filterAt(filterHash(filter))).toEqual(filter);
  expect(filterHash({ query: '' })).toBe('#/');
  expect(filterAt('#/?state=constructor&kind=constructor&rollout=a&wave=x')).toEqual({ query: '' });
});

test('every word must be found, and trouble comes first', () => {
  const units = [
    { id: 'tenant/a', type: 'tenant', state: 'Ready', message: '' },
    { id: 'release/b/web', type: 'release', state: 'Blocked', message: 'waits for Tenant/c', team: 'shop' },
    { id: 'tenant/c', type: 'tenant', state: 'Failed', message: '' },
  ];
  const ids = (filter) => unitsMatching(units, filter).map(({ id }) => id);
  expect(ids({ query: ' tenant ' })).toEqual(['tenant/c', 'release/b/web', 'tenant/a']);
  expect(ids({ query: 'SHOP waits' })).toEqual(['release/b/web']);
  expect(ids({ query: '', kind: 'tenant', state: 'Ready' })).toEqual(['tenant/a']);
});
