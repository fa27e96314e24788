import { expect, test } from 'vitest';
import { Ledger } from './ledger.ts';

const SIGNS = { x: { trouble: 'broken' }, '?': 'undecided', '.': 'well' };

/** One condition each second. Gives what is told, and when. */
function told(history, ledger = new Ledger({ settleMs: 2, flapMs: 10 })) {
  return [...history].flatMap((sign, now) => {
    ledger.observe(new Map([['a', SIGNS[sign]]]), now);
    const news = ledger.news(now);
    if (!news.due) return [];
    ledger.told(news, now);
    return `${news.failed.size > 0 ? 'failed' : 'recovered'} at ${now}`;
  });
}

test.each([
  ['a failure and its recovery', 'xxxx....', ['failed at 2', 'recovered at 6']],
  ['no blip', 'xx...x...', []],
  ['no retry that fails again', 'xxx???x???xxx', ['failed at 2']],
  ['a failure that retries interrupt', 'x?x', ['failed at 2']],
  ['no short recovery', 'xxx..xxx..xxx', ['failed at 2']],
  [
    'of flapping only the start and the end',
    `${'xxx...'.repeat(6)}........`,
    ['failed at 2', 'recovered at 5', 'failed at 8', 'recovered at 43'],
  ],
  [
    'each failure that comes long after the last',
    'xxx.............xxx...',
    ['failed at 2', 'recovered at 5', 'failed at 18', 'recovered at 21'],
  ],
])('it tells %s', (_what, history, expected) => {
  expect(told(history)).toEqual(expected);
});

test('a new leader tells only what changes after the records that it found', () => {
  const ledger = new Ledger({ settleMs: 2, flapMs: 10 });
  ledger.inherit(new Map([['a', SIGNS.x]]));
  expect(told('xxxx...', ledger)).toEqual(['recovered at 6']);
});

test('a recovery under another leader is not told again, and a failure of its own last term still is', () => {
  const ledger = new Ledger({ settleMs: 2, flapMs: 10 });
  told('xxx', ledger);
  ledger.inherit(new Map());
  expect(told('....x', ledger)).toEqual([]);
  ledger.inherit(new Map([['a', SIGNS.x]]));
  expect([...ledger.news(6).failed.keys()]).toEqual(['a']);
});

test('what recovers while its failure is being sent is told next', () => {
  const ledger = new Ledger({ settleMs: 2, flapMs: 10 });
  ledger.observe(new Map([['a', SIGNS.x]]), 0);
  const news = ledger.news(2);
  ledger.observe(new Map(), 3);
  ledger.told(news, 4);
  expect(ledger.news(5)).toMatchObject({ recovered: ['a'], due: true });
});
