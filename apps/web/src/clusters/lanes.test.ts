import { expect, test } from 'vitest';
import { rolloutsAcross } from './lanes.ts';

const rollout = (commits, state, wave) => ({
  revision: { commit: commits.at(-1) },
  commits,
  state,
  message: state,
  waves: [{ state: wave, count: 2, units: ['tenant/a', 'tenant/b'] }],
});
const instance = (name, rollouts, more = {}) => ({ name, leader: 'self', revision: 'tip', rollouts, ...more });

test('an instance without the rollout is clear only if it is known to have synced the change', () => {
  const [{ lanes }] = rolloutsAcross([
    instance('done', []),
    instance('older', [], { revision: 'old' }),
    instance('syncing', [], { revision: 'old', pending: 'tip' }),
    instance('down', [], { leader: 'none', revision: undefined }),
    instance('busy', [rollout(['a'], 'Soaking', 'soaking')]),
    instance('ahead', [rollout(['a', 'b'], 'Soaking', 'soaking')]),
  ]);
  expect(lanes.map(({ standing }) => standing)).toEqual(['clear', 'behind', 'behind', 'unknown', 'open', 'open']);
});

test('a halted change comes first, and only instances that have not begun share a lane', () => {
  const waiting = [rollout(['a'], 'Soaking', 'soaking'), rollout(['b'], 'Waiting', 'waiting')];
  const found = rolloutsAcross([
    ...['x', 'y', 'z'].map((name) => instance(name, waiting)),
    instance('first', [rollout(['b'], 'Halted', 'halted')]),
  ]);
  expect(found.map(({ lanes }) => lanes.map(({ names }) => names.join('')))).toEqual([
    ['xyz', 'first'],
    ['x', 'y', 'z', 'first'],
  ]);
  expect(found[0].lanes[0].rollout.waves).toEqual([{ state: 'waiting', count: 6, units: [] }]);
});
