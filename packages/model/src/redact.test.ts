import { expect, test } from 'vitest';
import { redact, secretValuesOf } from './redact.ts';

test('R32: a secret is hidden in each of its forms', () => {
  const secret = 'can"ary /1';
  const forms = [secret, btoa(secret), JSON.stringify(secret), encodeURIComponent(secret)];
  expect(redact(forms.join(' '), [secret])).toBe('*** ***== "***" ***');
});

test('single lines are hidden, the longest match first, and short values are left', () => {
  expect(redact('second line; abcdef; on', ['first\nsecond line', 'abcd', 'abcdef', 'on'])).toBe('***; ***; on');
});

test('only a Secret has secret values', () => {
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata: {}, data: { a: 'aGk=' }, stringData: { b: 1234 } };
  expect(secretValuesOf(secret)).toEqual(['aGk=', 'hi', '1234']);
  expect(secretValuesOf({ ...secret, kind: 'ConfigMap' })).toEqual([]);
});
