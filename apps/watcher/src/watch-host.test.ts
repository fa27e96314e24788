import { mkdir, writeFile } from 'node:fs/promises';
import { hostname } from 'node:os';
import { dirname, join } from 'node:path';
import { createAnsible } from '@tenantry/ansible';
import { openSource } from '@tenantry/commands';
import { openCluster } from '@tenantry/kube';
import { createNetwork } from '@tenantry/net';
import { createTempDirectory, eventually, startCluster } from '@tenantry/sandbox';
import { pathWithTools } from '@tenantry/toolchain';
import { runWatch } from '@tenantry/watches';
import { Registry } from 'prom-client';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startKubelet } from './testing/kubelet.ts';
import { CRDS, OPERATORS } from './testing/operators.ts';
import { createWatchHost } from './watch-host.ts';

const BAKE = '/apis/bake.example/v1/namespaces/default';
const CORE = '/api/v1/namespaces';
const network = createNetwork({ env: {} });
// Nothing may need a download.
const ansible = createAnsible({ env: { PATH: pathWithTools(), ANSIBLE_GALAXY_SERVER: 'no-server' } });
let sandbox, cluster, directory, snapshot;

beforeAll(async () => {
  [sandbox, directory] = await Promise.all([startCluster(), createTempDirectory('operators')]);
  for (const crd of CRDS) await sandbox.request('POST', '/apis/apiextensions.k8s.io/v1/customresourcedefinitions', crd);
  for (const [path, text] of Object.entries(OPERATORS)) {
    await mkdir(dirname(join(directory.path, path)), { recursive: true });
    await writeFile(join(directory.path, path), text);
  }
  snapshot = await openSource({ source: directory.path, network });
  expect(snapshot.catalog.diagnostics).toEqual([]);
  await eventually(() => sandbox.kubectl(['get', 'recipes,ovens']));
  cluster = await openCluster({ env: {}, network, kubeconfig: sandbox.productKubeconfig });
});

afterAll(async () => {
  await Promise.all([ansible.close(), cluster?.close(), network.close()]);
  await Promise.all([sandbox?.stop(), directory?.remove()]);
});

/** The service's controller for one watch, with the worker's part in this process. */
async function serve(id) {
  const [metrics, runs, skips, warnings] = [new Registry(), [], [], []];
  async function call(_job, task, { onStart }) {
    onStart?.();
    const outcome = await runWatch({ cluster, ansible }, task);
    (outcome.result === 'unchanged' ? skips : runs).push(
      [task.object.name, outcome.result, outcome.message].filter(Boolean).join(' '),
    );
    return outcome;
  }
  const log = { info: () => undefined, warn: ({ error }) => warnings.push(error) };
  const service = { env: {}, log, metrics, onStop: () => undefined };
  const { controllers } = createWatchHost(service, { cluster, caller: { call }, onChange: () => undefined });
  onTestFinished(() => controllers.close());
  const unit = snapshot.catalog.units.get(id);
  await controllers.run(unit, snapshot.tree, unit.definition.spec.namespaces);
  return {
    metrics,
    warnings,
    stop: () => controllers.close(),
    /** Waits for these runs, which must be the first since the last call. */
    async ran(...expected) {
      await eventually(() => expect(runs.length).toBeGreaterThanOrEqual(expected.length));
      expect(runs.splice(0, expected.length)).toEqual(expected);
    },
    /** Waits until so many runs have been skipped, and none has happened. */
    async skipped(count) {
      await eventually(() => expect(skips.length).toBeGreaterThanOrEqual(count));
      expect(runs).toEqual([]);
    },
  };
}

const create = (kind, metadata, spec) =>
  sandbox.request('POST', `${BAKE}/${kind.toLowerCase()}s`, { apiVersion: 'bake.example/v1', kind, metadata, spec });

