import { randomBytes } from 'node:crypto';
import { cp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { REPACK_AFTER } from './clone.ts';
import { ObjectReader } from './object-reader.ts';
import { Repack } from './repack.ts';
import { contentsOf, open, packsIn, temporary } from './testing/fixtures.ts';
import { startUploadPackServer } from './testing/upload-pack-server.ts';

const MIB = 2 ** 20;
const noise = (bytes) => randomBytes(bytes / 2).toString('hex');

function retainedBytes() {
  setFlagsFromString('--expose-gc');
  const collect = runInNewContext('gc');
  setFlagsFromString('--no-expose-gc');
  // Buffers are freed after a collection, and the next waits for that.
  collect();
  collect();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

test('over 500 polls that read commits from a large pack, memory levels off', async () => {
  const server = await startUploadPackServer();
  const large = Object.fromEntries(Array.from({ length: 128 }, (_, index) => [`${index}.bin`, noise(MIB / 16)]));
  const commits = server.commits([large, ...Array.from({ length: 9 }, (_, index) => ({ round: `${index}` }))]);
  const { repository } = await open({ url: server.url });
  const before = retainedBytes();
  const growth = [];
  let tip;
  for (let poll = 0; poll < 500; poll++) {
    if (poll % 50 === 0) server.move(commits[poll / 50]);
    if ((await repository.remoteTip('main')) !== tip) tip = await repository.fetch('main');
    expect(await (await repository.tree(tip)).read(`${poll % 128}.bin`)).toHaveLength(MIB / 16);
    if (poll % 250 === 249) growth.push(retainedBytes() - before);
  }
  expect(tip).toBe(commits.at(-1));
  // The pack is 8 MiB, and 31 MiB were read from it.
  expect(Math.max(...growth) / MIB).toBeLessThan(20);
  await repository.close();
  expect((retainedBytes() - before) / MIB).toBeLessThan(7);
});

test('many rounds fetch small packs, which are repacked and never fetched again; an old Tree still reads', async () => {
  const server = await startUploadPackServer();
  const first = { 'large.bin': noise(200_000), round: 'first' };
  const length = 2 * REPACK_AFTER + 10;
  const [root, ...rounds] = server.commits([first, ...Array.from({ length }, (_, n) => ({ round: `${n}` }))]);
  const { repository, directory } = await open({ url: server.url });
  server.move(root);
  const early = await repository.tree(await repository.fetch('main'));
  for (const oid of rounds) {
    server.move(oid);
    expect(await repository.fetch(oid)).toBe(oid);
    expect(packsIn(directory).length).toBeLessThan(2 * REPACK_AFTER);
  }
  const downloads = server.exchanges.filter(({ isDownload }) => isDownload);
  const large = downloads.flatMap(({ bytes }, round) => (bytes > 5000 ? round : []));
  expect([downloads.length, large]).toEqual([length + 1, [0]]);
  await rm(join(server.path, 'objects'), { recursive: true });
  expect(await contentsOf(early)).toEqual(first);
});

test('after a repack, memory holds the trees and commits that it kept, and no others', async () => {
  const server = await startUploadPackServer();
  const [old, current] = server.commits([{ same: 'same', round: '1' }, { round: '2' }]);
  const gitdir = await temporary();
  await cp(join(server.path, 'objects'), join(gitdir, 'objects'), { recursive: true });
  const objects = new ObjectReader(gitdir);
  const versionAt = async (oid) => {
    const commit = await objects.commit(oid);
    return { commit, entries: await objects.entries(commit.tree) };
  };
  const [dropped, kept] = [await versionAt(old), await versionAt(current)];
  const blob = dropped.entries.find(({ name }) => name === 'round').oid;
  expect(objects.size(blob)).toBe(1);

  const repack = await Repack.start(objects);
  await repack.keep([], [current]);
  repack.finish();

  expect(await objects.commit(current)).toBe(kept.commit);
  expect(await objects.entries(kept.commit.tree)).toBe(kept.entries);
  await expect(objects.commit(old)).rejects.toThrow('is missing');
  await expect(objects.entries(dropped.commit.tree)).rejects.toThrow('is missing');
  expect(objects.size(blob)).toBeUndefined();
});

test('among 20,000 refs, a poll hears of one, and only a tip that has moved is fetched', async () => {
  const server = await startUploadPackServer();
  const [first, second, third] = server.commits([{ a: '1' }, { a: '2' }, { a: '3' }]);
  const names = Array.from({ length: 10_000 }, (_, index) => [`refs/heads/topic-${index}`, `refs/pull/${index}/head`]);
  const packed = names.flat().map((name) => `${first} ${name}\n`);
  await writeFile(join(server.path, 'packed-refs'), packed.sort().join(''));
  const { repository } = await open({ url: server.url });
  for (const tip of [first, first, first, second, second]) {
    server.move(tip);
    expect([await repository.remoteTip('main'), await repository.fetch('main')]).toEqual([tip, tip]);
  }
  expect(await repository.remoteTip('topic-9999')).toBe(first);
  expect(server.exchanges.filter(({ isDownload }) => isDownload)).toHaveLength(2);
  expect(Math.max(...server.exchanges.map(({ bytes }) => bytes))).toBeLessThan(1000);

  server.move(third);
  server.exchanges.length = 0;
  expect((await repository.tree(await repository.remoteTip('main'))).revision).toBe(third);
  expect(server.exchanges.map(({ isDownload }) => isDownload)).toEqual([false, true]);
});
