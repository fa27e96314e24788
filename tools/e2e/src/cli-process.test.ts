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
