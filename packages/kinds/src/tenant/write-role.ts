import type { ClusterView } from '@tenantry/apply';
import { type Cluster, CLUSTER_ROLES, type KubeClient, type Target, targetOf } from '@tenantry/kube';
import {
  digestOf,
  isConfiningResource,
  isJsonObject,
  type Json,
  type KubeObject,
  listAt,
  memoized,
  refOf,
  sameJson,
  TENANT_ROLE,
} from '@tenantry/model';
import { SERVICE_POLICY } from './service-policy.ts';

const READ = ['get', 'list', 'watch'];
/** On the role: the digest of the admission policy that was written with it. */
const POLICY_ANNOTATION = 'tenantry.dev/policy-digest';

/**
 * The role of tenants' admins. RBAC has no exceptions, so it is made from the cluster's `admin`, and follows that as
 * operators add their kinds. All instances share it, and no unit owns it. It is written with its admission policy,
 * and no request is made while it is current, except to `verify` that policy.
 */
export async function writeTenantRole(
  { client, discovery }: Cluster,
  view: ClusterView,
  { verify }: { verify: boolean },
): Promise<void> {
  const apis = await discovery.current();
  // A cluster that is upgraded to 1.30 begins to serve it.
  const policy = SERVICE_POLICY.flatMap((object) => {
    const lookup = apis.lookup(object);
    return lookup.status === 'served' ? { object, target: targetOf(lookup.resource, refOf(object)) } : [];
  });
  const digest = digestOf(policy.map(({ object }) => object));
  const rules = missingRules(view.adminRole.get('admin'), view.tenantRole.get(TENANT_ROLE), digest);
  if (rules || verify) for (const { object, target } of policy) await writeSpec(client, target, object);
  if (!rules) return;
  const { apiVersion, kind } = CLUSTER_ROLES;
  const annotations = { [POLICY_ANNOTATION]: digest };
  const role = { apiVersion, kind, metadata: { name: TENANT_ROLE, annotations }, rules };
  view.tenantRole.observe(await client.apply({ resource: CLUSTER_ROLES, name: TENANT_ROLE }, role));
}

/** The spec is replaced whole: an apply would keep what someone has added, and one such field can switch a policy off. */
async function writeSpec(client: KubeClient, target: Target, object: KubeObject): Promise<void> {
  const live = await client.get(target);
  if (!live) {
    await client.apply(target, object);
    return;
  }
  const patch = [{ op: 'replace', path: '/spec', value: object.spec ?? null }];
  const wanted = await client.patch(target, patch, { type: 'json', dryRun: true });
  if (!sameJson(live.spec, wanted.spec)) await client.patch(target, patch, { type: 'json' });
}

/** The rules to write, unless the role has them. */
const missingRules = memoized(
  (admin: KubeObject | undefined, own: KubeObject | undefined, policy: string): Json[] | undefined => {
    const rules = listAt(admin, 'rules').flatMap(withoutConfiningWrites);
    const hasPolicy = own?.metadata.annotations?.[POLICY_ANNOTATION] === policy;
    return hasPolicy && sameJson(listAt(own, 'rules'), rules) ? undefined : rules;
  },
);

function withoutConfiningWrites(rule: Json): Json[] {
  if (!isJsonObject(rule)) return [];
  const [groups = [], resources = [], verbs = []] = ['apiGroups', 'resources', 'verbs'].map((field) =>
    listAt(rule, field).filter((name) => typeof name === 'string'),
  );
  const reading = READ.filter((verb) => verbs.includes(verb) || verbs.includes('*'));
  return groups.flatMap((group) => {
    const confining = resources.filter((resource) => isConfiningResource(group, resource));
    const parts = [
      { resources: resources.filter((resource) => !confining.includes(resource)), verbs },
      { resources: confining, verbs: reading },
    ];
    return parts
      .filter((part) => part.resources.length > 0 && part.verbs.length > 0)
      .map((part) => ({ ...rule, apiGroups: [group], ...part }));
  });
}
