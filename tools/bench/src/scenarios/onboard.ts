import assert from 'node:assert';
import { join } from 'node:path';
import { type SandboxCluster, startCluster } from '@tenantry/sandbox';
import type { Bench } from '../bench.ts';
import { objectsOfTenants } from '../cluster/objects.ts';
import { contentsOf, differences } from '../cluster/same-objects.ts';
import { prepareFloor } from '../contenders/floor.ts';
import { prepareHelm, prepareHelmfile } from '../contenders/helm.ts';
import { Service } from '../contenders/service.ts';
import { quiet } from '../machine/usage.ts';
import { phase } from '../phase.ts';
import { splitProfile } from '../report/profile.ts';
import { Repository } from '../repository.ts';
import { tenantFile, tenantsOf } from '../workload.ts';
import type { Stage } from './stage.ts';

const OTHERS = { floor: prepareFloor, Helm: prepareHelm, helmfile: prepareHelmfile };

export function onboardWith(bench: Bench, contender: keyof typeof OTHERS, size: number): Promise<void> {
  const { results, expected } = bench;
  return onFreshCluster(async (cluster) => {
    const work = await OTHERS[contender](bench, cluster, tenantsOf(size));
    await quiet();
    const milliseconds = await phase({ results, cluster, size }, `onboard: ${contender}`, work);
    if (contender !== 'floor') await checkObjects(bench, cluster, contender, size);
    else if (!expected.has(size)) expected.set(size, contentsOf(await objectsOfTenants(cluster)));
    results.add(`onboard: ${contender}`, size, milliseconds);
  });
}

/** Onboards with Tenantry, and leaves the service running for `next`. */
export function onboardAndThen(bench: Bench, size: number, next: (stage: Stage) => Promise<void>): Promise<void> {
  const { results, options, scratch } = bench;
  return onFreshCluster(async (cluster) => {
    const repository = await Repository.create(bench);
    const profileDir = options.cpuProf && join(scratch, 'profiles');
    const firstPhase = results.phases.length;
    const start = performance.now();
    const service = await Service.start(bench, {
      repository: repository.url,
      kubeconfig: cluster.productKubeconfig,
      profileDir,
    });
    results.add('serve: start', size, performance.now() - start);
    const stage = { ...bench, cluster, size, repository, service, edits: 0 };
    try {
      await onboard(stage);
      await next(stage);
    } finally {
      await Promise.all([service.stop(), repository.remove()]);
      if (profileDir && options.cpuProf)
        await splitProfile(profileDir, options.cpuProf, results.phases.slice(firstPhase));
    }
  });
}

async function onboard(stage: Stage): Promise<void> {
  const { results, options, repository, service, cluster, size } = stage;
  const files = Object.fromEntries(tenantsOf(size).flatMap((tenant) => Object.entries(tenantFile(tenant))));
  const [revision = ''] = await repository.stage([files]);
  await quiet();
  // It lands with the webhook, as a poll must not get a head start.
  const milliseconds = await phase(stage, 'onboard: Tenantry', async () => {
    await repository.land(revision);
    await service.webhook();
    await service.logged({ msg: 'synced', revision });
  });
  if (options.only.includes('onboard')) await checkObjects(stage, cluster, 'Tenantry', size);
  results.add('onboard: Tenantry', size, milliseconds);
  await quiet();
  results.add('serve: peak after onboarding', size, service.peakMiB);
}

async function checkObjects(
  { expected, results }: Bench,
  cluster: SandboxCluster,
  contender: string,
  size: number,
): Promise<void> {
  const floor = expected.get(size);
  if (!floor) {
    results.failures.push({ name: contender, size, message: 'the floor left no objects to compare with' });
    return;
  }
  const found = differences(floor, contentsOf(await objectsOfTenants(cluster)));
  assert(found.length === 0, `${found.length} objects are not as the floor left them: ${found.slice(0, 5).join('; ')}`);
  results.sameObjects.push({ contender, size, objects: floor.size });
}

async function onFreshCluster(work: (cluster: SandboxCluster) => Promise<void>): Promise<void> {
  const cluster = await startCluster();
  await work(cluster).finally(() => cluster.stop());
}
