import { describeRef, PRUNE_TRAILER, timestampOf } from '@tenantry/model';
import type { Halt } from '../contract/apply-step.ts';
import type { Doomed, Fate, OperatorHold, Scheduled } from '../contract/removal.ts';
import type { UnitRecord } from '../records/record.ts';
import { stageOf } from '../unit/stages.ts';
import type { Tally } from './delete-objects.ts';

/** What the record is to say of a removal, and when to look at it again. Empty once nothing is left to delete. */
interface Progress {
  unitStatus?: UnitRecord['removal'];
  recheckAt?: number;
}

export const HOW_TO_CONFIRM = `revert it, or confirm it with the commit trailer "${PRUNE_TRAILER.line}", /confirm-prune on its pull request, or --confirm-prune`;

export function confirmationRequestOf(leaving: readonly Scheduled[]): string | undefined {
  const [first, ...rest] = leaving.filter(({ unconfirmed }) => unconfirmed);
  const more = rest.length > 0 ? `, and ${rest.length} more wait with it` : '';
  return (
    first && `not all is deleted: ${describeRef(first.entry)} ${first.unconfirmed ?? ''}${more}; ${HOW_TO_CONFIRM}`
  );
}

export function describeHold({ entry, hold = '' }: Doomed): string {
  return `${describeRef(entry)} is kept because ${hold}`;
}

export function progressOfHalt({ unitStatus: { state, message }, recheckAt }: Halt, now: number): Progress {
  if (state === 'Progressing') return { unitStatus: { state: 'Retiring', message, lingering: true }, recheckAt };
  return { unitStatus: { state: 'Failed', message }, recheckAt: now };
}

export function progressOf(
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
  if (error) return { unitStatus: { state: 'Failed', message: error }, recheckAt: now };
  const [lingering] = tally.lingering.sort();
  if (lingering) return { unitStatus: { state: 'Retiring', message: lingering, lingering: true }, recheckAt: now };

  const left = fates.filter((fate): fate is Doomed => fate.fate === 'doomed' && !tally.gone.has(fate.entry));
  const waiting = left.filter(({ dueAt }) => dueAt > now).sort((first, second) => first.dueAt - second.dueAt);
  const ofOperator = operator ? left.filter(({ hold }) => hold === operator.reason) : [];
  const held = ofOperator.find(({ entry }) => stageOf(entry) === 'workload') ?? left.find(({ hold }) => hold);
  const [next] = waiting;
  const request = confirmationRequestOf(left);
  const notes = [
    request,
    next &&
      `${waiting.length === 1 ? describeRef(next.entry) : `${waiting.length} objects`} will be deleted from ${timestampOf(next.dueAt)}; revert before then to keep the data`,
    held && !request && describeHold(held),
  ].filter(Boolean);
  if (notes.length === 0)
    return left.length > 0 || hasMore
      ? { unitStatus: { state: 'Retiring', message: 'deleting', lingering: true }, recheckAt: now }
      : {};
  const unitStatus = {
    state: 'Retiring' as const,
    message: notes.join('; '),
    deleteAt: next && timestampOf(next.dueAt),
  };
  // Nothing tells when a confirmation has come, a rollout has ended or a finalizer has run, so it is looked at again.
  if (request) return { unitStatus: { ...unitStatus, state: 'Blocked' }, recheckAt: now };
  if (left.some(({ awaitsRollout }) => awaitsRollout))
    return { unitStatus: { ...unitStatus, lingering: true }, recheckAt: now };
  if (ofOperator.length === 0) return { unitStatus, recheckAt: next?.dueAt };
  const isSoon = operator?.underWay === true || tally.deleted.size > 0;
  return { unitStatus: { ...unitStatus, ...(isSoon && { lingering: true }) }, recheckAt: now };
}
