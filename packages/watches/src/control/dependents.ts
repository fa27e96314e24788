import { OwnerAnnotation, type Resource, scopesOf } from '@tenantry/kube';
import { digestOf, groupKindOf, type KubeObject, listAt, textAt, type TypeRef, type WatchSpec } from '@tenantry/model';
import { keyOf, typeOf } from './definition.ts';
import { type FollowingStreams, followStream } from './follow-stream.ts';

/** They have no status, so their version tells enough, and their data never has to come here. */
const WITHOUT_STATUS = ['Secret', 'ConfigMap'];

interface Listener {
  onChanged: (owner: string) => void;
  /** One of the owner's dependents may have gone while nobody was looking. */
  onDoubt: (owner: string) => void;
}

interface Dependent {
  owners: string[];
  fingerprint: string;
}

/** In one namespace, or in all. */
interface Kind {
  /** By UID, and only those that the watched kind owns. */
  dependents: Map<string, Dependent>;
  /** Owners whose runs have touched the kind since its last list. */
  makers: Set<string>;
  firstListedAt?: number;
}

/** Watches the kinds of the objects that runs have made, and tells whose objects change or go. */
export class Dependents {
  readonly #kinds = new Map<string, Kind[]>();

  constructor(
    private readonly spec: WatchSpec,
    private readonly ownerResource: Resource,
    private readonly following: FollowingStreams,
    private readonly listener: Listener,
  ) {}

  /** `startedAt` is the `performance.now()` at which the owner's run began. */
  async watch(types: readonly TypeRef[], owner: string, startedAt: number): Promise<void> {
    for (const type of this.spec.watchDependentResources ? types : []) {
      for (const kind of (await this.#kindOf(type)) ?? []) {
        kind.makers.add(owner);
        if (kind.firstListedAt !== undefined && kind.firstListedAt > startedAt) this.listener.onDoubt(owner);
      }
    }
  }

  forget(owner: string): void {
    for (const { makers } of [...this.#kinds.values()].flat()) makers.delete(owner);
  }

  async #kindOf(type: TypeRef): Promise<Kind[] | undefined> {
    const name = groupKindOf(type);
    if (this.#kinds.has(name)) return this.#kinds.get(name);
    if (this.spec.blacklist.some((listed) => groupKindOf(typeOf(listed)) === name)) return undefined;

    const { discovery } = this.following.cluster;
    let lookup = (await discovery.current()).lookupAnyVersion(type);
    if (lookup.status !== 'served') lookup = (await discovery.refresh()).lookupAnyVersion(type);
    if (lookup.status !== 'served') return undefined;
    const { resource } = lookup;
    if (this.ownerResource.namespaced && !resource.namespaced && !this.spec.watchClusterScopedResources)
      return undefined;
    // Another run may have begun this watch meanwhile.
    const kinds =
      this.#kinds.get(name) ?? scopesOf(resource, this.spec.namespaces).map((scope) => this.#follow(resource, scope));
    this.#kinds.set(name, kinds);
    return kinds;
  }

  #follow(resource: Resource, namespace: string | undefined): Kind {
    const kind: Kind = { dependents: new Map(), makers: new Set() };
    followStream(resource, this.following, {
      namespace,
      metadataOnly: WITHOUT_STATUS.includes(groupKindOf(resource)),
      onList: (objects) => this.#replace(kind, objects),
      onEvent: (type, object) => this.#note(kind, uidOf(object), type === 'DELETED' ? undefined : object),
    });
    return kind;
  }

  #replace(kind: Kind, objects: readonly KubeObject[]): void {
    const present = new Set(objects.map(uidOf));
    for (const uid of kind.dependents.keys()) if (!present.has(uid)) this.#note(kind, uid, undefined);
    for (const object of objects) this.#note(kind, uidOf(object), object);

    // Before the first list anything may have gone. Later, only what came and went within one gap leaves no trace.
    if (kind.firstListedAt !== undefined) {
      for (const { owners } of kind.dependents.values()) for (const owner of owners) kind.makers.delete(owner);
    }
    for (const owner of kind.makers) this.listener.onDoubt(owner);
    kind.makers.clear();
    kind.firstListedAt ??= performance.now();
  }

  #note({ dependents }: Kind, uid: string, object: KubeObject | undefined): void {
    const before = dependents.get(uid);
    const owners = object ? this.#ownersOf(object) : [];
    const after = object && owners.length > 0 ? { owners, fingerprint: fingerprintOf(object) } : undefined;
    if (after) dependents.set(uid, after);
    else dependents.delete(uid);
    if (!before || before.fingerprint === after?.fingerprint) return;
    for (const owner of new Set([...before.owners, ...owners])) this.listener.onChanged(owner);
  }

  #ownersOf({ metadata }: KubeObject): string[] {
    const ownerKind = groupKindOf(this.ownerResource);
    const namespace = this.ownerResource.namespaced ? metadata.namespace : undefined;
    const owners = listAt(metadata, 'ownerReferences').flatMap((reference) => {
      const field = (name: string): string => textAt(reference, name) ?? '';
      const kind = groupKindOf({ apiVersion: field('apiVersion'), kind: field('kind') });
      return kind === ownerKind ? keyOf({ namespace, name: field('name') }) : [];
    });
    const { [OwnerAnnotation.object]: primary, [OwnerAnnotation.type]: primaryKind } = metadata.annotations ?? {};
    if (primary && primaryKind?.replace(/\.$/, '') === ownerKind)
      owners.push(primary.includes('/') ? primary : keyOf({ name: primary }));
    return owners;
  }
}

function uidOf({ metadata }: KubeObject): string {
  return metadata.uid ?? keyOf(metadata);
}

function fingerprintOf(object: KubeObject): string {
  const { status, metadata, ...content } = object;
  const { resourceVersion = '', managedFields, generation, ...rest } = metadata;
  return WITHOUT_STATUS.includes(groupKindOf(object)) ? resourceVersion : digestOf([content, rest]);
}
