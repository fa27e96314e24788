import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createAnsible } from '@tenantry/ansible';
import { openCluster } from '@tenantry/kube';
import { createNetwork } from '@tenantry/net';
import { eventually, startCluster } from '@tenantry/sandbox';
import { pathWithTools } from '@tenantry/toolchain';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { runWatch } from './run-watch.ts';
import { shopWatch } from './testing/watch.ts';

const SHOPS = '/apis/my-team.example.org/v1/namespaces/default/shops';
const LEASES = '/apis/coordination.k8s.io/v1/namespaces/tenantry-system/leases';
const finalizer = { name: 'example.org/ours', vars: { state: 'absent' } };
const network = createNetwork({ env: {} });
const ansible = createAnsible({ env: { PATH: pathWithTools() } });
let sandbox, cluster, artifactsDir;

beforeAll(async () => {
  sandbox = await startCluster({ controllers: false });
  cluster = await openCluster({ env: {}, network, kubeconfig: sandbox.productKubeconfig });
  artifactsDir = await mkdtemp(join(tmpdir(), 'run-logs-'));
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  await sandbox.request('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', {
    metadata: { name: 'shops.my-team.example.org' },
    spec: {
      group: 'my-team.example.org',
      scope: 'Namespaced',
      names: { kind: 'Shop', plural: 'shops' },
      versions: [{ name: 'v1', served: true, storage: true, schema, subresources: { status: {} } }],
    },
  });
  await eventually(() => sandbox.kubectl(['get', 'shops']));
});

afterAll(async () => {
  await ansible.close();
  await cluster?.close();
  await network.close();
  await sandbox?.stop();
  await rm(artifactsDir, { recursive: true });
});

function playbook(tasks) {
  const text = `- hosts: localhost\n  gather_facts: false\n  tasks:${tasks.replaceAll('\n', '\n  ')}`;
  const files = [{ path: 'play.yml', base64: btoa(text), executable: false }];
  return { entry: { type: 'playbook', path: 'play.yml' }, files, rolesPaths: [], digest: 'any' };
}

async function createShop(name, { spec = {}, ...metadata } = {}) {
  const shop = { apiVersion: 'my-team.example.org/v1', kind: 'Shop', metadata: { name, ...metadata }, spec };
  await sandbox.request('POST', SHOPS, shop);
  return { namespace: 'default', name, uid: (await sandbox.get(`${SHOPS}/${name}`)).metadata.uid };
}

function run(object, tasks, settings = {}, options = {}) {
  const task = {
    unit: 'watch/shop',
    spec: shopWatch(settings),
    content: playbook(tasks),
    object,
    secrets: ['hunter2'],
  };
  return runWatch({ cluster, ansible, artifactsDir }, { ...task, ...options.task }, options);
}

async function conditionsOf({ name }) {
  const { status } = await sandbox.get(`${SHOPS}/${name}`);
  return Object.fromEntries((status?.conditions ?? []).map((condition) => [condition.type, condition]));
}

async function logsOf({ name, uid }) {
  const directory = join(artifactsDir, 'watch-shop', `default_${name}_${uid}`);
  return Promise.all((await readdir(directory)).map((file) => readFile(join(directory, file), 'utf8')));
}

const REFUSE = '\n- fail: {msg: must not run}';

