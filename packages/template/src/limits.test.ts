import { LIMITS } from '@tenantry/model';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseExpression } from './expression.ts';
import { processTemplate, readParameterFile, readTemplate } from './index.ts';
import { Substitution } from './substitute.ts';

const templateOf = (fields) => readTemplate(JSON.stringify({ apiVersion: 'v1', kind: 'Template', ...fields }), 't');
const thing = (spec) => ({ apiVersion: 'a.org/v1', kind: 'A', spec });
const numbered = (count, make) => Array.from({ length: count }, (_, index) => make(index));

test('the single pass gives what replacing one reference after another gives', () => {
  const noise = fc.string({
    unit: fc.constantFrom('${A}', '${B}', '${C}', '${', '$', '{', '}', 'A', 'B', '$&'),
    maxLength: 6,
  });
  const property = fc.property(noise, fc.record({ A: noise, B: noise }), (rest, values) => {
    const text = `x${rest}`;
    const references = [...text.matchAll(/\$\{([AB])\}/g)];
    const expected = references.reduce((result, [written, name]) => result.replace(written, () => values[name]), text);
    return new Substitution(new Map(Object.entries(values))).inText(text) === expected;
  });
  fc.assert(property, { seed: 6, numRuns: 2000 });
});

test.each([
  ['many references', '${A}'.repeat(100_000), 'a', undefined],
  ['a long value many times', '${A}'.repeat(200), 'a'.repeat(100_000), 'more than 16 MiB'],
  ['many references that bring references', '${A}'.repeat(20_000), '${A}', 'too many references'],
  ['deep JSON', '${{A}}', '['.repeat(50_000) + ']'.repeat(50_000), 'nested more than 200'],
])('%s', (_name, spec, value, fault) => {
  const { template } = templateOf({ objects: [thing(spec)], parameters: [{ name: 'A', value }] });
  const messages = processTemplate(template, new Map()).diagnostics.map(({ message }) => message);
  expect(messages).toEqual(fault ? [expect.stringContaining(fault)] : []);
});

test('labels, parameters and generated values are limited', () => {
  const { template } = templateOf({ objects: numbered(200, thing), labels: { a: 'a'.repeat(100_000) } });
  expect(processTemplate(template, new Map()).diagnostics[0].message).toContain('more than 16 MiB');

  const names = numbered(LIMITS.templateParameters + 1, (index) => `P${index}`);
  const parameters = names.map((name) => ({ name }));
  expect(templateOf({ objects: [], parameters }).diagnostics[0].message).toContain('more than 1000');
  expect(readParameterFile(`${names.join('=\n')}=`, 'a.env').diagnostics).toMatchObject([{ line: 1001 }]);
  expect(readParameterFile('?\n'.repeat(200_000), 'a.env').diagnostics).toHaveLength(LIMITS.fileProblems);

  expect(parseExpression('[a-z]{255}'.repeat(16)).fault).toBeUndefined();
  expect(parseExpression('[a-z]{255}'.repeat(17)).fault).toContain('longer than 4096');
});
