import { AUTOSCALERS, type Cluster } from '@tenantry/kube';
import {
  type Diagnostic,
  keyOfObject,
  type KubeObject,
  type Manifest,
  objectKey,
  SCALED_OBJECT,
} from '@tenantry/model';
import type { Addons } from '../contract/addons.ts';
import type { PlanContext } from '../contract/object-plan.ts';
import { DataLoss } from '../objects/data-loss.ts';
import type { InventoryEntry } from '../records/record.ts';
import { ownClientOf } from '../team/confine.ts';
import { type Claimant, type DesiredUnit, namespaceNeed, type Upcoming } from '../unit/desired-unit.ts';
import { isManaged } from './ownership.ts';

export interface ObjectContext extends PlanContext {
  cluster: Cluster;
  addons: Addons;
  dataLoss: DataLoss;
  owner: Claimant;
  /** Annotations of the unit's definition, which hold for each of its objects. */
  unitAnnotations: Readonly<Record<string, string>>;
  upcoming: readonly Upcoming[];
  dropsUnknownFields: boolean;
  sharedCrds: NonNullable<DesiredUnit['sharedCrds']>;
  isUpcomingNamespace(name: string): boolean;
  autoscalersIn(namespace: string): Promise<KubeObject[]>;
  /** The commit has an autoscaler for it, which the cluster may lack so far. */
  isAutoscaled(workload: KubeObject): boolean;
}

export function contextOf(
  cluster: Cluster,
  desired: DesiredUnit,
  inventory: readonly InventoryEntry[],
  addons: Addons,
  warnings: Diagnostic[],
): ObjectContext {
  const autoscalers = new Map<string, Promise<KubeObject[]>>();
  return {
    cluster,
    client: cluster.client,
    ownClient: ownClientOf(cluster),
    isPreview: desired.isPreview === true,
    planOf: () => undefined,
    addons,
    dataLoss: new DataLoss(cluster),
    owner: {
      instance: desired.instance,
      unit: desired.unit,
      team: desired.team,
      helm: desired.helm,
      traits: desired.traits,
    },
    inventory: new Map(inventory.map((entry) => [objectKey(entry), entry])),
    unitAnnotations: desired.annotations,
    upcoming: desired.upcoming ?? [],
    sharedCrds: desired.sharedCrds ?? {},
    dropsUnknownFields: desired.dropsUnknownFields === true,
    isUpcomingNamespace: (name) =>
      namespaceNeed(name) in desired.providers || desired.createsNamespaces?.includes(name) === true,
    warn: (warning) => warnings.push(warning),
    mustNotRead: async (live) =>
      desired.isPreview === true && !(await isManaged(cluster, live, desired, { inventory })),
    isAutoscaled: (workload) => desired.autoscaled?.includes(keyOfObject(workload)) === true,
    autoscalersIn(namespace) {
      const listing = autoscalers.get(namespace) ?? listAutoscalers(cluster, namespace);
      autoscalers.set(namespace, listing);
      return listing;
    },
  };
}

export async function listAutoscalers(cluster: Cluster, namespace: string): Promise<KubeObject[]> {
  const keda = (await cluster.discovery.current()).lookupAnyVersion(SCALED_OBJECT);
  const lists = await Promise.all([
    cluster.client.list(AUTOSCALERS, { namespace }),
    // A team may have no right to this kind.
    ...(keda.status === 'served' ? [ownClientOf(cluster).list(keda.resource, { namespace })] : []),
  ]);
  return lists.flatMap(({ items }) => items);
}

/** An annotation of the object, or else of its unit. */
export function settingOf(
  { object }: Manifest,
  annotation: string,
  { unitAnnotations }: ObjectContext,
): string | undefined {
  return object.metadata.annotations?.[annotation] ?? unitAnnotations[annotation];
}
