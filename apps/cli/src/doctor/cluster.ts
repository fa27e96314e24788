import { type ApiIndex, type Cluster, openCluster, openInstanceCluster, whoAmI } from '@tenantry/kube';
import { type Catalog, TENANT_TYPE } from '@tenantry/model';
import { type Check, failed, foundBy, isOlder, ok, type CheckResult, skipped, warning } from './check.ts';
import { checkRights, lackedAmong } from './rights.ts';
import type { Visit } from './visit.ts';

/** Older servers drop a misspelt field without a word. */
const STRICT_SINCE = '1.25';
const REACH_FIX = 'check --kubeconfig and --context, and that "kubectl version" reaches the cluster from here';
const USERS = ['watcher', 'apply', 'run'] as const;
const CRDS = [
  { name: 'units.tenantry.dev', apiVersion: 'tenantry.dev/v1alpha1', kind: 'Unit' },
  { name: 'instances.tenantry.dev', apiVersion: 'tenantry.dev/v1alpha1', kind: 'Instance' },
  { name: 'tenantnamespaces.miscscripts.pnnl.gov', ...TENANT_TYPE },
];

interface Reached {
  cluster: Cluster;
  apis: ApiIndex;
}

/** With --all. */
export async function checkClusters(visit: Visit, catalogs: readonly Catalog[] | undefined): Promise<Check[]> {
  if (!visit.has(...USERS)) return [];
  if (!catalogs)
    return [{ name: 'cluster', ...skipped('with --all the repository names the clusters, and it was not read') }];
  const names = new Set(catalogs.flatMap(({ instance }) => instance?.name ?? []));
  return (await Promise.all(Array.from(names, (name) => checkCluster(visit, name)))).flat();
}

/** That of `instance`, or else the one that the flags choose. */
export async function checkCluster(visit: Visit, instance?: string): Promise<Check[]> {
  const { has, check } = visit;
  if (!has(...USERS)) return [];
  const suffix = instance === undefined ? '' : `/${instance}`;
  const reached = await check(`cluster${suffix}`, REACH_FIX, () => reach(visit, instance));
  const others = await Promise.all([
    check(`crds${suffix}`, REACH_FIX, () => checkCrds(visit, foundBy(reached))),
    check(`rights${suffix}`, REACH_FIX, () => checkRights(foundBy(reached).cluster, has)),
  ]);
  return [reached, ...others];
}

async function reach(
  { flags, env, network, scope }: Visit,
  instance: string | undefined,
): Promise<CheckResult<Reached>> {
  const options = { kubeconfig: flags.kubeconfig, context: flags.context, env, network: foundBy(network) };
  const cluster = scope.use(
    await (instance === undefined ? openCluster(options) : openInstanceCluster(instance, options)),
  );
  const [apis, user] = await Promise.all([cluster.discovery.current(), whoAmI(cluster.client)]);
  const { kubeVersion, partial } = apis.capabilities;
  const seen = `Kubernetes ${kubeVersion} at ${cluster.client.server}${user ? `, as ${user}` : ''}`;
  const checkResult = isOlder(kubeVersion, STRICT_SINCE)
    ? warning(`${seen}, does not refuse unknown fields`, `upgrade it to ${STRICT_SINCE} or later`)
    : partial
      ? warning(
          `${seen}, but an API group does not answer`,
          'repair the one that "kubectl get apiservices" shows False',
        )
      : ok(seen);
  return { ...checkResult, found: { cluster, apis } };
}

async function checkCrds({ has }: Visit, { cluster, apis }: Reached): Promise<CheckResult<never>> {
  const names = CRDS.filter((crd) => apis.lookup(crd).status !== 'served').map(({ name }) => name);
  if (names.length === 0) return ok('installed');
  const missing = `not installed: ${names.join(', ')}`;
  if (!has('watcher')) return warning(missing, 'start the watcher, which installs them');
  const resource = 'customresourcedefinitions.apiextensions.k8s.io';
  const lacked = await lackedAmong(
    cluster,
    names.map((name) => ({ verbs: ['create', 'patch'], resource, name })),
  );
  if (lacked.length === 0) return ok('the watcher installs those that are missing when it starts');
  return failed(
    `${missing}, and this user may not install them`,
    "have an administrator apply Tenantry's manifests/crds",
  );
}
