import { amountOf, ApiError, type Cluster, PODS } from '@tenantry/kube';
import { type KubeObject, listAt, mapAt, textAt } from '@tenantry/model';
import { forEachLimited } from '@tenantry/pipeline';

const AT_ONCE = 4;

/** For each pod in turn, why the API server would refuse it, or null if it would not. Nothing is created. */
export type DryRunPods = (pods: KubeObject[]) => Promise<(string | null)[]>;

/** A pod as its controller would create it. A LimitRange or a policy leaves running pods alone, and refuses the next. */
export function podOf(workload: KubeObject): KubeObject {
  const { name, namespace } = workload.metadata;
  const [metadata, spec] = ['metadata', 'spec'].map((part) => mapAt(workload, 'spec', 'template', part));
  const claims = listAt(workload, 'spec', 'volumeClaimTemplates').map((claim) => {
    const claimName = textAt(claim, 'metadata', 'name') ?? '';
    return { name: claimName, persistentVolumeClaim: { claimName } };
  });
  const volumes = listAt(spec, 'volumes').filter((own) => !claims.some((claim) => claim.name === textAt(own, 'name')));
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { ...metadata, name: `${name.slice(0, 50).replace(/[.-]+$/, '')}-dry-run`, namespace },
    spec: { ...spec, volumes: [...volumes, ...claims] },
  };
}

export async function dryRunPods({ client }: Cluster, pods: readonly KubeObject[]): Promise<(string | null)[]> {
  const refusals = pods.map((): string | null => null);
  await forEachLimited([...pods.entries()], { concurrency: AT_ONCE }, async ([index, pod]) => {
    const { namespace, name } = pod.metadata;
    try {
      await client.create({ resource: PODS, namespace, name }, pod, { dryRun: true, metadataOnly: true });
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if ((error.status >= 500 && !isWebhookDown(error.message)) || error.status === 429) throw error;
      if (error.status !== 409 && !fitsInPlaceOfAnother(error.message)) refusals[index] = error.message;
    }
  });
  return refusals;
}

/** That refuses pods as surely as a denial, but may pass. */
export function isWebhookDown(refusal: string): boolean {
  return refusal.includes('failed calling webhook');
}

/** A quota that is merely full has room again when a pod ends. One that is overdrawn has not. */
function fitsInPlaceOfAnother(refusal: string): boolean {
  const [, used, limited] = /exceeded quota: .*, used: (\S+), limited: (\S+)/.exec(refusal) ?? [];
  if (used === undefined || limited === undefined) return false;
  const [usage, limits] = [used, limited].map((list) =>
    list.split(',').map((each) => amountOf(each.split('=')[1] ?? '')),
  );
  return usage?.every((amount, index) => amount <= (limits?.[index] ?? 0)) === true;
}
