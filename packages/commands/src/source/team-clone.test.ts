import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isOfHost } from '@tenantry/git';
import { LIMITS } from '@tenantry/model';
import { createNetwork } from '@tenantry/net';
import { createTempDirectory, createWorkingCopy, startGitHost, startSshd } from '@tenantry/sandbox';
import { toolPath } from '@tenantry/toolchain';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { TeamClone } from './team-clone.ts';

const network = createNetwork({ env: {} });
const [home, other, scratch] = [await startGitHost(), await startGitHost(), await createTempDirectory('team-clone')];
afterAll(() => Promise.all([home.stop(), other.stop(), network.close(), scratch.remove()]));
const platform = await home.create('ops/platform', {});

let made = 0;
function cloneOf(source, access = {}) {
  const directory = join(scratch.path, `clone ${made++}`);
  const clone = new TeamClone(
    { team: 'pay', ...source },
    { url: platform.url, token: 'ours', network, ...access },
    directory,
  );
  onTestFinished(() => clone.close());
  return Object.assign(clone, { place: directory });
}
const clusterWith = (values) => ({
  client: {
    get: async () => ({ data: Object.fromEntries(Object.entries(values).map(([key, value]) => [key, btoa(value)])) }),
  },
});
const loginsAt = (host, name) => [
  ...new Set(host.requests.filter(({ repository }) => repository === name).map(({ login }) => login)),
];

test.each([
  ['https://git.example.org/a', 'https://GIT.example.org:443/b', true],
  ['git@git.example.org:a', 'https://git.example.org/b', true],
  ['https://git.example.org/a', 'git@git.example.org:b', true],
  ['git@git.example.org:a', 'ssh://git@git.example.org:22/b', true],
  ['https://git.example.org/a', 'http://git.example.org/b', false],
  ['https://git.example.org/a', 'https://git.example.org:8443/b', false],
  ['git@git.example.org:a', 'ssh://git@git.example.org:2222/b', false],
  ['https://git.example.org/a', 'https://git.example.org.example.com/b', false],
  ['https://git.example.org/a', 'git.example.org@example.com:b', false],
  ['/srv/platform', 'https://git.example.org/b', false],
])('credentials for %s may go to %s: %s', (known, wanted, expected) => {
  expect(isOfHost(known, wanted)).toBe(expected);
});

test("Tenantry's token goes to the platform's host alone, and a team's Secret to its repository's alone", async () => {
  const [near, far] = [await home.create('pay/near', {}), await other.create('pay/far', {})];
  for (const { url } of [near, far]) expect(await cloneOf({ repo: url }).refresh()).toMatchObject({ branch: 'main' });
  expect([loginsAt(home, 'pay/near'), loginsAt(other, 'pay/far')]).toEqual([['x-access-token:ours'], [undefined]]);

  const moved = await other.create('pay/moved', {});
  const location = `${platform.url}/info/refs?service=git-upload-pack`;
  other.faults.set('pay/moved', (response) => void response.writeHead(302, { location }).end());
  const clone = cloneOf({ repo: moved.url, secretName: 'git' });
  expect((await clone.refresh(clusterWith({ password: 'old' }))).fault).toContain('it redirects to');
  expect(loginsAt(home, 'ops/platform')).toEqual([]);
  other.faults.clear();
  expect(await clone.refresh(clusterWith({ password: 'new' }))).toMatchObject({ fault: undefined, token: 'new' });
  expect(loginsAt(other, 'pay/moved')).toEqual(['x-access-token:old', 'x-access-token:new']);
});

test('a repository that is closed to Tenantry names the login to mend', async () => {
  const { url } = await home.create('pay/closed', {});
  home.faults.set('pay/closed', (response) => void response.writeHead(404).end());
  expect((await cloneOf({ repo: url }).refresh()).fault).toContain("give Tenantry's account read access");
  const { fault } = await cloneOf({ repo: url, secretName: 'git' }).refresh(clusterWith({ password: 'theirs' }));
  expect(fault).toContain("set the password of the Source's secretRef");
});

