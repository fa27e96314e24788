import { readFile } from 'node:fs/promises';
import { fileURLToPath } from 'node:url';
import { toolPath } from '@tenantry/toolchain';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { createWorkingCopy, eventually, startCluster, startSandbox, type Sandbox } from './index.ts';
import { run } from './run.ts';

let sandbox: Sandbox;
beforeAll(async () => {
  sandbox = await startSandbox();
});
afterAll(() => sandbox.stop());

describe('the cluster', () => {
  const configMaps = '/api/v1/namespaces/default/configmaps';

  test("lists the product's writes, but not its reads, its dry runs or the administrator's writes", async () => {
    const { cluster } = sandbox;
    const asProduct = (...args) => cluster.kubectl(['--kubeconfig', cluster.productKubeconfig, ...args]);
    await cluster.request('POST', configMaps, { metadata: { name: 'by-admin' } });
    await asProduct('auth', 'can-i', 'create', 'configmaps');
    await asProduct('create', 'configmap', 'dry', '--dry-run=server');
    expect(await cluster.writes()).toEqual([]);

    await asProduct('create', 'configmap', 'real');
    await asProduct('delete', 'configmap', 'real');
    expect(await cluster.writes()).toEqual([
      { verb: 'create', uri: expect.stringContaining(configMaps) },
      { verb: 'delete', uri: `${configMaps}/real` },
    ]);
  });

  test('finishes deleting a namespace', async () => {
    const { cluster } = sandbox;
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'brief' } });
    await cluster.kubectl(['create', '-f', '-'], { input });
    expect((await cluster.request('DELETE', '/api/v1/namespaces/brief')).status).toBe(200);
    await eventually(async () => expect(await cluster.get('/api/v1/namespaces/brief')).toBeUndefined());
  });

  test('keeps its objects and its list of writes when the API server restarts', async () => {
    const { cluster } = sandbox;
    await cluster.kubectl(['--kubeconfig', cluster.productKubeconfig, 'create', 'configmap', 'kept']);
    await cluster.request('PATCH', `${configMaps}/kept`, { data: { a: 'b' } });
    const writes = await cluster.writes();
    await cluster.restartApiServer();
    expect((await cluster.get(`${configMaps}/kept`)).data).toEqual({ a: 'b' });
    expect(await cluster.writes()).toEqual(writes);
  });
});

test('Redis comes back on the same port', async () => {
  const ping = () => run(toolPath('redis-cli'), ['-u', sandbox.redis.url, 'ping']);
  await sandbox.redis.halt();
  await expect(ping()).rejects.toThrow('refused');
  await sandbox.redis.resume();
  expect(await ping()).toBe('PONG\n');
});

test('Gitea takes a push, and shows it only to those with access', async () => {
  const { gitea } = sandbox;
  const { url: remote, owner, name } = await gitea.createRepository('fleet');
  const author = await createWorkingCopy({ remote, token: gitea.token });
  await author.commit('Add files', { 'a/b.txt': 'kept', 'c.txt': 'dropped' });
  const commit = await author.commit('Drop one', { 'c.txt': null });
  await author.push();

  const reader = await createWorkingCopy({ remote, token: gitea.token });
  expect(await reader.git('ls-files')).toBe('a/b.txt\n');
  expect(await readFile(`${reader.dir}/a/b.txt`, 'utf8')).toBe('kept');
  const branch = `/repos/${owner}/${name}/branches/main`;
  await eventually(async () => expect((await gitea.api('GET', branch)).body.commit.id).toBe(commit));

  const outsider = await gitea.createUser('outsider');
  expect((await gitea.api('GET', '/user', undefined, outsider.token)).body.login).toBe('outsider');
  expect((await gitea.api('GET', branch, undefined, outsider.token)).status).toBe(404);
});

test('a reused cluster keeps nothing of its last user', async () => {
  vi.stubEnv('SANDBOX_REUSE', '1');
  onTestFinished(() => vi.unstubAllEnvs());
  const used = sandbox.cluster;
  const asProduct = (...args) => used.kubectl(['--kubeconfig', used.productKubeconfig, ...args]);
  await asProduct('create', '-f', fileURLToPath(new URL('../../../manifests/crds/units.yaml', import.meta.url)));
  await asProduct('label', 'namespace', 'default', 'left=over');
  await asProduct('delete', 'clusterrole', 'system:heapster');
  await used.request('POST', '/api/v1/namespaces', { metadata: { name: 'held', finalizers: ['example.org/hold'] } });
  const admission = '/apis/admissionregistration.k8s.io/v1';
  const metadata = { name: 'left' };
  const resourceRules = [{ apiGroups: [''], apiVersions: ['v1'], resources: ['secrets'], operations: ['CREATE'] }];
  const policy = { matchConstraints: { resourceRules }, validations: [{ expression: 'false' }] };
  const binding = { policyName: 'left', validationActions: ['Deny'] };
  await used.request('POST', `${admission}/validatingadmissionpolicies`, { metadata, spec: policy });
  await used.request('POST', `${admission}/validatingadmissionpolicybindings`, { metadata, spec: binding });
  const trySecret = async (cluster) =>
    (await cluster.request('POST', '/api/v1/namespaces/default/secrets?dryRun=All', { metadata })).status;
  await eventually(async () => expect(await trySecret(used)).toBe(422));
  await used.stop();

  const next = await startCluster();
  onTestFinished(() => next.stop());
  expect(next.server).toBe(used.server);
  expect(await trySecret(next)).toBe(201);
  expect((await next.get(`${admission}/validatingadmissionpolicies`)).items).toEqual([]);
  expect(await next.writes()).toEqual([]);
  expect(await next.get('/api/v1/namespaces/held')).toBeUndefined();
  expect(await next.get('/apis/tenantry.dev')).toBeUndefined();
  expect((await next.get('/api/v1/namespaces/default')).metadata.labels).not.toHaveProperty('left');
  expect(await next.get('/apis/rbac.authorization.k8s.io/v1/clusterroles/system:heapster')).toBeDefined();
});
