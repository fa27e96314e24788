import { connectToNode, eventually, startGitea, startRedis } from '@tenantry/sandbox';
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
