import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { eventually } from '@tenantry/sandbox';
import { expect, onTestFinished, test } from 'vitest';
import { diffAgainstBase } from '../../diff.ts';
import { type Files, statesOf, useBench } from '../../testing/bench.ts';
import { configMap, configMapPath, deployment, flavor, namespace, tenant } from '../../testing/objects.ts';
import { rolloutRepository, setAvailable } from '../../testing/rollouts.ts';

const bench = useBench();
const MINUTE = 60_000;
const SOAK = 10 * MINUTE;
const WAVES = { waves: [{ selector: { canary: 'yes' } }, 1, '100%'], soak: '10m' };

/** The tenants `<name>-a` to `<name>-d` of one flavor. The first is the canary. */
async function tenants(name: string, settings: object = {}, more: Files = {}) {
  const names = ['a', 'b', 'c', 'd'].map((letter) => `${name}-${letter}`);
  const definitionOf = (own: string, spec: object = {}) => {
    const { metadata, ...rest } = tenant(own, { flavorRef: { name }, ...spec });
    return { ...rest, metadata: { ...metadata, labels: own === names[0] ? { canary: 'yes' } : {} } };
  };
  const repository = await rolloutRepository(bench, {
    'tenantry.yaml': { name, rollout: WAVES, ...settings },
    'flavor.yaml': flavor(name, { quota: { pods: 10 } }),
    ...Object.fromEntries(names.map((own) => [`${own}.yaml`, definitionOf(own)])),
    ...more,
  });
  const instance = repository.instance(name);
  await instance.sync();
  const quotaOf = async (own: string) => (await bench.sandbox.get(`/api/v1/namespaces/${own}/resourcequotas`)).items[0];
  return Object.assign(instance, {
    repository,
    names,
    definitionOf,
    quotaOf,
    edit: (spec: object) => repository.commit({ 'flavor.yaml': flavor(name, spec) }),
    pods: () => Promise.all(names.map(async (own) => Number((await quotaOf(own))?.spec.hard.pods))),
  });
}

async function runWorkload(namespace: string, isAvailable = true) {
  const resources = { requests: { cpu: '500m', memory: '64Mi' }, limits: { cpu: '500m', memory: '64Mi' } };
  const object = deployment('web', {}, { resources }, { namespace });
  await bench.sandbox.request('POST', `/apis/apps/v1/namespaces/${namespace}/deployments`, object);
  await setAvailable(bench, namespace, isAvailable);
  // No pod is admitted before these are there.
  await eventually(async () => {
    expect(await bench.sandbox.get(`/api/v1/namespaces/${namespace}/serviceaccounts/default`)).toBeDefined();
    const { items } = await bench.sandbox.get(`/api/v1/namespaces/${namespace}/resourcequotas`);
    expect(items[0].status.used).toBeDefined();
  });
}

async function addDeadWebhook(namespace: string) {
  const webhook = {
    name: 'pods.example.org',
    clientConfig: { service: { namespace: 'default', name: 'absent' } },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], operations: ['CREATE'], resources: ['pods'] }],
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
  };
  await bench.sandbox.request('POST', '/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations', {
    metadata: { name: 'down' },
    webhooks: [webhook],
  });
  const run = ['-n', namespace, 'run', 'web', '--image=web:1', '--dry-run=server'];
  await eventually(() => expect(bench.sandbox.kubectl(run)).rejects.toThrow('failed calling webhook'));
}

const sorted = (numbers: number[]) => numbers.toSorted((left, right) => left - right);

