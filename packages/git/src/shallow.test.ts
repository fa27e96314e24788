import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { LIMITS, UsageError } from '@tenantry/model';
import { describe, expect, test } from 'vitest';
import { createSystemTransport } from './system-transport.ts';
import { importCommits } from './testing/commits.ts';
import { bareRepository, contentsOf, open, packsIn, status } from './testing/fixtures.ts';
import { startUploadPackServer } from './testing/upload-pack-server.ts';

const onThisMachine = async (env = {}) => {
  const path = await bareRepository();
  return { path, url: path, env: { PATH: process.env.PATH, ...env } };
};
const VERSION_0 = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'protocol.version', GIT_CONFIG_VALUE_0: '0' };
const servers = {
  HTTP: () => startUploadPackServer(),
  'HTTP without filters': () => startUploadPackServer({ isOld: true }),
  'the system git': () => onThisMachine(),
  'the system git, with an old protocol': () => onThisMachine(VERSION_0),
};
const bytesIn = (directory) => packsIn(directory).reduce((sum, pack) => sum + statSync(pack).size, 0);
const onMain = (count, files) => Array.from({ length: count }, (_, index) => ({ branch: 'main', files: files(index) }));

describe.each(Object.entries(servers))('over %s', (name, start) => {
  test('a tip comes without its history, which is fetched as far as each answer needs it', async () => {
    const { path, url, env } = await start();
    const lines = (first, last) => `${first}\n${'middle\n'.repeat(20_000)}${last}\n`;
    const ids = importCommits(path, [
      { branch: 'main', files: { text: lines('a', 'z'), 'old.bin': randomBytes(2 ** 20) } },
      { branch: 'main', files: { added: 'early', 'old.bin': null } },
      ...onMain(58, (index) => ({ round: `${index}`, text: lines('b', 'z') })),
      { branch: 'stale', from: 1, files: { text: lines('a', 'y') } },
    ]);
    const [tip, stale] = [ids[59], ids[60]];
    const fresh = async () => (await open({ url, env })).repository;

    const { repository, directory } = await open({ url, env });
    expect(await repository.fetch('main')).toBe(tip);
    expect(bytesIn(directory)).toBeLessThan(5000);
    expect((await repository.firstParents(tip, 100)).map(({ oid }) => oid)).toEqual(ids.slice(0, 60).reverse());
    if (!name.includes('without filters')) expect(bytesIn(directory)).toBeLessThan(100_000);
    expect(await (await repository.tree(ids[0])).read('old.bin')).toHaveLength(2 ** 20);

    const merged = await (await fresh()).merge(tip, stale);
    expect(await contentsOf(merged.tree)).toEqual({ added: 'early', round: '57', text: lines('b', 'y') });
    expect(await (await fresh()).history(stale, { stopAt: [ids[30]], limit: 9 })).toMatchObject([{ oid: stale }]);

    // The stale commit is the latest by its date, and the others are asked about with a date that misleads.
    const { head } = await (await fresh()).identify(tip);
    const answers = [await head.descendsFrom(stale, 0), await head.descendsFrom(ids[0], Infinity)];
    expect([...answers, await head.descendsFrom('1'.repeat(40), 0)]).toEqual([false, true, false]);
  });
});

test('the system git deepens a history of which some commits are here without their files', async () => {
  const { path, url, env } = await onThisMachine();
  const [first, second, third, tip] = importCommits(
    path,
    onMain(4, (round) => ({ round: `${round}` })),
  );
  const { repository, directory } = await open({ url, env });
  await repository.fetch('main');
  const transport = createSystemTransport(url, env, {
    gitdir: directory,
    signal: AbortSignal.any([]),
    stallTimeoutMs: 60_000,
    deadlineMs: 60_000,
  });
  for (const oid of [second, third]) await transport.download({ wanted: [oid], held: [], depth: 1, filter: 'tree:0' });
  await transport.download({ wanted: [tip], held: [tip], depth: 16, filter: 'tree:0' });
  expect((await repository.firstParents(tip, 9)).map(({ oid }) => oid)).toEqual([tip, third, second, first]);
});

describe('the heads of pull requests', () => {
  const tooLarge = LIMITS.pullRequestBytes + 2 ** 16;

  test.each(['HTTP', 'HTTP without filters', 'the system git'])(
    'over %s, a large file refuses its own alone',
    async (name) => {
      const { path, url, env, exchanges = [] } = await servers[name]();
      const [base, small, dense, , deleted, other] = importCommits(path, [
        { branch: 'main', files: { a: 'a' } },
        { branch: 'small', from: 0, files: { b: 'b' } },
        {
          branch: 'dense',
          from: 0,
          files: { 'dense.bin': name === 'HTTP without filters' ? randomBytes(tooLarge) : Buffer.alloc(tooLarge, 1) },
        },
        { branch: 'deleted', from: 0, files: { 'zeros.bin': Buffer.alloc(tooLarge) } },
        { branch: 'deleted', files: { 'zeros.bin': null, c: 'c' } },
        { branch: 'other', from: 0, files: { d: 'd' } },
      ]);
      const { repository, directory } = await open({ url, env });
      await repository.fetch('main');
      const heads = [dense, small, deleted, other];
      const failures = await repository.fetchHeads(base, heads);
      expect([...failures.keys()]).toEqual([dense, deleted]);
      expect(failures.get(dense)).toBeInstanceOf(UsageError);
      expect(failures.get(deleted).message).toMatch(
        name.includes('without') ? /more than 32 MiB/ : /^zeros.bin in commit .* 32 MiB/,
      );
      expect(bytesIn(directory)).toBeLessThan(10_000);

      exchanges.length = 0;
      expect(await repository.fetchHeads(base, heads)).toEqual(failures);
      await expect(repository.merge(base, dense)).rejects.toThrow(/32 MiB/);
      expect(await contentsOf((await repository.merge(base, other)).tree)).toEqual({ a: 'a', d: 'd' });
      expect(exchanges).toEqual([]);
    },
  );

  test('come in one request, which the branch does not wait for; one that is gone fails alone', async () => {
    const { path, url, exchanges, hooks, move } = await startUploadPackServer();
    const pulls = Array.from({ length: 60 }, (_, n) => ({ branch: `pull-${n}`, from: 0, files: { [n]: `${n}` } }));
    const [base, next, ...heads] = importCommits(path, [...onMain(2, (n) => ({ a: `${n}` })), ...pulls]);
    const { repository } = await open({ url });
    move(base);
    await repository.fetch('main');
    move(next);
    let fetched;
    hooks.beforeAnswer = async (request) => {
      if (request.includes(heads[0])) fetched = await repository.fetch('main');
    };
    exchanges.length = 0;
    expect((await repository.fetchHeads(base, heads.slice(0, -1))).size).toBe(0);
    for (const head of heads.slice(0, -1)) expect((await repository.merge(next, head)).changedPaths).toHaveLength(1);
    expect([fetched, exchanges.filter(({ isDownload }) => isDownload).length]).toEqual([next, 2]);

    const gone = '1'.repeat(40);
    expect([...(await repository.fetchHeads(next, [gone, ...heads])).keys()]).toEqual([gone]);
  });
});

test('the clone of a status branch does not hold its history', async () => {
  const url = await bareRepository();
  importCommits(
    url,
    onMain(20, () => ({ state: randomBytes(50_000) })),
  );
  const { repository, directory } = await open({ url });
  await repository.publish(status({ state: 'first' }, { branch: 'main' }));
  expect(bytesIn(directory)).toBeLessThan(60_000);
  expect(await repository.history('main', { limit: 99 })).toHaveLength(21);
});
