import { ownClientOf } from '@tenantry/apply';
import { type Cluster, hasStatus, type KubeClient } from '@tenantry/kube';
import type { KubeObject } from '@tenantry/model';
import { application, applicationSet } from './argo.ts';
import type { Deployer } from './deployer.ts';
import { fluxInstance, helmRelease, kustomization, resourceSet } from './flux.ts';

/** The objects of one sync share a list, and a retry gets a new one. */
const LIST_LIFETIME_MS = 2000;

export const DEPLOYERS: readonly Deployer[] = [
  helmRelease,
  kustomization,
  resourceSet,
  fluxInstance,
  application,
  applicationSet,
];

export interface Owner {
  deployer: Deployer;
  resource: KubeObject;
}

/** For each tool that has left a trace on the object: whom its marks name, and the resources here that have it. */
export async function tracesOn(cluster: Cluster, live: KubeObject): Promise<{ holder: string; owners: Owner[] }[]> {
  const traces = [];
  for (const deployer of DEPLOYERS) {
    const holder = deployer.holderOf(live);
    if (holder === undefined) continue;
    const resources = deployer.ownersOf(live, await listingOf(cluster, deployer));
    traces.push({ holder, owners: resources.map((resource) => ({ deployer, resource })) });
  }
  return traces;
}

const listings = new WeakMap<KubeClient, Map<Deployer, Promise<KubeObject[]>>>();

function listingOf(cluster: Cluster, deployer: Deployer): Promise<KubeObject[]> {
  const client = ownClientOf(cluster);
  const known = listings.get(client) ?? new Map<Deployer, Promise<KubeObject[]>>();
  listings.set(client, known);
  const listing =
    known.get(deployer) ??
    list(cluster, deployer).finally(() => setTimeout(() => known.delete(deployer), LIST_LIFETIME_MS).unref());
  known.set(deployer, listing);
  return listing;
}

/** What cannot be read is not found, and so is never taken for stopped. */
async function list(cluster: Cluster, { type }: Deployer): Promise<KubeObject[]> {
  const lookup = (await cluster.discovery.current()).lookupAnyVersion(type);
  if (lookup.status !== 'served') return [];
  try {
    return (await ownClientOf(cluster).list(lookup.resource)).items;
  } catch (error) {
    if (hasStatus(error, 403) || hasStatus(error, 404)) return [];
    throw error;
  }
}
