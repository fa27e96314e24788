import { expect, test, vi } from 'vitest';
import { memoized } from './memoized.ts';

test('objects take turns without loss, and of other keys only the last is kept', () => {
  const compute = vi.fn((object, text) => [object, text]);
  const [remembering, first, twin] = [memoized(compute), {}, {}];
  const result = remembering(first, 'a');
  expect(remembering(twin, 'a')).not.toBe(result);
  expect(remembering(first, 'a')).toBe(result);
  expect(remembering(first, 'b')).toEqual([first, 'b']);
  expect(remembering(first, 'a')).not.toBe(result);
  expect([remembering(undefined, first), remembering(first, undefined)]).toEqual([
    [undefined, first],
    [first, undefined],
  ]);
  expect(compute).toHaveBeenCalledTimes(6);
});

test('a failure is not remembered', async () => {
  const compute = vi.fn().mockRejectedValueOnce(new Error('away')).mockResolvedValue('back');
  const remembering = memoized(compute, ({ id }) => [id]);
  await expect(remembering({ id: 1 })).rejects.toThrow('away');
  expect([await remembering({ id: 1 }), await remembering({ id: 1 })]).toEqual(['back', 'back']);
  expect(compute).toHaveBeenCalledTimes(2);
});
