import { once } from 'node:events';
import { readdir, symlink, writeFile } from 'node:fs/promises';
import { createServer } from 'node:net';
import { join } from 'node:path';
import {
  createBareRepository,
  createTempDirectory,
  createWorkingCopy,
  freePort,
  run,
  startRedis,
} from '@tenantry/sandbox';
import { startGitHub, startGitLab } from '@tenantry/sandbox/forges';
import { Caller, openBroker } from '@tenantry/queue';
import { toolPath } from '@tenantry/toolchain';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { withScope } from '../scope.ts';
import { examine } from './examine.ts';

const KEY = 'a-seal-key-of-some-length';
const CIPHERTEXT = 'ENC[AES256_GCM,data:YQ==,iv:YQ==,tag:YQ==,type:str]';

let home, redis;
beforeAll(async () => void ([home, redis] = await Promise.all([createTempDirectory('doctor'), startRedis()])));
afterAll(() => Promise.all([home.remove(), redis.stop()]));

/** With no cluster and no tools, unless `env` has them. By name, `status: message; fix`. */
async function doctor(flags, env = {}) {
  const given = {
    HOME: home.path,
    PATH: home.path,
    KUBECONFIG: join(home.path, 'none'),
    TENANTRY_SEAL_KEY: KEY,
    ...env,
  };
  const checks = await withScope((scope) => examine({ timeout: 120_000, ...flags }, given, scope));
  for (const { status, fix } of checks) expect(Boolean(fix)).toBe(status === 'failed' || status === 'warning');
  return Object.fromEntries(checks.map(({ name, status, message, fix }) => [name, `${status}: ${message}; ${fix}`]));
}

const saying = (verdicts) =>
  Object.fromEntries(Object.entries(verdicts).map(([name, text]) => [name, expect.stringMatching(text)]));
const redisCli = (...args) => run(toolPath('redis-cli'), ['-u', redis.url, ...args]);

async function repositoryWith(files) {
  const bare = await createBareRepository();
  const clone = await createWorkingCopy({ remote: bare.path });
  onTestFinished(() => Promise.all([bare.remove(), clone.remove()]));
  await clone.commit('Start', files);
  await clone.push();
  return { repo: bare.path, refs: () => clone.git('ls-remote', 'origin') };
}

async function pathWith(...programs) {
  const directory = await createTempDirectory('bin');
  onTestFinished(directory.remove);
  for (const program of programs) await symlink(toolPath(program), join(directory.path, program));
  return directory.path;
}

test('each process is asked only for what it needs', async () => {
  const namesFor = async (flags) => Object.keys(await doctor(flags)).join(' ');
  expect(await namesFor({ queues: 'render' })).toBe('network helm kustomize redis seal-key');
  expect(await namesFor({ queues: 'apply' })).toBe('network cluster crds rights redis seal-key');
  expect(await namesFor({ queues: 'check' })).toBe('network ansible redis seal-key data-dir');
  expect(await namesFor({ role: 'watcher' })).not.toMatch(/ansible|redis-server/);
  await expect(doctor({ role: 'watcher', queues: 'apply' })).rejects.toThrow('--queues goes only with --role worker');
});

