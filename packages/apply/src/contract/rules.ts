import type { ApiIndex, Cluster, KubeClient, Lookup } from '@tenantry/kube';
import type { Diagnostic, FieldPath, KubeObject, Manifest, ObjectRef, TypeRef } from '@tenantry/model';
import type { Health, HealthRule } from '../health/rule.ts';
import type { InventoryEntry } from '../records/record.ts';
import type { Fence } from '../records/task.ts';
import type { Claimant, DesiredUnit, Owner, WantedSubscription } from '../unit/desired-unit.ts';
import type { PlanContext } from './object-plan.ts';

/** What some kinds of object need beyond a plain apply. */
export interface ObjectRule {
  appliesTo(type: TypeRef): boolean;
  /** What can be said of it with no cluster. Only the first rule that has one is asked. */
  check?(manifest: Manifest): Diagnostic[];
  /** Fills in fields from the commit's Services in its namespace. */
  complete?(manifest: Manifest, serviceNamed: (name: string) => KubeObject | undefined): Manifest;
  /** Fills in from the cluster what the commit could not. Gives `manifest` itself if there is nothing. */
  resolve?(manifest: Manifest, context: PlanContext): Promise<Manifest>;
  /** What its inventory entry keeps of the fields that were filled in. */
  follows?(manifest: Manifest): InventoryEntry['follows'];
  /** Whether what the entry follows has changed in the cluster. */
  hasMoved?(client: KubeClient, entry: InventoryEntry): Promise<boolean>;
  /** The fields in which the cluster wins over git, and the body to send if that must differ too. */
  keepLive?(
    objects: { manifest: Manifest; body: KubeObject; live: KubeObject },
    context: PlanContext,
  ): { paths: FieldPath[]; body?: KubeObject };
  /** What to do about it in a cluster that does not serve its kind. */
  whenUnserved?(type: TypeRef): string;
  health?: HealthRule;
  /** Whether an object with no status is waited for until it has one, or not at all. Unset, it is for a short time. */
  awaitsStatus?: boolean;
}

/** Why an object is someone else's. */
export interface Claim {
  /** In words that follow the object's name, with what to do. */
  cause: string;
  /** Its owner is seen to be at work, so `adopt` does not help, and a later try may find it stopped. */
  isActive: boolean;
}

/** Recognises what another tool holds, and what one made for this very unit, which is adopted without `adopt`. */
export interface OwnershipRule {
  claimOn?(cluster: Cluster, live: KubeObject): Promise<Claim | undefined>;
  /** The object without the marks of an owner that the addon takes over from. */
  unmarked?(live: KubeObject): KubeObject;
  madeNamespace?(client: KubeClient, live: KubeObject, owner: Claimant): Promise<boolean>;
  /** For a Secret or ConfigMap. */
  wroteData?(client: KubeClient, live: KubeObject, owner: Owner): Promise<boolean>;
}

export interface OperatorContext {
  /** All of the commit. */
  subscriptions?: readonly WantedSubscription[];
  /** Without it, nothing is approved. */
  fence?: Fence;
}

/** What an object waits for. Undefined if it need not. */
export type AwaitedFor = (ref: ObjectRef, lookup: Lookup) => string | undefined;

/** Installs operators from subscriptions, and so brings kinds that the commit does not define. */
export interface OperatorManager {
  /** Its own API group. Resources in it are no operator's operands. */
  group: string;
  isSubscription(type: TypeRef): boolean;
  pinOf(subscription: KubeObject): string;
  health(
    cluster: Cluster,
    subscription: { namespace: string; name: string },
    context: OperatorContext & { isApplied?: boolean },
  ): Promise<Health>;
  /** The names of the CRDs that the subscription's operator owns. */
  ownedCrds(subscription: KubeObject, read: (ref: ObjectRef) => Promise<KubeObject | undefined>): Promise<string[]>;
  awaitedFor(cluster: Cluster, desired: DesiredUnit, apis: ApiIndex): Promise<AwaitedFor>;
}
