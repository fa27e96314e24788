import { editFlavor, flavorFile } from '../workload.ts';
import { matchFloor } from './peers.ts';
import { changeAll, type Stage } from './stage.ts';

/** The instance has no `rollout` settings, so one sync takes the edit to every tenant, with no waves and no soak. */
export async function applyFlavorEdit(stage: Stage): Promise<void> {
  const milliseconds = await changeAll(stage, 'flavor edit: Tenantry', flavorFile(editFlavor(stage.workload)));
  await matchFloor(stage, 'flavor edit', 'Tenantry');
  stage.results.add('flavor edit: Tenantry', stage.size, milliseconds);
}
