/** Annotations that users write. */
export const Annotation = {
  /** Unit ids, separated by commas or white space. */
  dependsOn: 'tenantry.dev/depends-on',
  /** `disabled` */
  prune: 'tenantry.dev/prune',
  /** Field paths, read by `parseFieldPaths`. */
  ignoreFields: 'tenantry.dev/ignore-fields',
  /** `true` */
  replace: 'tenantry.dev/replace',
  /** `true` */
  adopt: 'tenantry.dev/adopt',
  /** `true` */
  suspend: 'tenantry.dev/suspend',
  /** `true`, on a Job */
  runOnce: 'tenantry.dev/run-once',
  /** `true`, on a Secret whose values git cannot bring back */
  generated: 'tenantry.dev/generated',
  /** `true`, on an Ingress or a route whose hosts teams may use too */
  shareHosts: 'tenantry.dev/share-hosts',
  /** On a workload: `Secret/NAME` or `ConfigMap/NAME`, separated by commas. */
  restartOn: 'tenantry.dev/restart-on',
  /** `disabled`, on an object of a Release that has `substitute: true` */
  substitute: 'tenantry.dev/substitute',
} as const;

/** Tenantry puts these two on every object that it applies. */
export const INSTANCE_LABEL = 'tenantry.dev/instance';
export const UNIT_ANNOTATION = 'tenantry.dev/unit';

/** On what a team applies. The platform sets it to give a team an object, or the use of a service account. */
export const TEAM_LABEL = 'tenantry.dev/team';

/** kubectl's copy of the whole object, a Secret's values included. */
export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** The commit trailer that confirms a mass removal. */
export const PRUNE_TRAILER = { key: 'Tenantry-Prune', value: 'confirm', line: 'Tenantry-Prune: confirm' } as const;

export const SYSTEM_NAMESPACE = 'tenantry-system';

/** Namespaces that the cluster or Tenantry needs. They are never deleted. */
export function isSystemNamespace(name: string): boolean {
  return ['default', 'kube-system', 'kube-public', 'kube-node-lease', 'openshift', SYSTEM_NAMESPACE].includes(name);
}
