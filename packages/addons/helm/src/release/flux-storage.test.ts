import { type Cluster, SECRETS } from '@tenantry/kube';
import { expect, test } from 'vitest';
import { pack } from './content.ts';
import { findRevisions } from './flux-storage.ts';

const RELEASE = { name: 'web', namespace: 'shop' };

/** A HelmRelease in each of the `storages`, with a record beside it. The one in flux-system has deployed the object. */
function clusterWith(storages: string[], object = { kind: 'ConfigMap', metadata: { name: 'web' } }) {
  const release = Buffer.from(pack({ ...RELEASE, manifest: JSON.stringify({ apiVersion: 'v1', ...object }) }));
  const secretIn = (namespace) => ({
    metadata: { namespace, labels: { version: '1', status: 'deployed' } },
    data: { release: release.toString('base64') },
  });
  const helmReleaseIn = (namespace) => ({
    metadata: { name: 'web', namespace },
    status: { storageNamespace: namespace, history: [RELEASE] },
  });
  const client = {
    list: async (resource, options?) => ({
      items:
        resource === SECRETS
          ? storages.filter((each) => each === options.namespace).map(secretIn)
          : storages.map(helmReleaseIn),
    }),
    async get({ namespace }) {
      const owner = namespace === 'shop' ? 'flux-system' : namespace;
      return {
        metadata: { labels: { 'helm.toolkit.fluxcd.io/name': 'web', 'helm.toolkit.fluxcd.io/namespace': owner } },
      };
    },
  };
  const apis = { lookupAnyVersion: () => ({ status: 'served', resource: { namespaced: true } }) };
  return { client, discovery: { current: async () => apis } } as unknown as Cluster;
}

const foundIn = async (cluster) => (await findRevisions(cluster, RELEASE)).map(({ metadata }) => metadata.namespace);

test("a team is not given the records in Flux's namespace", async () => {
  const cluster = clusterWith(['flux-system']);
  expect(await foundIn(cluster)).toEqual(['flux-system']);
  expect(await foundIn({ ...cluster, team: { name: 'shop', ownClient: cluster.client } })).toEqual([]);
});

test("a HelmRelease's status counts only if an object of the release bears its labels", async () => {
  const ownObject = { kind: 'ConfigMap', metadata: { name: 'web', namespace: 'other' } };
  expect(await foundIn(clusterWith(['other']))).toEqual([]);
  expect(await foundIn(clusterWith(['other'], ownObject))).toEqual([]);
  expect(await foundIn(clusterWith(['other', 'flux-system']))).toEqual(['flux-system']);
});
