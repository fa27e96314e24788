import { randomBytes } from 'node:crypto';
import type { ServiceAccountRef } from '@tenantry/model';
import { ApiError } from '../api/errors.ts';
import type { Cluster } from '../cluster.ts';
import { SERVICE_ACCOUNTS } from '../resources.ts';
import { createCertificate } from './certificate.ts';
import type { Footprint } from './footprint.ts';
import type { Owner } from './marks.ts';
import { type OnDependent, Ownership } from './ownership.ts';
import { type Forward, startProxy } from './proxy.ts';
import { DISCOVERY, routeOf } from './route.ts';

export interface AccessOptions {
  /** Without one, the run has our own rights. */
  serviceAccount?: ServiceAccountRef;
  /** Marked as the owner of what the run creates. */
  owner?: Owner;
  onDependent?: OnDependent;
  footprint?: Footprint;
  /** Refuses everything but reading. */
  readOnly?: boolean;
}

export interface ClusterAccess {
  /** The text of a kubeconfig that works until `close`. */
  kubeconfig: string;
  /** What must stay out of logs. */
  secrets: string[];
  /** Also ends whatever is under way. */
  close(): Promise<void>;
}

/**
 * A way into the cluster for one run, which holds none of our credentials. Each has an address of its own, and clients
 * cache discovery by address: give the run a `TMPDIR` and a `HOME` that go with it.
 */
export async function openAccess(cluster: Cluster, options: AccessOptions = {}): Promise<ClusterAccess> {
  const { serviceAccount, owner, onDependent, footprint } = options;
  const as = serviceAccount && (await userOf(cluster, serviceAccount));
  const send: Forward = (request) => cluster.client.transport.forward({ ...request, as });
  const ownership = owner && new Ownership(cluster.client, owner, onDependent);
  const owning: Forward = ownership ? (request) => ownership.forward(request, send) : send;
  const forward: Forward = footprint ? (request) => footprint.forward(request, owning) : owning;

  const token = randomBytes(32).toString('hex');
  // Go clients send a token only over TLS.
  const tls = await createCertificate();
  const { url, close } = await startProxy({ tls, token, forward: options.readOnly ? onlyReading(forward) : forward });
  const name = 'tenantry';
  const kubeconfig = JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server: url, 'certificate-authority-data': btoa(tls.cert) } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name, namespace: owner?.object.metadata.namespace } }],
    'current-context': name,
  });
  return { kubeconfig, secrets: [token], close };
}

/** A GET can also run a command in a pod or reach a service, by way of a subresource. */
function onlyReading(forward: Forward): Forward {
  return (request) => {
    const { method, path, upgrade } = request;
    const isRead = method === 'GET' && upgrade === undefined && (DISCOVERY.test(path) || routeOf(path) !== undefined);
    return isRead ? forward(request) : Promise.reject(new ApiError(403, 'Forbidden', 'this access only reads objects'));
  };
}

/** The server would impersonate an account that does not exist, and then refuse each request obscurely. */
async function userOf({ client }: Cluster, { namespace, name }: ServiceAccountRef): Promise<string> {
  if (await client.get({ resource: SERVICE_ACCOUNTS, namespace, name }, { metadataOnly: true })) {
    return `system:serviceaccount:${namespace}:${name}`;
  }
  const message = `ServiceAccount ${namespace}/${name} does not exist; create it, or correct serviceAccountName`;
  throw new ApiError(404, 'NotFound', message);
}
