import { test } from 'vitest';
import { useBench } from '../../testing/bench.ts';
import { playHistory } from '../../testing/rollout-model/history.ts';
import { type Step, stepsOf } from '../../testing/rollout-model/steps.ts';

const bench = useBench();
const RUNS = Number(process.env.ROLLOUT_RUNS ?? 3);
const SEED = Number(process.env.ROLLOUT_SEED ?? 1);
const STEPS = 20;

test.for(Array.from({ length: RUNS }, (_, run) => SEED + run))(
  'history %i keeps the rules of rollouts',
  { timeout: 300_000 },
  (seed) => {
    const names = seed % 2 === 0 ? [`staging${seed}`, `prod${seed}`] : [`only${seed}`];
    return playHistory(bench, names, stepsOf(seed, STEPS));
  },
);

const change = (units: string, value: 'good' | 'bad'): Step => ({ type: 'change', units: [...units], value });
const wait = (minutes: 6 | 11): Step => ({ type: 'wait', minutes });
const ONE_PASS: Step = { type: 'crash', writes: 99, pick: 0, hurried: true };
const SECOND: Step = { type: 'second falls behind or catches up' };

test('a broken canary still counts when a later commit takes the rollout over before it has been seen', () =>
  playHistory(bench, ['over'], [{ ...change('ab', 'bad'), hurried: true }, ONE_PASS, change('ab', 'good'), wait(11)]));

test('a halted change does not reach a unit whose file was unreadable for a while', () =>
  playHistory(bench, ['typo'], [change('ab', 'bad'), wait(6), { type: 'unreadable for a while', units: ['b'] }]));

test('a unit whose file is mended along with a change is not new', () =>
  playHistory(
    bench,
    ['mended'],
    [{ type: 'unreadable for a while', units: ['b'], hurried: true }, change('ab', 'good')],
  ));

test('a waiting unit keeps its place when its unreadable file has halted a rollout of its own', () =>
  playHistory(
    bench,
    ['slip-first', 'slip-second'],
    [SECOND, change('abc', 'good'), { type: 'unreadable for a while', units: ['c'] }],
  ));

test('a fix does not wait for the wave of another change', () =>
  playHistory(bench, ['behind'], [change('bd', 'bad'), change('ab', 'good'), wait(6), { type: 'fix', pick: 0 }]));

test('a change that reaches units ahead of their wave, with a fix, answers for what it breaks there', () =>
  playHistory(
    bench,
    ['ahead'],
    [
      change('abcd', 'bad'),
      { type: 'add or remove', unit: 'a' },
      { type: 'unreadable for a while', units: ['b', 'c'] },
      wait(11),
      wait(11),
    ],
  ));

test('an instance waits for a halted change that the one before knows by a commit from before a force-push', () =>
  playHistory(
    bench,
    ['pushed-first', 'pushed-second'],
    [SECOND, change('a', 'bad'), wait(6), { type: 'force-push', pick: 0 }, SECOND],
  ));

test('an instance goes on after a halt in the one before, if commits for both have since edited or removed a unit', () =>
  playHistory(
    bench,
    ['both-first', 'both-second'],
    [
      change('ab', 'good'),
      { type: 'outage or recovery', unit: 'a', pick: 0 },
      wait(6),
      change('a', 'good'),
      { type: 'add or remove', unit: 'b' },
    ],
  ));
