import { describeRef, groupOf, isBuiltinClusterScoped, type KubeObject, objectKey, refOf } from '@tenantry/model';
import { roleOf } from '../kinds.ts';
import type { Reserved } from './reserved.ts';

const LIMITS = ['ResourceQuota', 'LimitRange'];

/** Kinds that open or close a namespace to the network or to users, by API group. */
const ISOLATION = new Map([
  ['networking.k8s.io', /^NetworkPolicy$/],
  ['extensions', /^NetworkPolicy$/],
  ['policy.networking.k8s.io', /Policy$/],
  ['cilium.io', /Policy$/],
  ['projectcalico.org', /Policy$|NetworkSet$/],
  ['crd.projectcalico.org', /Policy$|NetworkSet$/],
  ['crd.antrea.io', /Policy$/],
  ['k8s.cni.cncf.io', /^(?:MultiNetworkPolicy|NetworkAttachmentDefinition)$/],
  ['k8s.ovn.org', /^(?:EgressFirewall|UserDefinedNetwork)$/],
  ['network.openshift.io', /^EgressNetworkPolicy$/],
  ['networking.gke.io', /NetworkPolicy$/],
  ['networking.k8s.aws', /Policy(?:Endpoint)?$/],
  ['vpcresources.k8s.aws', /^SecurityGroupPolicy$/],
  ['security.istio.io', /^(?:AuthorizationPolicy|PeerAuthentication)$/],
  ['policy.linkerd.io', /Authorization(?:Policy)?$|^Server$/],
  ['authorization.openshift.io', /^RoleBindingRestriction$/],
  ['kyverno.io', /^PolicyException$/],
]);

export interface TeamFault {
  field: readonly string[];
  message: string;
}

export interface Confinement {
  team: string;
  reserved: Reserved;
  /** For a kind that only the cluster or a CRD can place. */
  clusterScoped?: boolean;
}

/** Why a team cannot have this object. One with no namespace is taken to be in the team's. */
export function teamFault(
  object: KubeObject,
  { team, reserved, clusterScoped = false }: Confinement,
): TeamFault | undefined {
  const { kind, metadata } = object;
  const group = groupOf(object.apiVersion);
  const name = `${kind} ${metadata.name}`;
  const refuse = (cause: string): TeamFault => ({
    field: ['kind'],
    message: `${name} ${cause}, so a team's directory cannot hold it; ask the platform's owners to add it`,
  });
  const role = roleOf(object);
  if (role === 'tenant' || role === 'flavor') return refuse(`defines a ${role}`);
  if (group === 'tenantry.dev' && typeof role !== 'string') return refuse("is of Tenantry's own API");
  if (clusterScoped || isBuiltinClusterScoped(object)) return refuse('is cluster-scoped');
  if (group === '' && LIMITS.includes(kind)) return refuse("sets the tenant's limits");
  if (ISOLATION.get(group)?.test(kind)) return refuse("changes the tenant's isolation");
  // The operator's installer is cluster-admin, whoever asks.
  if (group === 'operators.coreos.com') return refuse('installs or grants rights to an operator');
  if (!metadata.namespace || metadata.namespace === team) {
    const reader = reserved.get(objectKey({ ...refOf(object), namespace: team }));
    return reader === undefined ? undefined : refuse(`is read by the platform's ${reader}`);
  }
  const message = `${describeRef(refOf(object))} is outside the namespace "${team}", to which this directory is confined; remove metadata.namespace`;
  return { field: ['metadata', 'namespace'], message };
}
