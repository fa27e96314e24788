import { expect, onTestFinished, test, vi } from 'vitest';
import { Readings } from './readings.ts';

test('a reading that hangs holds up one pass for a while, and a later pass gets its answer', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const readings = new Readings(() => Date.now());
  let answer: (value: string) => void = () => undefined;
  const read = vi.fn(() => new Promise<string>((resolve) => (answer = resolve)));
  const ask = () => readings.of('branch', 500, read).promptly('late');

  const first = ask();
  await vi.advanceTimersByTimeAsync(10_000);
  expect([await first, await ask()]).toEqual(['late', 'late']);
  answer('passed');
  await vi.advanceTimersByTimeAsync(15_000);
  expect([await ask(), read.mock.calls.length]).toEqual(['passed', 1]);

  await vi.advanceTimersByTimeAsync(60_000);
  const next = ask();
  answer('halted');
  expect(await next).toBe('halted');
});
