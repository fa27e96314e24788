import { eventually, startApiProxy, startCluster, startSandbox, writeContexts } from '@tenantry/sandbox';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { tenantry } from './testing/cli.ts';
import { instanceFile, storeKubeconfig } from './testing/fleet.ts';
import { onGitea } from './testing/forges.ts';
import { createPeople, reviewedProjectOn } from './testing/pulls.ts';
import { configMap, definition } from './testing/service.ts';

const SYSTEM = 'namespaces/tenantry-system';
const ALL = ['serve', '--all', '--path', 'clusters', '--poll', '300ms', '--concurrency', '1'];
let sandbox, east, west, people;

beforeAll(async () => {
  [sandbox, west] = await Promise.all([startSandbox(), startCluster({ controllers: false })]);
  east = sandbox.cluster;
  people = await createPeople(sandbox);
});
afterAll(() => Promise.all([sandbox.stop(), west.stop()]));

const valueAt = async (cluster, name) =>
  (await cluster.get(`/api/v1/namespaces/default/configmaps/${name}`))?.data.value;
const applied = (cluster, name, value) => eventually(async () => expect(await valueAt(cluster, name)).toBe(value));
const leaseOf = (cluster, name) => cluster.get(`/apis/coordination.k8s.io/v1/${SYSTEM}/leases/leader-${name}`);
const flavor = (pods) => definition('TenantNamespaceFlavor', 'small', { quota: { pods } });

const MERGING = { pullRequests: { autoMerge: true } };
const COMMON = {
  'common/shared/map.json': configMap('shared', 'one'),
  'common/flavor.json': flavor(10),
  'common/a.json': definition('TenantNamespace', 'a', { flavorRef: { name: 'small' } }),
  'common/b.json': definition('TenantNamespace', 'b', { flavorRef: { name: 'small' } }),
  'common/db.json': JSON.stringify({
    apiVersion: 'tenantry.dev/v1alpha1',
    kind: 'Release',
    metadata: { name: 'db', namespace: 'default' },
    spec: { chart: '../chart' },
  }),
  'chart/Chart.yaml': 'apiVersion: v2\nname: db\nversion: 1.0.0',
  'chart/templates/a.yaml':
    'apiVersion: v1\nkind: Secret\nmetadata: {name: db}\nstringData: {password: "{{ randAlphaNum 20 }}"}',
};

