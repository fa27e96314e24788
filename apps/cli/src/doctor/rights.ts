import { type Cluster, isAllowed } from '@tenantry/kube';
import { SYSTEM_NAMESPACE } from '@tenantry/model';
import { failed, ok, type CheckResult, warning } from './check.ts';
import type { Part, Visit } from './visit.ts';

interface Right {
  verbs: readonly string[];
  /** As kubectl writes it: `plural.group`, and then any `/subresource`. */
  resource: string;
  namespace?: string;
  name?: string;
}

interface Need extends Right {
  parts: readonly Part[];
  /** What goes without it. A right that has none is needed for any sync. */
  only?: string;
}

const READ = ['get', 'list', 'watch'];
const OURS = { namespace: SYSTEM_NAMESPACE };
const TENANTS = 'tenantnamespaces.miscscripts.pnnl.gov';
const WATCHER = { parts: ['watcher'] } as const;
const APPLY = { parts: ['apply'] } as const;
const HEALTH = { parts: ['watcher', 'apply'] } as const;
const RUN = { parts: ['run'] } as const;

const NEEDS: readonly Need[] = [
  { ...WATCHER, ...OURS, resource: 'units.tenantry.dev', verbs: [...READ, 'create', 'update'] },
  { ...WATCHER, ...OURS, resource: 'instances.tenantry.dev', verbs: [...READ, 'create', 'update'] },
  {
    ...WATCHER,
    ...OURS,
    resource: 'leases.coordination.k8s.io',
    verbs: ['get', 'create', 'update', 'patch', 'delete'],
  },
  { ...WATCHER, resource: TENANTS, verbs: [...READ, 'create', 'patch', 'delete'] },
  { ...WATCHER, resource: `${TENANTS}/status`, verbs: ['patch'] },
  { ...WATCHER, resource: 'customresourcedefinitions.apiextensions.k8s.io', verbs: READ },
  { ...WATCHER, resource: 'services', verbs: ['list', 'watch'] },
  { ...WATCHER, ...OURS, resource: 'namespaces', name: SYSTEM_NAMESPACE, verbs: ['get'] },
  { ...WATCHER, resource: '*.*', verbs: READ, only: 'drift and health of any kind' },
  { ...WATCHER, ...OURS, resource: 'events', verbs: ['create', 'patch'], only: 'Events about drift' },
  { ...APPLY, ...OURS, resource: 'units.tenantry.dev', verbs: ['get', 'list', 'create', 'update', 'delete'] },
  { ...APPLY, resource: '*.*', verbs: ['get', 'list', 'create', 'patch', 'delete'], only: 'objects of any kind' },
  { ...APPLY, resource: 'clusterroles.rbac.authorization.k8s.io', verbs: ['bind', 'escalate'], only: 'any role' },
  { ...RUN, ...OURS, resource: 'units.tenantry.dev', verbs: ['get', 'update'] },
  { ...RUN, resource: 'secrets', verbs: ['get'], only: "plays' Secrets" },
  { ...RUN, resource: 'serviceaccounts', verbs: ['impersonate'], only: 'plays with a service account' },
  { parts: ['apply'], resource: 'pods', verbs: ['create'], only: 'the dry-runs of rollouts' },
  { ...HEALTH, resource: 'pods', verbs: ['list'], only: 'the causes of failures' },
  { ...HEALTH, resource: 'replicasets.apps', verbs: ['list'], only: 'the causes of failures' },
  { ...HEALTH, resource: 'events', verbs: ['list'], only: 'the causes of failures' },
  { ...HEALTH, resource: 'pods/log', verbs: ['get'], only: 'the logs of failed Jobs' },
  { parts: ['apply', 'run'], ...OURS, resource: 'instances.tenantry.dev', verbs: ['get'] },
  {
    parts: ['watcher', 'apply'],
    resource: 'serviceaccounts',
    name: 'tenantry-team',
    verbs: ['impersonate'],
    only: 'teams',
  },
];

const MOST_SHOWN = 4;

export async function checkRights(cluster: Cluster, has: Visit['has']): Promise<CheckResult<never>> {
  const needs = NEEDS.filter(({ parts }) => has(...parts));
  const lacked = await lackedAmong(cluster, needs);
  if (lacked.length === 0) return ok('all that this process needs');
  const essential = lacked.filter(({ only }) => only === undefined);
  const shown = [...new Set((essential.length > 0 ? essential : lacked).map(describe))];
  const more = shown.length > MOST_SHOWN ? `; and ${shown.length - MOST_SHOWN} more` : '';
  const message = `may not ${shown.slice(0, MOST_SHOWN).join('; ')}${more}`;
  const fix = "bind this user to the roles in Tenantry's manifests/rbac, or to cluster-admin";
  return essential.length > 0 ? failed(message, fix) : warning(message, `if the repository needs that, ${fix}`);
}

/** Those that are not held in full, each with only the verbs that are missing. */
export async function lackedAmong<Wanted extends Right>(
  cluster: Cluster,
  rights: readonly Wanted[],
): Promise<Wanted[]> {
  const lacked = await Promise.all(
    rights.map(async (right) => {
      const answers = await Promise.all(right.verbs.map((verb) => holds(cluster, right, verb)));
      return { ...right, verbs: right.verbs.filter((_verb, index) => !answers[index]) };
    }),
  );
  return lacked.filter(({ verbs }) => verbs.length > 0);
}

function holds({ client }: Cluster, { resource: path, namespace, name }: Right, verb: string): Promise<boolean> {
  const [, resource, group = '', subresource] = /^([^./]+)(?:\.([^/]+))?(?:\/(.+))?$/.exec(path) ?? [];
  return isAllowed(client, { verb, group, resource, subresource, namespace, name });
}

function describe({ verbs, resource, namespace, only }: Need): string {
  const place = namespace ? ` in ${namespace}` : '';
  return `${verbs.join(', ')} ${resource === '*.*' ? 'every resource' : resource}${place}${only ? ` (for ${only})` : ''}`;
}
