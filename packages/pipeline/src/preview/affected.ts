import type { Catalog } from '@tenantry/model';

/** The units that are added, changed or removed between two revisions. */
export function affectedUnits(before: Catalog, after: Catalog): string[] {
  const ids = new Set([...before.units.keys(), ...after.units.keys()]);
  return [...ids].filter((id) => before.units.get(id)?.digest !== after.units.get(id)?.digest).sort();
}
