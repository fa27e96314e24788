import { expect, test } from 'vitest';
import { wavesOf } from './waves.ts';

const unit = (id: string, labels = {}, dependsOn: string[] = []) => ({ id, labels, dependsOn });
const TENANTS = Array.from({ length: 21 }, (_, index) => unit(`tenant/t${index}`));
const CANARY = { selector: { canary: 'yes' } };

test('a share is of all the units and is rounded up, an empty entry makes no wave, and the rest come last', () => {
  const waves = wavesOf(TENANTS, [CANARY, { count: 2 }, { percent: 10 }]);
  expect(waves.map(({ length }) => length)).toEqual([2, 3, 16]);
  expect(waves.flat().sort()).toEqual(TENANTS.map(({ id }) => id).sort());
});

test('the same units go first, whatever their order and whichever others the change reaches', () => {
  const [first = [], rest = []] = wavesOf(TENANTS, [{ count: 3 }]);
  const fewer = TENANTS.filter(({ id }) => !rest.slice(0, 9).includes(id)).reverse();
  expect(wavesOf(fewer, [{ count: 3 }])[0]).toEqual(first);
});

test('a selector needs all its labels', () => {
  const units = [unit('a', { canary: 'yes', zone: 'eu' }), unit('b', { canary: 'yes' })];
  expect(wavesOf(units, [{ selector: { canary: 'yes', zone: 'eu' } }])).toEqual([['a'], ['b']]);
});

test('no unit goes before one that it depends on, and other new units go first', () => {
  const labels = CANARY.selector;
  const units = [unit('app', labels, ['db']), unit('db', labels, ['crds']), unit('crds'), unit('free', labels)];
  expect(wavesOf(units, [CANARY], [unit('new'), unit('needy', {}, ['app'])])).toEqual([
    ['free', 'new'],
    ['app', 'crds', 'db', 'needy'],
  ]);
});
