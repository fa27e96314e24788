import type { Change, UnitResult } from '@tenantry/model';
import { hasDiff } from './comment/diffs.ts';
import { entriesOf } from './comment/entries.ts';
import { printable } from './printable.ts';
import { yamlDiff } from './yaml-diff.ts';

/** The lines that a comment without a size limit would show for one of the unit's changes. */
export function fullDiff(unit: UnitResult, change: Change): string[] {
  return entriesOf([{ ...unit, changes: [change] }])
    .filter(hasDiff)
    .flatMap((entry) => yamlDiff(entry.change).map(printable));
}
