import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { tenantry } from './testing/cli.ts';

const inExample = (name) => fileURLToPath(new URL(`../../../examples/templates/shop/${name}`, import.meta.url));
const processWith = (...flags) => tenantry(['process', inExample('template.yaml'), ...flags]);

test('prints a List, and the message on standard error', async () => {
  const [json, yaml] = await Promise.all([
    processWith('-p', 'NAME=shop', '--param-file', inExample('production.env')),
    processWith('-p', 'NAME=shop', '-p', 'ADMIN_PASSWORD=a=b,c', '-o', 'yaml'),
  ]);
  expect(json).toMatchObject({ code: 0, stderr: expect.stringMatching(/^Sign in to shop /) });
  expect(JSON.parse(json.stdout)).toMatchObject({
    kind: 'List',
    items: [
      { stringData: { ADMIN_PASSWORD: expect.stringMatching(/^(?!x{12})\w{24}$/) } },
      { spec: { replicas: 2 } },
      { metadata: { labels: { 'app.kubernetes.io/part-of': 'shop' } } },
    ],
  });
  expect(yaml.stdout).toMatch(/^kind: List$[^]*ADMIN_PASSWORD: "?a=b,c/m);
});

test('prints no object when a parameter is wrong, and quotes no value', async () => {
  const [unknown, malformed] = await Promise.all([processWith('-p', 'NAM=hunter2'), processWith('-p', 'hunter2')]);
  expect(unknown).toMatchObject({ code: 1, stdout: '', stderr: expect.stringContaining('did you mean "NAME"?') });
  expect(malformed).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('NAME=value') });
  expect(unknown.stderr + malformed.stderr).not.toContain('hunter2');
});

test("takes oc's options", async () => {
  const oc = (...flags) => tenantry(['process', '--local', '-f', inExample('template.yaml'), ...flags]);
  const [listed, labelled, conflicting, malformed] = await Promise.all([
    oc('--parameters'),
    oc('NAME=shop', '-p', 'OTHER=1', '--ignore-unknown-parameters', '-l', 'a=${NAME},app.kubernetes.io/part-of='),
    oc('--parameters', '-l', 'a=b'),
    oc('NAME=shop', '-l', 'a=b=c'),
  ]);
  expect(listed.stdout).toMatch(/^NAME {16}DESCRIPTION {9,}GENERATOR {11}VALUE\n/);
  expect(listed.stdout).toMatch(/^ADMIN_PASSWORD .* expression {10}\[.+\]\{24\}$/m);
  const labels = { a: 'shop', 'app.kubernetes.io/part-of': '' };
  expect(JSON.parse(labelled.stdout).items).toMatchObject(Array(3).fill({ metadata: { labels } }));
  expect(conflicting).toMatchObject({ code: 2, stderr: expect.stringContaining('cannot be used with') });
  expect(malformed).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('key=value') });
});
