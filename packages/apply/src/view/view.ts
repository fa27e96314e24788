import {
  type Cluster,
  CLUSTER_ROLES,
  CRDS,
  followResources,
  INSTANCES,
  SERVICES,
  TENANTS,
  UNITS,
} from '@tenantry/kube';
import {
  adminNamespaceOf,
  type KubeObject,
  type PruneSettings,
  sameJson,
  type Suspension,
  SYSTEM_NAMESPACE,
  TENANT_ROLE,
  textAt,
} from '@tenantry/model';
import { pruneSettingsIn } from '../records/instance.ts';
import { decodeRecord, type UnitRecord } from '../records/record.ts';
import { recordsOf } from '../records/store.ts';
import { type RolloutRecord, rolloutsIn } from '../records/rollouts.ts';
import { suspensionsIn } from '../records/suspensions.ts';
import { Collection } from './collection.ts';

const AT_REST = { suspensions: [], rollouts: [], prune: undefined };

interface FollowOptions {
  signal: AbortSignal;
  onChange: () => void;
  onError: (error: unknown) => void;
}

/** What one instance needs to know of the cluster before it decides anything. */
export class ClusterView {
  readonly records: Collection<UnitRecord>;
  /** Of the Instance, only its suspensions, rollouts and prune settings are kept. */
  readonly instance: Collection<{
    suspensions: Suspension[];
    rollouts: RolloutRecord[];
    prune: PruneSettings | undefined;
  }>;
  /** Those with a finalizer are flagged: Tenantry sets none, so it may be the tenant operator's. */
  readonly mirrors = new Collection<KubeObject>(TENANTS, {}, (mirror) => [mirror.metadata.name, mirror], {
    isFlagged: ({ metadata }) => Boolean(metadata.finalizers?.length),
  });
  readonly adminRole = roleNamed('admin');
  readonly tenantRole = roleNamed(TENANT_ROLE);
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
      (object) => [
        instance,
        { suspensions: suspensionsIn(object), rollouts: rolloutsIn(object), prune: pruneSettingsIn(object) },
      ],
      { isSame: (before = AT_REST, after = AT_REST) => sameJson(before, after) },
    );
  }

  get suspensions(): Suspension[] {
    return (this.instance.values()[0] ?? AT_REST).suspensions;
  }

  get rollouts(): RolloutRecord[] {
    return (this.instance.values()[0] ?? AT_REST).rollouts;
  }

  get pruneSettings(): PruneSettings | undefined {
    return (this.instance.values()[0] ?? AT_REST).prune;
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
          listedAt: collection.listedAt,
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

  #collections(): Pick<Collection<unknown>, 'resource' | 'options' | 'listedAt' | 'load' | 'replaceAll' | 'observe'>[] {
    return [this.records, this.instance, this.mirrors, this.#addresses, this.adminRole, this.tenantRole];
  }
}

function roleNamed(name: string): Collection<KubeObject> {
  return new Collection(CLUSTER_ROLES, { fieldSelector: `metadata.name=${name}` }, (role) => [name, role]);
}

function ingressAddressOf(service: KubeObject): readonly [string, string | undefined] | undefined {
  const tenant = /^(.+)-ingress-controller$/.exec(service.metadata.name)?.[1];
  if (tenant === undefined || service.metadata.namespace !== adminNamespaceOf(tenant)) return undefined;
  return [tenant, textAt(service, 'status', 'loadBalancer', 'ingress', 0, 'ip')];
}
