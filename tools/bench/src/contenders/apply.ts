import assert from 'node:assert';
import { readFile } from 'node:fs/promises';
import { type ClientHttp2Session, connect } from 'node:http2';
import type { SandboxCluster } from '@tenantry/sandbox';
import pLimit from 'p-limit';
import { collectionPath, resourcesOf } from '../cluster/objects.ts';
import type { KubeObject } from '../cluster/same-objects.ts';

const SETS_AT_ONCE = 8;

interface Patch {
  path: string;
  body: string;
  isNamespace: boolean;
}

/**
 * Prepares the requests, and gives a function that only sends them, over one HTTP/2 connection. Each set's namespaces
 * go first, and then its other objects side by side.
 */
export async function openApplier(cluster: SandboxCluster, sets: KubeObject[][]): Promise<() => Promise<void>> {
  const versions = [...new Set(sets.flat().map(({ apiVersion }) => apiVersion))];
  const resources = (await Promise.all(versions.map((version) => resourcesOf(cluster, version)))).flat();
  function patchOf(object: KubeObject): Patch {
    const { apiVersion, kind, metadata } = object;
    const resource = resources.find((each) => each.apiVersion === apiVersion && each.kind === kind);
    assert(resource, `the cluster has no ${kind} in ${apiVersion}`);
    const namespace = resource.namespaced ? metadata.namespace : undefined;
    const path = `${collectionPath(resource, namespace)}/${metadata.name}?fieldManager=bench&force=true`;
    return {
      path,
      body: JSON.stringify({ ...object, metadata: { ...metadata, namespace } }),
      isNamespace: kind === 'Namespace',
    };
  }
  const patches = sets.map((set) => set.map(patchOf));
  const ca = await readFile(cluster.caFile);
  const { users } = JSON.parse(await readFile(cluster.productKubeconfig, 'utf8')) as {
    users: [{ user: { token: string } }];
  };

  return async () => {
    // The requests fail too, and tell why.
    const session = connect(cluster.server, { ca }).on('error', () => undefined);
    const sendAll = (some: Patch[]): Promise<unknown> =>
      Promise.all(some.map((patch) => send(session, users[0].user.token, patch)));
    try {
      await pLimit(SETS_AT_ONCE).map(patches, async (set) => {
        await sendAll(set.filter(({ isNamespace }) => isNamespace));
        await sendAll(set.filter(({ isNamespace }) => !isNamespace));
      });
    } finally {
      session.destroy();
    }
  };
}

function send(session: ClientHttp2Session, token: string, { path, body }: Patch): Promise<void> {
  return new Promise((resolve, reject) => {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/apply-patch+yaml' };
    const stream = session.request({ ':method': 'PATCH', ':path': path, ...headers }).on('error', reject);
    stream.end(body).on('response', ({ ':status': status = 500 }) => {
      let answer = '';
      stream.on('data', (piece: Buffer) => (answer += status < 300 ? '' : piece.toString()));
      stream.on('end', () => (status < 300 ? resolve() : reject(new Error(`PATCH ${path}: ${answer}`))));
    });
  });
}
