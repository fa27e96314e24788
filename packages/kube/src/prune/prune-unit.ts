import { type Change, describeRef, formatDuration, listAt, objectKey, redact, textAt } from '@tenantry/model';
import pLimit from 'p-limit';
import { ApiError } from '../api/errors.ts';
import type { Cluster } from '../cluster.ts';
import { deleteHooksAhead, eraseRelease, tearDown, type TeardownProgress } from '../helm/teardown.ts';
import type { Halt } from '../helm/hook-runner.ts';
import { type Stage, stageOf } from '../kinds.ts';
import { sidesOf } from '../plan/content.ts';
import { REQUESTS_PER_UNIT } from '../plan/plan-unit.ts';
import { type InventoryEntry, refOfEntry, type UnitRecord } from '../records/record.ts';
import { deleteRecord, saveRecord } from '../records/store.ts';
import { type Fence, runTask, type Task, type TaskOutcome, type TaskReport } from '../records/task.ts';
import { confine, ownClientOf } from '../team/confine.ts';
import { leaveToNamespace } from '../team/leave-to-namespace.ts';
import type { OperatorHold } from './operators.ts';
import { contains, type Doomed, type Fate, planPrune, type Removal, retiresTenant } from './plan-prune.ts';

export interface PruneTask extends Task, Removal {
  /** Why some objects that left the unit are in neither `drop` nor `release`. */
  doubt?: string;
  /** Names of finalizers that no message may show. */
  hidden?: readonly string[];
}

/** Custom resources go while their operator can still run their finalizers. */
const ORDER: readonly Stage[] = [
  'interceptor',
  'custom',
  'workload',
  'binding',
  'prerequisite',
  'foundation',
  'policy',
];
/** No finalizer may keep a removed tenant's people in. */
const TENANT_ORDER: readonly Stage[] = ['binding', ...ORDER.filter((stage) => stage !== 'binding')];

interface Tally {
  deleted: Set<Doomed>;
  gone: Set<InventoryEntry>;
  /** What has been told to go and has not gone yet. */
  lingering: string[];
  errors: string[];
}

/** Deletes what is due, and starts the clock for the rest. An object stays recorded until it is seen to be gone. */
export function pruneUnit(cluster: Cluster, task: PruneTask): Promise<TaskOutcome> {
  return runTask(cluster, task, (record, fence) => {
    const team = record.team ?? task.team;
    if (team && task.tenant) return leaveToNamespace(cluster.client, task, record, fence);
    return prune(confine(cluster, team), { ...task, team }, record, fence);
  });
}

/** The deletions that `pruneUnit` would make or schedule, and the hooks that it would run. */
export async function previewPrune(
  cluster: Cluster,
  removal: Removal,
  record: UnitRecord,
): Promise<{ changes: Change[]; hooks: string[] }> {
  const now = Date.now();
  const occupied = Object.entries(removal.occupied).filter(([key]) => !removal.vacating?.includes(key));
  const fates = await planPrune(cluster, { ...removal, occupied: Object.fromEntries(occupied) }, record, now);
  const changes = fates
    .filter((fate) => fate.fate === 'doomed')
    .flatMap((doomed) => {
      const { live, dueAt, hold } = doomed.goesWith ?? doomed;
      const isNews = dueAt > now ? !doomed.entry.retiredAt : !hold;
      if (!isNews || live.metadata.deletionTimestamp) return [];
      return {
        ...deletionOf(doomed),
        ...(dueAt > now && { grace: formatDuration(dueAt - now) }),
        before: sidesOf(doomed.live, undefined).before,
      };
    });
  return { changes, hooks: await deleteHooksAhead(cluster.client, removal, record, fates) };
}

