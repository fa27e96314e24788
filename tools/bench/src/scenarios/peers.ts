import assert from 'node:assert';
import type { SandboxCluster } from '@tenantry/sandbox';
import type { Bench, FloorWork } from '../bench.ts';
import { onFreshCluster } from '../cluster/fresh.ts';
import { objectsOfTenants } from '../cluster/objects.ts';
import { contentsOf, differences } from '../cluster/same-objects.ts';
import { prepareFlavorFloor, prepareFloor } from '../contenders/floor.ts';
import { prepareHelm, prepareHelmfile } from '../contenders/helm.ts';
import { quiet } from '../machine/usage.ts';
import { phase } from '../phase.ts';
import { tenantsOf } from '../workload.ts';

const FLOORS = { onboard: prepareFloor, 'flavor edit': prepareFlavorFloor };
const PEERS = { Helm: prepareHelm, helmfile: prepareHelmfile };

/** Keeps the objects that each work leaves, for the other contenders to match. */
export function playFloor(bench: Bench, size: number, { editsFlavor }: { editsFlavor: boolean }): Promise<void> {
  const { results, expected } = bench;
  const works: FloorWork[] = editsFlavor ? ['onboard', 'flavor edit'] : ['onboard'];
  return onFreshCluster(async (cluster) => {
    for (const work of works) {
      const apply = await FLOORS[work](bench, cluster, tenantsOf(size));
      await quiet();
      results.add(`${work}: floor`, size, await phase({ results, cluster, size }, `${work}: floor`, apply));
      expected.set(`${work} at ${size}`, contentsOf(await objectsOfTenants(cluster)));
    }
  });
}

export function onboardPeer(bench: Bench, peer: keyof typeof PEERS, size: number): Promise<void> {
  const { results } = bench;
  return onFreshCluster(async (cluster) => {
    const install = await PEERS[peer](bench, cluster, tenantsOf(size));
    await quiet();
    const milliseconds = await phase({ results, cluster, size }, `onboard: ${peer}`, install);
    await matchFloor({ ...bench, cluster, size }, 'onboard', peer);
    results.add(`onboard: ${peer}`, size, milliseconds);
  });
}

/** Fails unless the tenants' objects are those that the floor left after the same work. */
export async function matchFloor(
  { expected, results, cluster, size }: Bench & { cluster: SandboxCluster; size: number },
  work: FloorWork,
  contender: string,
): Promise<void> {
  const floor = expected.get(`${work} at ${size}`);
  assert(floor, 'the floor left no objects to compare with');
  const found = differences(floor, contentsOf(await objectsOfTenants(cluster)));
  assert(found.length === 0, `${found.length} objects are not as the floor left them: ${found.slice(0, 5).join('; ')}`);
  results.sameObjects.push({ contender: `${work}: ${contender}`, size, objects: floor.size });
}
