import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { run, type SandboxCluster } from '@tenantry/sandbox';
import { toolPath } from '@tenantry/toolchain';
import pLimit from 'p-limit';
import { stringify } from 'yaml';
import type { Bench } from '../bench.ts';
import { adminNamespace, helmValues, namespacesOf, type Tenant } from '../workload.ts';
import { openApplier } from './apply.ts';

const AT_ONCE = 4;

export interface Release {
  name: string;
  namespace: string;
  valuesFile: string;
}

export async function releaseOf({ scratch, workload }: Bench, tenant: Tenant): Promise<Release> {
  const valuesFile = join(scratch, `${tenant.name}-${tenant.pods}.json`);
  await writeFile(valuesFile, JSON.stringify(helmValues(workload, tenant)));
  return { name: tenant.name, namespace: adminNamespace(tenant), valuesFile };
}

export function helmTemplate(bench: Bench, release: Release): Promise<string> {
  return run(toolPath('helm'), ['template', ...argumentsOf(bench, release), '--no-hooks'], { env: environment(bench) });
}

export function helmUpgrade(bench: Bench, cluster: SandboxCluster, release: Release): Promise<string> {
  const args = ['upgrade', '--install', ...argumentsOf(bench, release)];
  return run(toolPath('helm'), args, { env: environment(bench, cluster) });
}

/** Off the peers' clock. Helm's marks let a chart that has a Namespace of its own take it over. */
export async function createNamespaces({ workload }: Bench, cluster: SandboxCluster, tenants: Tenant[]): Promise<void> {
  const sets = tenants.map((tenant) =>
    namespacesOf(workload, tenant).map(({ metadata, ...type }) => {
      const release = {
        'meta.helm.sh/release-name': tenant.name,
        'meta.helm.sh/release-namespace': adminNamespace(tenant),
      };
      const labels = { ...metadata.labels, 'app.kubernetes.io/managed-by': 'Helm' };
      return { ...type, metadata: { ...metadata, labels, annotations: { ...metadata.annotations, ...release } } };
    }),
  );
  const apply = await openApplier(cluster, sets);
  await apply();
}

export async function prepareHelm(
  bench: Bench,
  cluster: SandboxCluster,
  tenants: Tenant[],
): Promise<() => Promise<void>> {
  await createNamespaces(bench, cluster, tenants);
  const releases = await pLimit(AT_ONCE).map(tenants, (tenant) => releaseOf(bench, tenant));
  return async () => {
    await pLimit(AT_ONCE).map(releases, (release) => helmUpgrade(bench, cluster, release));
  };
}

export async function prepareHelmfile(
  bench: Bench,
  cluster: SandboxCluster,
  tenants: Tenant[],
): Promise<() => Promise<void>> {
  const { scratch, workload, helmfile = 'helmfile' } = bench;
  await createNamespaces(bench, cluster, tenants);
  const releases = await pLimit(AT_ONCE).map(tenants, async (tenant) => {
    const { name, namespace, valuesFile } = await releaseOf(bench, tenant);
    return { name, namespace, chart: workload.chartDir, values: [valuesFile] };
  });
  const file = join(scratch, 'helmfile.yaml');
  await writeFile(file, stringify({ helmDefaults: { createNamespace: false }, releases }));
  const args = ['--file', file, '--helm-binary', toolPath('helm'), '--quiet', 'sync', '--skip-deps'];
  return async () => {
    await run(helmfile, [...args, '--concurrency', String(AT_ONCE)], {
      cwd: scratch,
      env: environment(bench, cluster),
    });
  };
}

function argumentsOf({ workload }: Bench, { name, namespace, valuesFile }: Release): string[] {
  return [name, workload.chartDir, '--namespace', namespace, '--values', valuesFile];
}

/** Every contender is the same user, so that each pays for the audit log. */
function environment({ scratch }: Bench, cluster?: SandboxCluster): NodeJS.ProcessEnv {
  return {
    PATH: process.env.PATH,
    HOME: scratch,
    KUBECONFIG: cluster?.productKubeconfig ?? join(scratch, 'no-cluster'),
    HELMFILE_UPGRADE_NOTICE_DISABLED: '1',
  };
}
