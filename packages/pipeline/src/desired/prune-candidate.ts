import { type InventoryEntry, type Removal, type UnitRecord } from '@tenantry/apply';
import { objectKey } from '@tenantry/model';

/** What would leave one record. */
export interface PruneCandidate {
  record: UnitRecord;
  removal: Removal;
  /** Of `removal.drop`, what has not been decided on before. */
  fresh: InventoryEntry[];
  /** Why the unit, or some of its objects, may be wanted after all. */
  doubt?: string;
}

export function droppedBy({ record, removal }: PruneCandidate): InventoryEntry[] {
  const drop = new Set(removal.drop);
  return record.inventory.filter((entry) => drop.has(objectKey(entry)));
}