test("SSH to another host takes the Secret's key and host key, and nothing of this machine", async () => {
  const sshd = await startSshd();
  const copy = await createWorkingCopy();
  onTestFinished(() => Promise.all([sshd.stop(), copy.remove()]));
  const revision = await copy.commit('Start', { 'a.yaml': '' });
  execFileSync('git', ['push', '--quiet', sshd.url, 'main'], { cwd: copy.dir, env: sshd.env() });
  expect((await cloneOf({ repo: sshd.url }).refresh()).fault).toContain("gets none of Tenantry's SSH keys");

  const secret = (key, hosts) =>
    clusterWith({
      identity: readFileSync(sshd.file(key), 'utf8').replaceAll('\n', '\r\n'),
      known_hosts: readFileSync(sshd.file(hosts), 'utf8'),
    });
  const clone = cloneOf({ repo: sshd.url, secretName: 'git' });
  expect((await clone.refresh(secret('client', 'changed'))).fault).toContain('host key has changed');
  expect((await clone.refresh(secret('client', 'known'))).tree.revision).toBe(revision);
  await clone.close();
  expect(existsSync(clone.place)).toBe(false);
});

test('a commit that is too much is refused once, and the last good one stays', async () => {
  const team = await other.create('pay/large', { 'a.yaml': '' });
  const clone = cloneOf({ repo: team.url, branch: 'main' });
  const { tree } = await clone.refresh();
  const git = (args, input) => execFileSync('git', args, { cwd: team.dir, input, encoding: 'utf8' }).trim();

  await team.commit('Large', { 'zeros.bin': Buffer.alloc(LIMITS.sourceBytes + 1) });
  expect(await clone.refresh()).toMatchObject({
    tree,
    fault: expect.stringMatching(/more than 32 MiB.*stays in force/),
  });
  other.requests.length = 0;
  await clone.refresh();
  expect(other.requests).toHaveLength(1);

  let entry = `100644 blob ${git(['hash-object', '-w', '--stdin'], '')}`;
  for (let depth = 0; depth < 6; depth++)
    entry = `040000 tree ${git(['mktree'], [...'0123456789'].map((name) => `${entry}\t${name}\n`).join(''))}`;
  await team.git(
    'update-ref',
    'refs/heads/main',
    (await team.git('commit-tree', '-m', 'Many', entry.slice(-40))).trim(),
  );
  expect(await clone.refresh()).toMatchObject({
    tree,
    fault: expect.stringContaining(`more than ${LIMITS.sourcePaths} paths`),
  });

  const mislabelled = Buffer.concat([
    Buffer.from('100644 a.yaml\0'),
    Buffer.from(git(['rev-parse', `${tree.revision}^{tree}`]), 'hex'),
  ]);
  const odd = git(['hash-object', '-w', '-t', 'tree', '--literally', '--stdin'], mislabelled);
  await team.git('update-ref', 'refs/heads/main', (await team.git('commit-tree', '-m', 'Odd', odd)).trim());
  const { tree: listed, fault } = await cloneOf({ repo: team.url }).refresh();
  expect(fault ?? (await listed.size('a.yaml').catch(String))).toMatch(/not a blob|cannot/);

  await team.git('update-ref', '-d', 'refs/heads/main');
  expect(await clone.refresh()).toMatchObject({ tree, fault: expect.stringContaining('stays in force') });
  await team.git('update-ref', 'refs/heads/main', tree.revision);
  expect((await clone.refresh()).fault).toBeUndefined();
});

test('under --verify, a commit must be signed and no older than the last, unless the platform names it', async () => {
  const key = join(scratch.path, 'signing');
  execFileSync(toolPath('ssh-keygen'), ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  const verify = join(scratch.path, 'trusted');
  writeFileSync(verify, readFileSync(`${key}.pub`));
  const team = await other.create('pay/signed', {});
  const head = async () => (await team.git('rev-parse', 'HEAD')).trim();
  const sign = () => team.git('-c', 'gpg.format=ssh', 'commit', '--allow-empty', '-m', 'Signed', `-S${key}`).then(head);

  const clone = cloneOf({ repo: team.url }, { verify });
  expect(await clone.refresh()).toEqual({ fault: expect.stringContaining('not signed') });
  expect((await cloneOf({ repo: team.url, commit: await head() }, { verify }).refresh()).fault).toBeUndefined();
  const [first, second] = [await sign(), await sign()];
  expect((await clone.refresh()).tree.revision).toBe(second);
  await team.git('reset', '--hard', first);
  expect(await clone.refresh()).toMatchObject({ tree: { revision: second }, fault: expect.stringContaining('older') });
});
