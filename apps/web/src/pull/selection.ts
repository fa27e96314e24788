import type { ObjectChange, PreviewedUnit } from '@tenantry/api';
import { matcherOf, qualifiedName } from '../parts/wording.ts';
import { type Action, actionOf, ACTIONS } from './looks.ts';

export function isTroubled({ state }: PreviewedUnit): boolean {
  return state === 'Failed' || state === 'Blocked';
}

/** How many changes each action has, without those that have none. */
export function countActions(changes: readonly ObjectChange[]): [Action, number][] {
  return ACTIONS.map((action): [Action, number] => [
    action,
    changes.filter((change) => actionOf(change) === action).length,
  ]).filter(([, count]) => count > 0);
}

/** Units that would fail come first, then those that delete. Within a unit, so do its deletions. */
export function worstFirst(units: readonly PreviewedUnit[]): PreviewedUnit[] {
  const rankOfChange = (change: ObjectChange | undefined): number => (change ? ACTIONS.indexOf(actionOf(change)) : 0);
  const rankOfUnit = (unit: PreviewedUnit): number =>
    isTroubled(unit) ? -1 : unit.changes.length === 0 ? ACTIONS.indexOf('update') : rankOfChange(unit.changes[0]);
  return units
    .map((unit) => ({ ...unit, changes: unit.changes.toSorted((a, b) => rankOfChange(a) - rankOfChange(b)) }))
    .sort((left, right) => rankOfUnit(left) - rankOfUnit(right));
}

/** The units with only those of their changes that match. */
export function narrowed(units: readonly PreviewedUnit[], query: string, action: Action | undefined): PreviewedUnit[] {
  const matches = matcherOf(query);
  return units.flatMap((unit) => {
    if (!action && matches(unit.id)) return unit;
    const changes = unit.changes.filter(
      (change) =>
        (!action || actionOf(change) === action) && matches(`${unit.id} ${change.kind} ${qualifiedName(change)}`),
    );
    return changes.length > 0 ? { ...unit, changes } : [];
  });
}
