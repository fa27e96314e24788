import { expect, test } from 'vitest';
import { exitCodeOf } from './exit-code.ts';

test.each([
  ['Halted', 'tenant/canary', 1],
  ['Halted', 'tenant/unrelated', 0],
  ['Soaking', 'tenant/canary', 0],
])('a rollout that is %s gives a Ready %s the code %i', (state, id, code) => {
  const rollouts = [{ state, waves: [['tenant/canary'], ['tenant/rest']] }];
  expect(exitCodeOf({ units: [{ id, state: 'Ready' }], diagnostics: [], rollouts })).toBe(code);
});
