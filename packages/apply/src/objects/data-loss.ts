import { ApiError, type Cluster, type KubeClient, type Resource, SECRETS, VOLUME_CLAIMS } from '@tenantry/kube';
import {
  Annotation,
  groupKindOf,
  isCrd,
  isJsonObject,
  isNamespace,
  isSecret,
  type Json,
  kindDefinedBy,
  type KubeObject,
  listAt,
  listFirst,
  sameJson,
  textAt,
  valueAt,
} from '@tenantry/model';
import { TeamRefusal } from '../team/refusal.ts';
import { stageOf } from '../unit/stages.ts';
import { fieldsOfKey, fieldsOfOthers, ourFields } from './managed-fields.ts';

const DEEPEST_OWNER = 4;

/**
 * Tells what deleting an object would take that git cannot bring back. Whatever deletes asks here: pruning then waits
 * for the grace period, and what cannot wait leaves the object alone.
 */
export class DataLoss {
  readonly #lists = new Map<string, Promise<KubeObject[]>>();
  readonly #owners = new Map<string, Promise<KubeObject | undefined>>();

  constructor(private readonly cluster: Cluster) {}

  async of(object: KubeObject): Promise<string | undefined> {
    const evident = evidentLossOf(object);
    if (evident !== undefined) {
      const inside = isNamespace(object) ? await this.claimsIn(object.metadata.name) : [];
      return inside.length > 0 ? `${evident}, with ${describeClaims(inside)}` : evident;
    }
    const owned = await this.#claimsOwnedBy(object);
    return owned.length > 0 ? describeClaims(owned) : this.#ofOwnedSecrets(object);
  }

  /** For an object that is deleted at once, to be made again from `next`: by a replacement, or as a hook. */
  async ofRecreating(live: KubeObject, next?: KubeObject): Promise<string | undefined> {
    const contents = contentsOf(live, next);
    if (contents !== undefined || (next && orphansOnReplace(live, next))) return contents;
    // A pod's own claim is an ephemeral volume, which any restart empties.
    const owned = (await this.#claimsOwnedBy(live)).filter(
      (claim) => textAt(claim, 'metadata', 'ownerReferences', 0, 'kind') !== 'Pod',
    );
    return owned.length > 0 ? describeClaims(owned) : this.#ofOwnedSecrets(live);
  }

  /** In all namespaces when `namespace` is undefined. */
  claimsIn(namespace: string | undefined): Promise<KubeObject[]> {
    return this.#list(VOLUME_CLAIMS, namespace);
  }

