import { parseJson, stringifyJson } from '@tenantry/model';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { assignParameters, processTemplate, readTemplate } from './index.ts';

const VALUES = { N: '3', APP: 'shop', J: '{"a":[1]}', Z: '007', E: '', NUL: 'null', R: '${APP}', NS: 'prod' };
const HEAD = 'apiVersion: template.openshift.io/v1\nkind: Template\n';

function processed(fields, values = VALUES) {
  const text = stringifyJson({ apiVersion: 'v1', kind: 'Template', ...fields }, 1);
  const read = readTemplate(text, 't.json').template;
  const parameters = Object.entries(values).map(([name, value]) => ({ name, value, generate: '' }));
  const { objects, ...rest } = processTemplate({ ...read, parameters }, new Map());
  return { ...rest, objects: objects.map(({ value }) => value) };
}

const thing = (rest) => ({ apiVersion: 'example.org/v1', kind: 'Thing', ...rest });
const specOf = (spec, values) => processed({ objects: [thing({ spec })] }, values).objects[0].spec;
const placesOf = ({ diagnostics }) => diagnostics.map(({ line, code }) => `${line} ${code}`);

describe('substitution', () => {
  test.each([
    ['${N}', '3'],
    ['${{N}}', 3],
    ['x${{N}}', 'x${{N}}'],
    ['${{J}}', { a: [1] }],
    ['${{Z}}', '007'],
    ['${{APP}}', 'shop'],
    ['${{E}}', ''],
    ['$${APP} $APP ${NOPE}', '$shop $APP ${NOPE}'],
    ['${{NOPE}}', '${{NOPE}}'],
    ['${constructor}', '${constructor}'],
    ['${R}', '${APP}'],
    ['${R}/${APP}', 'shop/${APP}'],
    [{ '${APP}-k': 1 }, { 'shop-k': 1 }],
    [{ gone: '${{NUL}}', kept: null }, { kept: null }],
  ])('%j gives %j', (input, output) => expect(specOf(input)).toStrictEqual(output));

  test.each([
    [{ '${{N}}': 1 }, /a key must be text/],
    [['${{NUL}}'], /a list cannot hold/],
    [{ shop: 1, '${APP}': 2 }, /same as an earlier one/],
  ])('%j is an error at its line', (spec, message) => {
    const { diagnostics } = processed({ objects: [thing({ spec })] });
    expect(diagnostics).toMatchObject([{ file: 't.json', message: expect.stringMatching(message) }]);
    expect(diagnostics[0].line).toBeGreaterThan(8);
  });

  test('keeps long integers and a key named __proto__', () => {
    const spec = specOf({ '${K}': '${{BIG}}' }, { K: '__proto__', BIG: '9007199254740993' });
    expect(Object.entries(spec)).toEqual([['__proto__', 9007199254740993n]]);
  });

  test('refuses to grow without bound', () => {
    const { diagnostics } = processed(
      { objects: [thing({ spec: Array(40).fill('${A}') })] },
      { A: 'a'.repeat(2 ** 20) },
    );
    expect(diagnostics[0].message).toMatch(/more than 16 MiB/);
  });

  test('text between references, and any value without a reference, arrive unchanged', () => {
    const text = fc.string({ unit: fc.constantFrom(...'ab$&\'`1 "\\é') });
    const piece = fc.tuple(text, fc.constantFrom('A', 'B', 'AB'));
    fc.assert(
      fc.property(fc.array(piece), fc.record({ A: text, B: text, AB: text }), (pieces, values) => {
        const written = pieces.map(([before, name]) => `${before}\${${name}}`).join('');
        expect(specOf(written, values)).toBe(pieces.map(([before, name]) => before + values[name]).join(''));
      }),
      { seed: 5 },
    );
  });

  test('${{P}} gives back any JSON', () => {
    const documents = fc.json({ maxDepth: 3 }).filter((json) => json !== 'null');
    fc.assert(
      fc.property(documents, (P) => void expect(specOf('${{P}}', { P })).toEqual(parseJson(P))),
      { seed: 5 },
    );
  });
});

