import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { createNetwork } from '@tenantry/net';
import { createTempDirectory, startApiProxy, startCluster } from '@tenantry/sandbox';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { openInstanceCluster } from './instance-cluster.ts';
import { SECRETS } from './resources.ts';
import { ensureSystemNamespace, readClusterId } from './system-namespace.ts';

const network = createNetwork({ env: {} });
let sandbox, home, ca, admin;

beforeAll(async () => {
  sandbox = await startCluster({ controllers: false });
  home = await startApiProxy(sandbox);
  ca = await readFile(sandbox.caFile, 'base64');
  admin = await open('sandbox');
  await ensureSystemNamespace(admin);
});
afterAll(() => Promise.all([network.close(), home.stop(), sandbox.stop()]));

const open = (instance, options = {}) =>
  openInstanceCluster(instance, { kubeconfig: home.kubeconfig, env: {}, network, ...options });

async function store(
  instance,
  { user = { token: sandbox.token }, cluster = {}, manager = 'capi', key = 'value' } = {},
) {
  const kubeconfig = JSON.stringify({
    clusters: [{ name: 'c', cluster: { server: sandbox.server, 'certificate-authority-data': ca, ...cluster } }],
    users: [{ name: 'u', user }],
    contexts: [{ name: 'admin@c', context: { cluster: 'c', user: 'u' } }],
  });
  const metadata = { name: `${instance}-kubeconfig`, namespace: 'tenantry-system' };
  const secret = { apiVersion: 'v1', kind: 'Secret', metadata, data: { [key]: btoa(kubeconfig) } };
  await admin.client.apply({ resource: SECRETS, ...metadata }, secret, { fieldManager: manager });
}

test('the context of its name comes before the Secret, and the current context is never its cluster', async () => {
  await Promise.all([store('sandbox'), store('east')]);
  expect((await open('sandbox')).client.server).toBe(home.server);
  expect((await open('east')).client.server).toBe(sandbox.server);
  await expect(open('west')).rejects.toThrow(
    'there is no kubeconfig context "west" and no Secret tenantry-system/west-kubeconfig',
  );

  const scratch = await createTempDirectory('kubeconfig');
  const kubeconfig = join(scratch.path, 'empty');
  await writeFile(kubeconfig, '{}');
  await expect(open('east', { kubeconfig }).finally(scratch.remove)).rejects.toThrow('no cluster in which to look');
});

test.each([
  ['"exec"', { user: { exec: { command: 'no-such-program' } } }],
  ['"auth-provider"', { user: { 'auth-provider': { name: 'oidc' } } }],
  ['"tokenFile"', { user: { tokenFile: 'token' } }],
  ['"client-certificate"', { user: { 'client-certificate': 'tls.crt' } }],
  ['"client-key"', { user: { 'client-key': 'tls.key' } }],
  ['"certificate-authority"', { cluster: { 'certificate-authority': 'ca.crt' } }],
  ['must be https', { cluster: { server: 'http://127.0.0.1:1' } }],
  ['never come from git', { manager: 'tenantry' }],
  ['has no key "value"', { key: 'kubeconfig' }],
])('a Secret is refused: %s', async (cause, content) => {
  const instance = cause.replace(/[^a-z]/g, '');
  await store(instance, content);
  await expect(open(instance)).rejects.toThrow(cause);
});

test('a rotated Secret is picked up, an outage of its cluster withdraws nothing, and another server is not followed', async () => {
  const onWithdrawn = vi.fn();
  await store('rotating', { user: { token: 'expired' } });
  const [cluster, other] = [await open('rotating', { onWithdrawn }), await open('rotating', { onWithdrawn })];
  await store('rotating');
  const outage = home.fail(/secrets/, 500);
  await expect(readClusterId(cluster)).rejects.toThrow('refuses the credentials');
  outage.remove();
  expect(await readClusterId(cluster)).not.toBe('');
  expect(onWithdrawn).not.toHaveBeenCalled();

  await store('rotating', { cluster: { server: `${sandbox.server}/other` } });
  await expect(readClusterId(other)).rejects.toThrow('now names another server');
  expect(onWithdrawn).toHaveBeenCalled();
});
