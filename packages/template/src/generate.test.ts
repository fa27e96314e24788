import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseExpression } from './expression.ts';
import { placeholderFor, randomValueFor } from './index.ts';

const ASCII = Array.from({ length: 94 }, (_, index) => String.fromCharCode(33 + index));
const generated = (from) => randomValueFor({ name: 'A', from });

// In 40 values, the chance that a symbol is missing is below one in 10^40.
test.each([
  ['[a-c]{200}', /[abc]/, 3],
  ['[0-1]{8}', /[01]/, 2],
  ['[a-zA-Z0-9]{255}', /[a-zA-Z\d]/, 62],
  ['[\\d]{255}', /\d/, 10],
  ['[\\a]{255}', /[a-zA-Z\d]/, 62],
  ['[\\w]{255}', /\w/, 63],
  ['[\\A]{255}', /[^a-zA-Z\d]/, 32],
  ['[\\da-c]{255}', /[\da-c]/, 13],
  ['[y-B]{255}', /[yzAB]/, 4],
])('%s draws on all of %s, the end of a range included', (from, symbol, count) => {
  const seen = [...new Set(Array.from({ length: 40 }, () => generated(from)).join(''))].sort();
  expect(seen).toEqual(ASCII.filter((each) => symbol.test(each)));
  expect(seen).toHaveLength(count);
});

test.each(['[a-z]', '[a-z_]{3}'])('%s is literal', (from) => expect(generated(from)).toBe(from));

test.each([
  ['[abc]{4}', /must begin with/],
  ['[a-c\\d]{9}', /must begin with/],
  ['[z-a]{3}', /backwards/],
  ['[A-z]{3}', /backwards/],
  ['[a-z]{0}', /from 1 to 255/],
  ['[a-z]{256}', /from 1 to 255/],
  ['[a-z]{n}', /from 1 to 255/],
  ['[a-a]{3}', /one character/],
  ['[\\d\\x]{3}', /is not one of/],
])('%s is an error', (from, fault) => expect(parseExpression(from).fault).toMatch(fault));

test('values and placeholders match their expression, read as a regular expression', () => {
  const run = fc
    .tuple(
      fc.stringMatching(/^[a-z_:-]{0,4}$/),
      fc.constantFrom('a-f', 'A-Z0-9', '\\d', '\\w'),
      fc.integer({ min: 1, max: 255 }),
    )
    .map(([literal, members, length]) => `${literal}[${members}]{${length}}`);
  fc.assert(
    fc.property(fc.array(run, { maxLength: 4 }), (runs) => {
      const from = runs.join('');
      for (const make of [randomValueFor, placeholderFor])
        expect(make({ name: 'A', from })).toMatch(new RegExp(`^${from}$`));
    }),
    { seed: 5 },
  );
});

test('any text is an expression with full runs, or has a fault', () => {
  const members = fc.string({ unit: fc.constantFrom(...'azAZ09dw\\-'), maxLength: 6 });
  fc.assert(
    fc.property(members, fc.nat(300), (text, length) => {
      const from = `[${text}]{${length}}`;
      if (!parseExpression(from).fault) expect(generated(from)).toHaveLength(text ? length : from.length);
    }),
    { seed: 5, numRuns: 500 },
  );
});

test('a placeholder is stable, looks like none of the values, and differs between parameters', () => {
  const [first, again, other] = ['A', 'A', 'B'].map((name) => placeholderFor({ name, from: '[\\a]{16}' }));
  expect(first).toMatch(/^x{8}/);
  expect(again).toBe(first);
  expect(other).not.toBe(first);
});
