import {
  type Addons,
  asRemoved,
  Finalizations,
  hookStateOf,
  type InventoryEntry,
  isOperand,
  type Removal,
  sourceAt,
  type UnitRecord,
} from '@tenantry/apply';
import type { Cluster } from '@tenantry/kube';
import { digestOf, errorsHiding, isCrd, kindOfId, messageOf, objectKey, redact } from '@tenantry/model';
import { forEachLimited } from '../concurrency.ts';
import type { DesiredState } from '../desired/desired-state.ts';
import { droppedBy, type PruneCandidate } from '../desired/prune-candidate.ts';
import { pruneCandidatesOf } from '../desired/removals.ts';
import type { Decide, Hold } from '../gates/gate.ts';
import { track } from '../progress.ts';
import { hiddenValuesIn, type SyncKind } from './kind.ts';
import type { Pass } from './pass.ts';

/**
 * Records which removals wait for a confirmation. It runs before anything is applied, since new units would otherwise
 * hide that all the old ones are leaving.
 */
export async function recordUnconfirmed(
  pass: Pass,
  desiredState: DesiredState,
  candidates: readonly PruneCandidate[],
  decide: Decide,
): Promise<void> {
  const unconfirmed = candidates.flatMap((candidate) => {
    const hold = holdsOn(candidate, desiredState, decide).find(({ awaitsConfirmation }) => awaitsConfirmation);
    return hold ? { id: candidate.record.id, removal: hold.status } : [];
  });
  for (const { id } of unconfirmed) pass.engine.prunes.clear(id);
  await forEachLimited(
    unconfirmed.filter(({ id }) => pass.options.isSelected(id)),
    pass.limits,
    ({ id, removal }) =>
      pass.note(id, { awaitingConfirmation: true, removal, ...(!desiredState.units.has(id) && ABSENT) }),
  );
}

function holdsOn(candidate: PruneCandidate, { units }: DesiredState, decide: Decide): Hold[] {
  const { record } = candidate;
  return decide({ action: 'prune', id: record.id, record, resolved: units.get(record.id), candidate });
}

/** A unit that comes back is applied again, whatever its digest. */
const ABSENT: Partial<UnitRecord> = { removed: true, digest: '', applied: false };

/** Runs after applying, so that what moves or replaces an object exists before the object goes. */
export async function pruneUnits(pass: Pass, desiredState: DesiredState, decide: Decide): Promise<void> {
  const { instance, isSelected, onProgress } = pass.options;
  const tried = new Set<string>();
  // One unit's deletions can free a namespace or CRD of another.
  while (!pass.signal.aborted) {
    const records = pass.engine.view.records.values();
    const due = pruneCandidatesOf(desiredState, instance, records).flatMap((whole): DuePrune[] => {
      const { record } = whole;
      const resolved = desiredState.units.get(record.id);
      if (!isSelected(record.id)) return [];
      if (resolved && record.digest !== resolved.digest) return [];
      const candidate = !resolved || isAllWritten(record) ? whole : inTheWay(whole, records);
      if (!candidate) return [];
      const holds = holdsOn(whole, desiredState, decide);
      if (holds.some(({ awaitsConfirmation }) => awaitsConfirmation)) return [];
      const subject = subjectOf(candidate, holds);
      const isDue = !tried.has(subject) && (pass.verifies(record.id) || pass.engine.prunes.isDue(record.id, subject));
      return isDue ? [{ ...candidate, subject, hold: holds[0] }] : [];
    });
    if (due.length === 0) return;

    // Custom resources go first, whichever unit has their operator.
    const withOperands = due.filter((candidate) =>
      droppedBy(candidate).some((entry) => isOperand(entry, pass.engine.addons)),
    );
    const candidates = withOperands.length > 0 ? withOperands : due;
    const finalizations = finalizationsOf(
      pass.engine.cluster,
      pass.engine.addons,
      records,
      (entry) => !desiredState.claims.has(objectKey(entry)),
    );
    const round = { hidden: hiddenValuesIn(desiredState.snapshot.catalog.kinds, records), finalizations };
    const finished = track({ onProgress }, 'pruning', candidates.length);
    await forEachLimited(candidates, pass.limits, async (candidate) => {
      tried.add(candidate.subject);
      if (candidate.hold) await recordHold(pass, desiredState, candidate, candidate.hold);
      else await pruneOne(pass, desiredState, candidate, round);
      finished(candidate.record.id);
    });
  }
}

/** As in Helm and Argo CD, deletions do not wait for post-hooks, which may need a policy or a webhook to be gone. */
function isAllWritten(record: UnitRecord): boolean {
  const hooks = hookStateOf(record);
  return record.applied || (hooks?.deployed === record.digest && hooks.run?.phase === 'post');
}