test('an operator has its inventory, plugins, ansible.cfg, arguments, selector, exec and logs, and its metrics are served', async () => {
  const kubelet = await startKubelet('dough is rising');
  onTestFinished(kubelet.stop);
  const status = {
    addresses: [{ type: 'InternalIP', address: '127.0.0.1' }],
    daemonEndpoints: { kubeletEndpoint: { Port: kubelet.port } },
  };
  await sandbox.request('POST', '/api/v1/nodes', { metadata: { name: 'kitchen' }, status });
  await eventually(() =>
    sandbox.kubectl(['run', 'mixer', '--image=mixer', '--overrides={"spec":{"nodeName":"kitchen"}}']),
  );
  const annotations = { 'ansible.sdk.operatorframework.io/verbosity': '1' };
  await create('Recipe', { name: 'draft' }, { bakingTime: 'short' });
  await create('Recipe', { name: 'rye', labels: { approved: 'yes' }, annotations }, { bakingTime: 'long' });
  const service = await serve('watch/Recipe.bake.example');
  await service.ran('rye succeeded');

  expect((await sandbox.get(`${CORE}/default/configmaps/rye`)).data).toEqual({
    cook: 'ADA!',
    time: 'long',
    recipe: 'rye and caraway',
    verbosity: 'level 1',
    worker: hostname(),
    pod: 'knead well, dough is rising',
  });
  const lines = (await service.metrics.metrics()).split('\n');
  const unused = ['crumbs 0', 'steam 0', '# TYPE crust histogram', '# TYPE proof summary'];
  const values = [...unused, 'loaves 4', 'heat 230', 'flour -4', 'weight_sum 6', 'rise_sum 8', '# TYPE rise summary'];
  expect(lines).toEqual(expect.arrayContaining([...values, expect.stringMatching(/^baked_at \d{10}/)]));
  expect(lines).toContain('tenantry_watch_runs_total{unit="watch/Recipe.bake.example",result="failed"} 0');
  expect(service.warnings).toEqual([expect.stringContaining("tenantry_units is Tenantry's own")]);
  expect(await sandbox.get(`${CORE}/default/configmaps/draft`)).toBeUndefined();
});

test('dependents anywhere are owned and healed, also after a restart that ran nothing, and a deletion cleans up', async () => {
  const DEPLOYMENT = '/apis/apps/v1/namespaces/default/deployments/oven';
  await create('Oven', { name: 'stone' }, { shelves: 3 });
  const first = await serve('watch/Oven.bake.example');
  await first.ran('stone succeeded');
  await first.skipped(1);
  expect(await sandbox.get(DEPLOYMENT)).toMatchObject({
    metadata: { ownerReferences: [{ kind: 'Oven', name: 'stone' }] },
    spec: { replicas: 3 },
  });
  expect((await sandbox.get(`${CORE}/pantry/configmaps/shelf`)).metadata.annotations).toEqual({
    'operator-sdk/primary-resource': 'default/stone',
    'operator-sdk/primary-resource-type': 'Oven.bake.example',
  });
  const { status } = await sandbox.get(`${BAKE}/ovens/stone`);
  expect(status.hasApps).toBe(true);
  expect(status.conditions).toContainEqual(expect.objectContaining({ type: 'Successful', status: 'True' }));
  await first.stop();

  const second = await serve('watch/Oven.bake.example');
  // Once at the start, and once when its dependents are watched.
  await second.skipped(2);
  await sandbox.request('PATCH', `${CORE}/pantry`, { metadata: { labels: { door: 'open' } } });
  await eventually(async () =>
    expect((await sandbox.get(`${BAKE}/ovens/stone`)).status.conditions).not.toEqual(status.conditions),
  );
  // While that run is under way.
  await sandbox.request('DELETE', `${BAKE}/ovens/stone`);
  await second.ran('stone succeeded', 'stone finalized');
  expect((await sandbox.get(`${CORE}/pantry`)).metadata.labels.door).toBe('shut');
  expect(await sandbox.get(`${CORE}/pantry/configmaps/shelf`)).toBeUndefined();
  expect(await sandbox.get(`${BAKE}/ovens/stone`)).toBeUndefined();
});

test('a collection’s role runs for a core kind in its namespace, until it asks for no more, and again after an edit', async () => {
  const secret = { metadata: { name: 'jar' }, stringData: { salt: 'a pinch' } };
  for (const namespace of ['kube-public', 'default'])
    await sandbox.request('POST', `${CORE}/${namespace}/secrets`, secret);
  const service = await serve('watch/Secret');
  await service.ran('jar succeeded', 'jar succeeded');
  await sandbox.request('PATCH', `${CORE}/default/secrets/jar`, { stringData: { yeast: 'a spoon' } });
  await service.ran('jar succeeded');
  expect((await sandbox.get(`${CORE}/default/configmaps/jar`)).data).toEqual({ keys: 'salt yeast' });
  expect(await sandbox.get(`${CORE}/kube-public/configmaps/jar`)).toBeUndefined();
  await service.stop();

  await sandbox.request('DELETE', `${CORE}/default/secrets/jar`);
  await eventually(async () => expect(await sandbox.get(`${CORE}/default/configmaps/jar`)).toBeUndefined());
});
