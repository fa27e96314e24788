import { randomUUID } from 'node:crypto';
import { mkdtempSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { createAnsible } from '@tenantry/ansible';
import { amendRecord, listRecords } from '@tenantry/apply';
import { openCluster } from '@tenantry/kube';
import { type Result, writeYaml } from '@tenantry/model';
import { createNetwork } from '@tenantry/net';
import type { Snapshot } from '@tenantry/pipeline';
import { createRenderer } from '@tenantry/render';
import { createTempDirectory, startApiProxy, startCluster } from '@tenantry/sandbox';
import { afterAll, afterEach, beforeAll } from 'vitest';
import { type ApplyOptions, applySnapshot } from '../apply.ts';
import { checkSnapshot } from '../check.ts';
import { diffSnapshot } from '../diff.ts';
import { openSource } from '../source/open-source.ts';
import { readStatus } from '../status.ts';

/** Text is written as it is, objects as YAML documents, and null deletes the file. */
export type Files = Record<string, string | object | object[] | null>;

export function textOf(content: string | object): string {
  return typeof content === 'string'
    ? content
    : [content]
        .flat()
        .map((document) => writeYaml(document))
        .join('---\n');
}

/** No volume is ever bound here, so only a claim that waits for its first pod is healthy. */
const DEFAULT_STORAGE_CLASS = {
  metadata: { name: 'sandbox', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
  provisioner: 'kubernetes.io/no-provisioner',
  volumeBindingMode: 'WaitForFirstConsumer',
};

/** A real cluster for one test file, reached through a proxy that can make requests fail. */
export function useBench(open?: (directory: string) => Promise<Snapshot>) {
  const network = createNetwork({ env: {} });
  const cacheDirectory = join(tmpdir(), `tenantry-charts-${randomUUID()}`);
  const renderer = createRenderer({ env: process.env, remote: { network, cacheDirectory } });
  /** Plays may write here. */
  const traces = mkdtempSync(join(tmpdir(), 'tenantry-traces-'));
  const ansible = createAnsible({ env: { ...process.env, TENANTRY_ANSIBLE_WRITE_PATHS: traces } });
  const bench = { network, renderer, ansible, traces, withCluster, endGrace, repository } as {
    sandbox: Awaited<ReturnType<typeof startCluster>>;
    proxy: Awaited<ReturnType<typeof startApiProxy>>;
    network: typeof network;
    renderer: typeof renderer;
    ansible: typeof ansible;
    traces: string;
    withCluster: typeof withCluster;
    endGrace: typeof endGrace;
    repository: typeof repository;
  };
  let scratch: Awaited<ReturnType<typeof createTempDirectory>>;

  beforeAll(async () => {
    scratch = await createTempDirectory('pipeline');
    bench.sandbox = await startCluster();
    await bench.sandbox.request('POST', '/apis/storage.k8s.io/v1/storageclasses', DEFAULT_STORAGE_CLASS);
    bench.proxy = await startApiProxy(bench.sandbox);
  });
  afterEach(() => bench.proxy.reset());
  afterAll(async () => {
    await Promise.all([renderer.close(), ansible.close(), network.close(), bench.proxy?.stop()]);
    await Promise.all([bench.sandbox?.stop(), scratch?.remove(), rm(cacheDirectory, { recursive: true, force: true })]);
    await rm(traces, { recursive: true });
  });

  /** A new connection each time, as each run of the CLI has. */
  async function withCluster<T>(work: (cluster: Awaited<ReturnType<typeof openCluster>>) => Promise<T>) {
    const cluster = await openCluster({ kubeconfig: bench.proxy.kubeconfig, env: {}, network });
    try {
      return await work(cluster);
    } finally {
      await cluster.close();
    }
  }

  /** As if all that waits had left git long ago. */
  function endGrace(instance: string) {
    const retiredAt = new Date(0).toISOString();
    return withCluster(async ({ client }) => {
      for (const { id } of (await listRecords(client, instance)).filter(({ removal }) => removal))
        await amendRecord(client, { instance, unit: id }, ({ inventory }) => ({
          inventory: inventory.map((entry) => (entry.retiredAt ? { ...entry, retiredAt } : entry)),
        }));
    });
  }

  async function repository(name: string, files: Files, settings: object = {}) {
    const source = join(scratch.path, name);
    const snapshot = () => open?.(source) ?? openSource({ source, network });
    async function write(changes: Files) {
      for (const [path, content] of Object.entries(changes)) {
        await mkdir(dirname(join(source, path)), { recursive: true });
        await (content === null ? rm(join(source, path)) : writeFile(join(source, path), textOf(content)));
      }
    }
    await write({ 'tenantry.yaml': { name, ...settings }, ...files });
    return {
      source,
      write,
      snapshot,
      check: async () => (await checkSnapshot(await snapshot(), { renderer, ansible })).result,
      diff: () => withCluster(async (cluster) => diffSnapshot(await snapshot(), { cluster, renderer })),
      status: () => withCluster((cluster) => readStatus(cluster, name)),
      async apply(changes: Files = {}, options: Partial<ApplyOptions> = {}) {
        await write(changes);
        const defaults = { renderer, ansible, network, ansibleConcurrency: 2, wait: false, timeoutMs: 90_000 };
        return withCluster(async (cluster) => applySnapshot(await snapshot(), { cluster, ...defaults, ...options }));
      },
    };
  }

  return bench;
}

export function statesOf({ units }: Result) {
  return Object.fromEntries(units.map(({ id, state }) => [id, state]));
}

export function changesOf({ units }: Result) {
  return units.flatMap(({ changes }) => changes.map(({ action, kind, name }) => `${action} ${kind} ${name}`)).sort();
}

export function unitOf({ units }: Result, id: string) {
  const unit = units.find((candidate) => candidate.id === id);
  if (!unit) throw new Error(`no unit ${id} among ${units.map((other) => other.id).join(', ')}`);
  return unit;
}