/** Of a unit that is not applied yet, only that goes which the server must lose before it takes some other object. */
function inTheWay(candidate: PruneCandidate, records: readonly UnitRecord[]): PruneCandidate | undefined {
  if (!candidate.record.outcome.awaits) return undefined;
  const awaited = new Set(records.flatMap(({ outcome }) => outcome.awaits?.map(objectKey) ?? []));
  const drop = candidate.removal.drop.filter((key) => awaited.has(key));
  return drop.length > 0 ? { ...candidate, removal: { ...candidate.removal, drop, release: [] } } : undefined;
}

interface DuePrune extends PruneCandidate {
  /** What its back-off is for. */
  subject: string;
  hold: Hold | undefined;
}

interface Round {
  /** Names of finalizers that no message may show. */
  hidden: string[];
  finalizations: Finalizations;
}

function subjectOf({ removal, doubt, record }: PruneCandidate, holds: readonly Hold[]): string {
  const confirmations = [
    record.removal?.unconfirmed,
    record.inventory.filter(({ confirmed }) => confirmed === 'now').length,
  ];
  const isSuspended = holds.some(({ effect }) => effect === 'suspend');
  return digestOf([removal, doubt, record.digest, isSuspended, confirmations]);
}

/**
 * Of all custom resources and CRDs that no unit wants, even those that wait for their grace period, a confirmation or a
 * resume.
 */
export function finalizationsOf(
  cluster: Cluster,
  addons: Addons,
  records: readonly UnitRecord[],
  isLeaving: (entry: InventoryEntry, record: UnitRecord) => boolean,
): Finalizations {
  const leaving = records.flatMap((record) =>
    record.inventory
      .filter((entry) => (isOperand(entry, addons) || isCrd(entry)) && isLeaving(entry, record))
      .map((entry) => ({ unit: record.id, isOfChart: record.helm !== undefined, entry })),
  );
  return new Finalizations(cluster, leaving, addons);
}

export async function operatorHoldOn(
  candidate: PruneCandidate,
  { finalizations, hidden }: Round,
): Promise<Removal['operatorHold']> {
  const { record, removal } = candidate;
  // No finalizer may keep a removed tenant's people in.
  if (removal.removed && removal.traits.retiresWhole) return undefined;
  // A team installs no operator, and its objects are read only with its own rights.
  if (record.team !== undefined) return undefined;
  const hold = await finalizations.holdOn(record.inventory, droppedBy(candidate));
  return hold && { ...hold, reason: redact(hold.reason, hidden) };
}

async function recordHold(
  pass: Pass,
  { snapshot }: DesiredState,
  { record, removal, subject }: DuePrune,
  { effect, status }: Hold,
): Promise<void> {
  const { prunes } = pass.engine;
  if (!status) {
    prunes.backOff(record.id, subject);
    return;
  }
  // Once it is let go, it waits for no back-off.
  if (effect !== 'block') prunes.clear(record.id);
  // The commit that broke its file has changed it. Its removal, if one follows, is another change.
  const isBroken = removal.removed && errorsHiding(snapshot.catalog, record.id, record.team).length > 0;
  const source = isBroken && sourceAt(record, 'unreadable', pass.revisionOf(record.id));
  await pass.note(record.id, { ...(removal.removed && ABSENT), ...source, removal: status });
}

async function pruneOne(pass: Pass, desiredState: DesiredState, candidate: DuePrune, round: Round): Promise<void> {
  const { record, removal, doubt, subject } = candidate;
  const { stages, prunes } = pass.engine;
  const task = { ...(await pass.fencingTokenFor(record.id)), ...removal, doubt, hidden: round.hidden };
  try {
    const kind: SyncKind | undefined = kindOfId(desiredState.snapshot.catalog, record.id);
    const kept = await kind?.runner?.reasonToKeep?.(pass, desiredState, record);
    if (kept) {
      prunes.backOff(record.id, subject);
      await pass.note(record.id, {
        ...asRemoved(record, task.revision),
        removal: { state: 'Retiring', message: kept },
      });
      return;
    }
    const operatorHold = await operatorHoldOn(candidate, round);
    const confirmed =
      record.removal?.unconfirmed && (await desiredState.snapshot.confirmed([record.id], () => record)).length > 0;
    const report = pass.absorb(record.id, await stages.prune({ ...task, operatorHold, confirmed }));
    const recheckAt = report?.recheckAt ?? Infinity;
    if (!report?.record?.removal) prunes.clear(record.id);
    else if (recheckAt <= Date.now()) prunes.backOff(record.id, subject);
    else prunes.putOff(record.id, subject, recheckAt);
  } catch (error) {
    if (pass.signal.aborted) return;
    prunes.backOff(record.id, subject);
    await pass.reread(record.id);
    await pass.note(record.id, {
      ...(removal.removed && ABSENT),
      removal: { state: 'Failed', message: messageOf(error) },
    });
  }
}