test('a missing tool is a failure only if the repository uses it', async () => {
  const PATH = await pathWith('git');
  expect(await doctor({}, { PATH })).toMatchObject(
    saying({
      helm: /^failed.*install Helm/,
      'redis-server': /^failed/,
      kustomize: /^warning/,
      sops: /^warning/,
      ansible: /^warning/,
    }),
  );
  expect((await doctor({ queues: 'check' })).ansible).toMatch(/^failed.*pip install/);

  const plain = await repositoryWith({ 'tenantry.yaml': 'name: plain\n' });
  const refs = await plain.refs();
  expect(await doctor({ repo: plain.repo }, { PATH })).toMatchObject(
    saying({
      git: /^ok: \d/,
      'git-push': /^ok/,
      repository: /^ok/,
      kustomize: /^skipped/,
      sops: /^skipped/,
      ansible: /^skipped/,
    }),
  );
  expect(await plain.refs()).toBe(refs);

  const object = (apiVersion, kind, rest) =>
    JSON.stringify({ apiVersion, kind, metadata: { name: 'a', namespace: 'a' }, ...rest });
  const { repo } = await repositoryWith({
    'tenantry.yaml': 'name: all\n',
    'release.json': object('tenantry.dev/v1alpha1', 'Release', { spec: { kustomize: './base' } }),
    'base/kustomization.yaml': 'resources: []\n',
    'play.json': object('tenantry.dev/v1alpha1', 'Play', { spec: { playbook: [{ hosts: 'localhost', tasks: [] }] } }),
    'secret.json': object('v1', 'Secret', { stringData: { a: CIPHERTEXT }, sops: { mac: CIPHERTEXT, age: [{}] } }),
  });
  expect(await doctor({ repo }, { PATH })).toMatchObject(
    saying({ kustomize: /^failed/, sops: /^failed/, 'age-key': /^failed: not set/, ansible: /^failed/ }),
  );
  expect(await readdir(home.path)).toEqual([]);
});

test('an Ansible that is too new for watches is a failure only if there are any', async () => {
  const PATH = await pathWith('git', 'ansible-playbook');
  const { repo } = await repositoryWith({
    'tenantry.yaml': 'name: operator\n',
    'watches.yaml': '- {version: v1, kind: Secret, role: a.b.c}',
  });
  const [used, unknown] = await Promise.all([doctor({ repo }, { PATH }), doctor({ queues: 'run' }, { PATH })]);
  expect(used).toMatchObject(
    saying({ ansible: /^ok/, 'ansible-sdk': /^failed.*before 2\.19.*pip install 'ansible<12'/ }),
  );
  expect(unknown['ansible-sdk']).toMatch(/^warning/);
});

test.each([
  ['GitHub', startGitHub, { permissions: { contents: 'write', pull_requests: 'write' } }, '"Commit statuses: write"'],
  ['GitLab', startGitLab, { login: 'developer' }, 'Maintainer'],
])('on %s it names the right that a token lacks, and changes nothing', async (_name, start, weak, right) => {
  const forge = await start();
  const clone = await createWorkingCopy({
    remote: forge.cloneUrl,
    token: forge.driver.createUser('developer', 'write'),
  });
  onTestFinished(() => Promise.all([forge.stop(), clone.remove()]));
  const commit = await clone.commit('Start', { 'tenantry.yaml': 'name: doctor\n' });
  await clone.push();
  const refs = await clone.git('ls-remote', 'origin');
  const ask = (token) =>
    doctor({ role: 'watcher', repo: forge.cloneUrl }, { TENANTRY_FORGE_TOKEN: forge.createToken(token) });
  const [good, bad] = await Promise.all([ask(), ask(weak)]);
  expect(good).toMatchObject(saying({ forge: '^ok', 'git-push': '^ok', repository: '^ok' }));
  expect(bad).toMatchObject(saying({ forge: `^failed: the token cannot set statuses.*; give it.*${right}` }));
  expect([await clone.git('ls-remote', 'origin'), forge.driver.statuses(commit)]).toEqual([refs, []]);
});

test('it goes on after wrong settings, and repeats none', async () => {
  const file = join(await pathWith(), 'file');
  await writeFile(file, '');
  const env = {
    TENANTRY_SEAL_KEY: 'short-canary',
    TENANTRY_NOTIFY_URL: 'hooks/canary',
    TENANTRY_DASHBOARD_TOKEN: 'canary',
    TENANTRY_WEBHOOK_SECRET_FILE: 'canary',
  };
  const found = await doctor({ role: 'watcher', dataDir: join(file, 'data'), caFile: file, redis: redis.url }, env);
  expect(found).toMatchObject(
    saying({
      network: /^failed/,
      cluster: /^skipped: needs network/,
      'seal-key': /^failed.*16 characters.*openssl/,
      notifications: /^failed/,
      dashboard: /^failed.*openssl/,
      'webhook-secret': /^failed: cannot read the file/,
      'data-dir': /^failed.*not a directory/,
      'git-fetch': /^failed.*--repo/,
    }),
  );
  expect(JSON.stringify(found)).not.toContain('canary');
});

