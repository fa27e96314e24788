import { execFileSync } from 'node:child_process';
import { createHmac, randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { access, cp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';
import { eventually, freePort, startSandbox } from '@tenantry/sandbox';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { configMap, createProject, definition, tenant } from './testing/service.ts';
import { LEASE_TAKEN_AND_RELEASED, writesOf } from './testing/writes.ts';

const EXAMPLE = new URL('../../../examples/platform', import.meta.url);
const FINISHED_SYNCS = 'syncs_total{outcome="finished"}';

let sandbox;
beforeAll(async () => void (sandbox = await startSandbox()));
afterAll(() => sandbox.stop());

const quotaOf = async (name) =>
  (await sandbox.cluster.get(`/api/v1/namespaces/${name}/resourcequotas/${name}`))?.spec.hard.pods;
const valueOf = async (name) =>
  (await sandbox.cluster.get(`/api/v1/namespaces/default/configmaps/${name}`))?.data.value;

test('a push is applied and reported; idle polls, resyncs and a restart write nothing', async () => {
  const project = await createProject(sandbox);
  const { clone, repository } = project;
  await cp(EXAMPLE, clone.dir, { recursive: true });
  const first = await project.push('Describe the platform');
  const port = await freePort();
  const secret = randomUUID();
  await sandbox.gitea.api('POST', `/repos/${repository.owner}/${repository.name}/hooks`, {
    type: 'gitea',
    active: true,
    events: ['push'],
    config: { url: `http://127.0.0.1:${port}/webhook`, content_type: 'json', secret },
  });

  // With so slow a poll, only the webhook can bring the commits.
  const hooked = await project.start(
    ['serve', '--poll', '1h', '--forge', 'gitea'],
    { TENANTRY_WEBHOOK_SECRET: secret },
    port,
  );
  await hooked.ready();
  const tenants = await readdir(join(clone.dir, 'tenants'));
  await project.status('platform', 'tenant/payments.yaml', 'state: Ready', first);
  await sandbox.cluster.kubectl(['wait', '--for=condition=Ready', 'tenantnamespaces', '--all', '--timeout=60s']);
  const mirrors = await sandbox.cluster.get('/apis/miscscripts.pnnl.gov/v1beta1/tenantnamespaces');
  expect(mirrors.items.length).toBeGreaterThanOrEqual(tenants.length);
  expect(await quotaOf('payments')).toBe('40');

  const payments = await readFile(join(clone.dir, 'tenants/payments.yaml'), 'utf8');
  const raise = await project.push('Raise', { 'tenants/payments.yaml': payments.replace('pods: 40', 'pods: 60') });
  await project.status('platform', 'tenant/payments.yaml', 'state: Ready', raise);
  expect(await quotaOf('payments')).toBe('60');
  expect(hooked.logs().filter((line) => line.unit && line.revision === raise)).toMatchObject([
    { unit: 'tenant/payments', changes: ['update ResourceQuota payments/payments'] },
  ]);
  expect(await hooked.stop()).toEqual({ code: 0, signal: null });

  const statusLog = () => project.statusGit('log', '--format=%H %s', 'origin/tenantry/status/platform');
  const [writes, commits] = [await writesOf(sandbox.cluster), await statusLog()];
  const restarted = await project.start(['serve', '--resync', '500ms']);
  await restarted.ready();
  await restarted.synced(await project.push('Explain', { 'NOTES.md': 'Touches no unit.\n' }));
  await Promise.all([restarted.counts('polls_total', 3), restarted.counts(FINISHED_SYNCS, 2)]);
  expect(await restarted.metric('units{state="Ready"}')).toBeGreaterThan(tenants.length);
  expect(await restarted.stop('SIGINT')).toEqual({ code: 0, signal: null });
  expect((await writesOf(sandbox.cluster)).slice(writes.length)).toEqual(LEASE_TAKEN_AND_RELEASED);
  expect(await statusLog()).toBe(commits);
});

test('each worker needs only its own credentials, and finishes its job when told to stop', async () => {
  const project = await createProject(sandbox);
  await project.push('Start', { 'tenantry.yaml': 'name: split\n', 'tenant.yaml': tenant('split', 1) });

  // The real Helm, which waits while the gate is there.
  const [helm, gate] = ['helm', 'helm.gate'].map((name) => join(project.home, name));
  const script = '#!/bin/sh\nwhile [ -e "$0.gate" ]; do : >"$0.gate.reached"; sleep 0.1; done\nexec helm "$@"\n';
  await writeFile(helm, script, { mode: 0o755 });

  const shared = { TENANTRY_SEAL_KEY: randomUUID() };
  const noCluster = { KUBECONFIG: '/nonexistent' };
  const noGit = { TENANTRY_REPO: undefined, TENANTRY_FORGE_TOKEN: undefined };
  const processes = await Promise.all([
    project.start(['watcher'], { ...shared, TENANTRY_FORGE_TOKEN: undefined, TENANTRY_GIT_TOKEN: sandbox.gitea.token }),
    project.start(['worker', '--queues', 'apply'], { ...shared, ...noGit }),
    project.start(['worker', '--queues', 'render,check', '--helm', helm], { ...shared, ...noGit, ...noCluster }),
    project.start(['worker', '--queues', 'report'], { ...shared, ...noCluster }),
  ]);
  const [, , renderer] = processes;
  await Promise.all(processes.map((each) => each.ready()));
  await project.status('split', 'tenant/split.yaml', 'state: Ready');

  await writeFile(gate, '');
  const last = await project.push('Last', { 'tenant.yaml': tenant('split', 4) });
  await eventually(() => access(`${gate}.reached`));
  renderer.signal('SIGTERM');
  await renderer.logged({ msg: 'stopping' });
  expect(await renderer.text('/readyz')).toBe('stopping\n');
  await rm(gate);
  await renderer.exited;
  await project.status('split', 'tenant/split.yaml', last);
  expect(await quotaOf('split')).toBe('4');
  for (const each of processes) expect(await each.stop()).toEqual({ code: 0, signal: null });
});

test('a missing flavor is Blocked and left alone; a bad tenantry.yaml holds everything; a trailer confirms', async () => {
  const project = await createProject(sandbox);
  const settings = 'name: guards\nprune: {confirmAbove: 1}\n';
  await project.push('Start', {
    'tenantry.yaml': settings,
    'tenant.yaml': definition('TenantNamespace', 'flavored', {
      flavorRef: { group: 'miscscripts.pnnl.gov', kind: 'TenantNamespaceFlavor', name: 'tiny' },
    }),
    'one/map.json': configMap('guard-one', 'a'),
    'two/map.json': configMap('guard-two', 'a'),
  });
  const service = await project.start(['serve']);
  await project.status('guards', 'tenant/flavored.yaml', 'state: Blocked', 'tiny');
  const writes = await writesOf(sandbox.cluster);
  const jobs = () => service.metric('jobs_total{queue="apply",outcome="done"}');
  const jobsBefore = await jobs();
  await service.counts('polls_total', 3);
  expect(await jobs()).toBe(jobsBefore);

  for (const [text, reason] of [
    [null, 'tenantry.yaml'],
    ['name: [\n', 'tenantry.yaml:'],
    ['name: other\n', 'changes the name'],
  ]) {
    const files = { 'tenantry.yaml': text, 'one/map.json': configMap('guard-one', 'b') };
    const revision = await project.push('Break', files);
    await service.logged({ msg: 'nothing is applied or deleted', revision, reason: expect.stringContaining(reason) });
  }
  await project.status('guards', 'README.md', 'Nothing is applied or deleted', 'changes the name');
  expect(await service.text('/readyz')).toContain('changes the name');
  expect(await writesOf(sandbox.cluster)).toEqual(writes);

  await project.push('Fix', {
    'tenantry.yaml': settings,
    'flavor.yaml': definition('TenantNamespaceFlavor', 'tiny', { quota: { pods: 3 } }),
  });
  await project.status('guards', 'tenant/flavored.yaml', 'state: Ready');
  expect([await quotaOf('flavored'), await valueOf('guard-one')]).toEqual(['3', 'b']);
  expect(await project.status('guards', 'README.md')).not.toContain('Nothing is applied');

  await service.synced(await project.push('Remove two units', { one: null, two: null }));
  await project.status('guards', 'manifests/one.yaml', 'onfirm');
  expect([await valueOf('guard-one'), await valueOf('guard-two')]).toEqual(['b', 'a']);
  await project.push('Go ahead\n\nTenantry-Prune: confirm');
  await eventually(async () => {
    expect([await valueOf('guard-one'), await valueOf('guard-two')]).toEqual([undefined, undefined]);
  });
});

test('two instances share a repository, a cluster, a Redis and a data directory, if that is confirmed', async () => {
  const project = await createProject(sandbox);
  await project.push('Start', {
    'blue/tenantry.yaml': 'name: blue\n',
    'blue/maps/one.json': configMap('blue-one', 'a'),
    'blue/maps/two.json': configMap('blue-two', 'a'),
    'green/tenantry.yaml': 'name: green\n',
    'green/maps/one.json': configMap('green-one', 'a'),
  });
  const both = await Promise.all(
    ['blue', 'green'].map((path) => project.start(['serve', '--path', path, '--confirm-target'])),
  );
  const unitFile = async (instance) => {
    await project.status(instance, 'README.md', '1 Ready');
    const files = await project.statusGit('ls-tree', '-r', '--name-only', `origin/tenantry/status/${instance}`);
    return files.split('\n').find((file) => file.endsWith('.yaml'));
  };
  const [blueFile, greenFile] = [await unitFile('blue'), await unitFile('green')];

  const revision = await project.push('Change blue', { 'blue/maps/two.json': null });
  await Promise.all(both.map((service) => service.synced(revision)));
  await project.status('blue', blueFile, revision);
  await eventually(async () => expect(await valueOf('blue-two')).toBeUndefined());
  expect([await valueOf('blue-one'), await valueOf('green-one')]).toEqual(['a', 'a']);
  expect(await project.status('green', greenFile, 'green-one')).not.toContain(revision);
  expect(both.flatMap((service) => service.logs()).filter(({ level }) => level !== 'info')).toEqual([]);

  await project.push('Copy blue', { 'copy/tenantry.yaml': 'name: blue\n', 'red/tenantry.yaml': 'name: red\n' });
  for (const [path, words] of Object.entries({ copy: '(path blue, branch main), not from', red: 'same repository' })) {
    const refused = await project.start(['serve', '--path', path]);
    expect([(await refused.exited).code, refused.output()]).toEqual([2, expect.stringContaining(words)]);
  }
});

test('with no --redis it runs its own, which ends even if it is killed; webhooks need the secret', async () => {
  const project = await createProject(sandbox);
  await project.push('Start', { 'tenantry.yaml': 'name: alone\n', 'map.json': configMap('alone', 'a') });
  const env = { TENANTRY_REDIS: undefined, TENANTRY_WEBHOOK_SECRET: 'the-secret' };
  const service = await project.start(['serve', '--poll', '1h', '--forge', 'github'], env);
  await service.ready();
  await project.push('Change', { 'map.json': configMap('alone', 'b') });

  const deliver = async (secret) => {
    const headers = secret && {
      'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update('{}').digest('hex')}`,
    };
    return (await fetch(`${service.url}/webhook`, { method: 'POST', headers, body: '{}' })).status;
  };
  expect([await deliver(), await deliver('another')]).toEqual([401, 401]);
  expect([await service.metric('polls_total'), await valueOf('alone')]).toEqual([0, 'a']);
  expect(await deliver('the-secret')).toBe(202);
  await eventually(async () => expect(await valueOf('alone')).toBe('b'));

  const data = join(project.home, '.cache/tenantry');
  const directories = async () => (await readdir(data)).filter((name) => name.startsWith('redis-'));
  const client = connect(join(data, (await directories())[0], 'redis.sock'));
  await once(client, 'connect');
  const redisEnded = once(client.resume(), 'close');
  await service.stop('SIGKILL');
  await redisEnded;
  await eventually(async () => expect(await directories()).toEqual([]));
});

test('it refuses to start, with exit code 2, on what cannot work', async () => {
  const project = await createProject(sandbox);
  await project.push('Start', { 'map.json': configMap('never', 'a') });
  const refusals = [
    [['serve'], 'tenantry.yaml'],
    [['serve', '--branch', 'mian'], 'no branch "mian"'],
    [['watcher'], 'set TENANTRY_SEAL_KEY'],
    [['worker', '--queues', 'aply'], 'did you mean "apply"?'],
  ];
  for (const [args, message] of refusals) {
    const service = await project.start(args);
    expect([(await service.exited).code, service.output()]).toEqual([2, expect.stringContaining(message)]);
  }
  expect(await valueOf('never')).toBeUndefined();
});

test('under --verify only signed tips are applied, and the last good one is kept, across a restart too', async () => {
  const project = await createProject(sandbox);
  const { clone, repository, home } = project;
  const [key, data] = [join(home, 'key'), join(home, 'data')];
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  async function pushSigned(value) {
    await clone.commit(`Set ${value}`, { 'resources/signed.yaml': configMap('signed', value) });
    await clone.git('-c', 'gpg.format=ssh', 'commit', '--amend', '--no-edit', `--gpg-sign=${key}`);
    await clone.push('--force');
    return (await clone.git('rev-parse', 'HEAD')).trim();
  }
  const env = { TENANTRY_REDIS: undefined, TENANTRY_SIGNING_KEY_FILE: key, TENANTRY_VERIFY: `${key}.pub` };
  const start = () => project.start(['serve', '--data-dir', data, '--poll', '200ms'], env);
  const status = () => project.start(['status', '--instance', 'signed']);
  const first = await pushSigned('first');
  await clone.write({ 'tenantry.yaml': 'name: signed\n' });
  const good = await pushSigned('good');
  const service = await start();
  await service.ready();

  const files = { 'tenantry.yaml': 'name: other\n', 'resources/signed.yaml': configMap('signed', 'bad') };
  const unsigned = await project.push('Unsigned', files);
  const reason = `commit ${unsigned.slice(0, 7)} is not signed`;
  await project.status('signed', 'README.md', reason, `${good.slice(0, 7)} stays in force`);
  await eventually(async () => {
    const path = `/repos/${repository.owner}/${repository.name}/commits/${unsigned}/statuses`;
    expect((await sandbox.gitea.api('GET', path)).body).toMatchObject([
      { context: 'tenantry/signed/apply', status: 'failure', description: expect.stringContaining(reason) },
    ]);
  });
  const asked = await status();
  await eventually(() => expect(asked.output()).toContain(reason));
  await service.stop();

  await rm(data, { recursive: true });
  const restarted = await start();
  await restarted.ready();
  await eventually(async () => expect(await restarted.text('/api/v1/fleet')).toContain(reason));
  await sandbox.cluster.kubectl(['delete', 'configmap', 'signed', '--namespace', 'default']);
  await eventually(async () => expect(await valueOf('signed')).toBe('good'));

  await clone.git('reset', '--hard', first);
  await clone.push('--force');
  await project.status('signed', 'README.md', 'is signed, but older than the last one applied');
  expect(await valueOf('signed')).toBe('good');
  // That commit has no tenantry.yaml.
  await restarted.stop();
  await (await start()).ready();

  // The service may be fetching into it.
  await rm(data, { recursive: true, maxRetries: 5 });
  await clone.git('reset', '--hard', good);
  const next = await pushSigned('next');
  await project.status('signed', 'README.md', next.slice(0, 7));
  await eventually(async () => {
    expect(await valueOf('signed')).toBe('next');
    expect(await project.status('signed', 'README.md')).not.toContain('not applied');
  });
  expect(await (await status()).exited).toMatchObject({ code: 0 });
  const commit = await project.statusGit('cat-file', 'commit', 'origin/tenantry/status/signed');
  expect(commit).toMatch(/BEGIN SSH SIGNATURE.*\[skip ci\]/s);
  expect(commit).toContain(`<${(await sandbox.gitea.api('GET', '/user')).body.email}>`);
});

test('a status push that is refused is reported and tried again, and the service stays ready', async () => {
  const project = await createProject(sandbox);
  await project.push('Start', { 'tenantry.yaml': 'name: refused\n' });
  // Git cannot have this branch and one below it.
  await project.clone.push('origin', 'HEAD:refs/heads/tenantry/status');
  const service = await project.start(['serve']);
  await service.logged({ msg: 'cannot push the status' });
  expect(await service.text('/readyz')).toBe('ok\n');
  expect(await service.text('/api/v1/fleet')).toContain('cannot push the status');
  await project.clone.push('origin', ':refs/heads/tenantry/status');
  await project.status('refused', 'README.md');
});