test('one service runs the clusters of a repository, and none waits for another', async () => {
  const host = await onGitea(sandbox, people);
  const project = await reviewedProjectOn(
    host,
    { name: 'east,west' },
    {
      ...COMMON,
      ...instanceFile('east', MERGING),
      ...instanceFile('west', MERGING),
      'tenantry.yaml': null,
      'clusters/east/own/map.json': configMap('own', 'east'),
    },
  );
  const proxy = await startApiProxy(east);
  onTestFinished(() => proxy.stop());
  const contexts = { home: east.productKubeconfig, east: proxy.kubeconfig, twin: west.productKubeconfig };
  const env = { KUBECONFIG: await writeContexts(project.home, contexts) };
  await storeKubeconfig(east, 'west', west);
  const statusOf = (commit, context, expected) =>
    eventually(async () =>
      expect(await host.statuses(commit)).toContainEqual(
        expect.objectContaining({ context: `tenantry/${context}`, ...expected }),
      ),
    );

  // A cluster that hangs at start-up.
  const silence = proxy.hold(/./);
  const service = await project.start(ALL, env);
  const api = async (path) => JSON.parse(await service.text(`/api/v1/${path}`));
  await service.logged({ msg: 'synced', instance: 'west', revision: project.first });
  const readiness = await fetch(`${service.url}/readyz`);
  expect([readiness.status, await readiness.text()]).toEqual([200, expect.stringMatching(/^ok\neast: /)]);
  expect((await api('instances')).instances).toMatchObject([
    { name: 'east', reachable: false, problems: [expect.any(String)] },
    { name: 'west', reachable: true, path: 'clusters/west', revision: project.first, counts: { Ready: 4 } },
  ]);
  silence.remove();
  await service.logged({ msg: 'synced', instance: 'east', revision: project.first });

  // Each has its own objects, passwords, records and status branch.
  expect([await valueAt(east, 'own'), await valueAt(west, 'own')]).toEqual(['east', undefined]);
  const passwords = [east, west].map(
    async (cluster) => (await cluster.get('/api/v1/namespaces/default/secrets/db')).data.password,
  );
  expect(new Set(await Promise.all(passwords)).size).toBe(2);
  expect([await leaseOf(east, 'west'), await leaseOf(west, 'east')]).toEqual([undefined, undefined]);
  await Promise.all(['east', 'west'].map((name) => project.status(name, 'README.md', name)));
  expect(await service.metric('units{state="Ready",instance_name="east"}')).toBe(5);
  expect(await service.metric('units{state="Ready",instance_name="west"}')).toBe(4);
  expect((await api('fleet?instance=west')).instance).toBe('west');
  expect((await api('unit?id=manifests/own&instance=east')).state).toBe('Ready');
  expect([(await api('fleet')).error, (await api('fleet?instance=none')).error]).toEqual(['bad-request', 'not-found']);

  // A second watcher takes nothing, not even the instances that are added below.
  const standby = await project.start(ALL, env);
  await standby.waitUntil(async () => expect(await standby.text('/readyz')).toMatch(/^standby: /));

  // Writes that hang take all the slots that their cluster has, and no other's.
  const stuck = proxy.hold(/^PATCH .*\/configmaps\/shared/);
  await project.pushToMain('Two', { 'common/shared/map.json': configMap('shared', 'two') });
  await eventually(() => expect(stuck.hits).toBe(1));
  await project.pushToMain('Three', { 'common/shared/map.json': configMap('shared', 'three') });
  await applied(west, 'shared', 'three');
  expect(await valueAt(east, 'shared')).toBe('one');
  stuck.remove();
  await applied(east, 'shared', 'three');

  // One comment, one answer and one merge for both.
  const raise = await project.propose('raise', [{ 'common/flavor.json': flavor(20) }]);
  await raise.shows('preview', '2 clusters, 4 tenants: ResourceQuota pods 10 -> 20');
  await raise.say(people.approver, '/help\n/lgtm\n/approve');
  const merged = await raise.merged();
  await raise.shows('result', 'Applied and healthy', '4 tenants in 2 clusters');
  for (const name of ['east', 'west']) {
    await statusOf(raise.head, `${name}/preview`, { status: 'success' });
    await statusOf(merged, `${name}/apply`, { status: 'success' });
  }
  await raise.say(people.approver, '/revert');
  await raise.shows('reply', 'to revert this');
  expect((await host.comments(raise.number)).filter((body) => body.startsWith('<!--'))).toHaveLength(4);

  // A second instance for a cluster, and one with no cluster.
  await project.pushToMain('Add', {
    'clusters/twin/tenantry.yaml': 'name: twin',
    ...instanceFile('lost', MERGING),
  });
  await service.waitUntil(async () => {
    const text = await service.text('/readyz');
    expect(text).toMatch(/twin: .*this cluster has the instance "west"/);
    expect(text).toMatch(/lost: .*no Secret tenantry-system\/lost-kubeconfig/);
  });
  expect(await leaseOf(west, 'twin')).toBeUndefined();

  // A cluster that cannot be asked holds up the changes that reach it, and no others.
  const shared = await project.propose('shared', [{ 'common/shared/map.json': configMap('shared', 'four') }]);
  await shared.say(people.approver, '/lgtm\n/approve');
  const own = await project.propose('own', [{ 'clusters/east/own/map.json': configMap('own', 'changed') }]);
  await own.say(people.approver, '/lgtm\n/approve');
  await applied(east, 'own', 'changed');
  await statusOf(shared.head, 'lost/preview', { status: 'pending' });
  await shared.shows('preview', '`lost` could not be asked', 'to merge:** a preview for `lost`');
  expect((await shared.read()).mergedAs).toBeUndefined();

  // A directory that goes leaves its cluster as it is.
  const writes = (await west.writes()).length;
  const gone = ['twin', 'lost', 'west'].map((name) => [`clusters/${name}/tenantry.yaml`, null]);
  await project.pushToMain('Remove', Object.fromEntries(gone));
  await applied(east, 'shared', 'four');
  await eventually(async () => expect(await leaseOf(west, 'west')).toBeUndefined());
  expect((await west.writes()).slice(writes).filter((write) => !JSON.stringify(write).includes('leases'))).toEqual([]);
  expect(await valueAt(west, 'shared')).toBe('three');
  expect((await api('instances')).instances.map(({ name }) => name)).toEqual(['east']);
  expect(standby.logs().filter(({ msg }) => msg === 'leading')).toEqual([]);

  // A copy of a directory gets nothing, not from a watcher that starts later either.
  await project.pushToMain('Copy', {
    'clusters/a-copy/tenantry.yaml': 'name: east',
    'clusters/a-copy/own/map.json': configMap('own', 'copy'),
  });
  await service.logged({ reason: 'clusters/a-copy and clusters/east are both named "east"; give each its own name' });

  // The standby takes over, and an instance can move to a service of its own.
  await service.stop('SIGTERM');
  await standby.logged({ msg: 'synced', instance: 'east' });
  await standby.stop('SIGTERM');
  const later = await project.start(ALL, env);
  await later.logged({ msg: 'synced', instance: 'east', units: 5 });
  await later.stop('SIGTERM');
  expect(await valueAt(east, 'own')).toBe('changed');
  await project.pushToMain('Five', { 'common/shared/map.json': configMap('shared', 'five') });
  await project.start(['serve', '--path', 'clusters/east']);
  await applied(east, 'shared', 'five');
});

