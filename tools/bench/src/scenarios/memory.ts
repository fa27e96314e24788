import { quiet } from '../machine/usage.ts';
import { phase, timed } from '../phase.ts';
import { nextEdit, type Stage, syncCommit } from './stage.ts';

/** Each commit changes one tenant, and is synced before the next lands. */
export async function manySyncs(stage: Stage): Promise<void> {
  const { repository, service, results, options, size } = stage;
  const revisions = await repository.stage(Array.from({ length: options.syncs }, () => nextEdit(stage).files));
  const course: number[] = [];
  await repository.removeHooks();
  await quiet();
  await phase(stage, `${options.syncs} syncs`, async () => {
    for (const revision of revisions) {
      results.add('each of many syncs', size, await timed(() => syncCommit(stage, revision, 1)));
      course.push(service.residentMiB);
    }
  });
  // Only now, as a course that broke off must not pass for a level one.
  for (const mib of course) results.add('serve: after each sync', size, mib);
}

/** Of all that this service has done so far. */
export async function peakMemory({ results, service, size }: Stage): Promise<void> {
  await quiet();
  results.add('serve: peak', size, service.peakMiB);
}
