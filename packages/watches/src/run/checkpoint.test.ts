import { randomUUID } from 'node:crypto';
import { request } from 'node:https';
import { microTime, openCluster } from '@tenantry/kube';
import { createNetwork } from '@tenantry/net';
import { eventually, startCluster } from '@tenantry/sandbox';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { dropCheckpoint, dropExpiredLeases } from './checkpoint.ts';
import { runWatch } from './run-watch.ts';
import { shopWatch } from './testing/watch.ts';

const CORE = '/api/v1/namespaces/default';
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/tenantry-system/leases';
const network = createNetwork({ env: {} });
let sandbox,
  cluster,
  made = 0;

beforeAll(async () => {
  sandbox = await startCluster({ controllers: false });
  cluster = await openCluster({ env: {}, network, kubeconfig: sandbox.productKubeconfig });
});
afterAll(async () => {
  await Promise.all([cluster?.close(), network.close()]);
  await sandbox?.stop();
});

/** Makes a request as a role would, and gives the status. */
function callerOf(kubeconfig) {
  const { clusters, users } = JSON.parse(kubeconfig);
  const { server, 'certificate-authority-data': authority } = clusters[0].cluster;
  return (method, path, body) =>
    new Promise((resolve, reject) => {
      const type = method === 'PATCH' ? 'application/merge-patch+json' : 'application/json';
      const headers = { authorization: `Bearer ${users[0].user.token}`, 'content-type': type };
      request(server + path, { method, headers, ca: atob(authority) }, (answer) =>
        answer.resume().on('end', () => resolve(answer.statusCode)),
      )
        .on('error', reject)
        .end(body && JSON.stringify(body));
    });
}

/** A watched ServiceAccount whose role reads a Secret and a list that it does not own, and makes a ConfigMap. */
async function operate(more = () => undefined) {
  const name = `shop-${++made}`;
  const [subject, input, dependent] = ['serviceaccounts', 'secrets', 'configmaps'].map(
    (plural) => `${CORE}/${plural}/${name}`,
  );
  const { body } = await sandbox.request('POST', `${CORE}/serviceaccounts`, { metadata: { name } });
  await sandbox.request('POST', `${CORE}/secrets`, { metadata: { name } });
  const task = {
    unit: 'watch/ServiceAccount',
    spec: shopWatch({ group: '', kind: 'ServiceAccount', finalizer: { name: 'example.org/ours', vars: {} } }),
    content: { files: [] },
    object: { namespace: 'default', name, uid: body.metadata.uid },
    secrets: [],
    checkpoint: 'use',
  };
  const ansible = {
    digestOf: () => Promise.resolve('2.17'),
    async run({ kubeconfig }) {
      const call = callerOf(kubeconfig);
      await call('GET', input);
      await call('GET', `${CORE}/limitranges?labelSelector=for%3D${name}`);
      if ((await call('GET', dependent)) === 404)
        await call('POST', `${CORE}/configmaps`, { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name } });
      return { succeeded: true, counts: {}, failures: [], ...(await more({ call, subject, input })) };
    },
  };
  const run = (changes) => runWatch({ cluster, ansible }, { ...task, ...changes });
  return { name, subject, input, dependent, task, ansible, run };
}

const label = (path, value = 'y') => sandbox.request('PATCH', path, { metadata: { labels: { x: value } } });

test('with nothing changed nothing runs or is written, and the dependents and the period go on', async () => {
  const { run } = await operate();
  expect(await run()).toMatchObject({ result: 'succeeded' });
  const writes = await sandbox.writes();
  const outcome = await run();
  expect(outcome).toMatchObject({ result: 'unchanged', dependents: [{ apiVersion: 'v1', kind: 'ConfigMap' }] });
  expect(outcome.requeueAfterMs / 3_600_000).toBeCloseTo(10, 1);
  expect(await sandbox.writes()).toEqual(writes);
  expect(await run({ checkpoint: 'leave' })).toMatchObject({ result: 'succeeded' });
});

