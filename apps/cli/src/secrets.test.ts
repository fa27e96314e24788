import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { readSecret } from './secrets.ts';

function fileWith(text) {
  const directory = mkdtempSync(join(tmpdir(), 'tenantry-secret-'));
  onTestFinished(() => rmSync(directory, { recursive: true }));
  writeFileSync(join(directory, 'token'), text);
  return join(directory, 'token');
}

test('reads the variable or its file', () => {
  expect(readSecret({ TOKEN: 'abc' }, 'TOKEN')).toBe('abc');
  expect(readSecret({ TOKEN: '', TOKEN_FILE: fileWith('def\r\n') }, 'TOKEN')).toBe('def');
  expect(readSecret({ TOKEN: '' }, 'TOKEN')).toBeUndefined();
});

test('refuses both at once, and an empty file', () => {
  expect(() => readSecret({ TOKEN: 'abc', TOKEN_FILE: fileWith('def') }, 'TOKEN')).toThrow('set only one');
  expect(() => readSecret({ TOKEN_FILE: fileWith('\n') }, 'TOKEN')).toThrow('is empty');
});

test('does not repeat a secret that was given in place of its file', () => {
  expect(() => readSecret({ TOKEN_FILE: 'canary' }, 'TOKEN')).toThrow(/TOKEN_FILE names: ENOENT[^,']*$/);
});