test('a flavor edit goes wave by wave, through a restart, and a waiting unit is healed from its own version', async () => {
  const fleet = await tenants('waves');
  expect(await fleet.pods()).toEqual([10, 10, 10, 10]);
  const base = await fleet.snapshot();
  const commit = await fleet.edit({ quota: { pods: 20 } });

  const merge = { head: commit, snapshot: await fleet.snapshot(), conflicts: [], changedPaths: [] };
  const { rollout } = await diffAgainstBase(
    { base, merge },
    { cluster: fleet.repository.cluster, renderer: bench.renderer },
  );
  expect(rollout).toMatchObject({ after: [], soakMs: SOAK });

  await fleet.sync();
  expect(await fleet.pods()).toEqual([20, 10, 10, 10]);
  expect(fleet.rollouts).toMatchObject([{ commits: [commit], state: 'Soaking', waves: rollout?.waves, begun: 1 }]);
  expect(rollout?.waves.map(({ length }) => length)).toEqual([1, 1, 2]);
  const [last = ''] = rollout?.waves[2] ?? [];
  expect(fleet.unit(last)).toMatchObject({
    state: 'Waiting',
    message: `waiting for wave 3 of the rollout of ${commit.slice(0, 7)}`,
    revision: base.catalog.revision,
  });

  fleet.restart();
  await bench.sandbox.kubectl(['-n', last.replace('tenant/', ''), 'delete', 'resourcequota', '--all']);
  await fleet.sync({ verify: true });
  await fleet.after(SOAK - MINUTE);
  expect(await fleet.pods()).toEqual([20, 10, 10, 10]);

  // An unrelated commit goes at once, and the soak goes on.
  await fleet.repository.commit({ 'other.yaml': configMap('waves') });
  await fleet.sync();
  expect(await bench.sandbox.get(configMapPath('waves'))).toBeDefined();
  await fleet.after(MINUTE);
  expect(sorted(await fleet.pods())).toEqual([10, 10, 20, 20]);
  await fleet.after(SOAK);
  expect(await fleet.pods()).toEqual([20, 20, 20, 20]);
  expect(fleet.rollouts).toMatchObject([{ state: 'Soaking', begun: 3 }]);
  const result = await fleet.after(SOAK);
  expect(result.rollouts).toBeUndefined();
  expect(new Set(Object.values(statesOf(result)))).toEqual(new Set(['Ready']));
  expect(fleet.unit(last)?.revision).toBe(commit);
});

test('a change goes no further when its broken canary is removed before the halt', async () => {
  const fleet = await tenants('dropped');
  await runWorkload('dropped-a');
  await fleet.edit({ quota: { pods: 20 } });
  await fleet.sync();
  await setAvailable(bench, 'dropped-a', false);
  expect((await fleet.after(MINUTE)).rollouts).toMatchObject([{ state: 'Progressing', begun: 1 }]);

  await fleet.repository.commit({ 'dropped-a.yaml': null });
  await fleet.sync();
  await fleet.after(MINUTE);
  await fleet.after(SOAK);
  expect(fleet.rollouts).toMatchObject([{ state: 'Halted', message: expect.stringContaining('no longer have it') }]);
  expect(await fleet.pods()).toEqual([20, 10, 10, 10]);
});

test("a LimitRange that refuses the canary's next pod halts, and the revert writes no other tenant", async () => {
  const fleet = await tenants('limits');
  await runWorkload('limits-a');
  const limits = [
    { type: 'Container', max: { cpu: '100m' }, default: { cpu: '100m' }, defaultRequest: { cpu: '100m' } },
  ];
  await fleet.edit({ quota: { pods: 20 }, limitRange: { limits } });
  await eventually(async () => expect((await fleet.after(MINUTE)).rollouts).toMatchObject([{ state: 'Halted' }]));
  expect(fleet.rollouts[0]?.message).toMatch(/Deployment limits-a\/web can no longer create pods: .*maximum cpu/);

  // A commit that mends nothing takes the rollout over, and what was admitted before both must be so again.
  await fleet.edit({ quota: { pods: 20, services: 5 }, limitRange: { limits } });
  await fleet.sync();
  await fleet.after(SOAK);
  expect(fleet.rollouts).toMatchObject([{ state: 'Halted', begun: 1 }]);

  // An edit of one waiting tenant would bring it the halted change too.
  await fleet.repository.commit({ 'limits-b.yaml': fleet.definitionOf('limits-b', { contact: 'b@example.org' }) });
  await fleet.after(3 * SOAK);
  expect(await fleet.pods()).toEqual([20, 10, 10, 10]);
  expect(fleet.unit('tenant/limits-c')).toMatchObject({
    state: 'Waiting',
    message: expect.stringMatching(/has halted/),
  });

  const versions = async () =>
    Promise.all(fleet.names.slice(2).map(async (own) => (await fleet.quotaOf(own)).metadata));
  const before = await versions();
  await fleet.repository.git('revert', '--no-edit', 'HEAD~3..HEAD~1');
  await fleet.sync();
  expect(await fleet.pods()).toEqual([10, 10, 10, 10]);
  expect((await versions()).map(({ managedFields }) => managedFields[0])).toEqual(
    before.map(({ managedFields }) => managedFields[0]),
  );
  expect(fleet.unit('tenant/limits-c')?.state).toBe('Ready');
  await eventually(async () => expect((await fleet.after(SOAK)).rollouts).toBeUndefined());
  expect(fleet.unit('tenant/limits-b')?.state).toBe('Ready');
});

