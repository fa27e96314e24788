import { expect, test } from 'vitest';
import { Fights } from './fights.ts';

test('the pause starts at the fourth round, doubles up to its cap, and outlasts the window while the object is changed', () => {
  const fights = new Fights();
  const pauses = [];
  for (let now = 0; pauses.length < 12; now += 1000) {
    fights.putBack('a', now);
    const start = now;
    while (fights.isPaused('a', now)) fights.endQuiet((now += 1000), new Set(['a']));
    pauses.push((now - start) / 1000);
  }
  expect(pauses).toEqual([0, 0, 0, 5, 10, 20, 40, 80, 160, 300, 300, 300]);
  expect(fights.isOn('b')).toBe(false);
});

test('edits far apart are no fight, and a quiet minute ends one', () => {
  const fights = new Fights();
  for (let round = 0; round < 9; round++) fights.putBack('slow', round * 61_000);
  expect(fights.isOn('slow')).toBe(false);

  for (let round = 0; round < 4; round++) fights.putBack('fast', 0);
  expect([0, 5000, 60_000].map((time) => fights.nextAfter(time))).toEqual([5000, 60_000, Infinity]);
  fights.endQuiet(59_999, new Set());
  expect(fights.isOn('fast')).toBe(true);
  fights.endQuiet(60_000, new Set());
  expect(fights.isOn('fast')).toBe(false);
});
