import type { ClusterView } from '@tenantry/apply';
import { type Instance, sourceOfUnit } from '@tenantry/model';
import { type Snapshot, suspensionLookupOf } from '@tenantry/pipeline';
import type { Intake } from './changes/take-in.ts';
import { traceWithTeams } from './changes/team-commits.ts';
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
  const suspensionFor = suspensionLookupOf(tip, view);
  return {
    instance,
    tip,
    now,
    recorded: new Map(records.map((record) => [record.id, recordedVersionOf(record)])),
    lingering: new Set(records.filter(({ removed }) => removed).map(({ id }) => id)),
    isIntact(id) {
      const { inventory = [] } = view.records.get(id) ?? {};
      return inventory.length > 0 && !inventory.some(({ unwanted }) => unwanted);
    },
    isUnknown(id) {
      const source = sourceOfUnit(tip.catalog, id, view.records.get(id));
      return source !== undefined && !source.tree;
    },
    trace: (known) => traceWithTeams(tip, known, view),
    frozenUntil: await freezesAt(instance.freezes, now),
    isSuspended: (id) => suspensionFor(id) !== undefined,
  };
}
