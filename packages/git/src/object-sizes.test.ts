import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ObjectSizes } from './object-sizes.ts';
import { workingCopy } from './testing/fixtures.ts';

test('sizes are those that git tells, of loose objects, packed ones and both kinds of delta', async () => {
  const copy = await workingCopy();
  const lines = (count) => Array.from({ length: count }, (_, index) => `line ${index}\n`).join('');
  const texts = [0, 1, 2, 20, 2000, 2100, 30_000, 30_100].map((count) => [`${count}.txt`, lines(count)]);
  await copy.commit('Add', Object.fromEntries(texts));

  for (const byOffset of [undefined, true, false]) {
    if (byOffset !== undefined) await copy.git('-c', `repack.useDeltaBaseOffset=${byOffset}`, 'repack', '-adf');
    const listing = await copy.git(
      'cat-file',
      '--batch-all-objects',
      '--batch-check=%(objectname) %(objectsize) %(deltabase)',
    );
    const objects = listing
      .trim()
      .split('\n')
      .map((line) => line.split(' '));
    expect(objects.some(([, , base]) => /[^0]/.test(base))).toBe(byOffset !== undefined);
    const sizes = new ObjectSizes(join(copy.dir, '.git'));
    expect(objects.map(([oid]) => sizes.of(oid))).toEqual(objects.map(([, size]) => Number(size)));
    expect(sizes.of('f'.repeat(40))).toBeUndefined();
  }
});
