import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseFieldPaths } from './field-path.ts';

test('dotted paths and pointers are read', () => {
  expect(parseFieldPaths('spec.replicas, .a[*].b[name=web]\nlabels["x.org/a"],/a~1b/~01,')).toEqual([
    ['spec', 'replicas'],
    ['a', '*', 'b', 'name=web'],
    ['labels', 'x.org/a'],
    ['a/b', '~1'],
  ]);
});

test.each(['a..b', 'a.', 'a[', 'a[]', 'a["b]', 'a[0]b', 'spec.a spec.b', '/', '/a//b'])('%j is malformed', (text) => {
  expect(parseFieldPaths(`ok, ${text}`)).toBeUndefined();
});

test('a path reads the same in each of its spellings, alone or in a list', () => {
  const step = fc.string({ unit: fc.constantFrom(...'ab01~/.*=[]-é'), minLength: 1, maxLength: 4 });
  const paths = fc.array(fc.array(step, { minLength: 1, maxLength: 4 }), { maxLength: 3 });
  const spellings = [
    (key) => `/${key.replaceAll('~', '~0').replaceAll('/', '~1')}`,
    (key) => `["${key}"]`,
    (key) => (/[.[\]]/.test(key) ? `.["${key}"]` : `.${key}`),
  ];
  const property = fc.property(paths, fc.constantFrom(',', ' , ', '\n', '\r\n'), (expected, separator) => {
    for (const spell of spellings) {
      expect(parseFieldPaths(expected.map((path) => path.map(spell).join('')).join(separator))).toEqual(expected);
    }
  });
  fc.assert(property, { seed: 6, numRuns: 300 });
});

test('any text is refused, or read with none of its letters lost', () => {
  const lettersOf = (text) => text.replace(/[^ab]/g, '');
  const property = fc.property(fc.string({ unit: fc.constantFrom(...'aab.[]"/, '), maxLength: 8 }), (text) => {
    const steps = parseFieldPaths(text)?.flat();
    return !steps || (!steps.includes('') && lettersOf(steps.join('')) === lettersOf(text));
  });
  fc.assert(property, { seed: 6, numRuns: 5000 });
});
