import { type Catalog, sameJson } from '@tenantry/model';
import { committedValuesOf } from '../inputs/values-objects.ts';
import { affectedByTeams } from '../teams/teams.ts';

/** The units that are added, changed or removed between two revisions. */
export function affectedUnits(before: Catalog, after: Catalog): string[] {
  const ids = new Set([...before.units.keys(), ...after.units.keys()]);
  function differs(id: string): boolean {
    const [old, next] = [before.units.get(id), after.units.get(id)];
    return old?.digest !== next?.digest || !sameJson(committedValuesOf(before, old), committedValuesOf(after, next));
  }
  const changesHands = affectedByTeams(before, after);
  return [...ids].filter((id) => differs(id) || changesHands(id)).sort();
}
