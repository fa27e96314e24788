import fc from 'fast-check';
import { expect, test } from 'vitest';
import { stringifyJson } from '../json.ts';
import { readYaml } from './read.ts';
import { readSimpleYaml } from './simple.ts';

const EVERYDAY = `# Source: a
kind: List # note
items:
- a: 0644
  9000: [yes, "no", 'it''s', {"k":-1.5,"l":[]}, { m: n o }, 9007199254740993]
  "quoted key":
    - - x
      - ~
    -
      y: 1e3
- long: text that
    goes on
  single: 'and this
    too'
`;
const BLOCKS = 'a: |\n\n  one\n\n   # two\n\nb: >-\n  x\n  y\nc:\n  "d \\" \\u00e9\n  e"\nf: --flag=a:b#c é\n';

function inFull(text) {
  const { documents, diagnostics } = readYaml(text, { file: 'a.yaml', duplicateKeys: 'last-wins' });
  return stringifyJson({ values: documents.map(({ value }) => value), diagnostics });
}

function simply(text) {
  const value = readSimpleYaml(text);
  return value === undefined ? value : stringifyJson({ values: value ? [value] : [], diagnostics: [] });
}

test.each([EVERYDAY, BLOCKS, '# nothing\n'])('everyday YAML is read as readYaml reads it: %#', (text) => {
  expect(simply(text)).toBe(inFull(text));
});

test.each([
  'a: 1\na: 2',
  'a: &x 1',
  'a: !b c',
  'a: .inf',
  '__proto__: {}',
  'a:\tb',
  'a: |+\n  b\n',
  'a: |\n  b \n',
  'a: "\\/"',
  'a: 1\n---\nb: 2',
  `a: ${'['.repeat(300)}${']'.repeat(300)}`,
])('%j is left to readYaml', (text) => {
  expect(readSimpleYaml(text)).toBeUndefined();
});

test('whatever it accepts of damaged documents, readYaml reads the same and without a remark', () => {
  const pieces = [
    ...' \n-:#"\'\\,[]{}|>&*!?%~.0a\u00a0',
    '  ',
    '\n  ',
    '\n\n',
    ': ',
    '- ',
    ' #',
    '\n# c\n',
    'k: ',
    '|\n',
    '',
  ];
  const edit = fc.tuple(fc.nat(400), fc.nat(3), fc.constantFrom(...pieces));
  let accepted = 0;
  fc.assert(
    fc.property(fc.constantFrom(EVERYDAY, BLOCKS), fc.array(edit, { minLength: 1, maxLength: 4 }), (start, edits) => {
      const text = edits.reduce(
        (before, [at, cut, piece]) =>
          before.slice(0, at % before.length) + piece + before.slice((at % before.length) + cut),
        start,
      );
      const simple = simply(text);
      if (simple === undefined) return;
      accepted++;
      expect(simple).toBe(inFull(text));
    }),
    { seed: 7, numRuns: 5000 },
  );
  expect(accepted).toBeGreaterThan(500);
});
