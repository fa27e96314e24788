import type { Fence } from '@tenantry/apply';
import { type Cluster, hasStatus, type KubeClient, SECRETS, targetOf } from '@tenantry/kube';
import { type KubeObject, listAt, refOf, textAt, valueAt } from '@tenantry/model';
import { decodeRelease, listRevisions } from './record.ts';

// Flux keeps a release's record beside its HelmRelease, which need not be in the release's namespace.

const HELM_RELEASE = { apiVersion: 'helm.toolkit.fluxcd.io/v2', kind: 'HelmRelease' };

interface ReleaseName {
  name: string;
  namespace: string;
}

/** The Secret of each revision, oldest first: from the release's namespace, or else from where Flux has them. */
export async function findRevisions(cluster: Cluster, { name, namespace }: ReleaseName): Promise<KubeObject[]> {
  const own = await listRevisions(cluster.client, { name, namespace });
  return own.length > 0 ? own : revisionsOfFlux(cluster, { name, namespace });
}

/** Flux keeps its own, so that it can be given the release back. The newest go first, in case this is cut short. */
export async function copyRevisionsOfFlux(cluster: Cluster, release: ReleaseName, fence: Fence): Promise<void> {
  for (const { metadata, ...rest } of (await revisionsOfFlux(cluster, release)).toReversed()) {
    const copy = { ...rest, metadata: { name: metadata.name, namespace: release.namespace, labels: metadata.labels } };
    await fence();
    await cluster.client
      .create(targetOf(SECRETS, refOf(copy)), copy, { metadataOnly: true })
      .catch((error: unknown) => {
        if (!hasStatus(error, 409)) throw error;
      });
  }
}

async function revisionsOfFlux(cluster: Cluster, { name, namespace }: ReleaseName): Promise<KubeObject[]> {
  // The record can hold values and Secrets of other namespaces, which a team may not read.
  if (cluster.team) return [];
  const { client } = cluster;
  // Only the controller writes the status, and only for a release that it was allowed to install.
  const owner = (await helmReleasesIn(cluster, client)).find((each) => {
    const [latest] = listAt(each, 'status', 'history');
    const isLocal = !valueAt(each, 'spec', 'kubeConfig');
    return isLocal && textAt(latest, 'name') === name && textAt(latest, 'namespace') === namespace;
  });
  const storage = textAt(owner, 'status', 'storageNamespace');
  if (!storage || storage === namespace) return [];
  const secrets = await listRevisions(client, { name, namespace: storage });
  return secrets.filter((secret) => textAt(decodeRelease(secret)?.content, 'namespace') === namespace);
}

async function helmReleasesIn({ discovery }: Cluster, client: KubeClient): Promise<KubeObject[]> {
  const lookup = (await discovery.current()).lookupAnyVersion(HELM_RELEASE);
  if (lookup.status !== 'served') return [];
  try {
    return (await client.list(lookup.resource)).items;
  } catch (error) {
    if (hasStatus(error, 403) || hasStatus(error, 404)) return [];
    throw error;
  }
}
