import type { HelmRelease, Json, Manifest, ObjectRef, TypeRef } from '@tenantry/model';

/** What differs between kinds of unit. It comes with each task, as the engine knows no kind. */
export interface UnitTraits {
  /** It takes no namespace that was not made for it, nor one from another unit of its kind. */
  exclusiveNamespaces?: boolean;
  /** Replicas that clash with an autoscaler in a unit of its kind were reported when git was read. */
  replicasChecked?: boolean;
  /** The Helm release that the tenant operator would have installed in its place. */
  operatorRelease?: { name: string; namespace: string };
  /** Field managers, beyond the usual deployers, whose fields become ours when an object is adopted. */
  formerManagers?: readonly string[];
  /** When it is removed, access is revoked at once and everything else waits for the grace period. */
  retiresWhole?: boolean;
}

export type Membership = Pick<HelmRelease, 'name' | 'namespace' | 'outside'>;

export interface Owner {
  instance: string;
  unit: string;
  /** The team whose rights the unit has. */
  team?: string;
  /** The release that a chart's objects belong to. */
  helm?: Membership;
}

/** An owner that may take over objects which exist. */
export interface Claimant extends Owner {
  traits: UnitTraits;
}

/** A Subscription of the commit. */
export interface WantedSubscription {
  unit: string;
  namespace: string;
  name: string;
  /** The one version that it may install, or empty. Absent when its chart was not rendered, because the cluster has it as git does. */
  pin?: string;
}

/** What a takeover must know before it goes on, and only the whole commit can tell. */
export interface ApprovalRequest {
  /** The objects of the release that the unit does not have. */
  dropped: ObjectRef[];
  /** The tenant operator would act on these objects. */
  concernsOperator: boolean;
}

export interface TakeoverApproval {
  /** What shows that the tenant operator still runs. */
  operator?: string;
  /** Of `dropped`, what other units want, by `objectKey`. */
  claimed: readonly string[];
  /** Someone has agreed that the rest be deleted. */
  confirmed: boolean;
}

/** A part of the same change that the cluster does not have yet. A `repair` changes what serves a webhook or an API. */
export interface Upcoming {
  ref: ObjectRef;
  unit: string;
  action: 'write' | 'delete' | 'repair';
}

export interface DesiredUnit extends Claimant {
  /** Of all its inputs. */
  digest: string;
  helm?: HelmRelease;
  /** With their namespaces settled. */
  manifests: readonly Manifest[];
  /** Its hooks, apart from those that Helm finds in a chart. */
  hooks?: readonly Manifest[];
  annotations: Readonly<Record<string, string>>;
  /** The other units of this commit that make the namespaces and kinds used here, by `namespaceNeed` and `kindNeed`. */
  providers: Readonly<Record<string, string>>;
  /** The namespaces used here that it creates if they are missing, and does not own. */
  createsNamespaces?: readonly string[];
  /** Those of its own that a list has shown not to exist. They need no read and no dry-run. */
  absentNamespaces?: readonly string[];
  /** The deletions of this commit, and other units' writes, that may decide whether the server takes its objects. */
  upcoming?: readonly Upcoming[];
  /** By `objectKey`, the other units that define each of its CRDs too. */
  sharedCrds?: Readonly<Record<string, readonly string[]>>;
  /** It is a chart or Template, whose unknown fields Helm and `oc` leave out. */
  dropsUnknownFields?: boolean;
  /** It was a team's, and has been moved out of the team's directory. */
  leavesTeam?: boolean;
  /** In a preview: the team's RBAC rules, if the change may bring new ones. */
  upcomingRules?: readonly Json[];
  /** The answer to a takeover's approval request. */
  approval?: TakeoverApproval;
  /** All of this commit, whichever unit has them. */
  subscriptions?: readonly WantedSubscription[];
  /** By `objectKey`, its workloads that an autoscaler of this commit targets, whichever unit has that. */
  autoscaled?: readonly string[];
  /** It comes from a pull request, which must learn no value of what git does not have yet. */
  isPreview?: boolean;
}

/** What a unit gives, as far as it is known. */
export type Rendered = Partial<Pick<DesiredUnit, 'helm' | 'hooks' | 'manifests' | 'annotations'>>;

export function namespaceNeed(name: string): string {
  return `namespace ${name}`;
}

export function kindNeed({ apiVersion, kind }: TypeRef): string {
  return `kind ${kind} in ${apiVersion}`;
}
