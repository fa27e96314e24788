import assert from 'node:assert';
import { eventually } from '@tenantry/sandbox';
import { quiet } from '../machine/usage.ts';
import { phase } from '../phase.ts';
import { repeat, type Stage } from './stage.ts';

const RUNS = 3;
const LEADER_LEASE = '/apis/coordination.k8s.io/v1/namespaces/tenantry-system/leases/leader-';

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
  const renders = (): Promise<number> => service.metric('jobs_total', /queue="render"/);
  await quiet();
  const [rendersBefore, writesBefore] = [await renders(), (await cluster.writes()).length];
  assert(rendersBefore > 0, 'the metrics show no render even for onboarding, so they cannot show that there is none');
  await phase(stage, name, () => work().then(quiet));
  const all = (await cluster.writes()).slice(writesBefore);
  const writes = all.filter(({ verb, uri }) => verb !== 'patch' || !uri.startsWith(LEADER_LEASE));
  for (const { verb, uri } of writes.slice(0, 3)) console.log(`  wrote: ${verb} ${uri}`);
  results.add(`${name}: renders`, size, (await renders()) - rendersBefore);
  results.add(`${name}: writes`, size, writes.length);
  results.add('Lease renewals meanwhile', size, all.length - writes.length);
  return true;
}
