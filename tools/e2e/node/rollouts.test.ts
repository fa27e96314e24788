import { BUSYBOX_IMAGE, connectToNode, eventually, startGitea, startRedis } from '@tenantry/sandbox';
import { afterAll, expect, test } from 'vitest';
import { createPeople, createReviewedProject } from '../src/testing/pulls.ts';
import { shopChart, shopIn } from './testing/shop.ts';

const [gitea, redis] = await Promise.all([startGitea(), startRedis()]);
const sandbox = { cluster: connectToNode(), gitea, redis };
const people = await createPeople(sandbox);
afterAll(() => Promise.all([gitea.stop(), redis.stop()]));

async function install(name: string) {
  const shop = shopIn(name);
  await shop.kubectl('create', 'namespace', name);
  const project = await createReviewedProject(
    sandbox,
    people,
    { name },
    { ...shopChart, ...shop.release({ page: 'one' }) },
  );
  await project.start(['serve']);
  await project.commitStatus(project.first, 'apply', { status: 'success' });
  expect([await shop.page(), await shop.logOf('after')]).toEqual(['one', 'one']);
  return { shop, project };
}

test("Helm's hooks run before and after a rollout, and one that fails keeps the old pods", async () => {
  const { shop, project } = await install('hooks');
  const [{ metadata }] = await shop.pods();

  const failing = await project.pushToMain('Migrate badly', shop.release({ page: 'two', migrate: 'exit 3' }));
  await project.commitStatus(failing, 'apply', { status: 'failure' });
  await project.status('hooks', 'release/hooks/shop.yaml', 'state: Failed', 'Job before');
  expect(await shop.pods()).toMatchObject([{ metadata: { uid: metadata.uid } }]);

  const mended = await project.pushToMain('Migrate', shop.release({ page: 'two' }));
  await project.commitStatus(mended, 'apply', { status: 'success' });
  expect([await shop.logOf('before'), await shop.logOf('after')]).toEqual(['one', 'two']);
  const { status } = JSON.parse(await shop.kubectl('get', 'deployment', 'web', '--output', 'json'));
  expect(status).toMatchObject({ replicas: 1, updatedReplicas: 1, availableReplicas: 1 });
});

test('a rollout that crash-loops gets a revert, and the old pod serves throughout', async () => {
  const { shop, project } = await install('crash');
  const [{ metadata }] = await shop.pods();

  // The setting goes with the commit's revert, which may then take as long as it needs.
  const bad = await project.pushToMain('Crash', {
    'tenantry.yaml': 'name: crash\nrollback: {onFailure: pull-request, after: 3s}\n',
    ...shop.release({ page: 'two', server: 'exit 1', verify: false }),
  });
  await eventually(async () => {
    const containers = (await shop.pods()).flatMap(({ status }) => status.containerStatuses ?? []);
    expect(containers.filter(({ lastState }) => lastState.terminated?.exitCode === 1)).toHaveLength(1);
  });
  await project.commitStatus(bad, 'apply', { status: 'failure', description: expect.stringContaining('Rollback') });
  const revert = project.pull(1);
  expect((await project.api('GET', `/pulls/${revert.number}`)).head.ref).toBe(`tenantry/revert/${bad.slice(0, 12)}`);
  expect(await shop.page()).toBe('one');

  await project.commitStatus(await revert.merge('merge'), 'apply', { status: 'success' });
  await eventually(async () => expect(await shop.pods()).toMatchObject([{ metadata: { uid: metadata.uid } }]));
  expect(await shop.page()).toBe('one');
});

test("a flavor whose LimitRange stops the canary's pods halts there, and the revert opens", async () => {
  const { cluster } = sandbox;
  const definition = (kind: string, metadata: object, spec: object) =>
    JSON.stringify({ apiVersion: 'miscscripts.pnnl.gov/v1beta1', kind, metadata, spec });
  const flavor = (spec: object) => ({ 'flavor.json': definition('TenantNamespaceFlavor', { name: 'waves' }, spec) });
  const inFlavor = { flavorRef: { name: 'waves' } };
  const settings = {
    name: 'waves',
    rollout: { waves: [{ selector: { canary: 'yes' } }], soak: '1h' },
    rollback: { onFailure: 'pull-request' },
  };
  const project = await createReviewedProject(sandbox, people, settings, {
    ...flavor({}),
    'canary.json': definition('TenantNamespace', { name: 'waves-canary', labels: { canary: 'yes' } }, inFlavor),
    'other.json': definition('TenantNamespace', { name: 'waves-other' }, inFlavor),
  });
  await project.start(['serve']);
  await project.commitStatus(project.first, 'apply', { status: 'success' });

  // The tenant's own workload, which Tenantry does not manage.
  const kubectl = (...args: string[]) => cluster.kubectl(['--namespace', 'waves-canary', ...args]);
  const resources = { requests: { cpu: '10m', memory: '64Mi' }, limits: { cpu: '100m', memory: '64Mi' } };
  const container = { name: 'main', image: BUSYBOX_IMAGE, command: ['sleep', '3600'], resources };
  const labels = { app: 'web' };
  await cluster.request('POST', '/apis/apps/v1/namespaces/waves-canary/deployments', {
    metadata: { name: 'web' },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { terminationGracePeriodSeconds: 0, containers: [container] } },
    },
  });
  const available = () => kubectl('wait', 'deployment/web', '--for=condition=Available', '--timeout=120s');
  await available();

  const small = { memory: '32Mi' };
  const limits = [{ type: 'Container', max: small, default: small, defaultRequest: small }];
  const bad = await project.pushToMain('Cap memory', flavor({ limitRange: { limits } }));
  await project.commitStatus(bad, 'apply', { status: 'failure', description: expect.stringContaining('Rollback') });
  await project.status('waves', 'rollouts.yaml', 'state: Halted', 'maximum memory');
  const revert = project.pull(1);
  expect((await project.api('GET', `/pulls/${revert.number}`)).head.ref).toBe(`tenantry/revert/${bad.slice(0, 12)}`);
  expect(await cluster.kubectl(['get', 'limitrange', '-n', 'waves-other', '-o', 'json'])).not.toContain('32Mi');

  // The halt was right: the next pod is refused, until the revert.
  await kubectl('delete', 'pods', '--all');
  await kubectl('wait', 'deployment/web', '--for=condition=ReplicaFailure', '--timeout=120s');
  await revert.merge('merge');
  await project.status('waves', 'tenant/waves-other.yaml', 'state: Ready');
  await kubectl('rollout', 'restart', 'deployment/web');
  await available();
});
