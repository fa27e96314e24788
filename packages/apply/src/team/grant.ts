import {
  adminNamespaceOf,
  groupKindOf,
  type Json,
  type KubeObject,
  type ObjectRef,
  RBAC_GROUP,
  type ServiceAccountRef,
} from '@tenantry/model';
import { stageOf } from '../unit/stages.ts';

const NAME = 'tenantry-team';
const READ = ['get', 'list', 'watch'];
const WRITE = [...READ, 'create', 'update', 'patch', 'delete'];

/**
 * RoleBindings are left out because RBAC cannot spare one name, so the team could change its own grant. Endpoints
 * are because they can lead a Service into another namespace.
 */
const WRITABLE = {
  '': [
    'configmaps',
    'persistentvolumeclaims',
    'pods',
    'replicationcontrollers',
    'secrets',
    'serviceaccounts',
    'services',
  ],
  apps: ['daemonsets', 'deployments', 'replicasets', 'statefulsets'],
  autoscaling: ['horizontalpodautoscalers'],
  batch: ['cronjobs', 'jobs'],
  policy: ['poddisruptionbudgets'],
  'networking.k8s.io': ['ingresses'],
  'gateway.networking.k8s.io': ['grpcroutes', 'httproutes'],
  'apps.openshift.io': ['deploymentconfigs'],
  'build.openshift.io': ['buildconfigs'],
  'image.openshift.io': ['imagestreams'],
  'route.openshift.io': ['routes', 'routes/custom-host'],
};

/** A Role that names `namespaces` reaches only the one that it lies in. */
const READABLE = {
  '': ['limitranges', 'namespaces', 'resourcequotas'],
  'networking.k8s.io': ['networkpolicies'],
  [RBAC_GROUP]: ['rolebindings', 'roles'],
};

/** It lies outside the team's namespace, so the team can neither change it nor run a pod as it. */
export function teamAccountOf(team: string): ServiceAccountRef {
  return { namespace: adminNamespaceOf(team), name: NAME };
}

export function teamRulesWith(extra: readonly Json[]): Json[] {
  const rulesOf = (groups: Record<string, string[]>, verbs: string[]): Json[] =>
    Object.entries(groups).map(([group, resources]) => ({ apiGroups: [group], resources, verbs }));
  return [...rulesOf(WRITABLE, WRITE), ...rulesOf(READABLE, READ), ...extra];
}

/** The objects that give a team its identity and its rights. They belong to the tenant's unit. */
export function grantOf(team: string, rules: readonly Json[]): KubeObject[] {
  const account = teamAccountOf(team);
  const metadata = { name: NAME, namespace: team };
  return [
    { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { ...account }, automountServiceAccountToken: false },
    { apiVersion: `${RBAC_GROUP}/v1`, kind: 'Role', metadata, rules: [...rules] },
    {
      apiVersion: `${RBAC_GROUP}/v1`,
      kind: 'RoleBinding',
      metadata,
      roleRef: { apiGroup: RBAC_GROUP, kind: 'Role', name: NAME },
      subjects: [{ kind: 'ServiceAccount', ...account }],
    },
  ];
}

export function isOfGrant(ref: ObjectRef): boolean {
  return (
    ref.name === NAME &&
    ['ServiceAccount', `Role.${RBAC_GROUP}`, `RoleBinding.${RBAC_GROUP}`].includes(groupKindOf(ref))
  );
}

/** What a retiring tenant loses at once. */
export function givesAccess(ref: ObjectRef): boolean {
  return stageOf(ref) === 'binding' || isOfGrant(ref);
}
