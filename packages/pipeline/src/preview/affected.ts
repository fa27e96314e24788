import { type Catalog, isLeftUnread, kindOf, placeInSource, sameJson, type Unit } from '@tenantry/model';
import { affectedByTeams } from '../teams/teams.ts';
import type { PreviewKind } from './kind.ts';

/** The units that are added, changed or removed between two revisions. */
export function affectedUnits(before: Catalog, after: Catalog): string[] {
  const ids = new Set([...before.units.keys(), ...after.units.keys()]);
  function differs(id: string): boolean {
    const [old, next] = [before.units.get(id), after.units.get(id)];
    return old?.digest !== next?.digest || !sameJson(inputsInCommit(before, old), inputsInCommit(after, next));
  }
  const changesHands = affectedByTeams(before, after);
  // Nothing is known of a repository that is left unread, which does not remove its units.
  const isUnread = (id: string): boolean =>
    !after.units.has(id) && isLeftUnread(after, placeInSource(after, before.units.get(id)?.source.file ?? '')?.source);
  return [...ids].filter((id) => (differs(id) || changesHands(id)) && !isUnread(id)).sort();
}

function inputsInCommit(catalog: Catalog, unit: Unit | undefined): (string | undefined)[] {
  if (!unit) return [];
  const kind: PreviewKind = kindOf(catalog, unit);
  return kind.inputsInCommit?.(unit, catalog) ?? [];
}