test.each([
  ['the object', ({ subject }) => label(subject)],
  ['a dependent', ({ dependent }) => label(dependent)],
  ['a dependent, which is gone', ({ dependent }) => sandbox.request('DELETE', dependent)],
  ['what the role only read', ({ input }) => label(input)],
  [
    'a list that it read',
    ({ name }) => sandbox.request('POST', `${CORE}/limitranges`, { metadata: { name, labels: { for: name } } }),
  ],
  ['the role', ({ task }) => (task.content = { files: ['new'] })],
  ['the entry', ({ task }) => (task.spec.vars = { size: 2 })],
  ['Ansible', ({ ansible }) => (ansible.digestOf = () => Promise.resolve('2.18'))],
  ['anything, by a run that leaves no checkpoint', ({ run }) => run({ checkpoint: undefined })],
])('it runs once more after a change to %s', async (_, change) => {
  const operator = await operate();
  await operator.run();
  await change(operator);
  expect([(await operator.run()).result, (await operator.run()).result]).toEqual(['succeeded', 'unchanged']);
});

test.each([
  ['fails', () => ({ succeeded: false })],
  [
    'changes what it had read',
    async ({ call, input }) => void (await call('PATCH', input, { metadata: { labels: { x: `${++made}` } } })),
  ],
  ['reads a log', async ({ call }) => void (await call('GET', `${CORE}/pods/any/log`))],
  ['misses an edit of its object', async ({ subject }) => void (await label(subject, `${++made}`))],
  ['reports a metric', () => ({ metrics: [{ name: 'sales', type: 'gauge', set: 1 }] })],
  ['asks for the next at once', () => ({ requeueAfterMs: 0 })],
])('a run that %s is not skipped next time', async (_, more) => {
  const { run } = await operate(more);
  await run();
  expect((await run()).result).not.toBe('unchanged');
});

test('it runs once more when a kind that it looked for joins a group that was there', async () => {
  const API = '/apis/parts.example/v1';
  async function define(kind) {
    const plural = `${kind.toLowerCase()}s`;
    const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
    await sandbox.request('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
      metadata: { name: `${plural}.parts.example` },
      spec: { group: 'parts.example', scope: 'Cluster', names: { kind, plural }, versions },
    });
    await eventually(async () => {
      expect(JSON.stringify(await sandbox.get('/apis'))).toContain('parts.example');
      expect(JSON.stringify(await sandbox.get(API))).toContain(plural);
    });
  }
  await define('Nut');
  const { run } = await operate(async ({ call }) => void (await call('GET', API)));
  await run();
  expect((await run()).result).toBe('unchanged');
  await define('Bolt');
  expect([(await run()).result, (await run()).result]).toEqual(['succeeded', 'unchanged']);
});

test('a checkpoint goes with its object, or once it has expired', async () => {
  const [kept, gone, brief] = [await operate(), await operate(), await operate(() => ({ requeueAfterMs: 1 }))];
  for (const { run } of [kept, gone, brief]) await run();
  const leases = () =>
    Promise.all(
      [kept, gone, brief].map(async ({ task }) => !!(await sandbox.get(`${LEASES}/watch-${task.object.uid}`))),
    );
  expect(await leases()).toEqual([true, true, true]);
  await dropCheckpoint(cluster, gone.task);
  await eventually(async () => {
    await dropExpiredLeases(cluster);
    expect(await leases()).toEqual([true, false, false]);
  });
});

test('the Lease of a killed run goes once it has expired, and no other does', async () => {
  const leases = { [`watch-${randomUUID()}`]: 61, [`watch-${randomUUID()}`]: 0, 'watch-dog': 61 };
  await (await operate()).run();
  for (const [name, age] of Object.entries(leases)) {
    const spec = {
      holderIdentity: 'a',
      leaseDurationSeconds: age ? 60 : 3600,
      renewTime: microTime(Date.now() - age * 1000),
    };
    await sandbox.request('POST', LEASES, { metadata: { name }, spec });
  }
  await dropExpiredLeases(cluster);
  const left = await Promise.all(Object.keys(leases).map(async (name) => !!(await sandbox.get(`${LEASES}/${name}`))));
  expect(left).toEqual([false, true, true]);
});
