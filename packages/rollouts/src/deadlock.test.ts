import { expect, test } from 'vitest';
import { withoutDeadlock } from './deadlock.ts';

/** `a|bc` is two waves, and the first has begun. A capital has the change. */
function rollout(waves, state = 'Waiting') {
  const members = waves
    .split('|')
    .flatMap((ids, wave) => [...ids].map((id) => ({ id: id.toLowerCase(), wave, to: 'new', reached: id < 'a' })));
  return { state, members, begunAt: [0] };
}

function firstWaves(...rollouts) {
  return withoutDeadlock(rollouts, { isSuspended: (id) => id === 's' }).map(({ members }) =>
    members.flatMap(({ id, wave }) => (wave === 0 ? id : [])).join(''),
  );
}

test('of rollouts that wait for each other, the oldest has its way', () => {
  expect(firstWaves(rollout('a|b'), rollout('b|a'))).toEqual(['a', 'ba']);
  expect(firstWaves(rollout('a|c'), rollout('b|a'), rollout('c|b'))).toEqual(['a', 'ba', 'c']);
  expect(firstWaves(rollout('as|b'), rollout('b|a'))).toEqual(['as', 'ba']);
});

test('no unit goes early for a rollout that only needs time', () => {
  expect(firstWaves(rollout('d'), rollout('b|d'), rollout('A|b', 'Soaking'))).toEqual(['d', 'b', 'a']);
  expect(firstWaves(rollout('d'), rollout('b|d'), rollout('A|b', 'Halted'))).toEqual(['d', 'b', 'a']);
  // As when a freeze holds both.
  expect(firstWaves(rollout('d'), rollout('b|d'))).toEqual(['d', 'b']);
});

test('one that waits behind a deadlock does not decide it', () => {
  expect(firstWaves(rollout('d'), rollout('a|bd'), rollout('b|a'))).toEqual(['d', 'a', 'ba']);
});
