import { adminNamespaceOf, isNamespace, type KubeObject, tenantNameOf } from '@tenantry/model';
import type { KubeClient } from '../api/client.ts';
import { decodeRelease, listRevisions, objectsIn } from '../helm/record.ts';
import { type Owner, ownerOf } from './body.ts';

const ADOPT = 'or annotate it with tenantry.dev/adopt: "true" to take it over';

/** Why `owner` may not take this object unless it says `adopt`. Undefined if it may. */
export async function objectionToTaking(
  client: KubeClient,
  live: KubeObject,
  owner: Owner,
): Promise<string | undefined> {
  const holder = ownerOf(live);
  if (holder.instance !== undefined && holder.instance !== owner.instance) {
    return `it belongs to the instance "${holder.instance}"; remove it from this repository, ${ADOPT}`;
  }

  const tenant = tenantNameOf(owner.unit);
  if (tenant === undefined || !isNamespace(live)) return undefined;
  if (holder.instance !== undefined) {
    const ofAnotherTenant = holder.unit !== owner.unit && tenantNameOf(holder.unit ?? '') !== undefined;
    return ofAnotherTenant ? `it belongs to ${holder.unit ?? ''}; rename the tenant, ${ADOPT}` : undefined;
  }
  const own = await namespacesOfRelease(client, tenant);
  return own.includes(live.metadata.name)
    ? undefined
    : `it exists and was not made for this tenant; rename the tenant, ${ADOPT}`;
}

/** The namespace that holds the tenant's earlier Helm release, and the namespaces in that release. */
async function namespacesOfRelease(client: KubeClient, tenant: string): Promise<string[]> {
  const namespace = adminNamespaceOf(tenant);
  const records = (await listRevisions(client, { namespace, name: tenant }))
    .filter(({ metadata }) => ['deployed', 'failed'].includes(metadata.labels?.status ?? ''))
    .flatMap((secret) => decodeRelease(secret) ?? []);
  if (records.length === 0) return [];
  const namespaces = records.flatMap(({ manifest }) => objectsIn(manifest)).filter(isNamespace);
  return [namespace, ...namespaces.map(({ metadata }) => metadata.name)];
}
