import { expect, test } from 'vitest';
import { formatDuration, parseDuration } from './duration.ts';

test('durations are read', () => {
  expect(['0', '0s', '250ms', '1.5m', '1h30m', '7d'].map(parseDuration)).toEqual([0, 0, 250, 9e4, 54e5, 6048e5]);
});

test.each(['', '5', '-1s', '1 h', '1w', 'h', '1.s', `${'9'.repeat(400)}s`])('%j is not a duration', (text) => {
  expect(parseDuration(text)).toBeUndefined();
});

test('durations are printed', () => {
  expect([0, 250, 59_600, 54e5, 864e5].map(formatDuration)).toEqual(['0s', '250ms', '1m', '1h30m', '24h']);
});
