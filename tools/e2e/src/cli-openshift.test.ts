import { execFile } from 'node:child_process';
import { writeFile } from 'node:fs/promises';
import { promisify } from 'node:util';
import { createWorkingCopy, startCluster } from '@tenantry/sandbox';
import { afterAll, expect, test } from 'vitest';
import { tenantry } from './testing/cli.ts';

const [cluster, copy] = await Promise.all([startCluster({ controllers: false }), createWorkingCopy()]);
afterAll(() => Promise.all([cluster.stop(), copy.remove()]));
const run = (...args) => tenantry(args, { cwd: copy.dir, env: { KUBECONFIG: cluster.kubeconfig } });
const service = (name, ports, annotations?) => ({
  apiVersion: 'v1',
  kind: 'Service',
  metadata: { name, namespace: 'default', annotations },
  spec: { ports },
});
const JINJA = '{{ 6 * 7 }}';

await cluster.request(
  'POST',
  '/api/v1/namespaces/default/services',
  service('live', [{ port: 80, targetPort: 8080 }], { note: JINJA }),
);

test('route takes the port from the manifests or the cluster, and refuses what the API would', async () => {
  await copy.write({
    'shop.json': JSON.stringify(
      service('shop', [
        { name: 'dns', port: 53, protocol: 'UDP' },
        { name: 'web', port: 80 },
      ]),
    ),
  });
  const specOf = async (...args) => (await run('route', ...args, '-o', 'json')).json.items[0].spec;
  expect(await specOf('shop', '--termination', 'edge', '--insecure-policy', 'redirect')).toEqual({
    to: { kind: 'Service', name: 'shop' },
    port: { targetPort: 'web' },
    tls: { termination: 'edge', insecureEdgeTerminationPolicy: 'Redirect' },
  });
  expect((await specOf('live', '-n', 'default')).port).toEqual({ targetPort: 8080 });
  expect((await run('route', 'absent', '-n', 'default', '--port', '9000')).stdout).toMatch(
    /name: absent\n {2}port:\n {4}targetPort: 9000\n$/,
  );
  const refused = await run('route', 'shop', '--termination', 'passthrough', '--insecure-policy', 'allow');
  expect(refused).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining('cannot allow plain HTTP') });
});

test('the inventory serves a play and ansible-playbook alike, and Jinja from the cluster stays text', async () => {
  const pods = '/api/v1/namespaces/default/pods';
  await cluster.request('POST', '/api/v1/namespaces/default/serviceaccounts', { metadata: { name: 'default' } });
  await cluster.request('POST', pods, {
    metadata: { name: 'live', labels: { 'example.org/tier': 'web' } },
    spec: { containers: [{ name: 'app', image: 'a:1' }] },
  });
  await cluster.request('PATCH', `${pods}/live/status`, {
    status: { containerStatuses: [{ name: 'app', image: 'a:1', state: { running: {} } }] },
  });
  const that = [
    'annotations.note | length == 11',
    "groups.tenants == ['tenant_hosted']",
    "groups.label_example_org_tier_web == ['pod_default_live_app']",
    "hostvars.pod_default_live_app.container_state == 'Running'",
  ];
  const playbook = [{ hosts: 'service_default_live', gather_facts: false, tasks: [{ assert: { that } }] }];
  const metadata = { name: 'hosts', annotations: { 'tenantry.dev/depends-on': 'tenant/hosted' } };
  await copy.write({
    'tenantry.yaml': 'name: hosts\n',
    'site.yml': JSON.stringify(playbook),
    'tenant.json': JSON.stringify({
      apiVersion: 'miscscripts.pnnl.gov/v1beta1',
      kind: 'TenantNamespace',
      metadata: { name: 'hosted' },
    }),
    'play.json': JSON.stringify({
      apiVersion: 'tenantry.dev/v1alpha1',
      kind: 'Play',
      metadata,
      spec: { playbook: './site.yml', retries: 0, inventory: { cluster: true } },
    }),
  });
  const applied = await run('apply', '-o', 'json');
  expect(applied.json.units.find(({ id }) => id === 'play/hosts')).toMatchObject({
    state: 'Ready',
    run: { counts: { ok: 1 } },
  });

  await copy.write({ 'listed.txt': (await run('inventory', '--list')).stdout });
  await writeFile(`${copy.dir}/cluster.sh`, '#!/bin/sh\ncat listed.txt\n', { mode: 0o755 });
  const { stdout } = await promisify(execFile)('ansible-playbook', ['-i', 'cluster.sh', 'site.yml'], { cwd: copy.dir });
  expect(stdout).toMatch(/service_default_live +: ok=1/);
  expect((await run('inventory', '-n', 'hosted')).json._meta.hostvars).toEqual({
    tenant_hosted: expect.objectContaining({ state: 'Ready' }),
  });
});