test('a workload that goes down halts after rollback.after, unless it was down before, and its return resumes', async () => {
  const fleet = await tenants('down', { rollback: { after: '5m' } });
  await Promise.all(fleet.names.map((own, index) => runWorkload(own, index === 0)));
  await fleet.edit({ quota: { pods: 20 } });
  await fleet.sync();
  await setAvailable(bench, 'down-a', false);
  await fleet.after(MINUTE);
  await fleet.after(4 * MINUTE);
  expect(fleet.rollouts).toMatchObject([{ state: 'Progressing' }]);
  await fleet.after(MINUTE);
  expect(fleet.rollouts).toMatchObject([
    {
      state: 'Halted',
      message: expect.stringMatching(/not healthy after 5m: Deployment down-a\/web is no longer available/),
    },
  ]);
  await fleet.after(SOAK);
  expect(await fleet.pods()).toEqual([20, 10, 10, 10]);

  await setAvailable(bench, 'down-a', true);
  await fleet.after(MINUTE);
  expect(fleet.rollouts).toMatchObject([{ state: 'Soaking', begun: 1 }]);
  for (let wave = 0; wave < 3; wave++) await fleet.after(SOAK);
  expect(await fleet.pods()).toEqual([20, 20, 20, 20]);
  expect(fleet.rollouts).toEqual([]);
});

test('a unit answers for its change until it has a later one, and what had no pods or a dead webhook before does not count', async () => {
  const version = (a: string, ...names: string[]) =>
    Object.fromEntries(
      names.map((name) => {
        const labels = name === 'a' ? { canary: 'yes' } : {};
        return [`${name}/a.yaml`, configMap('edit', { a }, { namespace: `edit-${name}`, labels })];
      }),
    );
  for (const name of ['a', 'b', 'c']) {
    const own = `edit-${name}`;
    const workload = deployment('web', { replicas: Number(name !== 'c') }, {}, { namespace: own });
    await bench.sandbox.request('POST', '/api/v1/namespaces', namespace(own));
    await bench.sandbox.request('POST', `/apis/apps/v1/namespaces/${own}/deployments`, workload);
    await setAvailable(bench, own, name !== 'c');
  }
  const repository = await rolloutRepository(bench, {
    'tenantry.yaml': { name: 'edit', rollout: { waves: [{ selector: { canary: 'yes' } }], soak: '10m' } },
    ...version('1', 'a', 'b', 'c'),
  });
  const instance = repository.instance('edit');
  await instance.sync();
  await repository.commit(version('2', 'b', 'c'));
  const refusal = bench.proxy.fail(/GET .*\/statefulsets/, 403);
  await instance.sync();
  expect(instance.rollouts).toMatchObject([{ begun: 0, message: expect.stringMatching(/^waiting to learn what is/) }]);
  refusal.remove();
  await instance.sync();
  await addDeadWebhook('edit-a');
  await repository.commit(version('3', 'a', 'b'));
  await instance.sync();
  expect(instance.rollouts).toMatchObject([{ state: 'Soaking' }, { state: 'Soaking' }]);
  await setAvailable(bench, 'edit-b', false);
  await bench.sandbox.kubectl(['-n', 'edit-c', 'scale', 'deployment/web', '--replicas=1']);
  await instance.after(MINUTE);
  expect(instance.rollouts[0]?.message).toMatch(/edit-b\/web is no longer available: 0 of 1 pods are available$/);
});

test('after a fix for the canary alone, one more unit tries the change before the rest', async () => {
  const fleet = await tenants('alone', { rollout: { waves: [{ selector: { canary: 'yes' } }] } });
  await fleet.edit({ quota: { pods: 'many' } });
  await fleet.sync();
  await fleet.repository.commit({ 'alone-a.yaml': fleet.definitionOf('alone-a', { quota: { pods: 15 } }) });
  await fleet.sync();
  await fleet.after(MINUTE);
  const result = await fleet.after(MINUTE);
  expect(Object.values(statesOf(result)).sort()).toEqual(['Blocked', 'Ready', 'Waiting', 'Waiting']);
  expect(fleet.rollouts).toMatchObject([{ state: 'Halted', begun: 2 }]);
});

