import { listFirst, UNIT_STATES, type UnitResult } from '@tenantry/model';

/** `2 created, 1 deleted`, without what counts zero. */
export function tally(amounts: readonly (readonly [label: string, amount: number])[]): string {
  const present = amounts.filter(([, amount]) => amount > 0);
  return present.map(([label, amount]) => `${amount} ${label}`).join(', ');
}

/** `11 Ready, 1 Blocked` */
export function tallyStates(units: readonly UnitResult[]): string {
  return tally(UNIT_STATES.map((state) => [state, units.filter((unit) => unit.state === state).length])) || 'no units';
}

export function shortRevision(revision: string): string {
  return /^[0-9a-f]{32,}$/.test(revision) ? revision.slice(0, 7) : revision;
}

/** `a, b and 3 more`, where the count takes one of the `most` places. */
export function someOf(items: readonly string[], most: number): string {
  return listFirst(items, items.length <= most ? most : most - 1);
}

export function paragraphs(...parts: readonly string[]): string {
  return parts.filter(Boolean).join('\n');
}

export const NOT_COMPARED = 'its live values are neither shown nor compared';
