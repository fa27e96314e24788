import {
  amendRecord,
  type InventoryEntry,
  latestSyncOf,
  listRecords,
  previewEndOfWait,
  type PruneTask,
  pruneUnit,
  readSuspensions,
  type Removal,
  type Status,
  type UnitRecord,
  unitStatusOf,
  type Waiting,
} from '@tenantry/apply';
import type { Cluster } from '@tenantry/kube';
import { describeSuspension, objectKey, sameJson, suspensionAmong, tenantIdOf, UsageError } from '@tenantry/model';
import {
  finalizationsOf,
  hiddenValuesIn,
  markOccupied,
  operatorHoldOn,
  type PruneCandidate,
  selectionOf,
  traitsOf,
} from '@tenantry/pipeline';
import { ADDONS } from './addons.ts';
import { KINDS } from './kinds.ts';

/** One round can free the next object, and a service that works on the same record makes a round start over. */
const MOST_ROUNDS = 10;

export interface WaitingUnit extends Waiting {
  /** As it was when the list was made. */
  record: UnitRecord;
}

/** What a sync has decided to delete from the unit, and has not deleted yet. It needs only the cluster. */
export async function listWaiting(cluster: Cluster, instance: string, id: string): Promise<WaitingUnit> {
  const records = await listRecords(cluster.client, instance);
  selectionOf([id], undefined, records);
  const record = records.find((each) => each.id === id);
  if (!record) throw new UsageError(`${id} is no unit; "tenantry status" lists them`);
  if (decidedIn(record).length === 0) return { record, deletions: [], hooks: [] };

  const { outcome, removed } = record;
  const mark = suspensionAmong(await readSuspensions(cluster.client, instance), id, record.teamDirectory);
  const suspended = describeSuspension(mark, outcome.suspendedInGit === true && !removed);
  if (suspended) throw new UsageError(`nothing of ${id} is deleted while it is ${suspended}`);
  // The commit that cannot be applied may want the objects back.
  if (record.awaitingConfirmation || (!removed && !record.applied))
    throw new UsageError(`nothing of ${id} is deleted until this is settled: ${unitStatusOf(record).message}`);

  return { record, ...(await previewEndOfWait(cluster, await removalOf(cluster, record, records), record, ADDONS)) };
}

/**
 * Ends the wait of what was listed, and deletes it. Gives the unit's state while something is left, which any later sync
 * finishes. It works under the latest sync's number, so a service is not disturbed, and a newer commit stops it.
 */
export async function pruneNow(cluster: Cluster, { record: listed }: WaitingUnit): Promise<Status | undefined> {
  const { client } = cluster;
  const { instance, id } = listed;
  const identitiesIn = (record: UnitRecord): unknown[] =>
    decidedIn(record).map((entry) => [objectKey(entry), entry.uid, entry.retiredAt]);
  await amendRecord(client, { instance, unit: id }, (record) => {
    if (!sameJson(identitiesIn(record), identitiesIn(listed)))
      throw new UsageError(`what waits in ${id} has changed since it was listed, so nothing was deleted; try again`);
    return { inventory: record.inventory.map((entry) => (entry.retiredAt ? { ...entry, confirmed: 'now' } : entry)) };
  });

  for (let round = 1, isStuck = false; ; round++) {
    const fencingToken = await latestSyncOf(client, instance);
    const records = await listRecords(client, instance);
    const record = records.find((each) => each.id === id);
    const decided = record ? decidedIn(record) : [];
    if (!record || (decided.length === 0 && !record.removed)) return undefined;
    const isConfirmed = decided.length > 0 && decided.every(({ confirmed }) => confirmed === 'now');
    if (isStuck || round > MOST_ROUNDS || !isConfirmed) return record.removal ?? unitStatusOf(record);

    const outcome = await pruneUnit(
      cluster,
      { ...fencingToken, ...(await removalOf(cluster, record, records)) },
      ADDONS,
    );
    isStuck =
      !outcome.superseded && outcome.changes.length === 0 && sameJson(outcome.record?.inventory, record.inventory);
  }
}

function decidedIn({ inventory }: UnitRecord): InventoryEntry[] {
  return inventory.filter(({ retiredAt }) => retiredAt);
}

/** As a sync would work it out, with the records in place of the commit. */
async function removalOf(
  cluster: Cluster,
  record: UnitRecord,
  records: readonly UnitRecord[],
): Promise<Removal & Pick<PruneTask, 'doubt' | 'hidden'>> {
  const own = pruneCandidateOf(record);
  const teams = records.filter(
    ({ team, removed }) => record.removed && removed && record.id === tenantIdOf(team ?? ''),
  );
  markOccupied([own, ...teams.map((each) => pruneCandidateOf(each, 'retiring'))], new Map(), records);
  const hidden = hiddenValuesIn(KINDS, records);
  const finalizations = finalizationsOf(cluster, ADDONS, records, ({ unwanted }, { removed }) =>
    Boolean(unwanted ?? removed),
  );
  const isUndecided = record.removed && own.removal.drop.length < record.inventory.length;
  return {
    ...own.removal,
    operatorHold: await operatorHoldOn(own, { finalizations, hidden }),
    doubt: isUndecided ? 'only a sync can tell whether its other objects are still wanted' : undefined,
    hidden,
  };
}

function pruneCandidateOf(record: UnitRecord, tenant?: Removal['tenant']): PruneCandidate {
  const { instance, id: unit, team, removed = false } = record;
  const drop = decidedIn(record).map(objectKey);
  return {
    record,
    fresh: [],
    removal: {
      instance,
      unit,
      traits: traitsOf({ kinds: KINDS }, unit),
      team,
      removed,
      tenant,
      graceMs: 0,
      healthChecks: record.healthChecks,
      drop,
      release: [],
      occupied: {},
    },
  };
}