test('a freeze holds changes, new units and deletions, but not healing, an exception or a promotion', async () => {
  const freeze = [{ schedule: '0 * * * *', duration: '2h', except: ['manifests/free'] }];
  const files = {
    'free/a.yaml': configMap('free'),
    'held/a.yaml': configMap('held'),
    'gone/a.yaml': configMap('gone'),
  };
  const repository = await rolloutRepository(bench, { 'tenantry.yaml': { name: 'freeze', freeze }, ...files });
  const instance = repository.instance('freeze');
  const dataOf = async (name: string) => (await bench.sandbox.get(configMapPath(name)))?.data.a;
  const all = () => Promise.all(['free', 'held', 'gone', 'new'].map(dataOf));
  await instance.sync();
  const held = await repository.commit({ 'held/a.yaml': configMap('held', { a: '2' }) });
  await repository.commit({ 'free/a.yaml': configMap('free', { a: '2' }) });
  await repository.commit({ 'gone/a.yaml': null, 'new/a.yaml': configMap('new') });
  await bench.sandbox.kubectl(['delete', 'configmap', 'held', 'gone']);
  const result = await instance.sync({ verify: true });
  expect(await all()).toEqual(['2', '1', '1', undefined]);
  expect(statesOf(result)).toEqual({
    'manifests/free': 'Ready',
    'manifests/held': 'Waiting',
    'manifests/gone': 'Waiting',
    'manifests/new': 'Waiting',
  });
  expect(instance.unit('manifests/held')?.message).toBe('waiting for the freeze to end');

  await expect(instance.promote()).rejects.toThrow(/several rollouts are under way/);
  await instance.promote(held.slice(0, 7));
  await instance.sync();
  expect(await all()).toEqual(['2', '2', '1', undefined]);
  await repository.commit({ 'tenantry.yaml': { name: 'freeze' } });
  await instance.sync();
  expect(await all()).toEqual(['2', '2', undefined, '1']);
});

test('an object that moves between units of different waves is never deleted', async () => {
  const labels = { canary: 'yes' };
  const [early, late] = [configMap('move-early', { a: '1' }, { labels }), configMap('move-late')];
  const [first, second] = [configMap('move-first'), configMap('move-second')];
  const repository = await rolloutRepository(bench, {
    'tenantry.yaml': { name: 'move', rollout: WAVES },
    'early/a.yaml': [early, first],
    'late/a.yaml': [late, second],
  });
  const instance = repository.instance('move');
  const uids = () =>
    Promise.all(
      ['move-first', 'move-second'].map(async (name) => (await bench.sandbox.get(configMapPath(name)))?.metadata.uid),
    );
  await instance.sync();
  const before = await uids();
  for (const [inEarly, inLate] of [
    [[], [first, second]],
    [[first, second], []],
  ]) {
    await repository.commit({ 'early/a.yaml': [early, ...(inEarly ?? [])], 'late/a.yaml': [late, ...(inLate ?? [])] });
    await instance.sync();
    expect(instance.rollouts).toMatchObject([{ state: 'Soaking', begun: 1 }]);
    expect(await uids()).toEqual(before);
    await instance.after(SOAK);
    const result = await instance.after(SOAK);
    expect([statesOf(result), result.rollouts]).toEqual([
      { 'manifests/early': 'Ready', 'manifests/late': 'Ready' },
      undefined,
    ]);
    expect(await uids()).toEqual(before);
  }

  // Dropped by a commit that goes at once, and taken up by a later one that waits.
  await repository.commit({ 'canary/a.yaml': configMap('move-canary', { a: '1' }, { labels }) });
  await instance.sync();
  await repository.commit({ 'early/a.yaml': [early, second] });
  await repository.commit({
    'late/a.yaml': [late, first],
    'canary/a.yaml': configMap('move-canary', { a: '2' }, { labels }),
  });
  await instance.sync();
  expect([instance.unit('manifests/late')?.state, await uids()]).toEqual(['Waiting', before]);
  await instance.after(SOAK);
  expect([instance.unit('manifests/late')?.state, await uids()]).toEqual(['Ready', before]);
});

