import { expect, test } from 'vitest';
import { formatSpan } from './wording.ts';

test.each([
  [-5000, 2, '0s'],
  [59_999, 2, '59s'],
  [3_605_000, 4, '1h 0m 5s'],
  [86_399_000, 2, '23h 59m'],
  [200_000_000, 1, '2d'],
])('%i ms in %i parts is %s', (milliseconds, parts, text) => expect(formatSpan(milliseconds, parts)).toBe(text));