test('a run makes owned objects and conditions, and a second delivery meanwhile is busy', async () => {
  const shop = await createShop('good', {
    annotations: { 'ansible.sdk.operatorframework.io/reconcile-period': '90s' },
    labels: { tier: 'gold' },
    spec: { shopSign: '{{ 6 * 7 }}', ansiblePythonInterpreter: '/bin/false' },
  });
  const tasks = `
- kubernetes.core.k8s:
    apply: true
    server_side_apply: {field_manager: role}
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: sign, namespace: "{{ ansible_operator_meta.namespace }}"}
      data: {sign: "{{ shop_sign }}", held: "{{ _my_team_example_org_shop.metadata.finalizers[0] }}"}
- operator_sdk.util.k8s_status:
    api_version: my-team.example.org/v1
    kind: Shop
    name: good
    namespace: default
    status: {open: true}
    conditions: [{type: Stocked, status: "True", reason: Delivered}]`;
  const cachesIn = async () => (await readdir(tmpdir())).filter((name) => name.startsWith('k8srcp-'));
  const caches = await cachesIn();
  const first = run(shop, tasks, { finalizer, selector: 'tier=gold' });
  await eventually(async () => expect((await conditionsOf(shop)).Running).toBeDefined());
  const { Running: running } = await conditionsOf(shop);
  expect(running).toMatchObject({ status: 'True', reason: 'Running' });
  expect(await run(shop, REFUSE)).toEqual({ result: 'busy', dependents: [] });

  expect(await first).toEqual({
    result: 'succeeded',
    periodMs: 90_000,
    dependents: [{ apiVersion: 'v1', kind: 'ConfigMap' }],
  });
  expect(await sandbox.get('/api/v1/namespaces/default/configmaps/sign')).toMatchObject({
    metadata: { ownerReferences: [{ kind: 'Shop', uid: shop.uid }] },
    data: { sign: '{{ 6 * 7 }}', held: finalizer.name },
  });
  expect((await sandbox.get(`${SHOPS}/good`)).status.open).toBe(true);
  expect(await conditionsOf(shop)).toMatchObject({
    Stocked: { reason: 'Delivered' },
    Running: { ...running, reason: 'Successful', message: expect.any(String), ansibleResult: { ok: 2, changed: 2 } },
    Successful: { status: 'True', observedGeneration: 1 },
    Failure: { status: 'False' },
  });
  expect((await sandbox.get(LEASES)).items).toEqual([]);
  expect((await logsOf(shop))[0]).toContain('Ansible reserves: ["ansible_python_interpreter"]');
  expect(await cachesIn()).toEqual(caches);
});

test('a failure after requeue_after and a syntax error are failures, redacted, and the last logs are kept', async () => {
  const shop = await createShop('bad');
  const failing = '\n- operator_sdk.util.requeue_after: {time: 1h}\n- fail: {msg: hunter2 is wrong}';
  const outcome = await run(shop, failing, { maxRunnerArtifacts: 1 });
  expect(outcome).toEqual({ result: 'failed', message: '*** is wrong', dependents: [] });
  expect(await conditionsOf(shop)).toMatchObject({
    Running: { status: 'False' },
    Successful: { status: 'False' },
    Failure: { status: 'True', reason: 'Failed', message: '*** is wrong', ansibleResult: { failures: 1 } },
  });
  expect(await logsOf(shop)).toEqual([expect.not.stringContaining('hunter2')]);

  await run(shop, '\n- no_such_module: {}', { maxRunnerArtifacts: 1 });
  const blamed = expect.stringContaining('no_such_module');
  expect(await conditionsOf(shop)).toMatchObject({ Running: { status: 'False' }, Failure: { message: blamed } });
  expect(await logsOf(shop)).toEqual([blamed]);

  const quiet = await run(shop, '\n- {name: Log in, fail: {msg: swordfish}, no_log: true}');
  expect(quiet.message).toBe('the task "Log in" failed; the output is hidden by no_log');
});

test('only a finalizer that has finished well loses its name, even outside the selector', async () => {
  const finalizers = ['example.org/theirs', finalizer.name];
  const shop = await createShop('closing', { finalizers });
  await sandbox.request('DELETE', `${SHOPS}/closing`);
  const finalize = (tasks) =>
    run(shop, REFUSE, { finalizer, selector: 'tier=gold' }, { task: { finalizerContent: playbook(tasks) } });
  const held = async () => (await sandbox.get(`${SHOPS}/closing`)).metadata.finalizers;

  expect(await finalize('\n- fail: {msg: "{{ state }}"}')).toMatchObject({ result: 'failed', message: 'absent' });
  const waiting = await finalize('\n- operator_sdk.util.requeue_after: {time: 30s}');
  expect(waiting).toMatchObject({ result: 'succeeded', requeueAfterMs: 30_000 });
  expect(await held()).toEqual(finalizers);
  expect(await finalize('\n- debug: {}')).toMatchObject({ result: 'finalized' });
  expect(await held()).toEqual(['example.org/theirs']);
  expect(await finalize(REFUSE)).toMatchObject({ result: 'gone' });
});

