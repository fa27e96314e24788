import { isError } from '@tenantry/model';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readParameterFile } from './index.ts';

function read(text) {
  const { assignments, diagnostics } = readParameterFile(text, 'a.env');
  return {
    entries: assignments.map(({ name, value, source }) => [name, value, source.line]),
    diagnostics: diagnostics.filter(isError),
  };
}

test.each([
  ['export A=x y', 'A', 'x y'],
  ['A="q"', 'A', '"q"'],
  ['A=x # c', 'A', 'x # c'],
  ['A= 1', 'A', ' 1'],
  ['a.b=c=d', 'a.b', 'c=d'],
  ['A=', 'A', ''],
  ['A=one\\\n   two\\\nthree', 'A', 'one two three'],
  ['A=one \\\n two', 'A', 'one  two'],
])('%j is read', (text, name, value) => expect(read(text)).toEqual({ entries: [[name, value, 1]], diagnostics: [] }));

test.each([
  'A = hunter2',
  '9A=hunter2',
  'my-key=hunter2',
  'hunter2',
  'A=hunter2\\',
  'A=hunter2\\\n',
  '# hunter2\\\nA=1',
])('%j is reported with its line, and not quoted', (text) => {
  const { diagnostics } = read(`B=1\n\n${text}`);
  expect(diagnostics).toMatchObject([{ severity: 'error', file: 'a.env', line: 3 }]);
  expect(diagnostics[0].message).not.toContain('hunter2');
});

test('quotes and a comment, which a shell would drop, get a warning', () => {
  const { diagnostics } = readParameterFile('A="hunter2"\nB=hunter2 # c\nC=a#b\nD={"a":"b"}', 'a.env');
  expect(diagnostics).toMatchObject([1, 2].map((line) => ({ severity: 'warning', code: 'literal-value', line })));
  expect(JSON.stringify(diagnostics)).not.toContain('hunter2');
});

test('entries come back as written, whatever the line ends, comments and continuations', () => {
  const entry = fc.record({
    name: fc.stringMatching(/^[A-Z_]\w{0,6}$/),
    words: fc.array(fc.stringMatching(/^[a-z#="'$]{1,6}$/), { minLength: 1, maxLength: 3 }),
    before: fc.constantFrom('', '  ', 'export '),
    gap: fc.subarray(['', '# A=1', '\t']),
  });
  fc.assert(
    fc.property(fc.array(entry), fc.constantFrom('\n', '\r\n'), (entries, end) => {
      const lines = [];
      const expected = entries.map(({ name, words, before, gap }) => {
        const line = lines.push(...gap) + 1;
        lines.push(...`${before}${name}=${words.join('\\\n  ')}`.split('\n'));
        return [name, words.join(' '), line];
      });
      expect(read(lines.join(end))).toEqual({ entries: expected, diagnostics: [] });
    }),
    { seed: 5 },
  );
});

test('no line of any text is dropped in silence', () => {
  const line = fc.string({ unit: fc.constantFrom(...'AA1== \t#"\u00a0\u2028', 'export '), maxLength: 5 });
  const property = fc.property(fc.array(line), (lines) => {
    const { assignments, diagnostics } = readParameterFile(lines.join('\n'), 'a.env');
    const told = [...assignments.map(({ source }) => source), ...diagnostics.filter(isError)].map(({ line }) => line);
    const filled = lines.flatMap((text, index) => (/^\s*(?:#|$)/.test(text) ? [] : index + 1));
    expect(told.sort((left, right) => left - right)).toEqual(filled);
    for (const { name, value, source } of assignments) {
      expect(lines[source.line - 1].trim().replace(/^export /, '')).toBe(`${name}=${value}`);
    }
  });
  fc.assert(property, { seed: 6, numRuns: 500 });
});
