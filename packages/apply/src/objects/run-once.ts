import { Annotation, groupKindOf, type KubeObject, valueAt } from '@tenantry/model';
import { healthOf } from '../health/health.ts';

function isJob(object: KubeObject): boolean {
  return groupKindOf(object) === 'Job.batch';
}

function runsOnce(object: KubeObject): boolean {
  return isJob(object) && object.metadata.annotations?.[Annotation.runOnce] === 'true';
}

/**
 * Whether the Job may vanish without being created again. One that deletes itself may do so before we see it end, and
 * would otherwise run for ever.
 */
function isSpent(live: KubeObject): boolean {
  if (runsOnce(live)) return healthOf(live).status === 'healthy' && valueAt(live, 'spec', 'suspend') !== true;
  return isJob(live) && valueAt(live, 'spec', 'ttlSecondsAfterFinished') !== undefined;
}

/** What its inventory entry keeps for when the Job has gone. */
export function endingOf(live: KubeObject): { spent: true | undefined; failure: string | undefined } {
  if (!isSpent(live)) return { spent: undefined, failure: undefined };
  const { status, message } = healthOf(live);
  return { spent: true, failure: status === 'failed' ? message : undefined };
}

export function mustRunToItsEnd(live: KubeObject): boolean {
  return runsOnce(live) && healthOf(live).status === 'progressing';
}
