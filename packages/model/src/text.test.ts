import { expect, test } from 'vitest';
import { clip } from './text.ts';

test('clip counts its ellipsis, and leaves no half of a character', () => {
  expect([clip('abcd', 4), clip('abcde', 4), clip('ab\u{1f600}c', 4)]).toEqual(['abcd', 'abc…', 'ab…']);
});
