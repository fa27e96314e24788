import { gunzipSync } from 'node:zlib';
import {
  adminNamespaceOf,
  isNamespace,
  type KubeObject,
  parseJson,
  readYaml,
  tenantNameOf,
  textAt,
} from '@tenantry/model';
import type { KubeClient } from '../api/client.ts';
import { SECRETS } from '../resources.ts';
import { type Owner, ownerOf } from './body.ts';

const ADOPT = 'or annotate it with tenantry.dev/adopt: "true" to take it over';
const LARGEST_RELEASE_BYTES = 64 * 1024 * 1024;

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
  const labelSelector = `owner=helm,name=${tenant},status in (deployed,failed)`;
  const { items } = await client.list(SECRETS, { namespace, labelSelector });
  const manifests = items.map(manifestOfRelease).filter((manifest) => manifest !== undefined);
  if (manifests.length === 0) return [];

  const { documents } = readYaml(manifests.join('\n---\n'), { file: 'release', duplicateKeys: 'last-wins' });
  const namespaces = documents.filter(({ value }) => textAt(value, 'kind') === 'Namespace');
  return [namespace, ...namespaces.map(({ value }) => textAt(value, 'metadata', 'name') ?? '')];
}

function manifestOfRelease(secret: KubeObject): string | undefined {
  try {
    const bytes = Buffer.from(Buffer.from(textAt(secret, 'data', 'release') ?? '', 'base64').toString(), 'base64');
    const json = bytes[0] === 0x1f ? gunzipSync(bytes, { maxOutputLength: LARGEST_RELEASE_BYTES }) : bytes;
    return textAt(parseJson(json.toString()), 'manifest') ?? '';
  } catch {
    // A Secret that only looks like a release proves nothing.
    return undefined;
  }
}
