import { hasEnded } from '@tenantry/apply';
import { isHeld, type KubeClient, LEASES, PODS, type Resource } from '@tenantry/kube';
import { describeRef, type Json, listAt, refOf, textAt, valueAt } from '@tenantry/model';

const NAME = 'tenant-namespace-operator';
const NAME_LABEL = 'app.kubernetes.io/name';
const IMAGE = /(?:^|\/)tenant-namespace-operator(?:$|[:@][^/]*$)/;
const DEPLOYMENTS: Resource = { apiVersion: 'apps/v1', kind: 'Deployment', plural: 'deployments', namespaced: true };

/** What shows that tenant-namespace-operator runs, in any namespace, and what to do about it. */
export async function findOperator(client: KubeClient): Promise<string | undefined> {
  const deployments = (await client.list(DEPLOYMENTS)).items.filter(
    (deployment) => isOperator(deployment) || isOperator(valueAt(deployment, 'spec', 'template')),
  );
  const scaledUp = deployments.find((deployment) => valueAt(deployment, 'spec', 'replicas') !== 0);
  if (scaledUp) return `${NAME} still runs, as ${describeRef(refOf(scaledUp))}; scale it to 0`;

  // A list of every pod can be very long. One that these miss still holds the lock.
  const searches = [
    { labelSelector: `${NAME_LABEL}=${NAME}` },
    ...deployments.map(({ metadata: { namespace } }) => ({ namespace })),
  ];
  for (const search of searches) {
    const pod = (await client.list(PODS, search)).items.find((one) => isOperator(one) && !hasEnded(one));
    if (pod) return `${NAME} still runs, as ${describeRef(refOf(pod))}; stop it, or wait until it has gone`;
  }

  const lock = (await client.list(LEASES, { fieldSelector: `metadata.name=${NAME}` })).items.find((lease) =>
    isHeld(lease, client.now()),
  );
  return lock && `${NAME} still holds ${describeRef(refOf(lock))}; stop it, or wait until that has expired`;
}

function isOperator(object: Json | undefined): boolean {
  return (
    textAt(object, 'metadata', 'labels', NAME_LABEL) === NAME ||
    listAt(object, 'spec', 'containers').some((container) => IMAGE.test(textAt(container, 'image') ?? ''))
  );
}
