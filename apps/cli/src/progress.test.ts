import { afterEach, expect, test, vi } from 'vitest';
import { createProgressLine } from './progress.ts';

afterEach(() => vi.useRealTimers());

function run(isTTY, activities) {
  vi.useFakeTimers();
  let text = '';
  const line = createProgressLine({ isTTY, columns: 24, write: (part) => (text += part) }, {});
  for (const activity of activities) {
    line.show({ activity, done: 1, total: 2, unit: 'tenant/with-a-long-name' });
    vi.advanceTimersByTime(1000);
  }
  line.close();
  return text;
}

test('a terminal gets one line that fits, and is erased at the end', () => {
  expect(run(true, ['applying', 'applying', 'waiting']).split('\r\x1b[K')).toEqual([
    '',
    'applying 1/2 tenant/wit',
    'waiting 1/2 tenant/with',
    '',
  ]);
});

test('a pipe is told only of a wait', () => {
  expect(run(false, ['applying', 'waiting', 'waiting'])).toBe('Waiting for units to become healthy...\n');
});