async function prune(cluster: Cluster, task: PruneTask, stored: UnitRecord, fence: Fence): Promise<TaskReport> {
  const now = Date.now();
  const fates = await planPrune(cluster, task, stored, now);
  const doomed = fates.filter((fate) => fate.fate === 'doomed');
  const departure = task.removed && {
    removed: true,
    digest: '',
    applied: false,
    revision: stored.sourceDigest === '' ? stored.revision : task.revision,
    sourceDigest: '',
  };
  async function save(record: UnitRecord, update: Partial<UnitRecord>): Promise<UnitRecord> {
    await fence();
    return saveRecord(ownClientOf(cluster), task, record, { ...departure, awaitingConfirmation: undefined, ...update });
  }

  const drop = new Set(task.drop);
  const retiredAt = new Date(now).toISOString();
  const retire = (entry: InventoryEntry): InventoryEntry =>
    drop.has(objectKey(entry)) ? { retiredAt, ...entry, unwanted: true } : entry;
  // Said first, so that after a crash a revert knows that objects may be missing.
  let record = doomed.some(({ entry }) => !entry.retiredAt)
    ? await save(stored, {
        inventory: stored.inventory.map(retire),
        removal: { state: 'Retiring', message: 'deleting' },
      })
    : stored;

  const tally: Tally = { deleted: new Set(), gone: new Set(), lingering: [], errors: [] };
  async function remove(objects: readonly Doomed[]): Promise<boolean> {
    const due = objects.filter(({ dueAt, hold, goesWith }) => dueAt <= now && !hold && !goesWith);
    await deleteInOrder(cluster, due, retiresTenant(task) ? TENANT_ORDER : ORDER, tally, fence);
    return objects.every(({ entry }) => tally.gone.has(entry));
  }
  async function saveHelm(helm: UnitRecord['helm']): Promise<void> {
    record = await save(record, { helm, removal: record.removal ?? { state: 'Retiring', message: 'deleting' } });
  }
  let progress: TeardownProgress = { helm: stored.helm };
  if (task.removed && stored.helm) {
    const teardown = { cluster, removal: task, record, fates, now, fence, save: saveHelm, remove };
    progress = await tearDown(teardown, stored.helm);
  } else {
    await remove(doomed);
  }
  const { helm, halt, leftovers = [] } = progress;
  const changes = doomed.filter((fate) => tally.deleted.has(fate.goesWith ?? fate)).map(deletionOf);
  const release = new Set(task.release);
  const forgotten = new Set(fates.filter((fate) => isForgotten(fate, doomed)).map(({ entry }) => entry));
  const remaining = stored.inventory.filter(
    (entry) => !tally.gone.has(entry) && !forgotten.has(entry) && !release.has(objectKey(entry)),
  );
  if (task.removed && remaining.length + leftovers.length === 0 && !halt) {
    if (helm) await eraseRelease(cluster.client, task, helm, fence);
    await fence();
    await deleteRecord(ownClientOf(cluster), record);
    return { deletedVersion: record.resourceVersion, changes, diagnostics: [] };
  }

  tally.lingering = tally.lingering.map((text) => redact(text, task.hidden ?? []));
  const { verdict, recheckAt } = halt
    ? progressOfHook(halt, now)
    : progressOf(fates, tally, now, leftovers.length > 0, task.operatorHold);
  const undecided = task.removed || remaining.some(({ unwanted }) => unwanted);
  const message = `not all is deleted: ${task.doubt ?? 'another unit wants some objects, and has not taken them over yet'}`;
  const removal = verdict ?? (undecided ? { state: 'Retiring' as const, message } : undefined);
  const inventory = [...remaining.map(retire), ...leftovers];
  // Doubt only puts a mass removal off. It must not stand in for the confirmation.
  const isPutOff = inventory.some((entry) => (task.removed || entry.unwanted) && !entry.retiredAt);
  const awaitingConfirmation = isPutOff ? record.awaitingConfirmation : undefined;
  const saved = await save(record, { inventory, removal, awaitingConfirmation, helm });
  return { record: saved, changes, diagnostics: [], recheckAt };
}

/** A protected object stays recorded while it keeps its namespace or CRD alive. */
function isForgotten({ fate, entry }: Fate, doomed: readonly Doomed[]): boolean {
  return fate === 'forgotten' || (fate === 'protected' && !doomed.some(({ live }) => contains(live, entry)));
}

