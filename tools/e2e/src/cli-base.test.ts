import { createBareRepository, createWorkingCopy } from '@tenantry/sandbox';
import { afterAll, expect, test } from 'vitest';
import { tenantry } from './testing/cli.ts';

const group = 'apiVersion: miscscripts.pnnl.gov/v1beta1';
const flavor = (pods) =>
  `${group}\nkind: TenantNamespaceFlavor\nmetadata: {name: small}\nspec: {quota: {pods: ${pods}}}\n`;
const tenant = (name) =>
  `${group}\nkind: TenantNamespace\nmetadata: {name: ${name}}\nspec: {flavorRef: {name: small}}\n`;

const remote = await createBareRepository();
const copy = await createWorkingCopy({ remote: remote.path });
afterAll(() => Promise.all([remote.remove(), copy.remove()]));
await copy.commit('Start', {
  'tenantry.yaml': 'name: ci\n',
  'small.yaml': flavor(10),
  'tenants.yaml': ['a', 'b', 'c', 'd', 'e'].map(tenant).join('---\n'),
});
await copy.push();

const diff = (...args) => tenantry(['diff', ...args], { cwd: copy.dir });

test('a CI job gets the comment for a change, committed or not, with no cluster', async () => {
  const args = ['--base', 'origin/main', '--offline', '-o', 'markdown'];
  expect((await diff(...args)).code).toBe(0);
  await copy.write({ 'small.yaml': flavor(20) });
  const expected = { code: 1, stdout: expect.stringContaining('5 tenants: ResourceQuota pods 10 -> 20') };
  const plain = (run) => ({ ...run, stdout: run.stdout.replace(/[`*\\]/g, '').replaceAll('&gt;', '>') });
  expect(plain(await diff(...args))).toMatchObject(expected);

  await copy.commit('More pods');
  await copy.git('checkout', '--detach');
  expect(plain(await diff(...args))).toMatchObject(expected);
});

test('--offline and -o markdown need --base', async () => {
  expect(await diff('--offline')).toMatchObject({ code: 2, stderr: expect.stringContaining('--offline needs --base') });
  expect(await diff('-o', 'markdown')).toMatchObject({ code: 2, stderr: expect.stringContaining('needs --base') });
});
