import {
  adminNamespaceOf,
  type KubeObject,
  sameJson,
  type Suspension,
  SYSTEM_NAMESPACE,
  textAt,
} from '@tenantry/model';
import type { KubeClient, ListOptions, Resource } from '../api/client.ts';
import { followResources } from '../api/watch.ts';
import type { Cluster } from '../cluster.ts';
import { CRDS, INSTANCES, SERVICES, TENANTS, UNITS } from '../resources.ts';
import { decodeRecord, type UnitRecord } from './record.ts';
import { listIfServed, recordsOf } from './store.ts';
import { suspensionsIn } from './suspensions.ts';

/** The objects of one kind, by name. A late event never replaces a newer answer. */
class Collection<T> {
  /** What has been deleted keeps its version until the next list, so that a late event cannot bring it back. */
  readonly #entries = new Map<string, { version: number; value: T | undefined }>();

  constructor(
    readonly resource: Resource,
    readonly options: ListOptions,
    private readonly read: (object: KubeObject) => readonly [key: string, value: T] | undefined,
    private readonly isSame?: (before: T | undefined, after: T | undefined) => boolean,
  ) {}

  get(key: string): T | undefined {
    return this.#entries.get(key)?.value;
  }

  values(): T[] {
    return Array.from(this.#entries.values(), ({ value }) => value).filter((value) => value !== undefined);
  }

  /** Tells whether this was news. */
  set(key: string, resourceVersion: string | undefined, value: T | undefined): boolean {
    const version = Number(resourceVersion);
    if (version <= (this.#entries.get(key)?.version ?? -1)) return false;
    const isNews = !this.isSame?.(this.get(key), value);
    this.#entries.set(key, { version, value });
    return isNews;
  }

  /** `lastVersion` is for a caller that knows a later one than was seen here. */
  delete(key: string, lastVersion = '0'): void {
    const version = Math.max(Number(lastVersion), this.#entries.get(key)?.version ?? 0);
    this.#entries.set(key, { version, value: undefined });
  }

  observe(object: KubeObject, gone = false): boolean {
    const entry = this.read(object);
    return entry !== undefined && this.set(entry[0], object.metadata.resourceVersion, gone ? undefined : entry[1]);
  }

  replaceAll(objects: readonly KubeObject[]): void {
    // Read everything first: a half-filled collection would pass for records that do not exist.
    const entries = objects.map((object) => [object.metadata.resourceVersion, this.read(object)] as const);
    this.#entries.clear();
    for (const [version, entry] of entries) if (entry) this.set(entry[0], version, entry[1]);
  }

  async load(client: KubeClient): Promise<void> {
    const before = new Map(this.#entries);
    const objects = await listIfServed(client, this.resource, this.options);
    // The watch does not repeat what it told while the list was on its way.
    const meanwhile = [...this.#entries].filter(([key, entry]) => before.get(key) !== entry);
    this.replaceAll(objects);
    for (const [key, { version, value }] of meanwhile) this.set(key, String(version), value);
  }
}

export interface FollowOptions {
  signal: AbortSignal;
  onChange: () => void;
  onError: (error: unknown) => void;
}

/** What one instance needs to know of the cluster before it decides anything. */
export class ClusterView {
  readonly records: Collection<UnitRecord>;
  /** Of the Instance, only its suspensions are kept. */
  readonly instance: Collection<Suspension[]>;
  readonly mirrors = new Collection(TENANTS, {}, (mirror) => [mirror.metadata.name, mirror]);
  readonly #addresses = new Collection(SERVICES, {}, ingressAddressOf);

  constructor(
    readonly cluster: Cluster,
    instance: string,
  ) {
    this.records = new Collection(UNITS, recordsOf(instance), (object) => {
      const record = decodeRecord(object);
      return [record.id, record];
    });
    this.instance = new Collection(
      INSTANCES,
      { namespace: SYSTEM_NAMESPACE, fieldSelector: `metadata.name=${instance}` },
      (object) => [instance, suspensionsIn(object)],
      (before = [], after = []) => sameJson(before, after),
    );
  }

  get suspensions(): Suspension[] {
    return this.instance.values().flat();
  }

  async load(): Promise<void> {
    await Promise.all(this.#collections().map((collection) => collection.load(this.cluster.client)));
  }

  /** Keeps the view and discovery current until the signal aborts. */
  async follow({ signal, ...listener }: FollowOptions): Promise<void> {
    const { client, discovery } = this.cluster;
    function attempt(update: () => boolean): void {
      try {
        if (update()) listener.onChange();
      } catch (error) {
        listener.onError(error);
      }
    }
    function onApisChanged(): void {
      discovery.invalidate();
      listener.onChange();
    }

    const common = { signal, onError: listener.onError };
    await Promise.all([
      followResources(client, CRDS, { ...common, metadataOnly: true, onList: onApisChanged, onEvent: onApisChanged }),
      ...this.#collections().map((collection) =>
        followResources(client, collection.resource, {
          ...common,
          ...collection.options,
          onList: (objects) =>
            attempt(() => {
              collection.replaceAll(objects);
              return true;
            }),
          onEvent: (type, object) => attempt(() => collection.observe(object, type === 'DELETED')),
        }),
      ),
    ]);
  }

  remember(record: UnitRecord): void {
    this.records.set(record.id, record.resourceVersion, record);
  }

  addressOf(tenant: string): { saved?: string; observed?: string } {
    const saved = textAt(this.mirrors.get(tenant), 'status', 'loadBalancerIP') || undefined;
    return { saved, observed: this.#addresses.get(tenant) };
  }

  #collections(): Pick<Collection<unknown>, 'resource' | 'options' | 'load' | 'replaceAll' | 'observe'>[] {
    return [this.records, this.instance, this.mirrors, this.#addresses];
  }
}

function ingressAddressOf(service: KubeObject): readonly [string, string | undefined] | undefined {
  const tenant = /^(.+)-ingress-controller$/.exec(service.metadata.name)?.[1];
  if (tenant === undefined || service.metadata.namespace !== adminNamespaceOf(tenant)) return undefined;
  return [tenant, textAt(service, 'status', 'loadBalancer', 'ingress', 0, 'ip')];
}
