import type { ClusterView } from '@tenantry/apply';
import { type Instance, suspensionAmong } from '@tenantry/model';
import type { Snapshot } from '@tenantry/pipeline';
import type { Intake } from './changes/take-in.ts';
import { traceChanges } from './changes/trace.ts';
import { recordedVersionOf } from './changes/versions.ts';
import { freezesAt } from './freeze.ts';
import type { Circumstances } from './holds.ts';

/** What git, the records and the cluster's clock say now. */
export type Situation = Intake & Circumstances;

/** Undefined where all goes at once: without these settings, and in the first sync. */
export async function situationOf(
  instance: Instance,
  tip: Snapshot,
  view: ClusterView,
): Promise<Situation | undefined> {
  if (!instance.rollout && !instance.freezes) return undefined;
  const records = view.records.values();
  if (records.length === 0) return undefined;
  const now = view.cluster.client.now();
  return {
    instance,
    tip,
    now,
    recorded: new Map(records.map((record) => [record.id, recordedVersionOf(record)])),
    lingering: new Set(records.filter(({ removed }) => removed).map(({ id }) => id)),
    trace: (known) => traceChanges(tip, known),
    frozenUntil: await freezesAt(instance.freezes, now),
    isSuspended: (id) =>
      tip.catalog.units.get(id)?.suspended === true || suspensionAmong(view.suspensions, id) !== undefined,
  };
}