test('a mass removal does not get through in waves', async () => {
  const names = ['a', 'b', 'c', 'd'].map((letter) => `mass-${letter}`);
  const repository = await rolloutRepository(bench, {
    'tenantry.yaml': { name: 'mass', rollout: { waves: [1] } },
    ...Object.fromEntries(names.map((name) => [`${name}/a.yaml`, configMap(name)])),
  });
  const instance = repository.instance('mass');
  await instance.sync();
  await repository.commit(Object.fromEntries(names.slice(1).map((name) => [`${name}/a.yaml`, null])));
  await instance.sync();
  await instance.after(2 * SOAK);
  expect(instance.rollouts).toMatchObject([
    { state: 'Waiting', message: expect.stringMatching(/3 of 4 units would be removed/) },
  ]);
  for (const name of names) expect(await bench.sandbox.get(configMapPath(name))).toBeDefined();
});

test('a wave passes only with an empty query and a run of the play after its soak', async () => {
  let answer: object | undefined = { status: 'success', data: { result: [] } };
  const queries: (string | null)[] = [];
  const prometheus = createServer((request, response) => {
    queries.push(new URL(request.url ?? '', 'http://localhost').searchParams.get('query'));
    response.writeHead(answer ? 200 : 503, { 'content-type': answer ? 'application/json' : 'text/plain' });
    response.end(JSON.stringify(answer));
  });
  await new Promise<void>((resolve) => prometheus.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void prometheus.close().closeAllConnections());
  const query = 'ALERTS{severity="page"} + 1';
  const url = `http://127.0.0.1:${(prometheus.address() as AddressInfo).port}`;
  const smoke = (that: string) => {
    const playbook = { hosts: 'localhost', gather_facts: false, tasks: [{ assert: { that } }] };
    return {
      apiVersion: 'tenantry.dev/v1alpha1',
      kind: 'Play',
      metadata: { name: 'smoke' },
      spec: { playbook, retries: 0 },
    };
  };
  const rollout = { waves: [1], soak: '10m', checks: [{ play: 'play/smoke' }, { prometheus: { url, query } }] };
  const version = (a: string) => ({
    'a/a.yaml': configMap('checks-a', { a }),
    'b/a.yaml': configMap('checks-b', { a }),
  });
  const repository = await rolloutRepository(bench, {
    'tenantry.yaml': { name: 'checks', rollout },
    'smoke.yaml': smoke('1 == 2'),
    ...version('1'),
  });
  const instance = repository.instance('checks');
  const reaches = (state: object) =>
    eventually(async () => expect((await instance.sync()).rollouts).toMatchObject([state]));
  await instance.sync();
  await repository.commit(version('2'));
  await reaches({ state: 'Soaking' });

  answer = undefined;
  await instance.after(MINUTE);
  expect(instance.rollouts).toMatchObject([{ state: 'Progressing', message: expect.stringMatching(/HTTP 503/) }]);
  answer = { status: 'success', data: { result: [{ metric: { alertname: 'Down' }, value: [1, '1'] }] } };
  await instance.after(MINUTE);
  expect(instance.rollouts).toMatchObject([
    { state: 'Halted', message: expect.stringMatching(/1 result, such as \{alertname=Down\}/) },
  ]);
  answer = { status: 'success', data: { result: [] } };
  await instance.after(MINUTE);
  await eventually(async () =>
    expect((await instance.sync()).units).toContainEqual(expect.objectContaining({ state: 'Failed' })),
  );
  await instance.after(SOAK);
  await reaches({ state: 'Halted', begun: 1, message: expect.stringMatching(/the check play\/smoke has failed/) });

  await repository.commit({ 'smoke.yaml': smoke('1 == 1') });
  await reaches({ state: 'Soaking', begun: 2 });
  expect(new Set(queries)).toEqual(new Set([query]));
});

test('a promotion past what cannot be asked does not excuse it in the next wave', async () => {
  const prometheus = createServer((_request, response) => response.writeHead(503).end());
  await new Promise<void>((resolve) => prometheus.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void prometheus.close().closeAllConnections());
  const url = `http://127.0.0.1:${(prometheus.address() as AddressInfo).port}`;
  const rollout = { waves: [1, 1, 1], soak: '10m', checks: [{ prometheus: { url, query: 'ALERTS' } }] };
  const version = (a: string) =>
    Object.fromEntries(['a', 'b', 'c'].map((name) => [`${name}/a.yaml`, configMap(`unasked-${name}`, { a })]));
  const repository = await rolloutRepository(bench, { 'tenantry.yaml': { name: 'unasked', rollout }, ...version('1') });
  const instance = repository.instance('unasked');
  await instance.sync();
  await repository.commit(version('2'));
  async function promotedPast(begun: number, cause: string) {
    await instance.sync();
    await instance.sync();
    expect(instance.rollouts).toMatchObject([{ begun, message: expect.stringContaining(cause) }]);
    await instance.promote();
  }
  await promotedPast(1, 'HTTP 503');
  await promotedPast(2, 'HTTP 503');
});

