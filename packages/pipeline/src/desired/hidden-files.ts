import { type InventoryEntry, type UnitRecord, withKeys } from '@tenantry/apply';
import { type Catalog, type HiddenFile, type HiddenUnits, isInSource, sourceIdOf } from '@tenantry/model';
import type { Claims } from '../resolved/claims.ts';
import type { ResolvedUnit } from '../resolved/resolved-unit.ts';

// A new Chart.yaml, kustomization, tenantry.yaml or role hides the files around it. They are still in git, so that is
// no removal.

/** Empty unless something may be deleted. `records` is undefined where they are not known yet. */
export async function hiddenUnitsOf(
  { readHidden }: Catalog,
  units: ReadonlyMap<string, ResolvedUnit>,
  claims: Claims,
  records: readonly UnitRecord[] | undefined,
): Promise<HiddenUnits> {
  function isLosing({ id, inventory }: UnitRecord): boolean {
    const resolved = units.get(id);
    if (!resolved) return true;
    if (!resolved.manifests) return inventory.some(({ unwanted }) => unwanted);
    return withKeys(inventory).some(({ key }) => !claims.has(key));
  }
  return readHidden && (records?.some(isLosing) ?? true) ? readHidden() : new Map();
}

/** Why a unit that the commit lacks does not count as removed. */
export function hiddenUnitHoldOn(record: UnitRecord, hidden: HiddenUnits, { sources }: Catalog): string | undefined {
  const { teamDirectory: home } = record;
  if (isInSource(home) && !sources.has(home) && hidden.has(sourceIdOf(home)))
    return `${sourceIdOf(home)} is still in the platform's repository, and is not read`;
  return filesOf(record, hidden).map(describe).at(0);
}

export function hiddenObjectHoldOn(entry: InventoryEntry, record: UnitRecord, hidden: HiddenUnits): string | undefined {
  const file = filesOf(record, hidden).find(({ objects }) =>
    objects.some(({ kind, name }) => kind === entry.kind && name === entry.name),
  );
  return file && describe(file);
}

/** A team's files hold nothing of anyone else's. */
function filesOf({ id, team }: UnitRecord, hidden: HiddenUnits): readonly HiddenFile[] {
  const unit = hidden.get(id);
  return unit && unit.team === team ? unit.files : [];
}

function describe({ file, marker }: HiddenFile): string {
  return `${marker} keeps ${file} from being read; move that file to keep what it defines, or else delete or exclude it`;
}
