import { expect, test } from 'vitest';
import { encodeVars } from './vars.ts';

test('refuses what would make Ansible read the file as YAML, or decrypt for a stranger', () => {
  const deep = Array.from({ length: 500 }).reduce((inner) => [inner], 'x');
  expect(() => encodeVars({}, { size: deep })).toThrow('size is nested more than 100 levels');
  expect(() => encodeVars({}, { size: [{ __ansible_unsafe: 1 }] })).toThrow('size has a key __ansible_unsafe');
  expect(() => encodeVars({}, { size: { __ansible_vault: 'x' } })).toThrow('size has a key __ansible_vault');
  expect(() => encodeVars({ size: { __ansible_vault: { __ansible_unsafe: 'x' } } })).toThrow('__ansible_vault');
  expect(() => encodeVars({}, { __ansible_unsafe: 'x' })).toThrow('cannot be named __ansible_unsafe');
  expect(encodeVars({ '\ud800': '\udc00😀' })).toBe('{"\uFFFD":"\uFFFD😀"}');
});

test('a key named __proto__ is data', () => {
  expect(encodeVars({}, JSON.parse('{"__proto__":"x"}'))).toBe('{"__proto__":{"__ansible_unsafe":"x"}}');
});
