import type { Addons, ReleaseHistory } from '@tenantry/apply';
import type { Cluster } from '@tenantry/kube';

export async function readHistory(
  cluster: Cluster,
  { name, namespace }: { name: string; namespace: string },
  { steps }: Addons,
): Promise<ReleaseHistory> {
  const step = steps.find((each) => 'readHistory' in each);
  return (await step?.readHistory?.(cluster, { name, namespace })) ?? { lastRevision: 0 };
}
