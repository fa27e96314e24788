import assert from 'node:assert';
import { isDeepStrictEqual } from 'node:util';
import type { SandboxCluster } from '@tenantry/sandbox';
import pLimit from 'p-limit';
import { parseAllDocuments } from 'yaml';
import type { Bench } from '../bench.ts';
import type { KubeObject } from '../cluster/same-objects.ts';
import { adminNamespace, editFlavor, namespacesOf, SHAPES, type Tenant, tenantAt, tenantsOf } from '../workload.ts';
import { openApplier } from './apply.ts';
import { helmTemplate, releaseOf } from './helm.ts';

export async function prepareFloor(
  bench: Bench,
  cluster: SandboxCluster,
  tenants: Tenant[],
): Promise<() => Promise<void>> {
  return openApplier(cluster, await readyObjects(bench, tenants));
}

/** Applies only the objects that the edit changes. */
export async function prepareFlavorFloor(
  bench: Bench,
  cluster: SandboxCluster,
  tenants: Tenant[],
): Promise<() => Promise<void>> {
  const before = await readyObjects(bench, tenants);
  const after = await readyObjects({ ...bench, workload: editFlavor(bench.workload) }, tenants);
  const changed = after.map((set, index) =>
    set.filter((object) => !before[index]?.some((old) => isDeepStrictEqual(old, object))),
  );
  assert(
    changed.every((set) => set.length > 0),
    'the flavor edit leaves a tenant unchanged',
  );
  return openApplier(cluster, changed);
}

/** From plain Helm, never from Tenantry. One render serves a whole shape, unless the chart does more with a name than copy it. */
async function readyObjects(bench: Bench, tenants: Tenant[]): Promise<KubeObject[][]> {
  const renderAll = (some: Tenant[]): Promise<KubeObject[][]> => pLimit(2).map(some, (tenant) => render(bench, tenant));
  const samples = await renderAll(tenantsOf(SHAPES + 1));
  const renamed = ({ name, shape }: Tenant): KubeObject[] =>
    JSON.parse(JSON.stringify(samples[shape]).replaceAll(tenantAt(shape).name, name)) as KubeObject[];
  return isDeepStrictEqual(renamed(tenantAt(SHAPES)), samples[SHAPES]) ? tenants.map(renamed) : renderAll(tenants);
}

async function render(bench: Bench, tenant: Tenant): Promise<KubeObject[]> {
  const output = await helmTemplate(bench, await releaseOf(bench, tenant));
  const rendered = parseAllDocuments(output, { version: '1.1', uniqueKeys: false })
    .map((document) => document.toJSON() as KubeObject | null)
    .filter((object) => object !== null);
  const namespaces = namespacesOf(bench.workload, tenant).map(({ metadata, ...type }) => {
    const own = rendered.find(
      (object) => object.kind === 'Namespace' && object.metadata.name === metadata.name,
    )?.metadata;
    const [labels, annotations] = [
      { ...own?.labels, ...metadata.labels },
      { ...own?.annotations, ...metadata.annotations },
    ];
    return { ...type, metadata: { ...metadata, labels, annotations } };
  });
  const others = rendered
    .filter(
      ({ kind, metadata }) => kind !== 'Namespace' || !namespaces.some((each) => each.metadata.name === metadata.name),
    )
    .map((object) => ({
      ...object,
      metadata: { ...object.metadata, namespace: object.metadata.namespace ?? adminNamespace(tenant) },
    }));
  return [...namespaces, ...others];
}
