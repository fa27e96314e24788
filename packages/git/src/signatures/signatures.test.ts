import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bareRepository, open, status, temporary } from '../testing/fixtures.ts';

const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

async function setUp() {
  const [home, url] = [await temporary(), await bareRepository()];
  const env = { PATH: process.env.PATH, HOME: home, GNUPGHOME: home, GIT_DIR: url };
  const run = (program, args, input = '') =>
    execFileSync(program, args, { env, input, cwd: home, stdio: 'pipe', encoding: 'utf8' });
  onTestFinished(() => void run('gpgconf', ['--kill', 'all']));
  const git = (args, input?) => run('git', ['-c', 'user.name=Zoë', '-c', 'user.email=z@example.com', ...args], input);
  const keys = join(home, 'keys');
  mkdirSync(join(keys, '..data'), { recursive: true });
  const { repository } = await open({ url, verify: keys });
  return {
    home,
    url,
    run,
    git,
    trust: (text) => writeFileSync(join(keys, 'trusted'), text),
    commit: (flags = [], settings = []) =>
      git([...settings, 'commit-tree', ...flags, '-m', 'Grüße\r\n\ngpgsig in the text', EMPTY_TREE]).trim(),
    rewrite: (oid, edit) =>
      git(
        ['hash-object', '-w', '--literally', '-t', 'commit', '--stdin'],
        edit(git(['cat-file', 'commit', oid])),
      ).trim(),
    verdict: async (oid) => (await repository.whyUntrusted(oid))?.replace(/^commit \w+ /, ''),
  };
}

test('an SSH signature counts if it is for this commit, and by a key that is trusted now', async () => {
  const { home, url, run, git, trust, commit, rewrite, verdict } = await setUp();
  for (const name of ['ours', 'theirs']) run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', name]);
  const [signed, foreign] = ['ours', 'theirs'].map((name) => commit([`-S${home}/${name}`], ['-c', 'gpg.format=ssh']));
  const key = readFileSync(join(home, 'ours.pub'), 'utf8');
  await expect(verdict(signed)).rejects.toThrow('holds no key');
  trust(`# Ours\n${key}\nnonsense\n`);
  await expect(verdict(signed)).rejects.toThrow('trusted:4: this is no public key');

  trust(key);
  expect(await verdict(signed)).toBeUndefined();
  expect(await verdict(commit())).toBe('is not signed');
  expect(await verdict(foreign)).toMatch(/^is signed by the SSH key SHA256:\S+, which is not trusted$/);
  expect(await verdict(rewrite(signed, (text) => `${text}More\n`))).toMatch('not valid');
  const moved = rewrite(signed, (text) => text.replace(/(author .*?\n)(gpgsig .*?END SSH SIGNATURE-----\n)/s, '$2$1'));
  expect(await verdict(moved)).toMatch('misplaced');
  const signedAs = (namespace) =>
    rewrite(commit(), (text) => {
      const signature = run('ssh-keygen', ['-Y', 'sign', '-n', namespace, '-f', 'ours'], text);
      return text.replace('\n\n', `\ngpgsig ${signature.trim().replaceAll('\n', '\n ')}\n\n`);
    });
  expect([await verdict(signedAs('git')), await verdict(signedAs('file'))]).toEqual([
    undefined,
    expect.stringMatching('not valid'),
  ]);

  trust(`z@example.com valid-before="20200101" ${key}`);
  expect(await verdict(signed)).toMatch('has expired');
  trust(`z@example.com namespaces="file" ${key}`);
  expect(await verdict(signed)).toMatch('not trusted');

  trust(`z@example.com namespaces="git" ${key}`);
  const author = async () => ({ name: 'Bot', email: 'bot@example.com' });
  const committer = { author, signingKey: readFileSync(join(home, 'ours'), 'utf8').trim() };
  const own = await (await open({ url, committer })).repository.publish(status({ a: 'a' }));
  const signers = `gpg.ssh.allowedSignersFile=${home}/keys/trusted`;
  expect(git(['-c', signers, 'log', '--format=%G? %an %ce', own])).toBe('G Bot bot@example.com\n');
  expect(await verdict(own)).toBeUndefined();
});

test('an OpenPGP signature counts unless its key or subkey is unknown, expired or revoked', async () => {
  const { home, url, run, git, trust, commit, rewrite, verdict } = await setUp();
  const gpg = (...args) => run('gpg', ['--batch', '--pinentry-mode=loopback', '--passphrase=', ...args]);
  const generate = (name, usage, expiry, ...flags) =>
    /KEY_CREATED \w (\w+)/.exec(
      gpg(...flags, '--status-fd=1', '--quick-generate-key', name, 'ed25519', usage, expiry),
    )[1];
  const exported = (...ids) => gpg('--armor', '--export', ...ids);
  const [ours, theirs] = [generate('ours', 'cert', 'never'), generate('theirs', 'sign', 'never')];
  gpg('--quick-add-key', ours, 'ed25519', 'sign');
  const [signed, foreign] = [commit([`-S${ours}`]), commit([`-S${theirs}`])];

  // Whoever has a key that has expired can date a signature back.
  const then = '--faked-system-time=20200101T000000!';
  const old = generate('old', 'sign', '1y', then);
  const backdated = rewrite(commit(), (text) => {
    const signature = run('gpg', ['--batch', then, '--armor', '--detach-sign', '--local-user', old], text);
    return text.replace('\n\n', `\ngpgsig ${signature.trim().replaceAll('\n', '\n ')}\n\n`);
  });
  const before = exported(ours, old);
  trust(before);
  expect(await verdict(signed)).toBeUndefined();
  expect(await verdict(foreign)).toBe(`is signed by the OpenPGP key ${theirs.slice(-16)}, which is not trusted`);
  expect(await verdict(backdated)).toMatch('has expired');
  expect(await verdict(rewrite(signed, (text) => `${text}More\n`))).toMatch('not valid');

  const committer = { signingKey: gpg('--armor', '--export-secret-keys', ours) };
  const own = await (await open({ url, committer })).repository.publish(status({ a: 'a' }));
  expect([git(['log', '--format=%G?', own]), await verdict(own)]).toEqual(['G\n', undefined]);

  run('gpg', ['--batch', '--command-fd=0', '--edit-key', ours], 'key 1\nrevkey\ny\n0\n\ny\nsave\n');
  const revocation = readFileSync(join(home, `openpgp-revocs.d/${theirs}.rev`), 'utf8').replace(':-----', '-----');
  run('gpg', ['--batch', '--import'], revocation);
  trust(before + exported(ours, theirs));
  for (const oid of [signed, foreign]) expect(await verdict(oid)).toMatch('is revoked');
});
