import { type Namespaces, type Resource, scopesOf } from '@tenantry/kube';
import { digestOf, type KubeObject, type WatchSpec } from '@tenantry/model';
import type { WatchTask } from '../run/task.ts';
import { keyOf } from './definition.ts';
import { type FollowingStreams, followStream } from './follow-stream.ts';
import type { Cause } from './run-queue.ts';

/** All that is kept of an object. */
export interface Sighting {
  object: WatchTask['object'];
  deleting: boolean;
  /** Changes when a run is called for. */
  fingerprint: string;
}

interface Listener {
  onListed: () => void;
  onDue: (key: string, cause: Cause) => void;
  onGone: (key: string, object: Sighting['object']) => void;
}

type Sightings = Map<string, Sighting>;

/** The objects that a watch answers for, and the changes to them that start a run. */
export class WatchedObjects {
  readonly #selected: Sightings = new Map();
  /** Being deleted with our finalizer on them, even outside the selector and the namespaces. */
  readonly #finalizing: Sightings = new Map();

  constructor(
    private readonly spec: WatchSpec,
    private readonly listener: Listener,
  ) {}

  get(key: string): Sighting | undefined {
    return this.#finalizing.get(key) ?? this.#selected.get(key);
  }

  keys(): Set<string> {
    return new Set([...this.#finalizing.keys(), ...this.#selected.keys()]);
  }

  /** Objects in `finalizeIn` may carry our finalizer. */
  follow(resource: Resource, finalizeIn: Namespaces, following: FollowingStreams): void {
    const { selector, finalizer, namespaces } = this.spec;
    const watched = scopesOf(resource, namespaces);
    const unlisted = new Set(watched);
    for (const namespace of watched) {
      followStream(resource, following, {
        namespace,
        labelSelector: selector,
        onList: (objects) => {
          this.#replace(this.#selected, namespace, objects, unlisted.delete(namespace) ? 'routine' : 'edit');
          if (unlisted.size === 0) this.listener.onListed();
        },
        onEvent: (type, object) => this.#observe(this.#selected, object, type !== 'DELETED', 'edit'),
      });
    }

    for (const namespace of finalizer ? scopesOf(resource, finalizeIn) : []) {
      if (!selector && (watched.includes(namespace) || watched.includes(undefined))) continue;
      followStream(resource, following, {
        namespace,
        metadataOnly: true,
        onList: (objects) => {
          this.#replace(this.#finalizing, namespace, objects.filter(isDeleting), 'edit');
          if (unlisted.size === 0) this.listener.onListed();
        },
        onEvent: (type, object) =>
          this.#observe(this.#finalizing, object, type !== 'DELETED' && isDeleting(object), 'edit'),
      });
    }
  }

  #replace(sightings: Sightings, namespace: string | undefined, objects: readonly KubeObject[], cause: Cause): void {
    const present = new Set(objects.map(({ metadata }) => keyOf(metadata)));
    for (const [key, { object }] of sightings) {
      const isCovered = namespace === undefined || object.namespace === namespace;
      if (isCovered && !present.has(key)) this.#note(sightings, key, undefined, cause);
    }
    for (const object of objects) this.#observe(sightings, object, true, isDeleting(object) ? 'edit' : cause);
  }

  #observe(sightings: Sightings, object: KubeObject, present: boolean, cause: Cause): void {
    this.#note(sightings, keyOf(object.metadata), present ? sightingOf(object, this.spec) : undefined, cause);
  }

  #note(sightings: Sightings, key: string, sighting: Sighting | undefined, cause: Cause): void {
    const before = this.get(key);
    if (sighting) sightings.set(key, sighting);
    else sightings.delete(key);
    const after = this.get(key);
    if (after?.fingerprint === before?.fingerprint) return;
    if (after) this.listener.onDue(key, cause);
    else if (before) this.listener.onGone(key, before.object);
  }
}

function isDeleting({ metadata }: KubeObject): boolean {
  return metadata.deletionTimestamp !== undefined;
}

/** Undefined when there is nothing to run: it is being deleted, and does not wait for us. */
export function sightingOf(live: KubeObject, spec: WatchSpec): Sighting | undefined {
  const { namespace, name, uid = '', generation, finalizers = [] } = live.metadata;
  const deleting = isDeleting(live);
  if (deleting && !(spec.finalizer && finalizers.includes(spec.finalizer.name))) return undefined;
  const fingerprint = digestOf([uid, deleting ? generation : triggersOf(live, spec)]);
  return { object: { namespace, name, uid }, deleting, fingerprint };
}

/** The content stands in for the generation, which our own status writes move when a kind has no status subresource. */
function triggersOf({ metadata, status, ...content }: KubeObject, spec: WatchSpec): unknown[] {
  if (metadata.generation !== undefined) return [content, spec.watchAnnotationsChanges && metadata.annotations];
  const { resourceVersion, managedFields, finalizers = [], ...rest } = metadata;
  return [content, rest, finalizers.filter((name) => name !== spec.finalizer?.name)];
}
