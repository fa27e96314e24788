import { createWorkingCopy } from '@tenantry/sandbox';
import { createNamespaces, helmUpgrade, releaseOf } from '../contenders/helm.ts';
import { quiet } from '../machine/usage.ts';
import { phase, timed } from '../phase.ts';
import { tenantAt } from '../workload.ts';
import { expectEdit, nextEdit, previewComment, repeat, type Stage } from './stage.ts';

const RUNS = 9;

export function change(stage: Stage): Promise<void> {
  const { repository, service, results, size, kind } = stage;
  return repeat(stage, RUNS, async () => {
    const edit = nextEdit(stage);
    const revision = await repository.push(edit.files);
    const applied = await expectEdit(stage, edit);
    await quiet();
    if (service.hasLogged({ msg: 'new tip', revision })) return false;
    await phase(stage, kind.change, async () => results.add(kind.change, size, await applied()));
    await service.logged({ msg: 'synced', revision });
    return true;
  });
}

export function preview(stage: Stage): Promise<void> {
  const { repository, service, results, size, kind } = stage;
  return repeat(stage, RUNS, async () => {
    // This puts off the next poll, which would otherwise find the pull request before the webhook.
    await service.webhook();
    const pull = await repository.propose(nextEdit(stage).files);
    await quiet();
    const counts = !service.hasLogged({ msg: 'previewed', head: pull.head });
    if (counts) {
      const milliseconds = await phase(stage, kind.preview, async () => {
        await service.webhook();
        await previewComment(stage, pull, 1);
      });
      results.add(kind.preview, size, milliseconds);
    }
    await repository.close(pull.number);
    return counts;
  });
}

/** What the same change costs by hand, on the same cluster and repository. The release is none of Tenantry's. */
export async function byHand(stage: Stage): Promise<void> {
  const { cluster, repository, gitea, results, options, size } = stage;
  const runs = options.runs ?? RUNS;
  const outsider = tenantAt(size);
  await createNamespaces(stage, cluster, [outsider]);
  await helmUpgrade(stage, cluster, await releaseOf(stage, outsider));
  await quiet();
  for (let run = 1; run <= runs; run++) {
    const release = await releaseOf(stage, { ...outsider, pods: outsider.pods + run });
    results.add('one helm upgrade', size, await timed(() => helmUpgrade(stage, cluster, release)));
  }

  const reader = await createWorkingCopy({ remote: repository.url, token: gitea.token });
  const commits = await repository.stage(Array.from({ length: runs }, () => nextEdit(stage).files));
  await quiet();
  for (const commit of commits) {
    await repository.land(commit);
    results.add('one git fetch', size, await timed(() => reader.git('fetch', '--quiet', 'origin', 'main')));
  }
  await reader.remove();
  await stage.service.webhook();
  await stage.service.logged({ msg: 'synced', revision: commits.at(-1) });
}
