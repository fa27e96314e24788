import assert from 'node:assert';
import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { type ApiProxy, startApiProxy } from '@tenantry/sandbox';
import { Service } from '../contenders/service.ts';
import { quiet } from '../machine/usage.ts';
import { phase } from '../phase.ts';
import { median } from '../statistics.ts';
import { previewFlavorEdit, proposeFlavorEdit } from './flavor.ts';
import { expectEdit, nextEdit, repeat, type Stage } from './stage.ts';

const RUNS = 3;
/** How far into a large preview the merge comes. */
const HEAD_START = 0.25;
const PREVIEW_QUEUES = /queue="(render|apply)"/;
const JOBS_POLL_MS = 50;
const RESYNC = '3s';
const SWEEP_PATIENCE_MS = 60_000;

export async function urgentPreview(stage: Stage): Promise<void> {
  const { service, repository, results, size } = stage;
  if (results.values('flavor preview', size).length === 0) await previewFlavorEdit(stage);
  const previewMs = median(results.values('flavor preview', size));
  const jobsSent = async (): Promise<number> =>
    (await service.metric('queue_jobs', PREVIEW_QUEUES)) + (await service.metric('jobs_total', PREVIEW_QUEUES));
  await repeat(stage, RUNS, async () => {
    results.add('merge with no preview', size, await (await prepareMerge(stage))());
    const merge = await prepareMerge(stage);
    const pull = await proposeFlavorEdit(stage);
    const before = await jobsSent();
    const counted = results.values('merge behind a preview', size).length;
    await phase(stage, 'a preview, and a merge behind it', async () => {
      const start = performance.now();
      await service.webhook();
      await sleep(previewMs * HEAD_START);
      const isPreviewed = (): boolean => service.hasLogged({ msg: 'previewed', head: pull.head });
      while ((await jobsSent()) <= before && performance.now() < start + previewMs) await sleep(JOBS_POLL_MS);
      const rest = isPreviewed() ? 0 : start + previewMs - performance.now();
      const milliseconds = await merge();
      if (rest <= 0) return;
      results.add('merge behind a preview', size, milliseconds);
      results.add('rest of the preview', size, rest);
    });
    await repository.close(pull.number);
    await service.webhook();
    return results.values('merge behind a preview', size).length > counted;
  });
}

/** A sweep comes every five minutes and shows only in its requests, so this takes a short --resync and a proxy. */
export async function urgentSweep(original: Stage): Promise<void> {
  const { repository, results, size } = original;
  await original.service.stop();
  const proxy = await startApiProxy(original.cluster);
  const settings = { repository: repository.url, kubeconfig: proxy.kubeconfig, flags: ['--resync', RESYNC] };
  let service: Service | undefined;
  try {
    service = await Service.start(original, settings);
    const stage = { ...original, service };
    const sweeps = watchSweeps(proxy);
    await repeat(stage, RUNS, async () => {
      const calm = await prepareMerge(stage);
      const start = await sweeps.next();
      await quiet();
      const sweepMs = sweeps.lastAnswer() - start;
      const calmStart = performance.now();
      const calmMs = await calm();
      const wasCalm = sweeps.lastAnswer() < calmStart;

      const merge = await prepareMerge(stage);
      const sent = await sweeps.next();
      const busyMs = await merge();
      await quiet();
      if (!wasCalm || sweeps.lastAnswer() <= sent) return false;
      results.add('merge with no sweep', size, calmMs);
      results.add('merge behind a sweep', size, busyMs);
      results.add('rest of the sweep', size, sweepMs);
      return true;
    });
  } finally {
    await service?.stop();
    await proxy.stop();
  }
}

/** Gives a function that lands one tenant's edit at once, and tells the milliseconds from webhook to applied. */
async function prepareMerge(stage: Stage): Promise<() => Promise<number>> {
  const edit = nextEdit(stage);
  const [revision = ''] = await stage.repository.stage([edit.files]);
  const applied = await expectEdit(stage, edit);
  await quiet();
  return async () => {
    await stage.repository.land(revision);
    return applied();
  };
}

/** A sweep lists managed kinds across all namespaces, which a sync of one tenant does not. */
function watchSweeps(proxy: ApiProxy): { next(): Promise<number>; lastAnswer(): number } {
  const events = new EventEmitter();
  let lastAnswer = 0;
  proxy.intercept(
    ({ method, query }) =>
      method === 'GET' && !query.has('watch') && query.get('labelSelector')?.includes('tenantry.dev/instance') === true,
    ({ path }, response) => {
      if (path.includes('/namespaces/')) return;
      events.emit('list');
      response.once('close', () => (lastAnswer = performance.now()));
    },
  );
  return {
    lastAnswer: () => lastAnswer,
    /** The time at which the next one starts. */
    async next() {
      await quiet();
      const began = await once(events, 'list', { signal: AbortSignal.timeout(SWEEP_PATIENCE_MS) }).catch(
        () => undefined,
      );
      assert(began, 'no sweep began');
      return performance.now();
    },
  };
}
