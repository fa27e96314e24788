import fc from 'fast-check';
import { RINGS } from './contract.ts';

const UNITS = Object.keys(RINGS);
const pick = fc.nat(99);
const unit = fc.constantFrom(...UNITS);
const several = fc.oneof(fc.constant(UNITS), fc.subarray(UNITS, { minLength: 2 }));
const value = fc.constantFrom('good' as const, 'good' as const, 'bad' as const);

function step<Type extends string, Fields extends object>(
  weight: number,
  type: Type,
  fields: { [Name in keyof Fields]: fc.Arbitrary<Fields[Name]> },
) {
  const arbitrary = fc.record(fields).map((own) => ({ type, ...(own as Fields) }));
  return { weight, arbitrary };
}

const STEPS = [
  step(6, 'change', { units: several, value }),
  step(2, 'change', { units: unit.map((one) => [one]), value: fc.constant('good' as const) }),
  step(2, 'revert', { pick }),
  step(2, 'fix', { pick }),
  step(2, 'unrelated', { pick }),
  step(2, 'add or remove', { unit }),
  step(1, 'freeze or thaw', {}),
  step(1, 'force-push', { pick }),
  step(1, 'promote', { pick }),
  step(1, 'suspend or resume', { unit, pick }),
  step(2, 'outage or recovery', { unit, pick }),
  step(2, 'drift', { pick }),
  step(1, 'restart', {}),
  step(2, 'crash', { writes: fc.nat(5), pick }),
  step(1, 'unreadable for a while', { units: fc.subarray(UNITS, { minLength: 1, maxLength: 3 }) }),
  step(2, 'second falls behind or catches up', {}),
  step(10, 'wait', { minutes: fc.constantFrom(2, 6, 11, 11, 11) }),
];

type ValueOf<Arbitrary> = Arbitrary extends fc.Arbitrary<infer Value> ? Value : never;
export type Step = ValueOf<(typeof STEPS)[number]['arbitrary']> & {
  /** No sync comes before the next step. */
  hurried?: boolean;
};

export function stepsOf(seed: number, length: number): Step[] {
  const hurried = fc.nat(4).map((number) => number === 0);
  const steps = fc.tuple(fc.oneof(...STEPS), hurried).map(([one, hurried]) => ({ ...one, hurried }));
  // Most steps tell little until some rollout is under way.
  const first = { type: 'change' as const, units: UNITS, value: seed % 4 < 2 ? ('bad' as const) : ('good' as const) };
  return [first, ...fc.sample(fc.noBias(steps), { seed, numRuns: length - 1 })];
}
