import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Polled } from './polled.ts';

const POLL_MS = 15_000;

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function follow() {
  const ask = vi.fn(async () => 'one');
  const polled = new Polled<string>(POLL_MS, String);
  async function requestsIn(polls: number) {
    ask.mockClear();
    for (let poll = 0; poll < polls; poll++) {
      await polled.read(ask);
      vi.advanceTimersByTime(POLL_MS);
    }
    return ask.mock.calls.length;
  }
  return { ask, polled, requestsIn };
}

test('every poll asks until a webhook has come, then one in eight, and the next webhook is not made to wait', async () => {
  const { ask, polled, requestsIn } = follow();
  expect(await requestsIn(240)).toBe(240);
  polled.announced();
  expect([await requestsIn(8), await requestsIn(240)]).toEqual([8, 30]);
  ask.mockResolvedValue('two');
  polled.announced();
  expect(await polled.read(ask)).toBe('two');
  expect([await requestsIn(8), await requestsIn(240)]).toEqual([8, 30]);
});

test('after a change that no webhook announced, every poll asks for a day, whatever webhooks come', async () => {
  const { ask, polled, requestsIn } = follow();
  polled.announced();
  await requestsIn(16);
  ask.mockResolvedValue('two');
  await requestsIn(8);
  expect(await polled.read(ask)).toBe('two');
  polled.announced();
  expect(await requestsIn(23 * 240)).toBe(23 * 240);
  await requestsIn(240);
  expect(await requestsIn(240)).toBe(30);
});
