import { installRecordKinds } from '@tenantry/apply';
import { openCluster, readClusterId } from '@tenantry/kube';
import { createNetwork } from '@tenantry/net';
import { startCluster } from '@tenantry/sandbox';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ClusterPool } from './cluster-pool.ts';

test("a worker does no job of another cluster's watcher", async () => {
  const sandbox = await startCluster({ controllers: false });
  const network = createNetwork({ env: {} });
  const kubeconfig = sandbox.productKubeconfig;
  let context;
  const cluster = await openCluster({ kubeconfig, env: {}, network, onChosen: (chosen) => ({ context } = chosen) });
  onTestFinished(() => network.close().then(sandbox.stop));
  const work = vi.fn(async () => 'done');
  const handler = new ClusterPool({ env: {}, network }, { kubeconfig }).handler(work);
  const ofAll = new ClusterPool({ env: {}, network }, { kubeconfig, all: true }).fencedHandler(work);

  await expect(handler({ clusterId: 'elsewhere' }, {})).rejects.toThrow('a worker of another cluster');
  await installRecordKinds(cluster);
  const task = { clusterId: await readClusterId(cluster) };
  await expect(handler({ clusterId: 'elsewhere' }, {})).rejects.toThrow('a worker of another cluster');
  await expect(ofAll({ clusterId: 'elsewhere' }, { instance: context })).rejects.toThrow('a worker of another cluster');
  await expect(ofAll(task, { instance: 'unknown' })).rejects.toThrow('no kubeconfig context "unknown"');
  await expect(ofAll(task, {})).rejects.toThrow('differs from it in --all');
  await expect(handler(task, { instance: context })).rejects.toThrow('differs from it in --all');
  expect(work).not.toHaveBeenCalled();
  expect([await handler(task, {}), await ofAll(task, { instance: context })]).toEqual(['done', 'done']);
});
