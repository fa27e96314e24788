import type { ClusterView, UnitRecord } from '@tenantry/apply';
import { memoized, objectKey, sourceOfUnit, type Suspension, suspensionAmong, type Unit } from '@tenantry/model';
import type { Snapshot } from '../source/snapshot.ts';
import type { Claims } from '../resolved/claims.ts';
import { blockedBy, type ResolvedUnit } from '../resolved/resolved-unit.ts';

/** What suspends a unit: the command's mark, the annotation, or both. */
export interface UnitSuspension {
  mark: Suspension | undefined;
  inGit: boolean;
}

/** Also answers for a unit that has left the repository. */
export type SuspensionLookup = (id: string) => UnitSuspension | undefined;

/** What suspends a `Source` suspends all its units. */
export function suspensionLookupOf({ catalog }: Snapshot, view: ClusterView | undefined): SuspensionLookup {
  const marks = view?.suspensions ?? [];
  return (id) => {
    const source = catalog.sources.size > 0 ? sourceOfUnit(catalog, id, view?.records.get(id)) : undefined;
    const mark = suspensionAmong(marks, id, source?.home);
    const inGit = catalog.units.get(id)?.suspended === true || catalog.units.get(source?.id ?? '')?.suspended === true;
    return mark || inGit ? { mark, inGit } : undefined;
  };
}

const asSuspended = memoized((unit: Unit): Unit => ({ ...unit, suspended: true }));

/** From here on, a unit that the command suspends is the same as one with the annotation. */
export function withSuspensions(snapshot: Snapshot, suspensionFor: SuspensionLookup): Snapshot {
  const { catalog } = snapshot;
  const added = [...catalog.units.values()].filter(({ id, suspended }) => !suspended && suspensionFor(id));
  if (added.length === 0) return snapshot;
  const units = new Map([...catalog.units, ...added.map((unit) => [unit.id, asSuspended(unit)] as const)]);
  return { ...snapshot, catalog: { ...catalog, units } };
}

/** A unit to which an object moves would write it, so it waits while the unit that has it is suspended. */
export function holdNewOwners(
  units: readonly ResolvedUnit[],
  claims: Claims,
  records: readonly UnitRecord[],
  suspensionFor: SuspensionLookup,
): ResolvedUnit[] {
  const messages = new Map<string, string>();
  for (const { id, team, inventory } of records.filter((record) => suspensionFor(record.id))) {
    // A team writes its own annotations, so they hold none of the platform's units.
    const holdsAll = team === undefined || suspensionFor(id)?.mark !== undefined;
    for (const entry of inventory) {
      const key = objectKey(entry);
      for (const { by } of claims.get(key) ?? []) {
        if (!holdsAll && by.unit.team !== team) continue;
        if (by.unit.suspended || by.record?.inventory.some((own) => own.uid && objectKey(own) === key)) continue;
        const message = `waiting for ${id}, which is suspended and still has ${entry.kind} ${entry.name}`;
        if (!messages.has(by.unit.id)) messages.set(by.unit.id, message);
      }
    }
  }
  return units.map((resolved) => {
    const message = messages.get(resolved.unit.id);
    return message ? blockedBy(resolved, { state: 'Progressing', message, lasting: false }) : resolved;
  });
}
