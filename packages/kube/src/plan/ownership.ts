import { adminNamespaceOf, isNamespace, type KubeObject, tenantNameOf } from '@tenantry/model';
import type { KubeClient } from '../api/client.ts';
import { readEarlierRelease } from '../takeover/earlier-release.ts';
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
  return (await isOfEarlierRelease(client, live, tenant))
    ? undefined
    : `it exists and was not made for this tenant; rename the tenant, ${ADOPT}`;
}

/** It holds the tenant's Helm release, is in that release, or was made beside it by the tenant operator. */
async function isOfEarlierRelease(client: KubeClient, { metadata }: KubeObject, tenant: string): Promise<boolean> {
  const release = await readEarlierRelease(client, { namespace: adminNamespaceOf(tenant), name: tenant });
  if (!release) return false;
  const { name, labels } = metadata;
  return (
    name === release.namespace ||
    release.objects.some((object) => isNamespace(object) && object.metadata.name === name) ||
    (name === tenant && labels?.['miscscripts.pnnl.gov/namespace-type'] === 'user')
  );
}
