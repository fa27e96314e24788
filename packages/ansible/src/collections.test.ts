import { join } from 'node:path';
import { createTempDirectory } from '@tenantry/sandbox';
import { expect, onTestFinished, test } from 'vitest';
import { digestOfInstalled, needsNoDownload } from './collections.ts';
import { writeFiles } from './testing/content.ts';

test('our modules stand in only for the versions of operator_sdk.util that they match', () => {
  const versions = [undefined, '*', '0.5.0', '==0.5.0', '>=0.1.0', '0.4.0', '0.6.0', '>=0.5.1', '>=0.1.0,<0.5.0'];
  expect(versions.filter((version) => needsNoDownload('operator_sdk.util', version))).toEqual(versions.slice(0, 5));
});

test('a change to any installed collection or role changes the digest, and bytecode does not', async () => {
  const { path, remove } = await createTempDirectory('installed');
  onTestFinished(remove);
  const variables = { ANSIBLE_COLLECTIONS_PATH: join(path, 'own'), ANSIBLE_ROLES_PATH: join(path, 'roles') };
  function digestWith(file, text) {
    writeFiles(path, { [file]: text });
    return digestOfInstalled(variables, { sitePackages: join(path, 'site') });
  }
  const digests = [
    'site/ansible_collections/acme/packed/MANIFEST.json',
    'own/ansible_collections/acme/cloned/roles/shop/tasks/main.yml',
    'roles/shop/tasks/main.yml',
  ].flatMap((file) => [digestWith(file, 'old'), digestWith(file, 'new')]);
  expect(new Set(digests).size).toBe(6);
  expect(digestWith('own/ansible_collections/acme/cloned/__pycache__/a.pyc', '')).toBe(digests.at(-1));
});
