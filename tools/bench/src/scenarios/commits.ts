import { quiet } from '../machine/usage.ts';
import { phase } from '../phase.ts';
import { expectEdit, nextEdit, type Stage } from './stage.ts';

/** Commits of one tenant each land in bursts, and each burst is synced before the next. */
export async function commits(stage: Stage): Promise<void> {
  const { repository, service, results, options, size } = stage;
  const edits = Array.from({ length: options.commits }, () => nextEdit(stage));
  const revisions = await repository.stage(edits.map(({ files }) => files));
  const tips = revisions.filter((_, index) => (revisions.length - 1 - index) % options.burst === 0);
  await quiet();
  await phase(stage, `${options.commits} commits`, async () => {
    for (const revision of tips) {
      await repository.land(revision);
      await service.webhook();
      await service.logged({ msg: 'synced', revision });
      results.add('serve: after each sync', size, service.residentMiB);
    }
  });
  for (const last of edits.slice(-1)) {
    const applied = await expectEdit(stage, last);
    await applied();
  }
  results.add('commits', size, revisions.length);
}
