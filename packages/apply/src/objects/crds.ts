import { type Cluster, CRDS, pollFor } from '@tenantry/kube';
import { digestOf, type KubeObject, typesServedBy } from '@tenantry/model';
import { healthOf } from '../health/health.ts';

const LIMIT_MS = 30_000;

/** Waits until the CRDs' kinds can be used. Gives the reason if one cannot. */
export async function awaitCrds(
  { client, discovery }: Cluster,
  crds: readonly KubeObject[],
): Promise<string | undefined> {
  for (const crd of crds) {
    const { name } = crd.metadata;
    let health = healthOf(crd);
    const settled = await pollFor(LIMIT_MS, async () => {
      if (health.status === 'progressing') health = healthOf((await client.get({ resource: CRDS, name })) ?? crd);
      if (health.status !== 'healthy') return health.status === 'failed' ? false : undefined;
      const apis = await discovery.current();
      if (typesServedBy(crd).every((type) => apis.lookup(type).status === 'served')) return true;
      discovery.invalidate();
      return undefined;
    });
    if (!settled)
      return `CustomResourceDefinition ${name} is not served: ${health.message || 'discovery does not list it'}`;
  }
  return undefined;
}

/** Labels and annotations are left out, as they often name the release. */
export function specDigestOf(crd: KubeObject): string {
  return digestOf(crd.spec).slice(0, 16);
}
