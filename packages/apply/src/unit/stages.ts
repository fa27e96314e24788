import {
  Annotation,
  groupKindOf,
  groupOf,
  isCrd,
  isNamespace,
  type KubeObject,
  RBAC_GROUP,
  type TypeRef,
} from '@tenantry/model';

const OPENSHIFT_RBAC = 'authorization.openshift.io';
const ADMISSION = 'admissionregistration.k8s.io';

const POLICIES = ['ResourceQuota', 'LimitRange', 'NetworkPolicy.networking.k8s.io'];
const BINDINGS = [
  `RoleBinding.${RBAC_GROUP}`,
  `ClusterRoleBinding.${RBAC_GROUP}`,
  `RoleBinding.${OPENSHIFT_RBAC}`,
  `ClusterRoleBinding.${OPENSHIFT_RBAC}`,
];
const PREREQUISITES = [
  'ServiceAccount',
  'Secret',
  'ConfigMap',
  'PersistentVolume',
  `Role.${RBAC_GROUP}`,
  `ClusterRole.${RBAC_GROUP}`,
  'PriorityClass.scheduling.k8s.io',
  'StorageClass.storage.k8s.io',
  'RuntimeClass.node.k8s.io',
  'IngressClass.networking.k8s.io',
];

/**
 * These go first in their stage. A token Secret is deleted unless its account exists, a pod gets variables only for the
 * Services that exist when it starts, and it should not wait for its claim or run without its disruption budget.
 */
const LEADING = ['ServiceAccount', 'Service', 'PersistentVolumeClaim', 'PodDisruptionBudget.policy'];

/**
 * The order of applying. Limits and isolation come before anyone is let in, and what intercepts requests comes last,
 * after the workload that serves it.
 */
const STAGES = ['foundation', 'policy', 'prerequisite', 'binding', 'workload', 'custom', 'interceptor'] as const;
export type Stage = (typeof STAGES)[number];

export function stageOf(type: TypeRef): Stage {
  const kind = groupKindOf(type);
  const group = groupOf(type.apiVersion);
  if (isNamespace(type) || isCrd(type)) return 'foundation';
  if (POLICIES.includes(kind)) return 'policy';
  if (PREREQUISITES.includes(kind)) return 'prerequisite';
  if (BINDINGS.includes(kind)) return 'binding';
  if (group === ADMISSION || group === 'apiregistration.k8s.io') return 'interceptor';
  return group.includes('.') && group !== 'networking.k8s.io' ? 'custom' : 'workload';
}

/** Objects of one number are written at once. Generated values are safely stored before anything that may repeat them. */
export function writeOrderOf(object: KubeObject): number {
  const isGenerated = object.metadata.annotations?.[Annotation.generated] === 'true';
  const place = LEADING.includes(groupKindOf(object)) ? 0 : isGenerated ? 1 : 2;
  return 3 * STAGES.indexOf(stageOf(object)) + place;
}
