import assert from 'node:assert';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ClusterClient } from '../cluster/client.ts';
import { flags } from '../cluster/control-plane.ts';
import type { ServerHome } from '../server-home.ts';
import { NODE_ADDRESS, NODE_NAME } from './network.ts';
import { nodeEnv } from './programs.ts';

const configuration = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  // Nothing outside the namespace reaches it.
  authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
  authorization: { mode: 'AlwaysAllow' },
  clusterDNS: [NODE_ADDRESS],
  clusterDomain: 'cluster.local',
  resolvConf: '',
  makeIPTablesUtilChains: false,
  volumePluginDir: '/var/lib/kubelet/volume-plugins',
  // The cgroups are the machine's, so no limit is enforced.
  cgroupsPerQOS: false,
  enforceNodeAllocatable: [],
  // Without a pod's cgroup, the kubelet panics when it takes a container with a memory limit to need resizing.
  featureGates: { InPlacePodVerticalScaling: false },
  failSwapOn: false,
  oomScoreAdj: 0,
  // However full the machine is, no pod is evicted and no image removed.
  evictionHard: { 'memory.available': '0%' },
  imageGCHighThresholdPercent: 100,
  localStorageCapacityIsolation: false,
};

export async function startKubelet(home: ServerHome, client: ClusterClient): Promise<void> {
  await writeFile(join(home.dir, 'kubelet.json'), JSON.stringify(configuration));
  const args = flags({
    config: 'kubelet.json',
    kubeconfig: client.kubeconfig,
    'hostname-override': NODE_NAME,
    'node-ip': NODE_ADDRESS,
  });
  await home.start('kubelet', args, { env: nodeEnv() }).waitUntil(async () => {
    const node = (await client.get(`/api/v1/nodes/${NODE_NAME}`)) as { spec: { taints?: unknown } };
    // It is registered with a taint, which goes once it is ready.
    assert.equal(node.spec.taints, undefined);
  });
}
