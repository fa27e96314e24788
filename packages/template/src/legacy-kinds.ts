/** Kinds that OpenShift 3 served as `v1`, by the group that has them now. */
const KINDS_BY_GROUP = {
  apps: ['DeploymentConfig'],
  authorization: ['Role', 'RoleBinding', 'ClusterRole', 'ClusterRoleBinding', 'RoleBindingRestriction'],
  build: ['Build', 'BuildConfig'],
  image: ['Image', 'ImageStream', 'ImageStreamTag', 'ImageStreamImport', 'ImageStreamMapping'],
  network: ['EgressNetworkPolicy', 'ClusterNetwork', 'HostSubnet', 'NetNamespace'],
  oauth: ['OAuthClient'],
  project: ['Project', 'ProjectRequest'],
  quota: ['ClusterResourceQuota'],
  route: ['Route'],
  security: ['SecurityContextConstraints'],
  template: ['Template'],
  user: ['User', 'Group', 'Identity', 'UserIdentityMapping'],
};

export function currentApiVersion(apiVersion: string, kind: string): string {
  const [group] = Object.entries(KINDS_BY_GROUP).find(([, kinds]) => kinds.includes(kind)) ?? [];
  return apiVersion === 'v1' && group ? `${group}.openshift.io/v1` : apiVersion;
}
