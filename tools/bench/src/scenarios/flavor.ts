import pLimit from 'p-limit';
import { helmTemplate, releaseOf } from '../contenders/helm.ts';
import { quiet } from '../machine/usage.ts';
import { phase } from '../phase.ts';
import { editFlavor, flavorFile, tenantsOf } from '../workload.ts';
import { previewComment, repeat, type Stage } from './stage.ts';

const TEMPLATE_SAMPLE = 100;

export async function flavor(stage: Stage): Promise<void> {
  const { results, size } = stage;
  await repeat(stage, 1, () => previewFlavorEdit(stage));

  // Each is a process of its own, so the time is in proportion to the count.
  const sample = Math.min(size, TEMPLATE_SAMPLE);
  const releases = await pLimit(2).map(tenantsOf(sample), (tenant) => releaseOf(stage, tenant));
  await quiet();
  const milliseconds = await phase({ ...stage, size: sample }, 'helm template for each', async () => {
    await pLimit(2).map(releases, (release) => helmTemplate(stage, release));
  });
  results.add('helm template for each', sample, milliseconds);
}

export async function previewFlavorEdit(stage: Stage): Promise<true> {
  const { service, repository, results, size } = stage;
  const pull = await proposeFlavorEdit(stage);
  const milliseconds = await phase(stage, 'flavor preview', async () => {
    await service.webhook();
    await previewComment(stage, pull, size);
  });
  results.add('flavor preview', size, milliseconds);
  await repository.close(pull.number);
  return true;
}

/** It changes every tenant's quota. The service does not know of it yet. */
export async function proposeFlavorEdit(stage: Stage): Promise<{ number: number; head: string }> {
  const { service, repository, workload } = stage;
  await quiet();
  // This puts off the next poll, which would otherwise find the pull request before the webhook.
  await service.webhook();
  const pull = await repository.propose(flavorFile(editFlavor(workload, 100 + ++stage.edits)));
  await quiet();
  return pull;
}
