import { didYouMean } from './diagnostic.ts';
import { groupOf, type TypeRef } from './object.ts';

type KindsByGroup = Readonly<Record<string, readonly string[]>>;

const CLUSTER_SCOPED: KindsByGroup = {
  '': ['Namespace', 'Node', 'PersistentVolume', 'ComponentStatus'],
  'admissionregistration.k8s.io': [
    'MutatingAdmissionPolicy',
    'MutatingAdmissionPolicyBinding',
    'MutatingWebhookConfiguration',
    'ValidatingAdmissionPolicy',
    'ValidatingAdmissionPolicyBinding',
    'ValidatingWebhookConfiguration',
  ],
  'apiextensions.k8s.io': ['CustomResourceDefinition'],
  'apiregistration.k8s.io': ['APIService'],
  'certificates.k8s.io': ['CertificateSigningRequest', 'ClusterTrustBundle'],
  'flowcontrol.apiserver.k8s.io': ['FlowSchema', 'PriorityLevelConfiguration'],
  'gateway.networking.k8s.io': ['GatewayClass'],
  'networking.k8s.io': ['IngressClass', 'IPAddress', 'ServiceCIDR'],
  'node.k8s.io': ['RuntimeClass'],
  policy: ['PodSecurityPolicy'],
  'rbac.authorization.k8s.io': ['ClusterRole', 'ClusterRoleBinding'],
  'resource.k8s.io': ['DeviceClass', 'ResourceSlice'],
  'scheduling.k8s.io': ['PriorityClass'],
  'snapshot.storage.k8s.io': ['VolumeSnapshotClass', 'VolumeSnapshotContent'],
  'storage.k8s.io': ['CSIDriver', 'CSINode', 'StorageClass', 'VolumeAttachment', 'VolumeAttributesClass'],
  'authorization.openshift.io': ['ClusterRole', 'ClusterRoleBinding'],
  'config.openshift.io': [
    'APIServer',
    'Authentication',
    'ClusterOperator',
    'ClusterVersion',
    'Console',
    'DNS',
    'FeatureGate',
    'Image',
    'Infrastructure',
    'Ingress',
    'Network',
    'OAuth',
    'OperatorHub',
    'Project',
    'Proxy',
    'Scheduler',
  ],
  'console.openshift.io': ['ConsoleCLIDownload', 'ConsoleLink', 'ConsoleNotification', 'ConsolePlugin'],
  'image.openshift.io': ['Image'],
  'machineconfiguration.openshift.io': [
    'ContainerRuntimeConfig',
    'KubeletConfig',
    'MachineConfig',
    'MachineConfigPool',
  ],
  'oauth.openshift.io': ['OAuthClient'],
  'operators.coreos.com': ['OLMConfig', 'Operator'],
  'project.openshift.io': ['Project', 'ProjectRequest'],
  'quota.openshift.io': ['ClusterResourceQuota'],
  'security.openshift.io': ['SecurityContextConstraints'],
  'user.openshift.io': ['Group', 'Identity', 'User'],
  'miscscripts.pnnl.gov': ['TenantNamespace', 'TenantNamespaceFlavor'],
};

const NAMESPACED: KindsByGroup = {
  '': [
    'ConfigMap',
    'Endpoints',
    'Event',
    'LimitRange',
    'PersistentVolumeClaim',
    'Pod',
    'PodTemplate',
    'ReplicationController',
    'ResourceQuota',
    'Secret',
    'Service',
    'ServiceAccount',
  ],
  apps: ['ControllerRevision', 'DaemonSet', 'Deployment', 'ReplicaSet', 'StatefulSet'],
  autoscaling: ['HorizontalPodAutoscaler'],
  batch: ['CronJob', 'Job'],
  'coordination.k8s.io': ['Lease'],
  'discovery.k8s.io': ['EndpointSlice'],
  'events.k8s.io': ['Event'],
  'gateway.networking.k8s.io': ['Gateway', 'GRPCRoute', 'HTTPRoute', 'ReferenceGrant'],
  'networking.k8s.io': ['Ingress', 'NetworkPolicy'],
  policy: ['PodDisruptionBudget'],
  'rbac.authorization.k8s.io': ['Role', 'RoleBinding'],
  'resource.k8s.io': ['ResourceClaim', 'ResourceClaimTemplate'],
  'snapshot.storage.k8s.io': ['VolumeSnapshot'],
  'storage.k8s.io': ['CSIStorageCapacity'],
  'apps.openshift.io': ['DeploymentConfig'],
  'authorization.openshift.io': ['Role', 'RoleBinding', 'RoleBindingRestriction'],
  'build.openshift.io': ['Build', 'BuildConfig'],
  'image.openshift.io': ['ImageStream', 'ImageStreamTag'],
  'operators.coreos.com': ['CatalogSource', 'ClusterServiceVersion', 'InstallPlan', 'OperatorGroup', 'Subscription'],
  'route.openshift.io': ['Route'],
  'template.openshift.io': ['Template', 'TemplateInstance'],
};

/** For use without a cluster. Undefined unless this is a well-known kind of Kubernetes or OpenShift. */
export function isBuiltinClusterScoped(type: TypeRef): boolean | undefined {
  if (isListed(CLUSTER_SCOPED, type)) return true;
  return isListed(NAMESPACED, type) ? false : undefined;
}

/** Suggests the well-known kind of the same group that this may be a slip for. Empty when there is none. */
export function suggestBuiltinKind(type: TypeRef): string {
  if (isBuiltinClusterScoped(type) !== undefined) return '';
  const group = groupOf(type.apiVersion);
  const known = [CLUSTER_SCOPED, NAMESPACED].flatMap((kinds) => (Object.hasOwn(kinds, group) && kinds[group]) || []);
  return didYouMean(type.kind, known);
}

function isListed(kinds: KindsByGroup, { apiVersion, kind }: TypeRef): boolean {
  const group = groupOf(apiVersion);
  return Object.hasOwn(kinds, group) && kinds[group]?.includes(kind) === true;
}
