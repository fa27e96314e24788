import assert from 'node:assert';
import { join } from 'node:path';
import type { Bench } from '../bench.ts';
import { onFreshCluster } from '../cluster/fresh.ts';
import { Service } from '../contenders/service.ts';
import { quiet } from '../machine/usage.ts';
import { splitProfiles } from '../report/profile.ts';
import { Repository } from '../repository.ts';
import type { Measure } from '../results.ts';
import { filesOf, TENANT, type UnitKind } from '../units.ts';
import { matchFloor } from './peers.ts';
import { changeAll, type Stage } from './stage.ts';

/** Onboards with `serve`, and leaves it running for `next`. */
export function onboardAndThen(
  bench: Bench,
  kind: UnitKind,
  size: number,
  next: (stage: Stage) => Promise<void>,
): Promise<void> {
  const { results, options, scratch } = bench;
  return onFreshCluster(async (cluster) => {
    const repository = await Repository.create(bench);
    const profileDir = options.cpuProf && join(scratch, 'profiles');
    const settings = { repository: repository.url, kubeconfig: cluster.productKubeconfig, profileDir };
    const firstPhase = results.phases.length;
    const start = performance.now();
    const service = await Service.start(bench, settings);
    results.add('serve: start', size, performance.now() - start);
    const stage = { ...bench, cluster, size, repository, kind, service, settings, edits: 0 };
    try {
      await onboard(stage, kind.onboarding);
      await quiet();
      if (kind === TENANT) results.add('serve: peak after onboarding', size, service.peakMiB);
      bench.save();
      await next(stage);
    } finally {
      await Promise.all([stage.service.stop(), repository.remove()]);
      if (profileDir && options.cpuProf)
        await splitProfiles(profileDir, options.cpuProf, results.phases.slice(firstPhase));
    }
  });
}

export async function onboard(stage: Stage, measure: Measure): Promise<void> {
  const { results, expected, service, kind, size } = stage;
  const milliseconds = await changeAll(stage, measure, filesOf(kind, size));
  const troubled = await service.metric('units', /state="(Failed|Blocked)"/);
  assert(troubled === 0, `${troubled} units are Failed or Blocked`);
  if (kind === TENANT && expected.has(`onboard at ${size}`)) await matchFloor(stage, 'onboard', 'Tenantry');
  results.add(measure, size, milliseconds);
}