test('Redis is judged without CONFIG, and nothing is written to it', async () => {
  const as = (user, password) => ({ queues: 'apply', redis: redis.url.replace('//', `//${user}:${password}@`) });
  await redisCli('acl', 'setuser', 'hosted', 'on', '>canary-1', '~*', '&*', '+@all', '-config');
  await redisCli('acl', 'setuser', 'narrow', 'on', '>canary-1', '~*', '&*', '+@all', '-@scripting');
  expect(await doctor(as('hosted', 'canary-1'))).toMatchObject(
    saying({ redis: /^ok: Redis \d+\./, 'redis-eviction': /^ok/, 'seal-key': /^ok/ }),
  );
  await redisCli('config', 'set', 'maxmemory-policy', 'allkeys-lru');
  expect((await doctor(as('hosted', 'canary-1')))['redis-eviction']).toMatch(/^warning.*allkeys-lru.*noeviction/);
  expect((await doctor(as('narrow', 'canary-1'))).redis).toMatch(/^failed.*\+@scripting/);
  const refused = await doctor(as('hosted', 'canary-2'));
  expect(refused).toMatchObject(saying({ redis: /^failed.*WRONGPASS.*right login/, 'redis-eviction': /^skipped/ }));
  expect(JSON.stringify(refused)).not.toContain('canary');
  expect((await doctor({ queues: 'apply', redis: `redis://127.0.0.1:${await freePort()}` })).redis).toMatch(
    /^failed.*--redis/,
  );
  expect((await redisCli('dbsize')).trim()).toBe('0');

  const broker = await openBroker({ url: redis.url, sealKey: `another-${KEY}`, onWarning() {} });
  const watcher = await Caller.open(broker);
  onTestFinished(() => watcher.close().finally(() => broker.close()));
  await expect
    .poll(async () => (await doctor(as('hosted', 'canary-1')))['seal-key'], { timeout: 60_000 })
    .toMatch(/^warning.*another key: watcher/);
});

test('a server that never answers costs only its own checks', async () => {
  const sockets = [];
  const silent = createServer((socket) => sockets.push(socket.on('error', () => undefined)));
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => [...sockets.map((socket) => socket.destroy()), silent.close()]);
  const repo = `http://127.0.0.1:${silent.address().port}/ops/platform.git`;
  expect(await doctor({ role: 'watcher', repo, timeout: 200 })).toMatchObject(
    saying({
      'git-fetch': /^failed: no answer in 200ms.*--timeout/,
      repository: /^skipped/,
      notifications: /^skipped/,
    }),
  );
});

test('with --all it reads every instance, and asks the cluster of each', async () => {
  const { repo } = await repositoryWith({
    'eu/tenantry.yaml': 'name: eu\n',
    'us/tenantry.yaml': 'name: us\n',
    'us/web.yaml':
      'apiVersion: tenantry.dev/v1alpha1\nkind: Release\nmetadata: {name: web, namespace: shop}\nspec: {kustomize: ./web}\n',
    'us/web/kustomization.yaml': 'resources: []\n',
  });
  const env = { PATH: await pathWith('git') };
  const checks = await doctor({ repo, all: true }, env);
  expect(checks).toMatchObject(
    saying({
      repository: /^ok: instances eu, us, with 1 unit/,
      kustomize: /^failed/,
      'cluster/eu': /^failed: there is no kubeconfig context "eu"/,
      'rights/us': /^skipped: needs cluster\/us/,
    }),
  );
  expect(checks.cluster).toBeUndefined();
  expect((await doctor({ queues: 'apply', all: true })).cluster).toMatch(/^skipped: with --all/);

  const twins = await repositoryWith({ 'a/tenantry.yaml': 'name: eu\n', 'b/tenantry.yaml': 'name: eu\n' });
  expect((await doctor({ repo: twins.repo, all: true }, env)).repository).toMatch(/^failed.*is also that of/);
});
