import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { createTempDirectory, createWorkingCopy } from '@tenantry/sandbox';
import { expect, onTestFinished, test } from 'vitest';
import { tenantry } from './testing/cli.ts';

const KUSTOMIZATION = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: shop, namespace: flux-system}
spec: {path: ./shop, prune: true, sourceRef: {kind: GitRepository, name: flux-system}}
`;
const object = (kind) => `apiVersion: v1\nkind: ${kind}\nmetadata: {name: shop, namespace: default}\n`;

test('convert writes a repository that passes check, with no file that git ignores, and overwrites nothing', async () => {
  const [source, scratch] = [await createWorkingCopy(), await createTempDirectory('convert')];
  onTestFinished(async () => void (await Promise.all([source.remove(), scratch.remove()])));
  await source.write({
    '.gitignore': '*.decrypted.yaml\n',
    'cluster/shop.yaml': KUSTOMIZATION,
    'shop/settings.yaml': object('ConfigMap'),
    'shop/secret.decrypted.yaml': object('Secret'),
  });
  const out = join(scratch.path, 'out');
  const convert = () => tenantry(['convert', 'flux', source.dir, '--path', 'cluster', '--out', out]);

  expect(await convert()).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('1 of 1 definition needed no edit'),
  });
  expect((await readdir(out, { recursive: true })).filter((path) => path.includes('.')).sort()).toEqual([
    'CONVERSION.md',
    'releases/default/shop.yaml',
    'shop/settings.yaml',
    'tenantry.yaml',
  ]);
  expect(await tenantry(['check', out])).toMatchObject({ code: 0, stdout: expect.stringContaining('no problems') });
  expect(await convert()).toMatchObject({ code: 2, stderr: expect.stringContaining('not an empty directory') });
});
