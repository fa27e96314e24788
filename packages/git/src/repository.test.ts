import { execFileSync } from 'node:child_process';
import { randomBytes, randomUUID } from 'node:crypto';
import { chmod, readFile, rm, symlink, truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { UnreachableError, UsageError } from '@tenantry/model';
import { startGitea } from '@tenantry/sandbox';
import { afterAll, describe, expect, test } from 'vitest';
import { bareRepository, contentsOf, open, packsIn, status, workingCopy } from './testing/fixtures.ts';
import { faithfully, startRelay } from './testing/relay.ts';

const gitea = await startGitea();
afterAll(() => gitea.stop());
const { token } = gitea;
const STATUS = 'tenantry/status/test';

const remotes = { Gitea: async () => (await gitea.createRepository(randomUUID())).url, 'a path': bareRepository };

async function seeded(createRemote = remotes.Gitea) {
  const url = await createRemote();
  const person = await workingCopy({ remote: url, token });
  const first = await person.commit('First', { 'a.yaml': 'one', 'dir/é b.yaml': 'two' });
  await person.push();
  return { url, person, first, ...(await open({ url, token })) };
}

// Making a repository on Gitea is slow, so the tests that leave main alone share one.
let seededOnGitea;
const sharedRemote = () => (seededOnGitea ??= seeded());

async function seededOrShared(createRemote) {
  if (createRemote !== remotes.Gitea) return seeded(createRemote);
  const { url, first } = await sharedRemote();
  return { url, first, person: await workingCopy({ remote: url, token }), ...(await open({ url, token })) };
}

const FIRST = { 'a.yaml': 'one', 'dir/é b.yaml': 'two' };
const objectCount = async (pack) => (await readFile(pack)).readUInt32BE(8);

describe.each(Object.entries(remotes))('on %s', (_, createRemote) => {
  test('fetches branches, tags, full refs and commit ids', async () => {
    const { url, person, first, repository } = await seeded(createRemote);
    await person.git('tag', '--annotate', '--message', 'v1', 'v1');
    await person.write({ 'run.sh': 'true' });
    await chmod(join(person.dir, 'run.sh'), 0o755);
    await symlink('a.yaml', join(person.dir, 'link'));
    const second = await person.commit('Second');
    const proposed = await person.commit('Proposed');
    await person.push('origin', `${second}:refs/heads/main`, 'v1', `${first}:refs/tags/main`, 'HEAD:refs/changes/1');

    expect(await repository.defaultBranch()).toBe('main');
    expect(await repository.remoteTip('main')).toBe(second);
    expect(await repository.remoteTip('mai')).toBeUndefined();
    const expected = { main: second, HEAD: second, v1: first, 'refs/changes/1': proposed, [first]: first };
    for (const [ref, oid] of Object.entries({ ...expected, [first.slice(0, 8)]: first })) {
      expect(await (await open({ url, token })).repository.fetch(ref), ref).toBe(oid);
    }
    const tree = await repository.tree(second);
    expect(await contentsOf(tree)).toEqual({ ...FIRST, link: 'a.yaml', 'run.sh': 'true' });
    expect([...tree.files.values()].map(({ type }) => type)).toEqual(['file', 'file', 'symlink', 'executable']);

    await expect(repository.fetch('mian')).rejects.toThrow(/no branch, tag or commit "mian"; did you mean "main"/);
    for (const ref of ['1'.repeat(40), '--upload-pack=x', 'main:other', 'a b']) {
      await expect(repository.fetch(ref), ref).rejects.toThrow(UsageError);
    }
  });

  test('says that a repository is empty, or not there', async () => {
    const url = await createRemote();
    const { repository } = await open({ url, token });
    expect(await repository.remoteTip('main')).toBeUndefined();
    await expect(repository.defaultBranch()).rejects.toThrow(/is empty/);
    await expect(repository.fetch('main')).rejects.toThrow(/is empty/);
    const absent = await open({ url: `${url}-absent`, token });
    await expect(absent.repository.remoteTip('main')).rejects.toThrow(/no such repository/);
  });

  test('downloads only what is new, on a new branch and after a rewrite too', async () => {
    const { person, repository, directory } = await seededOrShared(createRemote);
    await repository.fetch('main');
    for (const branch of ['topic', 'main']) {
      const before = packsIn(directory);
      await person.git('checkout', '-B', branch, 'origin/main');
      const tip = await person.commit('Next', { 'a.yaml': branch });
      await person.push('--force', 'origin', 'HEAD:topic');
      expect(await Promise.all([repository.fetch('topic'), repository.fetch('topic')])).toEqual([tip, tip]);
      const added = packsIn(directory).filter((pack) => !before.includes(pack));
      expect(await Promise.all(added.map(objectCount))).toEqual([3]);
    }
  });

  test('clones again after a pack or its index is cut, garbled or lost', async () => {
    const { url, first, directory, repository: original } = await seededOrShared(createRemote);
    const damages = {
      'a cut pack': (pack) => truncate(pack, 40),
      'a missing pack': (pack) => rm(pack),
      'a missing index': (pack) => rm(pack.replace(/pack$/, 'idx')),
      'a garbled index': (pack) => writeFile(pack.replace(/pack$/, 'idx'), 'junk'),
    };
    let repository = original;
    await repository.fetch('main');
    for (const [name, damage] of Object.entries(damages)) {
      await repository.close();
      execFileSync('chmod', ['-R', 'u+w', directory]);
      await damage(packsIn(directory)[0]);
      ({ repository } = await open({ url, token, directory }));
      expect(await repository.fetch('main'), name).toBe(first);
      expect(await contentsOf(await repository.tree(first)), name).toEqual(FIRST);
    }
  });

  test('status has its own root, spares other files, and is silent when nothing changed', async () => {
    const { person, repository } = await seededOrShared(createRemote);
    const owns = (path) => path.endsWith('.yaml');
    const root = await repository.publish(status({ 'tenant/a.yaml': 'a', 'old/b.yaml': 'b', NOTES: 'mine' }));
    const files = { 'tenant/a.yaml': 'a', 'tenant.yaml': 'c' };
    const next = await repository.publish(status(files, { owns }));
    for (let poll = 0; poll < 2; poll++) expect(await repository.publish(status(files, { owns }))).toBeUndefined();

    await person.git('fetch');
    await person.git('fsck', '--strict');
    expect((await person.git('rev-list', `origin/${STATUS}`)).trim()).toBe(`${next}\n${root}`);
    expect((await person.git('log', '-1', '--format=%s', next)).trim()).toBe('Update old/b.yaml, tenant.yaml');
    expect((await person.git('ls-tree', '--name-only', next)).trim()).toBe('NOTES\ntenant.yaml\ntenant');
    await expect(repository.publish(status({ 'NOTES/x.yaml': '' }, { owns }))).rejects.toThrow(/file and a directory/);
    expect(await repository.publish(status({ late: '' }, { onlyAt: root }))).toBeUndefined();
    await expect(repository.publish(status({ '../x': '' }))).rejects.toThrow(/not a valid path/);
  });

  test('two workers and a person push at once, and nothing is lost', async () => {
    const { url, person, repository } = await seeded(createRemote);
    const other = (await open({ url, token })).repository;
    const byHand = await person.commit('By hand', { hand: 'h' });
    let overtaken = false;
    const message = () => {
      if (!overtaken) execFileSync('git', ['push', '--quiet', 'origin', 'main'], { cwd: person.dir, stdio: 'pipe' });
      overtaken = true;
      return 'Status';
    };
    const shared = { branch: 'main', owns: () => false, message };
    await Promise.all([repository.publish(status({ x: 'x' }, shared)), other.publish(status({ y: 'y' }, shared))]);

    const tip = await repository.fetch('main');
    expect(await contentsOf(await repository.tree(tip))).toEqual({ ...FIRST, hand: 'h', x: 'x', y: 'y' });
    expect((await repository.history(tip, { limit: 9 })).map(({ oid }) => oid).indexOf(byHand)).toBe(2);
  });
});

test('a Tree heals a clone that is lost under it, and fails when it cannot', async () => {
  const { url, person, first, directory, repository } = await seeded(bareRepository);
  await repository.publish(status({ a: 'loose' }));
  const tree = await repository.tree(await repository.fetch(STATUS));
  await rm(directory, { recursive: true });
  expect(await contentsOf(tree)).toEqual({ a: 'loose' });

  const doomed = await repository.tree(await repository.publish(status({ a: 'lost' })));
  for (const path of [directory, url]) await rm(path, { recursive: true });
  await expect(doomed.read('a')).rejects.toThrow(UnreachableError);
  await expect(open({ url, directory: join(person.dir, '.git') })).rejects.toThrow(/use another directory/);
  expect(await person.git('cat-file', '-t', first)).toMatch('commit');
});

test('reads from and publishes to a depth-1 clone', async () => {
  const { url, person } = await seeded(bareRepository);
  const tip = await person.commit('Second');
  await person.push();
  await person.git('clone', '--bare', '--depth=1', `file://${url}`, 'shallow');
  const { repository } = await open({ url: `file://${person.dir}/shallow` });
  expect(await repository.history('main', { limit: 9 })).toEqual([{ oid: tip, message: 'Second\n', parents: [] }]);
  expect(await repository.publish(status({ a: 'a' }))).toBe(await repository.remoteTip(STATUS));
});

test('a publication that stalled asks again before it builds on a newer one', async () => {
  const { url, repository } = await seeded(bareRepository);
  const other = (await open({ url })).repository;
  let newer;
  async function confirm() {
    if (newer) throw new Error('given up');
    newer = await other.publish(status({ x: 'new' }));
  }
  await expect(repository.publish(status({ x: 'old' }, { confirm }))).rejects.toThrow('given up');
  expect(await repository.remoteTip(STATUS)).toBe(newer);
});

test('a push that a hook declines is explained', async () => {
  const { url, repository } = await seeded(bareRepository);
  await writeFile(join(url, 'hooks/pre-receive'), '#!/bin/sh\necho frozen >&2\nexit 1\n', { mode: 0o755 });
  await expect(repository.publish(status({ a: 'a' }))).rejects.toThrow(/refused the push.*frozen/);
});

describe('over HTTP', () => {
  async function relayed() {
    const { url, first } = await sharedRemote();
    const relay = await startRelay(url);
    return { url, first, relay, ...(await open({ url: relay.url, token })) };
  }

  test('a poll, or a fetch of a tip that has not moved, hears nothing of other refs', async () => {
    const { url, relay, first, repository } = await relayed();
    const person = await workingCopy({ remote: url, token });
    await person.push('origin', ...Array.from({ length: 20 }, (_, index) => `HEAD:refs/changes/${index}`));
    await repository.fetch('main');
    expect([await repository.remoteTip('main'), await repository.fetch('main')]).toEqual([first, first]);
    expect(relay.exchanges.filter(({ sent }) => sent.includes('want '))).toHaveLength(1);
    expect(Math.max(...relay.exchanges.map(({ answer }) => answer.length))).toBeLessThan(1000);
  });

  test('an answer that stalls or breaks off is an error, never an absence', async () => {
    const { relay, first, repository } = await relayed();
    const impatient = (await open({ url: relay.url, token, stallTimeoutMs: 200 })).repository;
    relay.deliver = ({ response }) => void response.write('00');
    await expect(impatient.remoteTip('main')).rejects.toThrow(/did not answer in time/);
    for (const step of ['ls-refs', 'want ']) {
      relay.deliver = ({ response, answer, sent }) =>
        response.end(sent.includes(step) ? answer.subarray(0, 30) : answer);
      await expect(repository.fetch('main')).rejects.toThrow(UnreachableError);
    }
    relay.deliver = faithfully;
    expect(await contentsOf(await repository.tree(first))).toEqual(FIRST);
  });

  test('the token does not follow a redirect to another origin', async () => {
    const { url, relay, repository } = await relayed();
    const elsewhere = await startRelay(url);
    relay.deliver = ({ request, response }) =>
      response.writeHead(302, { location: elsewhere.origin + request.url }).end();
    await expect(repository.fetch('main')).rejects.toThrow(/redirects to .* gets no credentials/);
    expect(elsewhere.exchanges.map(({ request }) => request.headers.authorization)).toEqual([undefined]);
  });

  test('a URL that is redirected only for its refs, as by GitLab without .git, is fetched from and pushed to', async () => {
    const { url, relay, first } = await relayed();
    const short = '/moved/here';
    relay.deliver = (exchange) => {
      const { request, response } = exchange;
      if (!request.url.startsWith(`${short}/info/refs`)) return faithfully(exchange);
      response.writeHead(301, { location: request.url.replace(short, new URL(url).pathname) }).end();
    };
    const { repository } = await open({ url: relay.origin + short, token });
    expect(await contentsOf(await repository.tree(first))).toEqual(FIRST);
    expect(await repository.publish(status({ a: 'a' }, { branch: 'moved' }))).toBe(await repository.remoteTip('moved'));
  });

  test('credentials come from the URL or a function, and reach neither an error nor the disk', async () => {
    const { url, first } = await sharedRemote();
    expect(await (await open({ url, token: async () => token })).repository.remoteTip('main')).toBe(first);
    const { repository, directory } = await open({ url: url.replace('//', `//${gitea.user}:${gitea.password}@`) });
    await repository.fetch('main');
    await repository.publish(status({ a: 'a' }, { branch: 'by-password' }));
    expect(() => execFileSync('grep', ['-r', gitea.password, directory])).toThrow(
      expect.objectContaining({ status: 1 }),
    );

    const refused = (await open({ url: url.replace('//', '//me:canary@') })).repository.fetch('main');
    await expect(refused).rejects.toThrow(
      `cannot reach ${url}: the credentials were refused (HTTP 401); set TENANTRY_`,
    );
    await expect((await open({ url })).repository.fetch('main')).rejects.toThrow(/needs credentials/);
  });

  test('one changed file among 1,000 pushes four objects', async () => {
    const { url, relay, repository } = await relayed();
    const person = await workingCopy({ remote: url, token });
    const names = Array.from({ length: 1000 }, (_, index) => `tenant/t${index}.yaml`);
    const files = Object.fromEntries(names.map((name) => [name, randomBytes(20).toString('hex')]));
    const inline = Object.entries(files).map(([name, text]) => `M 644 inline ${name}\ndata 40\n${text}\n`);
    const commit = 'commit refs/heads/large\ncommitter T <t@example.com> 1700000000 +0000\ndata 0\n';
    execFileSync('git', ['fast-import', '--quiet'], { cwd: person.dir, input: commit + inline.join('') });
    await person.push('origin', 'large');
    await repository.publish(status({ ...files, 'tenant/t7.yaml': 'changed' }, { branch: 'large' }));
    expect(relay.exchanges.at(-1).sent).toContain('PACK\0\0\0\x02\0\0\0\x04');
  });
});
