import { join } from 'node:path';
import { readDirectory } from '@tenantry/git';
import { createRenderer } from '@tenantry/render';
import { createWorkingCopy } from '@tenantry/sandbox';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { statesOf, textOf } from '../testing/bench.ts';
import { configMap, deployment, namespace } from '../testing/objects.ts';
import { checkAsTeam } from './team-checkout.ts';

const renderer = createRenderer({ env: process.env });
afterAll(() => renderer.close());
const check = async (directory, options = {}) =>
  checkAsTeam(await readDirectory(directory), { renderer, team: 'payments', ...options });

test('the example passes, and a wrong path or team is told', async () => {
  const example = join(import.meta.dirname, '../../../../examples/team-repository');
  const result = await check(example, { path: 'deploy' });
  expect([statesOf(result), result.diagnostics]).toEqual([{ 'release/payments/checkout': 'Ready' }, []]);
  await expect(check(example, { path: 'deplyo' })).rejects.toThrow(/^--path "deplyo" does not exist$/);
  await expect(check(example, { path: 'chart' })).rejects.toThrow('--path "chart" is a Helm chart; put a Release');
  await expect(check(example, { path: '..' })).rejects.toThrow('--path must be a directory of that repository');
  await expect(check(example, { team: 'Pay' })).rejects.toThrow('--team takes');
});

test("the team's rules apply, and what only the platform knows is a warning", async () => {
  const copy = await createWorkingCopy();
  onTestFinished(() => copy.remove());
  const release = (name, spec) =>
    textOf({ apiVersion: 'tenantry.dev/v1alpha1', kind: 'Release', metadata: { name }, spec });
  const annotations = { 'tenantry.dev/depends-on': 'release/db/postgres' };
  await copy.write({
    'a.yaml': textOf(configMap('a')),
    'pod/a.yaml': textOf(deployment('a', {}, { securityContext: { privileged: true } }, { namespace: undefined })),
    'own.yaml': release('own', { chart: './chart' }),
    'chart/Chart.yaml': 'apiVersion: v2\nname: own\nversion: 1.0.0',
    'chart/templates/a.yaml': textOf(namespace('more')),
    'shared.yaml': release('shared', { chart: '../../charts/web' }),
    'waits/a.yaml': textOf(configMap('b', {}, { namespace: undefined, annotations })),
  });
  const result = await check(copy.dir);
  expect(result.diagnostics.map(({ file, severity, code }) => `${file} ${severity} ${code}`)).toEqual([
    'a.yaml error team-refused',
    'own.yaml error team-refused',
    'pod/a.yaml error team-refused',
    'shared.yaml warning needs-platform',
    'waits/a.yaml warning needs-platform',
  ]);
  expect(statesOf(result)).toEqual({
    'manifests/.': 'Blocked',
    'manifests/pod': 'Blocked',
    'release/payments/own': 'Blocked',
  });
});