  #list(resource: Resource, namespace: string | undefined): Promise<KubeObject[]> {
    const key = `${resource.plural}/${namespace ?? ''}`;
    const list =
      this.#lists.get(key) ??
      this.cluster.client.list(resource, { namespace, metadataOnly: true }).then(({ items }) => items);
    this.#lists.set(key, list);
    return list;
  }

  /** An operator may have made up their values. */
  async #ofOwnedSecrets(object: KubeObject): Promise<string | undefined> {
    if (stageOf(object) !== 'custom') return undefined;
    const { uid, namespace } = object.metadata;
    const owned = (await this.#list(SECRETS, namespace)).filter((secret) =>
      listAt(secret, 'metadata', 'ownerReferences').some((reference) => textAt(reference, 'uid') === uid),
    );
    return owned.length > 0 ? describeAll('Secret', namesOf(owned)) : undefined;
  }

  async #claimsOwnedBy({ metadata, ...type }: KubeObject): Promise<KubeObject[]> {
    if (metadata.namespace === undefined && stageOf(type) !== 'custom') return [];
    const owned: KubeObject[] = [];
    for (const claim of await this.claimsIn(metadata.namespace)) {
      if (await this.descendsFrom(claim, new Set([metadata.uid]))) owned.push(claim);
    }
    return owned;
  }

  /** An operator's resource often owns its claims only by way of a StatefulSet. */
  async descendsFrom(
    object: KubeObject,
    uids: ReadonlySet<string | undefined>,
    depth = DEEPEST_OWNER,
  ): Promise<boolean> {
    for (const reference of listAt(object, 'metadata', 'ownerReferences')) {
      if (uids.has(textAt(reference, 'uid'))) return true;
      const owner = depth > 1 ? await this.#owner(reference, object.metadata.namespace) : undefined;
      if (owner && (await this.descendsFrom(owner, uids, depth - 1))) return true;
    }
    return false;
  }

  /** All its owners have gone, so the garbage collector is about to delete it. */
  async isGarbage(object: KubeObject): Promise<boolean> {
    const references = listAt(object, 'metadata', 'ownerReferences');
    // An owner whose API does not answer only seems to have gone.
    if (references.length === 0 || (await this.cluster.discovery.current()).capabilities.partial) return false;
    const owners = await Promise.all(references.map((reference) => this.#owner(reference, object.metadata.namespace)));
    return owners.every((owner) => !owner);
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

/** The metadata of all that a CRD would take with it. Undefined if that cannot be listed. */
export async function resourcesOf(client: KubeClient, crd: KubeObject): Promise<KubeObject[] | undefined> {
  const versions = listAt(crd, 'spec', 'versions').filter((version) => valueAt(version, 'served') === true);
  // The stored version needs no conversion webhook.
  const version = versions.find((each) => valueAt(each, 'storage') === true) ?? versions[0];
  if (!version) return undefined;
  const [kind = '', plural = ''] = ['kind', 'plural'].map((key) => textAt(crd, 'spec', 'names', key));
  const apiVersion = `${textAt(crd, 'spec', 'group') ?? ''}/${textAt(version, 'name') ?? ''}`;
  const namespaced = textAt(crd, 'spec', 'scope') === 'Namespaced';
  try {
    return (await client.list({ apiVersion, kind, plural, namespaced }, { metadataOnly: true })).items;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    return error.status === 404 ? [] : undefined;
  }
}

/** The part of `DataLoss` that the object alone shows. */
export function evidentLossOf(object: KubeObject): string | undefined {
  const holdsClaims = listAt(object, 'spec', 'volumeClaimTemplates').length > 0;
  return contentsOf(object) ?? (holdsClaims ? 'its hold on its volume claims' : undefined);
}

/** A StatefulSet that would delete its claims leaves them, and its pods, to a replacement that will adopt them. */
export function orphansOnReplace(live: KubeObject, next: KubeObject): boolean {
  return (
    groupKindOf(live) === 'StatefulSet.apps' &&
    textAt(live, 'spec', 'persistentVolumeClaimRetentionPolicy', 'whenDeleted') === 'Delete' &&
    sameJson(valueAt(live, 'spec', 'selector'), valueAt(next, 'spec', 'selector'))
  );
}

function contentsOf(object: KubeObject, next?: KubeObject): string | undefined {
  if (isCrd(object)) return `every ${kindDefinedBy(object)} in the cluster`;
  if (isNamespace(object)) return 'everything in it';
  if (['PersistentVolumeClaim', 'PersistentVolume'].includes(groupKindOf(object))) return 'the data on its volume';
  if (isGeneratedSecret(object)) return 'its generated values';
  // Its name can hold a value from the environment, and this is shown in pull requests.
  if (stageOf(object) === 'custom' && object.metadata.finalizers?.length) return 'what its finalizer cleans up';
  const keys = foreignKeysOf(object, next);
  return keys.length > 0 ? describeAll('key', keys) : undefined;
}

/** The keys of a Secret or ConfigMap in the cluster that someone else wrote, and that `next` does not set. */
function foreignKeysOf(live: KubeObject, next: KubeObject | undefined): string[] {
  if (!live.metadata.uid || !['Secret', 'ConfigMap'].includes(groupKindOf(live))) return [];
  // Deleting a token revokes it, which must not wait.
  if (live.type === 'kubernetes.io/service-account-token') return [];
  const [ours, others] = [ourFields(live), fieldsOfOthers(live)];
  return ['data', 'binaryData'].flatMap((field) => {
    const map = live[field];
    return Object.keys(isJsonObject(map) ? map : {}).filter((key) => {
      const [isOurs, ...ofOthers] = [ours, ...others].map((fields) => fieldsOfKey(fieldsOfKey(fields, field), key));
      return (!isOurs || ofOthers.some(Boolean)) && valueAt(next, field, key) === undefined;
    });
  });
}

export function isGeneratedSecret(object: KubeObject): boolean {
  return isSecret(object) && object.metadata.annotations?.[Annotation.generated] === 'true';
}

function describeClaims(claims: readonly KubeObject[]): string {
  return describeAll('volume claim', namesOf(claims));
}

function namesOf(objects: readonly KubeObject[]): string[] {
  return objects.map(({ metadata }) => metadata.name);
}

function describeAll(noun: string, all: readonly string[]): string {
  return `the ${noun}${all.length === 1 ? '' : 's'} ${listFirst(all, 3)}`;
}
