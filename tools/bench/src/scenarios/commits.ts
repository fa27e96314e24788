import { setTimeout as sleep } from 'node:timers/promises';
import { quiet } from '../machine/usage.ts';
import { phase } from '../phase.ts';
import { expectEdit, nextEdit, type Stage } from './stage.ts';

/** The service asks git at most four times a second. */
const GAP_MS = 250;

/** Commits of one tenant each land at a steady rate, whether or not the service keeps up. */
export async function commits(stage: Stage): Promise<void> {
  const { repository, service, results, options, size } = stage;
  const edits = Array.from({ length: options.commits }, () => nextEdit(stage));
  const revisions = await repository.stage(edits.map(({ files }) => files));
  await quiet();
  await phase(stage, `${options.commits} commits`, async () => {
    for (const revision of revisions) {
      await Promise.all([sleep(GAP_MS), repository.land(revision).then(() => service.webhook())]);
      results.add('serve: after each commit', size, service.residentMiB);
    }
    await service.logged({ msg: 'synced', revision: revisions.at(-1) });
  });
  for (const last of edits.slice(-1)) await (await expectEdit(stage, last))();
  const synced = revisions.filter((revision) => service.hasLogged({ msg: 'synced', revision }));
  results.add('commits synced one by one', size, synced.length);
}