test('two services that share nothing but git roll a merge out in the order of after', async () => {
  const host = await onGitea(sandbox, people);
  const maps = (value) => ({
    'common/a/map.json': configMap('wave-a', value),
    'common/b/map.json': configMap('wave-b', value),
  });
  const project = await reviewedProjectOn(
    host,
    { name: 'later' },
    {
      ...maps('one'),
      ...instanceFile('earlier', { rollout: { soak: '1h' } }),
      ...instanceFile('later', { rollout: { after: ['earlier'], waves: [1], soak: '1h' } }),
      'tenantry.yaml': null,
    },
  );
  const valuesIn = async (cluster) => [await valueAt(cluster, 'wave-a'), await valueAt(cluster, 'wave-b')].sort();
  const serve = (name, cluster) =>
    project.start(['serve', '--path', `clusters/${name}`, '--poll', '300ms', '--data-dir', `${project.home}/${name}`], {
      KUBECONFIG: cluster.productKubeconfig,
      TENANTRY_REDIS: undefined,
    });
  const [earlier] = await Promise.all([serve('earlier', east), serve('later', west)]);
  await project.commitStatus(project.first, 'apply', { status: 'success' });
  await earlier.ready();
  await earlier.stop('SIGTERM');

  const pull = await project.propose('two', [maps('two')]);
  await pull.shows('preview', '2 waves after earlier', 'It ends 2h after `earlier` has finished');
  await pull.say(people.approver, '/promote');
  await pull.shows('reply', 'only a merged pull request has a rollout');
  const merged = await pull.merge('merge');
  await pull.shows('result', 'waiting for earlier, which has not reported');
  await serve('earlier', east);
  await pull.shows('result', 'waiting for earlier, which is Soaking');
  await project.commitStatus(merged, 'apply', { status: 'pending' });
  expect([await valuesIn(east), await valuesIn(west)]).toEqual([
    ['two', 'two'],
    ['one', 'one'],
  ]);

  await pull.say(people.author, '/promote');
  await pull.shows('reply', 'it needs an approver');
  await pull.say(people.approver, '/promote earlier');
  await pull.shows('result', '1. ⏳ Soaking', '2. ⏸️ Waiting');
  expect(await valuesIn(west)).toEqual(['one', 'two']);

  await pull.say(people.approver, '/promote');
  await pull.shows('reply', 'In `later`, wave 2 of 2');
  await pull.shows('result', '1. ✅ Done', '2. ⏳ Soaking');
  expect(await valuesIn(west)).toEqual(['two', 'two']);
  const { stdout } = await tenantry(['promote', '--instance', 'later'], { env: { KUBECONFIG: west.kubeconfig } });
  expect(stdout).toContain('ends now, as no wave is left');
  await project.commitStatus(merged, 'apply', { status: 'success' });
});