describe('objects', () => {
  test.each([
    ['team-a', undefined],
    ['${{NS}}', undefined],
    ['${NS}', 'prod'],
    ['x-${NS}', 'x-prod'],
  ])('the namespace %s becomes %s', (namespace, expected) => {
    const [{ metadata }] = processed({ objects: [thing({ metadata: { namespace } })] }).objects;
    expect(metadata.namespace).toBe(expected);
  });

  test.each([
    ['v1', 'Route', 'route.openshift.io/v1'],
    ['v1', 'DeploymentConfig', 'apps.openshift.io/v1'],
    ['v1', 'RoleBinding', 'authorization.openshift.io/v1'],
    ['v1', 'Service', 'v1'],
    ['rbac.authorization.k8s.io/v1', 'Role', 'rbac.authorization.k8s.io/v1'],
  ])('%s %s is in %s', (apiVersion, kind, expected) => {
    expect(processed({ objects: [{ apiVersion, kind }] }).objects).toEqual([{ apiVersion: expected, kind }]);
  });

  test("labels and the message are text, and labels win over an object's own but leave its pods alone", () => {
    const spec = { template: { metadata: { labels: { a: 'own' } } } };
    const items = [thing({ metadata: { labels: { a: 'own', b: 'own' } }, spec })];
    const labels = { a: '${{N}}', '${APP}': 'yes' };
    const { objects, message } = processed({
      labels,
      message: '${{J}}',
      objects: [{ apiVersion: 'v1', kind: 'List', items }],
    });
    expect(objects).toEqual([thing({ metadata: { labels: { a: '3', b: 'own', shop: 'yes' } }, spec })]);
    expect(message).toBe(VALUES.J);
  });

  test.each([[null], ['${{J}}'], [{ kind: 'Thing' }], [thing({ metadata: { labels: [] } })]])(
    '%j is refused',
    (object) => {
      expect(processed({ labels: { a: 'b' }, objects: [object] })).toMatchObject({
        objects: [],
        diagnostics: [{ code: 'invalid-template' }],
      });
    },
  );
});

describe('reading', () => {
  test.each([
    ['', 1],
    ['apiVersion: v1\nkind: ConfigMap\n', 1],
    [`${HEAD}metadata: {name: a}\n`, 1],
    [`${HEAD}objects: []\n---\n${HEAD}objects: []\n`, 5],
    [`${HEAD}objects: []\nparameters: {A: b}\n`, 4],
    [`${HEAD}objects: []\nparameters:\n- name: my-key\n`, 5],
    [`${HEAD}objects: []\nparameters:\n- name: A\n  value: 3\n`, 6],
    [`${HEAD}objects: []\nparameters:\n- name: A\n  required: "true"\n`, 6],
    [`${HEAD}objects: []\nlabels:\n  a: 1\n`, 5],
  ])('%j is refused at line %i', (text, line) => {
    const read = readTemplate(text, 't.yaml');
    expect([read.template, placesOf(read)]).toEqual([undefined, [`${line} invalid-template`]]);
  });

  test('reports every problem with parameters together, and uses the last of two with one name', () => {
    const parameters = [
      '{name: TWICE, required: true}',
      '{name: TWICE, value: last}',
      '{name: NEEDED, required: true}',
      '{name: CLEARED, value: x, required: true}',
      '{name: ODD, generate: uuid}',
      '{name: FIXED, generate: uuid, value: x, requird: true}',
      '{name: BAD, generate: expression, from: "[z-a]{3}"}',
      '{name: PLAIN, generate: expression, from: "[a-z]"}',
    ];
    const read = readTemplate(`${HEAD}objects: []\nparameters:\n- ${parameters.join('\n- ')}\n`, 't.yaml');
    expect(read.diagnostics).toMatchObject([{ severity: 'warning', message: expect.stringContaining('"required"?') }]);
    const given = ['CLEARED', 'CLEARED', 'NEDED'].map((name, index) => ({
      name,
      value: '',
      source: { file: 'a.env', line: index + 1, column: 1 },
    }));
    const assigned = assignParameters(read.template, given);
    expect(placesOf(assigned)).toEqual([
      '2 duplicate-parameter',
      '3 unknown-parameter',
      '7 missing-parameter',
      '8 missing-parameter',
      '9 invalid-generator',
      '11 invalid-generator',
      '12 constant-generator',
    ]);
    expect(assigned.diagnostics[0].message).toContain('a.env:1');
    expect(assigned.diagnostics[1].message).toContain('did you mean "NEEDED"?');
    expect(assigned.template.parameters[0].value).toBe('last');
  });
});
