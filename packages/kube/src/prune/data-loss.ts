import {
  Annotation,
  groupKindOf,
  isCrd,
  isNamespace,
  isSecret,
  type Json,
  kindDefinedBy,
  type KubeObject,
  listAt,
  textAt,
} from '@tenantry/model';
import type { Cluster } from '../cluster.ts';
import { stageOf } from '../kinds.ts';
import { VOLUME_CLAIMS } from '../resources.ts';
import { TeamRefusal } from '../team/refusal.ts';

const DEEPEST_OWNER = 4;

/** Tells what deleting an object would take that git cannot bring back. */
export class DataLoss {
  readonly #claims = new Map<string, Promise<KubeObject[]>>();
  readonly #owners = new Map<string, Promise<KubeObject | undefined>>();

  constructor(private readonly cluster: Cluster) {}

  async of(object: KubeObject): Promise<string | undefined> {
    const evident = evidentLossOf(object);
    if (evident !== undefined) {
      const inside = isNamespace(object) ? await this.claimsIn(object.metadata.name) : [];
      return inside.length > 0 ? `${evident}, with ${describeClaims(inside)}` : evident;
    }
    const owned = await this.#claimsOwnedBy(object);
    return owned.length > 0 ? describeClaims(owned) : undefined;
  }

  /** In all namespaces when `namespace` is undefined. */
  claimsIn(namespace: string | undefined): Promise<KubeObject[]> {
    const key = namespace ?? '';
    const claims =
      this.#claims.get(key) ??
      this.cluster.client.list(VOLUME_CLAIMS, { namespace, metadataOnly: true }).then(({ items }) => items);
    this.#claims.set(key, claims);
    return claims;
  }

  async #claimsOwnedBy({ metadata, ...type }: KubeObject): Promise<KubeObject[]> {
    if (metadata.namespace === undefined && stageOf(type) !== 'custom') return [];
    const owned: KubeObject[] = [];
    for (const claim of await this.claimsIn(metadata.namespace)) {
      if (await this.#descendsFrom(claim, metadata.uid, DEEPEST_OWNER)) owned.push(claim);
    }
    return owned;
  }

  /** An operator's resource often owns its claims only by way of a StatefulSet. */
  async #descendsFrom(object: KubeObject, uid: string | undefined, depth: number): Promise<boolean> {
    for (const reference of listAt(object, 'metadata', 'ownerReferences')) {
      if (textAt(reference, 'uid') === uid) return true;
      const owner = depth > 1 ? await this.#owner(reference, object.metadata.namespace) : undefined;
      if (owner && (await this.#descendsFrom(owner, uid, depth - 1))) return true;
    }
    return false;
  }

  #owner(reference: Json, namespace: string | undefined): Promise<KubeObject | undefined> {
    const [uid = '', apiVersion = '', kind = '', name = ''] = ['uid', 'apiVersion', 'kind', 'name'].map((key) =>
      textAt(reference, key),
    );
    const { client, discovery } = this.cluster;
    const owner =
      this.#owners.get(uid) ??
      discovery.current().then((apis) => {
        const lookup = apis.lookupAnyVersion({ apiVersion, kind });
        if (lookup.status !== 'served') return undefined;
        const { resource } = lookup;
        return client
          .get({ resource, name, namespace: resource.namespaced ? namespace : undefined }, { metadataOnly: true })
          .catch((error: unknown) => {
            // Another's claim, with an owner that the team cannot see, must not hold up all its deletions.
            if (error instanceof TeamRefusal) return undefined;
            throw error;
          });
      });
    this.#owners.set(uid, owner);
    return owner;
  }
}

/** The part of `DataLoss` that the object alone shows. */
export function evidentLossOf(object: KubeObject): string | undefined {
  if (isCrd(object)) return `every ${kindDefinedBy(object)} in the cluster`;
  if (isNamespace(object)) return 'everything in it';
  if (['PersistentVolumeClaim', 'PersistentVolume'].includes(groupKindOf(object))) return 'the data on its volume';
  if (isGeneratedSecret(object)) return 'its generated values';
  return listAt(object, 'spec', 'volumeClaimTemplates').length > 0 ? 'its hold on its volume claims' : undefined;
}

export function isGeneratedSecret(object: KubeObject): boolean {
  return isSecret(object) && object.metadata.annotations?.[Annotation.generated] === 'true';
}

function describeClaims(claims: readonly KubeObject[]): string {
  const names = claims.slice(0, 3).map(({ metadata }) => metadata.name);
  const more = claims.length > names.length ? ` and ${claims.length - names.length} more` : '';
  return `the volume ${claims.length === 1 ? 'claim' : 'claims'} ${names.join(', ')}${more}`;
}
