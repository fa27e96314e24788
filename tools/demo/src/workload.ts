import { eventually, type SandboxCluster } from '@tenantry/sandbox';

/** A Deployment that Tenantry does not manage. The cluster has no kubelet, so its status is written here. */
export async function runWorkload(cluster: SandboxCluster, namespace: string): Promise<void> {
  const labels = { app: 'web' };
  const spec = { containers: [{ name: 'web', image: 'web:1', resources: { limits: { memory: '1Gi' } } }] };
  // No pod is admitted until the controllers have set the namespace up.
  await eventually(() =>
    cluster.request('POST', `/api/v1/namespaces/${namespace}/pods?dryRun=All`, { metadata: { name: 'web' }, spec }),
  );
  await cluster.request('POST', `/apis/apps/v1/namespaces/${namespace}/deployments`, {
    metadata: { name: 'web' },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  });
  const conditions = [{ type: 'Available', status: 'True' }];
  const patch = JSON.stringify({ status: { replicas: 1, readyReplicas: 1, availableReplicas: 1, conditions } });
  await cluster.kubectl([
    '-n',
    namespace,
    'patch',
    'deployment/web',
    '--subresource=status',
    '--type=merge',
    '-p',
    patch,
  ]);
}
