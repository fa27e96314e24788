import { expect, test } from 'vitest';
import { asSentence, formatSpan } from './wording.ts';

test.each([
  [-5000, 2, '0s'],
  [59_999, 2, '59s'],
  [3_605_000, 4, '1h 0m 5s'],
  [86_399_000, 2, '23h 59m'],
  [200_000_000, 1, '2d'],
])('%i ms in %i parts is %s', (milliseconds, parts, text) => expect(formatSpan(milliseconds, parts)).toBe(text));

test('a message gets a capital and local times, and what only looks like either stays', () => {
  const time = '2030-01-02T03:04:05Z';
  const clock = new Date(time).toLocaleTimeString(undefined, { timeStyle: 'short' });
  expect(asSentence(`frozen until ${time}`, new Date(time))).toBe(`Frozen until ${clock}`);
  expect(asSentence(`frozen until ${time}`, new Date(0))).toContain('2030');
  expect(asSentence('tenant/a says 2030-99-99T00:00:00Z')).toBe('tenant/a says 2030-99-99T00:00:00Z');
});
