import type { InventoryEntry, UnitRecord } from '@tenantry/apply';
import { objectKey } from '@tenantry/model';
import { forEachLimited } from '../concurrency.ts';
import type { DesiredState } from '../desired/desired-state.ts';
import type { Pass } from './pass.ts';

/**
 * Calls off the removal of whatever the commit wants again, whether or not it can be applied. A second removal then
 * gets the whole grace period, and is counted anew.
 */
export async function cancelDeletions(pass: Pass, desiredState: DesiredState): Promise<void> {
  const leaving = pass.engine.view.records.values().filter(({ id, removal }) => removal && pass.options.isSelected(id));
  await forEachLimited(leaving, pass.limits, async (record) => {
    const update = cancellationOf(record, desiredState);
    if (!update) return;
    pass.engine.prunes.clear(record.id);
    await pass.note(record.id, update);
  });
}

function cancellationOf(record: UnitRecord, { units, claims }: DesiredState): Partial<UnitRecord> | undefined {
  const { inventory } = record;
  const resolved = units.get(record.id);
  if (resolved && record.removed) {
    const isUndecided = inventory.some(({ unwanted, retiredAt }) => unwanted && !retiredAt);
    return {
      removed: undefined,
      appliedDigest: undefined,
      removal: undefined,
      awaitingConfirmation: isUndecided ? record.awaitingConfirmation : undefined,
      outcome: { state: 'Progressing', message: 'applying' },
      inventory: inventory.map(unretired),
    };
  }

  const isClaimed = (entry: InventoryEntry): boolean => claims.has(objectKey(entry));
  if (inventory.some((entry) => entry.retiredAt && isClaimed(entry)))
    return { inventory: inventory.map((entry) => (isClaimed(entry) ? unretired(entry) : entry)) };

  // The commit that was held back was undone before it was applied, so no apply will come to clear this.
  const isSettled = resolved && !resolved.due && record.applied && !inventory.some(({ unwanted }) => unwanted);
  return isSettled && inventory.every(isClaimed) ? { removal: undefined, awaitingConfirmation: undefined } : undefined;
}

function unretired({ retiredAt, graceMs, confirmed, ...entry }: InventoryEntry): InventoryEntry {
  return entry;
}