test('nothing runs or is written for what is gone, replaced or not selected', async () => {
  const shop = await createShop('idle');
  const before = await sandbox.get(`${SHOPS}/idle`);
  for (const [object, settings] of [
    [{ ...shop, name: 'absent' }, {}],
    [{ ...shop, uid: 'earlier' }, {}],
    [shop, { selector: 'tier=gold' }],
    [shop, { version: 'v9' }],
  ]) {
    expect(await run(object, REFUSE, { finalizer, ...settings })).toEqual({ result: 'gone', dependents: [] });
  }
  expect(await sandbox.get(`${SHOPS}/idle`)).toEqual(before);
});

test('a run that cannot start says why on the object, even without manageStatus', async () => {
  const odd = await createShop('odd', { annotations: { 'ansible.sdk.operatorframework.io/reconcile-period': 'x' } });
  const serviceAccount = { namespace: 'default', name: 'hunter2' };
  for (const [shop, settings, reason] of [
    [odd, {}, 'is not a duration'],
    [await createShop('nobody'), { serviceAccount }, 'ServiceAccount default/*** does not exist'],
  ]) {
    const message = expect.stringContaining(reason);
    expect(await run(shop, REFUSE, { manageStatus: false, ...settings })).toMatchObject({ result: 'failed', message });
    expect(await conditionsOf(shop)).toEqual({ Failure: expect.objectContaining({ status: 'True', message }) });
  }
});

test('a watched Secret is not written to, and its values stay out of messages', async () => {
  const path = '/api/v1/namespaces/default/secrets';
  await sandbox.request('POST', path, { metadata: { name: 'key' }, stringData: { word: 'open sesame' } });
  const before = await sandbox.get(`${path}/key`);
  const secret = { namespace: 'default', name: 'key', uid: before.metadata.uid };
  const tasks = '\n- fail: {msg: "it is {{ __secret.data.word | b64decode }}"}';
  expect(await run(secret, tasks, { group: '', kind: 'Secret' })).toMatchObject({ message: 'it is ***' });
  expect(await sandbox.get(`${path}/key`)).toEqual(before);
});

test('a deletion during a run asks for another, and an aborted run frees its object', async () => {
  const shop = await createShop('brief');
  const deletion = '\n- command: kubectl delete shop brief --wait=false';
  const outcome = await run(shop, deletion, { finalizer, manageStatus: false });
  expect(outcome).toMatchObject({ result: 'succeeded', requeueAfterMs: 5000 });
  expect(await conditionsOf(shop)).toEqual({});

  const stop = new AbortController();
  const options = { signal: stop.signal, onLine: () => stop.abort(new Error('stopped')) };
  await expect(run(shop, '\n- debug: {}\n- command: sleep 600', { finalizer }, options)).rejects.toThrow('stopped');
  expect((await sandbox.get(`${SHOPS}/brief`)).metadata.finalizers).toEqual([finalizer.name]);
  expect((await sandbox.get(LEASES)).items).toEqual([]);
});

test('a run gets the entry’s variables and files in HOME, and with injectOwnerRef off owns nothing', async () => {
  const tasks = `
- kubernetes.core.k8s:
    definition:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: unowned, namespace: default}
      data:
        class: "{{ lookup('env', 'CLASS') }}"
        linked: "{{ (lookup('env', 'HOME') ~ '/play.yml') is exists | string }}"`;
  const settings = { env: { CLASS: 'nginx' }, home: ['play.yml'], injectOwnerRef: false };
  expect(await run(await createShop('imaged'), tasks, settings)).toMatchObject({ result: 'succeeded', dependents: [] });
  const { metadata, data } = await sandbox.get('/api/v1/namespaces/default/configmaps/unowned');
  expect([metadata.ownerReferences, data]).toEqual([undefined, { class: 'nginx', linked: 'True' }]);
});

test.each(['sdk', 'current'])('the inventory’s path tells a role its API and kind (%s)', async (release) => {
  const tasks = `
- fail: {msg: "{{ hostvars.localhost.inventory_file.split('/')[4:9] | join(' ') }}"}`;
  const task = { content: { ...playbook(tasks), release } };
  const { message } = await run(await createShop(`path-${release}`), tasks, {}, { task });
  expect(message).toBe(`my-team.example.org v1 Shop default path-${release}`);
});
