import { groupKindOf, groupOf, type KubeObject, listAt, RBAC_GROUP, type TypeRef } from '@tenantry/model';
import { claimHealth } from './claims.ts';
import { conventionalHealth } from './conventions.ts';
import { apiServiceHealth, crdHealth, serviceHealth } from './infrastructure.ts';
import { type Health, type HealthRule, healthy, progressing } from './rule.ts';
import {
  daemonSetHealth,
  deploymentHealth,
  jobHealth,
  onceObserved,
  podHealth,
  replicaSetHealth,
  statefulSetHealth,
} from './workloads.ts';

const RULES: ReadonlyMap<string, HealthRule> = new Map([
  ['APIService.apiregistration.k8s.io', apiServiceHealth],
  ['CustomResourceDefinition.apiextensions.k8s.io', crdHealth],
  ['DaemonSet.apps', onceObserved(daemonSetHealth)],
  ['Deployment.apps', onceObserved(deploymentHealth)],
  ['Job.batch', jobHealth],
  ['PersistentVolumeClaim', claimHealth],
  ['Pod', podHealth],
  ['ReplicaSet.apps', onceObserved(replicaSetHealth)],
  ['ReplicationController', onceObserved(replicaSetHealth)],
  ['Service', serviceHealth],
  ['StatefulSet.apps', onceObserved(statefulSetHealth)],
]);

/** A kind of these groups that has no rule is healthy by existing. */
const BUILT_IN_GROUPS: ReadonlySet<string> = new Set([
  '',
  'admissionregistration.k8s.io',
  'apps',
  'autoscaling',
  'batch',
  'certificates.k8s.io',
  'coordination.k8s.io',
  'discovery.k8s.io',
  'events.k8s.io',
  'flowcontrol.apiserver.k8s.io',
  'networking.k8s.io',
  'node.k8s.io',
  'policy',
  RBAC_GROUP,
  'resource.k8s.io',
  'scheduling.k8s.io',
  'storage.k8s.io',
]);

export function healthOf(object: KubeObject, rule = ruleFor(object)): Health {
  if (object.metadata.deletionTimestamp) return deletionHealth(object);
  return rule?.(object) ?? healthy();
}

/** False when there is nothing to wait for, so the object need not be read again. */
export function hasHealth(type: TypeRef): boolean {
  return ruleFor(type) !== undefined;
}

export function isBuiltInGroup(group: string): boolean {
  return BUILT_IN_GROUPS.has(group);
}

function ruleFor(type: TypeRef): HealthRule | undefined {
  return RULES.get(groupKindOf(type)) ?? (isBuiltInGroup(groupOf(type.apiVersion)) ? undefined : conventionalHealth);
}

function deletionHealth(object: KubeObject): Health {
  const finalizers = listAt(object, 'metadata', 'finalizers').filter((name) => typeof name === 'string');
  return progressing(`it is being deleted${finalizers.length > 0 ? `, and waits for ${finalizers.join(', ')}` : ''}`);
}