async function deleteInOrder(
  cluster: Cluster,
  due: readonly Doomed[],
  order: readonly Stage[],
  tally: Tally,
  fence: Fence,
): Promise<void> {
  const limit = pLimit(REQUESTS_PER_UNIT);
  for (const stage of order) {
    const objects = due.filter(({ entry }) => stageOf(entry) === stage);
    await limit.map(objects, (object) => deleteOne(cluster, object, tally, fence));
    if (stage === 'custom' && objects.some(({ entry }) => !tally.gone.has(entry))) break;
  }
}

async function deleteOne({ client }: Cluster, doomed: Doomed, tally: Tally, fence: Fence): Promise<void> {
  const { entry, live, target } = doomed;
  try {
    if (!live.metadata.deletionTimestamp) {
      await fence();
      await client.delete(target, { uid: live.metadata.uid });
      tally.deleted.add(doomed);
    }
    const after = await client.get(target);
    if (!after || after.metadata.uid !== live.metadata.uid) {
      tally.gone.add(entry);
      return;
    }
    const finalizers = after.metadata.finalizers?.join(', ');
    const inside = listAt(after, 'status', 'conditions').find(
      (condition) => textAt(condition, 'reason') === 'SomeFinalizersRemain',
    );
    const cause = finalizers ? `waiting for the finalizer ${finalizers}` : textAt(inside, 'message');
    tally.lingering.push(`${describeRef(entry)} is being deleted${cause ? `: ${cause}` : ''}`);
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    tally.errors.push(`deleting ${describeRef(entry)}: ${error.message}`);
  }
}

function deletionOf({ entry, loses }: Doomed): Change {
  return { action: 'delete', ...refOfEntry(entry), ...(loses && { loses }) };
}

interface Progress {
  verdict?: UnitRecord['removal'];
  recheckAt?: number;
}

function progressOfHook({ verdict: { state, message }, recheckAt }: Halt, now: number): Progress {
  if (state === 'Progressing') return { verdict: { state: 'Retiring', message, lingering: true }, recheckAt };
  return { verdict: { state: 'Failed', message }, recheckAt: now };
}

function progressOf(
  fates: readonly Fate[],
  tally: Tally,
  now: number,
  hasMore: boolean,
  operator?: OperatorHold,
): Progress {
  const unknown = fates.flatMap((fate) =>
    fate.fate === 'unknown' ? `deleting ${describeRef(fate.entry)}: ${fate.cause}` : [],
  );
  const [error] = [...tally.errors, ...unknown].sort();
  if (error) return { verdict: { state: 'Failed', message: error }, recheckAt: now };
  const [lingering] = tally.lingering.sort();
  if (lingering) return { verdict: { state: 'Retiring', message: lingering, lingering: true }, recheckAt: now };

  const left = fates.filter((fate): fate is Doomed => fate.fate === 'doomed' && !tally.gone.has(fate.entry));
  const waiting = left.filter(({ dueAt }) => dueAt > now).sort((first, second) => first.dueAt - second.dueAt);
  const ofOperator = operator ? left.filter(({ hold }) => hold === operator.reason) : [];
  const held = ofOperator.find(({ entry }) => stageOf(entry) === 'workload') ?? left.find(({ hold }) => hold);
  const [next] = waiting;
  const notes = [
    next &&
      `${waiting.length === 1 ? describeRef(next.entry) : `${waiting.length} objects`} will be deleted from ${new Date(next.dueAt).toISOString().replace(/\.\d+/, '')}; revert before then to keep the data`,
    held && `${describeRef(held.entry)} is kept because ${held.hold ?? ''}`,
  ].filter(Boolean);
  if (notes.length === 0)
    return left.length > 0 || hasMore
      ? { verdict: { state: 'Retiring', message: 'deleting', lingering: true }, recheckAt: now }
      : {};
  const verdict = { state: 'Retiring' as const, message: notes.join('; ') };
  if (ofOperator.length === 0) return { verdict, recheckAt: next?.dueAt };
  // Nothing tells when a finalizer has run, so it is looked at again.
  const isSoon = operator?.underWay === true || tally.deleted.size > 0;
  return { verdict: { ...verdict, ...(isSoon && { lingering: true }) }, recheckAt: now };
}
