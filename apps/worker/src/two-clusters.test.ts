import { randomUUID } from 'node:crypto';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { listRecords, readInstances } from '@tenantry/apply';
import { ADDONS, GATES, openSource } from '@tenantry/commands';
import { openCluster, readClusterId } from '@tenantry/kube';
import { readYaml } from '@tenantry/model';
import { createNetwork } from '@tenantry/net';
import { previewChange, Reconciler } from '@tenantry/pipeline';
import { Caller, createCache, openBroker } from '@tenantry/queue';
import { createRenderer } from '@tenantry/render';
import { createLogger } from '@tenantry/report';
import { createTempDirectory, startCluster, startRedis } from '@tenantry/sandbox';
import { jobs } from '@tenantry/service';
import { Registry } from 'prom-client';
import { expect, onTestFinished, test } from 'vitest';
import { workerRole } from './worker.ts';

const NAMES = ['east', 'west'];
const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';

/** The two instances have the same units and objects, and differ in one value. */
function filesOf(name, value = name) {
  const metadata = { name: 'plain', namespace: 'default' };
  const spec = { chart: './chart', values: { value } };
  return {
    'tenantry.yaml': `name: ${name}`,
    'plain/a.yaml': JSON.stringify({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { value } }),
    'release.yaml': JSON.stringify({
      apiVersion: 'tenantry.dev/v1alpha1',
      kind: 'Release',
      metadata: { name: 'app', namespace: 'default' },
      spec,
    }),
    'chart/Chart.yaml': 'apiVersion: v2\nname: app\nversion: 1.0.0',
    'chart/templates/a.yaml':
      'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: rendered}\ndata: {value: {{ .Values.value }} }',
  };
}

/** One kubeconfig, with a context for each cluster. */
async function mergedKubeconfig(sandboxes) {
  const merged = { apiVersion: 'v1', kind: 'Config', clusters: [], users: [], contexts: [] };
  for (const [index, { productKubeconfig: file }] of sandboxes.entries()) {
    const name = NAMES[index];
    const { clusters, users } = readYaml(await readFile(file, 'utf8'), { file }).documents[0].value;
    merged.clusters.push({ ...clusters[0], name });
    merged.users.push({ ...users[0], name });
    merged.contexts.push({ name, context: { cluster: name, user: name } });
  }
  return JSON.stringify(merged);
}

test('two instances on two clusters share one process, renderer, cache and worker, and nothing crosses', async () => {
  const steps = [];
  const onStop = (step) => void steps.unshift(step);
  onTestFinished(async () => {
    for (const step of steps) await step();
  });
  async function kept(opening, end = 'close') {
    const opened = await opening;
    onStop(() => opened[end]());
    return opened;
  }

  const scratch = await kept(createTempDirectory('two-clusters'), 'remove');
  const sandboxes = await Promise.all(NAMES.map(() => kept(startCluster({ controllers: false }), 'stop')));
  const kubeconfig = join(scratch.path, 'kubeconfig');
  await writeFile(kubeconfig, await mergedKubeconfig(sandboxes));
  const redis = await kept(startRedis(), 'stop');
  const broker = await kept(openBroker({ url: redis.url, sealKey: randomUUID(), onWarning: () => undefined }));
  const network = await kept(createNetwork({ env: {} }));
  const renderer = await kept(createRenderer({ env: process.env }));
  const cache = createCache(broker, { name: 'render', ttlMs: 60_000, keyOf: ({ digest }) => digest });
  const log = createLogger({ level: 'silent', format: 'json', secrets: [] });
  const limits = { concurrency: 4, ansibleConcurrency: 1, shutdownTimeout: 5000 };
  const worker = workerRole({ queues: ['render', 'apply'], kubeconfig, all: true, ...limits });
  const { env } = process;
  await worker({ broker, network, log, metrics: new Registry(), env, dataDir: scratch.path, secrets: [], onStop });

  async function open(instance) {
    const cluster = await kept(openCluster({ kubeconfig, context: instance, env: {}, network }));
    const caller = await kept(Caller.open(broker, instance));
    const call = async (job, task) => caller.call(job, { ...task, clusterId: await readClusterId(cluster) });
    const stages = {
      render: (batch) => caller.call(jobs.render, { revision: '', batch }),
      apply: (task) => call(jobs.apply, task),
      prune: (task) => call(jobs.prune, task),
      plan: (task) => call(jobs.plan, task),
    };
    const shared = { renderer, stages, cache, gates: GATES, addons: ADDONS };
    const reconciler = await Reconciler.open({ instance, cluster, ...shared });
    async function snapshotOf(files) {
      const source = join(scratch.path, instance);
      await rm(source, { recursive: true, force: true });
      for (const [path, text] of Object.entries(files)) {
        await mkdir(join(source, path, '..'), { recursive: true });
        await writeFile(join(source, path), text);
      }
      return openSource({ source, network });
    }
    return {
      cluster,
      sync: async (files) => (await reconciler.sync(await snapshotOf(files))).result,
      async preview(files) {
        const base = await snapshotOf(filesOf(instance));
        const merge = { head: 'head', snapshot: await snapshotOf(files), conflicts: [], changedPaths: [] };
        return previewChange({ ...shared, base, merge, live: { cluster, view: reconciler.view } });
      },
    };
  }
  const valuesAt = (sandbox) =>
    Promise.all(['plain', 'rendered'].map(async (name) => (await sandbox.get(`${CONFIG_MAPS}/${name}`))?.data.value));

  const instances = await Promise.all(NAMES.map(open));
  const results = await Promise.all(instances.map(({ sync }, index) => sync(filesOf(NAMES[index]))));
  for (const [index, name] of NAMES.entries()) {
    const { client } = instances[index].cluster;
    expect(results[index].units.map(({ state }) => state)).toEqual(['Ready', 'Ready']);
    expect(await valuesAt(sandboxes[index])).toEqual([name, name]);
    expect([...(await readInstances(client)).keys()]).toEqual([name]);
    expect(await listRecords(client, NAMES[1 - index])).toEqual([]);
  }

  const [east, west] = instances;
  const writesAtWest = (await sandboxes[1].writes()).length;
  const changed = filesOf('east', 'changed');
  delete changed['plain/a.yaml'];
  await east.sync(changed);
  expect(await valuesAt(sandboxes[0])).toEqual([undefined, 'changed']);
  expect(await valuesAt(sandboxes[1])).toEqual(['west', 'west']);
  expect(await sandboxes[1].writes()).toHaveLength(writesAtWest);

  // The same render as the other instance's, compared with this one's cluster.
  const { units } = await west.preview(filesOf('west', 'changed'));
  const changes = units.flatMap((unit) => unit.changes);
  expect(changes.map(({ before, after }) => [before.data.value, after.data.value])).toEqual([
    ['west', 'changed'],
    ['west', 'changed'],
  ]);
});
