import { ApiError, type Cluster, isAllowed, type Resource, rulesAllow, targetOf } from '@tenantry/kube';
import {
  describeRef,
  groupKindOf,
  groupOf,
  isCrd,
  type KubeObject,
  listAt,
  type ObjectRef,
  RBAC_GROUP,
  refOf,
  type TypeRef,
} from '@tenantry/model';
import type { Addons } from '../contract/addons.ts';
import type { OperatorHold } from '../contract/removal.ts';
import { resourcesOf } from '../objects/data-loss.ts';
import { REQUESTS_PER_UNIT } from '../plan/plan-unit.ts';
import type { InventoryEntry } from '../records/record.ts';
import { stageOf } from '../unit/stages.ts';
import { accountsOf } from './dependencies.ts';
import { reasonToKeep } from './rules.ts';
import pLimit from 'p-limit';

const WORKLOADS = ['Deployment.apps', 'StatefulSet.apps', 'DaemonSet.apps', 'DeploymentConfig.apps.openshift.io'];
const WRITES = ['update', 'patch'];

/** A custom resource, or a CRD, which takes all its resources with it. */
export interface LeavingResource {
  unit: string;
  isOfChart: boolean;
  entry: InventoryEntry;
}

interface Awaited {
  entry: ObjectRef;
  resource: Resource;
  hold: OperatorHold;
}

/** A custom resource, other than those that install or run an operator. */
export function isOperand(type: TypeRef, { operators }: Addons): boolean {
  return stageOf(type) === 'custom' && groupOf(type.apiVersion) !== operators.group && !isWorkload(type);
}

/** The custom resources that are on their way out and have a finalizer, and who would have to run it. */
export class Finalizations {
  #awaited?: Promise<Awaited[]>;

  constructor(
    private readonly cluster: Cluster,
    private readonly leaving: readonly LeavingResource[],
    private readonly addons: Addons,
  ) {}

  /** Undefined unless what a unit drops may be the operator of one of them. */
  async holdOn(
    inventory: readonly InventoryEntry[],
    dropped: readonly InventoryEntry[],
  ): Promise<OperatorHold | undefined> {
    const parts = dropped.filter(
      (entry) => isWorkload(entry) || this.addons.operators.isSubscription(entry) || isCrd(entry) || isAccess(entry),
    );
    if (parts.length === 0) return undefined;
    const awaited = await (this.#awaited ??= this.#findAwaited());
    if (awaited.length === 0) return undefined;

    // What is shipped with a CRD is taken for its operator.
    const shipped = new Set(inventory.filter(isCrd).map(({ name }) => name));
    const own = parts.some((entry) => !isAccess(entry)) && awaited.find(({ resource }) => shipped.has(crdOf(resource)));
    if (own) return own.hold;
    for (const part of parts.filter((entry) => !isCrd(entry))) {
      const live = await this.#read(part);
      if (!live) continue;
      for (const sample of samplesFor(live, awaited)) if (await this.#operates(live, sample)) return sample.hold;
    }
    return undefined;
  }

  async #findAwaited(): Promise<Awaited[]> {
    const apis = await this.cluster.discovery.current();
    const resources = this.leaving.filter(({ entry }) => !isCrd(entry));
    const found = await pLimit(REQUESTS_PER_UNIT).map(resources, async ({ unit, entry }): Promise<Awaited[]> => {
      const lookup = apis.lookupAnyVersion(entry);
      if (lookup.status !== 'served') return [];
      const { resource } = lookup;
      function awaited(what: string, underWay = false): Awaited[] {
        return [{ entry, resource, hold: { unit, underWay, reason: `${describeRef(entry)} of ${unit} ${what}` } }];
      }
      try {
        const live = await this.cluster.client.get(targetOf(resource, entry), { metadataOnly: true });
        const { finalizers = [], deletionTimestamp, uid } = live?.metadata ?? {};
        if (!live || finalizers.length === 0 || uid !== (entry.uid ?? uid) || reasonToKeep(live, false)) return [];
        return awaited(`must go first, and has the finalizer ${finalizers.join(', ')}`, Boolean(deletionTimestamp));
      } catch (error) {
        if (!(error instanceof ApiError)) throw error;
        return awaited('must go first, and cannot be read');
      }
    });
    return [...found.flat(), ...(await this.#findInCrds())];
  }

  /** Resources of the leaving CRDs, whoever made them. */
  async #findInCrds(): Promise<Awaited[]> {
    const apis = await this.cluster.discovery.current();
    const recorded = new Set(this.leaving.map(({ entry }) => entry.uid));
    const found: Awaited[] = [];
    const crds: string[] = [];
    for (const { unit, entry, isOfChart } of this.leaving.filter((each) => isCrd(each.entry))) {
      const crd = await this.#read(entry);
      if (!crd || crd.metadata.uid !== entry.uid || reasonToKeep(crd, isOfChart)) continue;
      const resources = (await resourcesOf(this.cluster.client, crd)) ?? [];
      const live = resources.find(({ metadata }) => metadata.finalizers?.length && !recorded.has(metadata.uid));
      const lookup = live && apis.lookup(live);
      if (!live || lookup?.status !== 'served') continue;
      const reason = `${describeRef(refOf(live))} must go first, with its CRD, and has the finalizer ${live.metadata.finalizers?.join(', ') ?? ''}`;
      const hold = { unit, reason, crds, underWay: Boolean(crd.metadata.deletionTimestamp) };
      crds.push(entry.name);
      found.push({ entry: refOf(live), resource: lookup.resource, hold });
    }
    return found;
  }

  async #operates(live: KubeObject, { resource, entry }: Awaited): Promise<boolean> {
    const { operators } = this.addons;
    if (operators.isSubscription(live))
      return (await operators.ownedCrds(live, (ref) => this.#read(ref))).includes(crdOf(resource));
    if (rulesAllow(listAt(live, 'rules'), resource, WRITES)) return true;
    // Whoever removes a finalizer must be allowed to write its object.
    const attributes = { group: groupOf(resource.apiVersion), resource: resource.plural, namespace: entry.namespace };
    for (const user of accountsOf(live)) {
      for (const verb of WRITES) if (await isAllowed(this.cluster.client, { ...attributes, verb }, user)) return true;
    }
    return false;
  }

  async #read(ref: ObjectRef): Promise<KubeObject | undefined> {
    const lookup = (await this.cluster.discovery.current()).lookupAnyVersion(ref);
    return lookup.status === 'served' ? this.cluster.client.get(targetOf(lookup.resource, ref)) : undefined;
  }
}

/** Of each kind, one in the object's own namespace and one elsewhere. */
function samplesFor({ metadata }: KubeObject, awaited: readonly Awaited[]): Awaited[] {
  const keyOf = ({ resource, entry }: Awaited): string =>
    `${crdOf(resource)} ${entry.namespace === metadata.namespace}`;
  return [...new Map(awaited.map((each) => [keyOf(each), each])).values()];
}

export function isWorkload(type: TypeRef): boolean {
  return WORKLOADS.includes(groupKindOf(type));
}

function isAccess(type: TypeRef): boolean {
  return groupKindOf(type) === 'ServiceAccount' || groupOf(type.apiVersion) === RBAC_GROUP;
}

function crdOf({ plural, apiVersion }: Resource): string {
  return `${plural}.${groupOf(apiVersion)}`;
}
