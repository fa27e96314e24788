import { readdir, truncate, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { digestOf } from '@tenantry/model';
import { createTempDirectory } from '@tenantry/sandbox';
import { expect, onTestFinished, test } from 'vitest';
import { DiskCache } from './disk-cache.ts';

test("a full cache drops its own oldest files, and nobody else's", async () => {
  const { path, remove } = await createTempDirectory('charts');
  onTestFinished(remove);
  const cache = new DiskCache(path);
  const store = (name) => cache.write(digestOf(name), { content: Buffer.from(name), version: '1', hosts: ['a.test'] });
  await store('old');
  const own = await readdir(path);
  const foreign = ['shop-1.0.0.tgz', 'index.json'];
  for (const name of foreign) await writeFile(join(path, name), '');
  for (const name of [...own, ...foreign]) {
    await truncate(join(path, name), 2 ** 30);
    await utimes(join(path, name), 1, 1);
  }

  await store('new');
  const left = await readdir(path);
  expect([...own, ...foreign].filter((name) => left.includes(name))).toEqual(foreign);
  expect(await cache.read(digestOf('new'))).toBeDefined();
});
