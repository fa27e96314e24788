import { expect, test } from 'vitest';
import { CommitTimer } from './commit-timer.ts';

function setUp() {
  const observed = [];
  const timer = new CommitTimer((seconds) => observed.push(seconds));
  const pass = (at, units, more = {}) =>
    timer.passEnded({ result: { units }, departed: [], superseded: false, ...more }, at * 1000);
  return { observed, timer, pass };
}

const unit = (revision, state = 'Ready', changes = []) => ({ revision, state, changes });

test("a commit counts once, from when it was seen, and a term's first tip not at all", () => {
  const { observed, timer, pass } = setUp();
  pass(50, [unit('old', 'Ready', ['create'])]);
  timer.seen('a', 60_000);
  pass(62, [unit('a', 'Progressing'), unit('old', 'Failed')]);
  pass(90, [unit('a')]);
  expect(observed).toEqual([2]);
});

test('a commit that a later one overtakes counts until that one is applied', () => {
  const { observed, timer, pass } = setUp();
  timer.seen('a', 0);
  timer.seen('b', 3000);
  pass(4, [unit('a', 'Ready', ['update'])], { superseded: true });
  pass(10, [unit('b')]);
  expect(observed).toEqual([10, 7]);
});

test('a removal counts; a commit that changes nothing, fails or is held does not', () => {
  const { observed, timer, pass } = setUp();
  timer.seen('notes', 0);
  pass(1, [unit('old')]);
  timer.seen('broken', 0);
  pass(2, [unit('broken', 'Blocked'), unit('broken', 'Ready', ['update'])]);
  timer.seen('held', 0);
  timer.forget();
  timer.seen('removal', 100_000);
  pass(103, [], { departed: [unit('old')] });
  expect(observed).toEqual([3]);
});
