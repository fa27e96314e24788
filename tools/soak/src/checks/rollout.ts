import assert from 'node:assert';
import { EDGE, INSTANCE, ROLLOUT } from '../model.ts';
import { patiently } from '../patience.ts';
import type { World } from '../world.ts';

const INSTANCE_PATH = `/apis/tenantry.dev/v1alpha1/namespaces/tenantry-system/instances/${INSTANCE}`;

interface Written {
  metadata: { managedFields: { time: string }[] };
}

/** Returns once the service has taken the change in, so that the faults strike a rollout that is under way. */
export async function beginRollout({ history, cluster }: World): Promise<void> {
  await history.changeBait(ROLLOUT.bait);
  const commit = history.tip;
  await patiently(async () => {
    const { status } = (await cluster.get(INSTANCE_PATH)) as { status: { revision: string } };
    assert.equal(status.revision, commit, 'the rollout has not begun');
  });
}

/** No fault has let the second wave skip the canary's soak, or the second cluster overtake the first. */
export async function checkSoak({ cluster, edge }: World): Promise<void> {
  async function writtenAt(name: string, where = cluster): Promise<number> {
    const { metadata } = (await where.get(`/api/v1/namespaces/default/configmaps/${name}`)) as Written;
    return Math.max(...metadata.managedFields.map(({ time }) => Date.parse(time)));
  }
  const seconds = ((await writtenAt(ROLLOUT.other)) - (await writtenAt(ROLLOUT.canary))) / 1000;
  assert(seconds >= ROLLOUT.soakSeconds, `the second wave came ${seconds} s after the canary`);
  if (edge) assert((await writtenAt(EDGE, edge)) >= (await writtenAt(ROLLOUT.other)), 'the second cluster went first');
}
