import type { Fence } from '@tenantry/apply';
import { type Cluster, hasStatus, type KubeClient, SECRETS, targetOf } from '@tenantry/kube';
import { isNamespace, type KubeObject, listAt, refOf, textAt, valueAt } from '@tenantry/model';
import { decodeRelease, listRevisions, objectsIn } from './record.ts';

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
  for (const owner of await helmReleasesIn(cluster, client)) {
    const [latest] = listAt(owner, 'status', 'history');
    const storage = textAt(owner, 'status', 'storageNamespace');
    if (textAt(latest, 'name') !== name || textAt(latest, 'namespace') !== namespace) continue;
    if (!storage || storage === namespace || valueAt(owner, 'spec', 'kubeConfig')) continue;
    try {
      const stored = await listRevisions(client, { name, namespace: storage });
      const secrets = stored.filter((secret) => textAt(decodeRelease(secret)?.content, 'namespace') === namespace);
      if (await hasDeployed(cluster, owner, secrets, namespace)) return secrets;
    } catch (error) {
      // A name that cannot exist must not hold up someone else's release.
      if (!hasStatus(error, 422)) throw error;
    }
  }
  return [];
}

/**
 * Flux lets whoever can edit a namespace write the status of a HelmRelease there, and they can write a record beside
 * it. So only its labels on an object that they could not have written show that the release is really its own.
 */
async function hasDeployed(
  { client, discovery }: Cluster,
  owner: KubeObject,
  secrets: readonly KubeObject[],
  namespace: string,
): Promise<boolean> {
  const secret = secrets.findLast(({ metadata }) => metadata.labels?.status === 'deployed') ?? secrets.at(-1);
  const apis = await discovery.current();
  for (const object of objectsIn((secret && decodeRelease(secret)?.manifest) ?? '')) {
    const lookup = apis.lookupAnyVersion(object);
    if (lookup.status !== 'served' || isNamespace(object)) continue;
    const ref = { ...refOf(object), namespace: lookup.resource.namespaced ? namespace : undefined };
    const live = await client.get(targetOf(lookup.resource, ref), { metadataOnly: true });
    const labelOf = (key: string): string | undefined => live?.metadata.labels?.[`helm.toolkit.fluxcd.io/${key}`];
    if (labelOf('name') === owner.metadata.name && labelOf('namespace') === owner.metadata.namespace) return true;
  }
  return false;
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
