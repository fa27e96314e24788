import { type Claim, OR_ADOPT, type OwnershipRule } from '@tenantry/apply';
import type { Cluster } from '@tenantry/kube';
import type { KubeObject } from '@tenantry/model';
import { isSetBy, managersOf } from './deployer.ts';
import { type Owner, tracesOn } from './owners.ts';
import { commandFor, stopsFor } from './stopping.ts';

/** Terraform and OpenTofu mark nothing, and keep their state elsewhere. Their providers write under these names. */
const TERRAFORM = ['Terraform', 'HashiCorp'];

/** Flux and Argo CD keep an object until the resources that have it are seen to be stopped for good. */
export const handoverOwnership: OwnershipRule = { claimOn };

export async function claimOn(cluster: Cluster, live: KubeObject): Promise<Claim | undefined> {
  const traces = await tracesOn(cluster, live);
  const owners = traces.flatMap((trace) => trace.owners);
  const claims = await Promise.all(owners.map((owner) => claimOf(cluster, owner)));
  const claim = claims.find((each) => each?.isActive) ?? claims.find(Boolean);
  if (claim) return claim;
  // It may have been deleted, or deploy here from another cluster.
  const unseen = traces.find((trace) => trace.owners.length === 0)?.holder ?? terraformBehind(live, owners);
  return unseen === undefined ? undefined : { isActive: false, cause: `it belongs to ${unseen}; ${UNSEEN}` };
}

function terraformBehind(live: KubeObject, owners: readonly Owner[]): string | undefined {
  const hasWritten = (object: KubeObject): boolean => managersOf(object).some((name) => TERRAFORM.includes(name));
  if (hasWritten(live)) return 'Terraform';
  const child = owners.find(
    ({ deployer, resource }) => hasWritten(resource) && !isSetBy(resource, deployer.stopField, TERRAFORM),
  );
  return child && `Terraform, through ${describeOwner(child)}`;
}

const UNSEEN = `nothing in this cluster shows that it has stopped, so remove it from this repository, ${OR_ADOPT} once it has`;

async function claimOf(cluster: Cluster, owner: Owner): Promise<Claim | undefined> {
  const { deployer, resource } = owner;
  const subject = `it belongs to ${describeOwner(owner)}, which`;
  const isStopped = deployer.isStopped(resource);
  const busy = deployer.busyCause(resource, cluster.client.now());
  if (busy) return { isActive: true, cause: `${subject} ${busy}` };

  const stops = await stopsFor(cluster, owner);
  const [first] = stops;
  if (!first) return undefined;
  const isActive = stops.some((stop) => stop.isActive);
  const starter = first.owner === owner ? 'its parent' : describeOwner(first.owner);
  const risk = isStopped ? `is stopped, but ${starter} can undo that` : 'can still change or delete it';
  return { isActive, cause: `${subject} ${risk}; to hand it over, run: ${stops.map(commandFor).join(' && ')}` };
}

function describeOwner({ deployer, resource: { metadata } }: Owner): string {
  return `${deployer.title} ${metadata.namespace ?? ''}/${metadata.name}`;
}
