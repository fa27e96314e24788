import { type Change, type Diagnostic, refOf } from '@tenantry/model';
import pLimit from 'p-limit';
import { ApiError } from '../api/errors.ts';
import type { Cluster } from '../cluster.ts';
import { stageOf } from '../kinds.ts';
import type { InventoryEntry, Verdict } from '../records/record.ts';
import { targetOf } from '../resources.ts';
import { sidesOf } from './content.ts';
import type { ObjectPlan } from './plan-object.ts';
import { type DesiredUnit, planUnit, REQUESTS_PER_UNIT } from './plan-unit.ts';
import { isInvalid, type Problem, refusalOf, verdictOn } from './problem.ts';

export interface UnitPreview {
  changes: Change[];
  diagnostics: Diagnostic[];
  /** Why applying would fail. */
  verdict?: Verdict;
}

/** A unit's plan for people to read: both sides of each change, and all that the server would refuse. */
export async function previewUnit(
  cluster: Cluster,
  desired: DesiredUnit,
  inventory: readonly InventoryEntry[],
): Promise<UnitPreview> {
  const { objects, warnings } = await planUnit(cluster, desired, inventory);
  const found = await pLimit(REQUESTS_PER_UNIT).map(
    objects,
    (plan) => plan.problem ?? validateElsewhere(cluster, plan),
  );
  const problems = found.filter((problem) => problem !== undefined);
  return {
    changes: objects.flatMap(detailedChangeOf),
    diagnostics: [...problems.map(({ diagnostic }) => diagnostic), ...warnings],
    verdict: problems.length > 0 ? verdictOn(problems) : undefined,
  };
}

function detailedChangeOf({ change, manifest, live, predicted, step }: ObjectPlan): Change[] {
  if (!change) return [];
  // With no prediction, the live object's defaults would all look like removals.
  if (live && !predicted && step !== 'replace') return [change];
  return [{ ...change, ...sidesOf(live, live && predicted ? predicted : manifest.object) }];
}

/** The server checks nothing in a namespace that does not exist yet. Its schema, at least, is the same in `default`. */
async function validateElsewhere(
  { client, discovery }: Cluster,
  { change, manifest, body, live }: ObjectPlan,
): Promise<Problem | undefined> {
  if (!change?.unvalidated || live) return undefined;
  const lookup = (await discovery.current()).lookup(body);
  if (lookup.status !== 'served' || !lookup.resource.namespaced || stageOf(body) === 'custom') return undefined;

  const moved = { ...body, metadata: { ...body.metadata, namespace: 'default' } };
  const target = targetOf(lookup.resource, refOf(moved));
  try {
    await client.apply(target, moved, { dryRun: true });
    return undefined;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const fromAdmission = /admission webhook|ValidatingAdmissionPolicy/.test(error.message);
    if (!isInvalid(error) || fromAdmission || (await client.get(target, { metadataOnly: true }))) return undefined;
    return refusalOf(manifest, error);
  }
}
