import { hookStateOf, type InventoryEntry, stageOf, type UnitRecord } from '@tenantry/apply';
import { groupOf, isCrd, isNamespace, objectKey, type ObjectRef } from '@tenantry/model';
import type { DesiredState } from './desired-state.ts';
import type { PruneCandidate } from './prune-candidate.ts';

/** A Namespace or CRD would take other objects with it, so it stays until no other unit has or wants any of them. */
export function markOccupied(
  candidates: readonly PruneCandidate[],
  claims: DesiredState['claims'],
  records: readonly UnitRecord[],
): void {
  const containers = candidates.flatMap(({ record, removal }) =>
    record.inventory
      .filter((entry) => stageOf(entry) === 'foundation' && removal.drop.includes(objectKey(entry)))
      .map((entry) => ({ entry, removal })),
  );
  if (containers.length === 0) return;

  const dropped = new Map(candidates.map(({ record, removal }) => [record.id, new Set(removal.drop)]));
  const occupants = new Map<string, { unit: string; ref: ObjectRef }[]>();
  function note(unit: string, ref: ObjectRef): void {
    for (const place of [`namespace ${ref.namespace ?? ''}`, `group ${groupOf(ref.apiVersion)}`]) {
      occupants.get(place)?.push({ unit, ref });
    }
  }
  for (const { entry } of containers) occupants.set(placeOf(entry), []);
  for (const { by, ref } of [...claims.values()].flat()) note(by.unit.id, ref);
  // A team that leaves with its tenant has no rights to delete anything, and counts on the namespace going.
  const abandoned = new Set(candidates.flatMap(({ record, removal }) => (removal.tenant ? record.id : [])));
  const present = records.filter(({ id }) => !abandoned.has(id));
  for (const { id, inventory } of present) for (const entry of inventory) note(id, entry);
  // A post-delete hook outlasts its unit's inventory.
  for (const record of present) {
    const run = hookStateOf(record)?.run;
    if (run?.event === 'delete' && run.turn) note(record.id, run.turn.ref);
  }

  const going = new Map(candidates.map(({ record, fresh }) => [record.id, new Set(fresh.map(objectKey))]));
  for (const { entry, removal } of containers) {
    const inside = (occupants.get(placeOf(entry)) ?? []).filter(
      ({ unit, ref }) =>
        (unit !== removal.unit || !dropped.get(unit)?.has(objectKey(ref))) &&
        (!isCrd(entry) || (entry.defines ?? ref.kind) === ref.kind),
    );
    const staying = inside.find(({ unit, ref }) => !going.get(unit)?.has(objectKey(ref)));
    const occupant = staying ?? inside[0];
    if (!occupant) continue;
    const key = objectKey(entry);
    removal.occupied = {
      ...removal.occupied,
      [key]: `${occupant.unit} still has ${occupant.ref.kind} ${occupant.ref.name}`,
    };
    if (!staying) removal.vacating = [...(removal.vacating ?? []), key];
  }
}

function placeOf(container: InventoryEntry): string {
  return isNamespace(container)
    ? `namespace ${container.name}`
    : `group ${container.name.slice(container.name.indexOf('.') + 1)}`;
}
