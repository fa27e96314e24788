import assert from 'node:assert';
import { eventually } from '@tenantry/sandbox';
import { countWrites } from '../cluster/writes.ts';
import { quiet } from '../machine/usage.ts';
import { phase } from '../phase.ts';
import { repeat, type Stage } from './stage.ts';

const RUNS = 3;

export async function idle(stage: Stage): Promise<void> {
  const { repository, service } = stage;
  await repeat(stage, RUNS, () =>
    countWork(stage, 'unrelated commit', async () => {
      const revision = await repository.push({ 'README.md': `Edition ${++stage.edits}\n` });
      await service.webhook();
      await service.logged({ msg: 'synced', revision });
    }),
  );
  // A webhook only brings the poll forward.
  await repeat(stage, RUNS, () =>
    countWork(stage, 'idle poll', async () => {
      const polls = await service.metric('polls_total');
      await service.webhook();
      await eventually(async () => assert((await service.metric('polls_total')) > polls, 'the service did not poll'));
    }),
  );
}

async function countWork(
  stage: Stage,
  name: 'unrelated commit' | 'idle poll',
  work: () => Promise<void>,
): Promise<true> {
  const { cluster, service, results, size } = stage;
  await quiet();
  const [rendersBefore, writesSince] = [await service.renderJobs(), await countWrites(cluster)];
  assert(rendersBefore > 0, 'the metrics show no render even for onboarding, so they cannot show that there is none');
  await phase(stage, name, () => work().then(quiet));
  const { lease, others } = await writesSince();
  results.add(`${name}: renders`, size, (await service.renderJobs()) - rendersBefore);
  results.add(`${name}: writes`, size, others);
  results.add('Lease renewals meanwhile', size, lease);
  return true;
}
