import { buffer } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { LIMITS } from '@tenantry/model';
import tar from 'tar-stream';
import { expect, test } from 'vitest';
import { unpack } from '../remote/archive.ts';
import { screenChart } from './screen.ts';

async function tarOf(header, content = '') {
  const pack = tar.pack();
  pack.entry(header, content);
  pack.finalize();
  return buffer(pack);
}
const packed = async (header, content) => gzipSync(await tarOf(header, content));
/** Gzip files can be joined, so a small one that is repeated unpacks to any size. */
const repeated = (bytes, times) => Buffer.concat(Array(times).fill(gzipSync(bytes)));
const inRepository = (...archives) =>
  screenChart({ files: Object.fromEntries(archives.map((each, n) => [`charts/${n}.tgz`, each.toString('base64')])) });

test.each([
  ['a path upwards', () => packed({ name: 'a/../../b' }), 'leads out of the chart'],
  ['an absolute path', () => packed({ name: '/a/b' }), 'leads out of the chart'],
  ['a path of Windows', () => packed({ name: 'a\\..\\..\\b' }), 'leads out of the chart'],
  ['a symlink', () => packed({ name: 'a/b', type: 'symlink', linkname: '../../c' }), 'is a link'],
  ['a hard link', () => packed({ name: 'a/b', type: 'link', linkname: '../../c' }), 'is a link'],
  ['gigabytes of content', () => repeated(Buffer.alloc(2 ** 20), 4096), 'unpacks to more than 100 MiB'],
  [
    'too many entries',
    async () => {
      const header = (await tarOf({ name: 'a/', type: 'directory' })).subarray(0, 512);
      return gzipSync(Buffer.concat(Array(LIMITS.chartEntries + 1).fill(header)));
    },
    'more than 20000 entries',
  ],
])('an archive with %s is refused, fetched or in the repository', async (_name, make, cause) => {
  const archive = await make();
  await expect(unpack(archive)).rejects.toThrow(cause);
  await expect(inRepository(archive)).rejects.toThrow(cause);
});

test('archives within archives are limited', async () => {
  let archive = await packed({ name: 'a/Chart.yaml' });
  for (let depth = 1; depth < LIMITS.archiveNesting; depth++)
    archive = await packed({ name: 'a/charts/a.tgz' }, archive);
  expect((await inRepository(archive)).size).toBe(1);
  await expect(inRepository(await packed({ name: 'a/charts/a.tgz' }, archive))).rejects.toThrow('nested too deeply');
});