test('apply by hand goes as far as the first wave, unless it skips the rollout', async () => {
  const version = (a: string) => ({ 'a/a.yaml': configMap('hand-a', { a }), 'b/a.yaml': configMap('hand-b', { a }) });
  const repository = await bench.repository('hand', version('1'), { rollout: { waves: [1], soak: '1h' } });
  const data = async () =>
    (await Promise.all(['a', 'b'].map((name) => bench.sandbox.get(configMapPath(`hand-${name}`)))))
      .map(({ data }) => data.a)
      .sort();
  await repository.apply();
  await repository.write(version('2'));
  const predicted = statesOf(await repository.diff());
  expect(Object.values(predicted).sort()).toEqual(['Ready', 'Waiting']);
  for (let times = 0; times < 2; times++) {
    const result = await repository.apply({}, { wait: true });
    expect([statesOf(result), result.rollouts?.[0]?.state, await data()]).toEqual([predicted, 'Soaking', ['1', '2']]);
  }
  expect(Object.values(statesOf(await repository.apply({}, { skipRollout: true })))).toEqual(['Ready', 'Ready']);
  expect(await data()).toEqual(['2', '2']);
});

test('an instance gets a shared change only once the status branch of the one before says that it has passed', async () => {
  const release = (name: string) => {
    const spec = { directory: '../common' };
    return {
      apiVersion: 'tenantry.dev/v1alpha1',
      kind: 'Release',
      metadata: { name: 'app', namespace: name },
      spec: { ...spec, createNamespace: true },
    };
  };
  const shared = (a: string | number) => ({ 'common/a.yaml': configMap('app', { a }, { namespace: undefined }) });
  const repository = await rolloutRepository(bench, {
    'staging/tenantry.yaml': { name: 'staging', rollout: { soak: '10m' } },
    'staging/app.yaml': release('staging'),
    'prod/tenantry.yaml': { name: 'prod', rollout: { after: ['staging'] } },
    'prod/app.yaml': release('prod'),
    'prod/own/a.yaml': configMap('prod-own'),
    ...shared('1'),
  });
  const [staging, prod] = [repository.instance('staging', 'staging'), repository.instance('prod', 'prod')];
  const data = () =>
    Promise.all(['staging', 'prod'].map(async (name) => (await bench.sandbox.get(configMapPath('app', name))).data.a));
  async function both(milliseconds = MINUTE) {
    await staging.after(milliseconds);
    await staging.report();
    await prod.sync();
  }
  await both();

  await repository.commit(shared('2'));
  await repository.commit({ 'prod/own/a.yaml': configMap('prod-own', { a: '2' }) });
  await prod.after(SOAK);
  expect(prod.rollouts).toMatchObject([
    { message: expect.stringMatching(/^waiting for staging, which has not reported/) },
  ]);
  expect((await bench.sandbox.get(configMapPath('prod-own'))).data.a).toBe('2');
  await both();
  expect(await data()).toEqual(['2', '1']);
  expect(prod.rollouts).toMatchObject([{ message: expect.stringMatching(/^waiting for staging, which is Soaking/) }]);
  await both(SOAK);
  expect(await data()).toEqual(['2', '2']);

  await repository.commit(shared(3));
  await both();
  await both(SOAK);
  expect(prod.unit('release/prod/app')?.state).toBe('Waiting');
  expect(prod.rollouts).toMatchObject([{ message: expect.stringMatching(/^waiting for staging, which is Halted/) }]);

  // Staging alone drops the change, which says nothing in its favour.
  await repository.commit({
    'staging/app.yaml': { ...release('staging'), spec: { directory: '../old', createNamespace: true } },
    'old/a.yaml': configMap('app', { a: '2' }, { namespace: undefined }),
  });
  await both();
  await both(SOAK);
  expect(staging.rollouts).toEqual([]);
  expect(prod.unit('release/prod/app')?.state).toBe('Waiting');
});
