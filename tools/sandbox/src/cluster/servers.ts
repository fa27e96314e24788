import assert from 'node:assert';
import { rm, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { eventually } from '../eventually.ts';
import { freePort } from '../ports.ts';
import { inServerHome, type ServerHome } from '../server-home.ts';
import { startApiServer, startEtcd } from './control-plane.ts';
import { type ClusterFiles, writeClusterFiles } from './files.ts';
import { outwaitDeletedPolicies } from './policies.ts';
import { type ClusterRequest, createRequest } from './request.ts';
import { restoreSnapshot, type Snapshot, takeSnapshot } from './snapshot.ts';

/** etcd and an API server. */
export interface Servers {
  readonly home: ServerHome;
  readonly server: string;
  readonly files: ClusterFiles;
  readonly request: ClusterRequest;
  readonly kubectlCache: string;
  readonly restartApiServer: () => Promise<void>;
  /** What has been stored since they were new. */
  readonly added: () => Promise<Snapshot>;
  readonly store: (snapshot: Snapshot) => Promise<void>;
  /** Puts back what they held when they were new. False if that would not make them as good as new. */
  readonly rewind: () => Promise<boolean>;
}

/** The API server goes on enforcing these for a moment after they have gone, and does not show when it stops. */
const WEBHOOKS = /^\/registry\/(mutating|validating)webhook/;
const POLICIES = /^\/registry\/validatingadmissionpolic/;

export function startServers(): Promise<Servers> {
  return inServerHome('cluster', async (home) => {
    const port = await freePort();
    const server = `https://127.0.0.1:${port}`;
    const files = await writeClusterFiles(home.dir, server);
    const request = createRequest(server, files);
    const etcdUrl = await startEtcd(home);
    const settings = { files, port, request, etcdUrl };
    let apiServer = await startApiServer(home, settings);
    const kubectlCache = join(home.dir, 'kubectl');
    const [newData, newDiscovery] = [await takeSnapshot(etcdUrl), await discoveryOf(request)];

    return {
      home,
      server,
      files,
      request,
      kubectlCache,
      async restartApiServer() {
        await apiServer.stop('SIGKILL');
        apiServer = await startApiServer(home, settings);
      },
      added: async () => new Map([...(await takeSnapshot(etcdUrl))].filter(([key]) => !newData.has(key))),
      store: (snapshot) => restoreSnapshot(etcdUrl, snapshot, new Map()),
      async rewind() {
        const present = await takeSnapshot(etcdUrl);
        const holds = (kind: RegExp): boolean => [...present.keys()].some((key) => kind.test(atob(key)));
        if (holds(WEBHOOKS)) return false;
        await restoreSnapshot(etcdUrl, newData, present);
        if (holds(POLICIES)) await outwaitDeletedPolicies(request);
        await eventually(async () => assert.deepEqual(await discoveryOf(request), newDiscovery));
        await Promise.all([truncate(files.auditLog), rm(kubectlCache, { recursive: true, force: true })]);
        return true;
      },
    };
  });
}

async function discoveryOf(request: ClusterRequest): Promise<string[]> {
  const { groups } = (await request('GET', '/apis')).body as { groups: { name: string }[] };
  return groups.map(({ name }) => name).sort();
}
