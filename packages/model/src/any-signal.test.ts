import { getEventListeners, once } from 'node:events';
import { expect, test } from 'vitest';
import { withAnySignal } from './any-signal.ts';

const reasonOf = async (signal) => {
  if (!signal.aborted) await once(signal, 'abort');
  return signal.reason;
};

test('work hears the reason of the first source to abort, also of one that had aborted before', async () => {
  const [first, second] = [new AbortController(), new AbortController()];
  const waiting = withAnySignal([first.signal, undefined, second.signal], reasonOf);
  second.abort('second');
  first.abort('first');
  expect(await waiting).toBe('second');
  expect(await withAnySignal([new AbortController().signal, first.signal], reasonOf)).toBe('first');
});

test('work that has ended or failed leaves nothing on its source, and other work still follows that', async () => {
  const source = new AbortController();
  const ended = await withAnySignal([source.signal], async (signal) => signal);
  await expect(withAnySignal([source.signal], () => Promise.reject(new Error('failed')))).rejects.toThrow('failed');
  expect(getEventListeners(source.signal, 'abort')).toEqual([]);

  const waiting = Array.from({ length: 20 }, () => withAnySignal([source.signal], reasonOf));
  await withAnySignal([source.signal], async () => undefined);
  expect(getEventListeners(source.signal, 'abort')).toHaveLength(1);
  source.abort('stop');
  expect(await Promise.all(waiting)).toEqual(Array(20).fill('stop'));
  expect(ended.aborted).toBe(false);
});
