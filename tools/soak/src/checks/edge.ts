import assert from 'node:assert';
import { EDGE, ROLLOUT } from '../model.ts';
import type { World } from '../world.ts';
import { list } from './cluster.ts';
import { checkCommitStatus } from './reports.ts';

/** The second cluster has what the tip says of it, nothing of the first's, and a status that says so. */
export async function checkEdge(world: World): Promise<void> {
  const { edge, history } = world;
  if (!edge) return;
  const items = await list(edge, '/api/v1/namespaces/default/configmaps?fieldSelector=metadata.name!=kube-root-ca.crt');
  const found = items.map(({ metadata, data }) => `${metadata.name}=${data?.value ?? ''}`).join(', ');
  assert.equal(found, `${EDGE}=${history.platform.baits[ROLLOUT.bait] ?? ''}`, `the second cluster has: ${found}`);
  await checkCommitStatus(world, history.tip, 'apply', EDGE);
}
