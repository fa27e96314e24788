import assert from 'node:assert';
import type { SandboxCluster } from '@tenantry/sandbox';
import { type Objects, objectsOf, TENANT_PREFIX, tenantsOf } from '../model.ts';
import { wantedUnits, type World } from '../world.ts';

interface Listed {
  metadata: { name: string; namespace?: string; uid: string; deletionTimestamp?: string };
  data?: { value?: string };
  spec?: { hard?: { pods?: string } };
}

const KINDS = {
  Namespace: '/api/v1/namespaces',
  ConfigMap: '/api/v1/configmaps',
  ResourceQuota: '/api/v1/resourcequotas',
  LimitRange: '/api/v1/limitranges',
  ServiceAccount: '/api/v1/serviceaccounts',
  NetworkPolicy: '/apis/networking.k8s.io/v1/networkpolicies',
  Role: '/apis/rbac.authorization.k8s.io/v1/roles',
  RoleBinding: '/apis/rbac.authorization.k8s.io/v1/rolebindings',
};
const MADE_BY_KUBERNETES = /^(ConfigMap\/.*\/kube-root-ca\.crt|ServiceAccount\/.*\/default)$/;

/** The cluster has what the tip says and nothing else. Objects are found by their place, not by Tenantry's marks. */
export async function checkObjects(world: World): Promise<void> {
  const { cluster, history } = world;
  const found: Objects = {};
  for (const [key, { metadata, data, spec }] of await listObjects(cluster))
    found[key] = metadata.deletionTimestamp ? 'being deleted' : (data?.value ?? spec?.hard?.pods ?? '');
  const wanted = objectsOf(wantedUnits(world));
  const wrong = Object.keys(wanted).filter((key) => found[key] !== wanted[key]);
  const differences = wrong.map((key) => `${key} is ${found[key] ?? 'missing'}, not ${JSON.stringify(wanted[key])}`);
  assert(wrong.length === 0, `the cluster differs from the tip: ${differences.join('; ')}`);
  const orphans = Object.keys(found).filter((key) => !(key in wanted));
  assert(orphans.length === 0, `orphans are left: ${orphans.join(', ')}`);

  const mirrors = await list(cluster, '/apis/miscscripts.pnnl.gov/v1beta1/tenantnamespaces');
  assert.deepEqual(
    mirrors.map(({ metadata }) => metadata.name).sort(),
    Object.keys(tenantsOf(history.platform)).sort(),
  );
  const records = await list(cluster, '/apis/tenantry.dev/v1alpha1/units');
  assert.equal(records.length, Object.keys(wantedUnits(world)).length, 'there is not one record for each unit');
}

/** Shows that nothing was deleted unless a commit since the last check had stopped wanting it. */
export class Survivors {
  #uids = new Map<string, string>();
  #writesSeen = 0;

  constructor(private readonly world: World) {}

  async check(): Promise<void> {
    const { cluster, history } = this.world;
    const uids = new Map(Array.from(await listObjects(cluster), ([key, { metadata }]) => [key, metadata.uid]));
    const writes = await cluster.writes();
    // The audit log speaks for the objects that are too young to have a known UID.
    const deleted = writes.slice(this.#writesSeen).flatMap(({ verb, uri }) => (verb === 'delete' ? keyAt(uri) : []));
    const lost = Object.keys(objectsOf(wantedUnits(this.world))).filter((key) => {
      const replaced = this.#uids.has(key) && this.#uids.get(key) !== uids.get(key);
      return !history.dropped.has(key) && (replaced || deleted.includes(key));
    });
    assert(lost.length === 0, `wanted objects were deleted: ${lost.join(', ')}`);
    [this.#uids, this.#writesSeen] = [uids, writes.length];
    history.dropped.clear();
  }
}

async function listObjects(cluster: SandboxCluster): Promise<Map<string, Listed>> {
  const objects = new Map<string, Listed>();
  for (const [kind, path] of Object.entries(KINDS)) {
    for (const object of await list(cluster, path)) {
      const { name, namespace } = object.metadata;
      const key = `${kind}/${namespace ?? ''}/${name}`;
      const isOurPlace = namespace === 'default' || (namespace ?? name).startsWith(TENANT_PREFIX);
      if (isOurPlace && !MADE_BY_KUBERNETES.test(key)) objects.set(key, object);
    }
  }
  return objects;
}

export async function list(cluster: SandboxCluster, path: string): Promise<Listed[]> {
  return ((await cluster.get(path)) as { items: Listed[] } | undefined)?.items ?? [];
}

function keyAt(uri: string): string[] {
  const [, namespace = '', plural, name = ''] = /(?:\/namespaces\/([^/]+))?\/(\w+)\/([^/?]+)(?:\?|$)/.exec(uri) ?? [];
  const kinds = Object.entries(KINDS).filter(([, path]) => path.endsWith(`/${plural ?? ''}`));
  return kinds.map(([kind]) => `${kind}/${namespace}/${name}`);
}
