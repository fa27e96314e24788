import { type UnitRecord } from '@tenantry/apply';
import {
  dataOf,
  describeRef,
  type Diagnostic,
  groupKindOf,
  isCrd,
  type KubeObject,
  objectKey,
  refOf,
  restartSourcesOf,
  sameJson,
  typesServedBy,
  warningAt,
} from '@tenantry/model';
import type { DesiredState } from '../desired/desired-state.ts';
import type { PlannedUnit } from './sync-planner.ts';

/** What these plans would set off in objects that they do not change. */
export function followUpWarnings(
  planned: readonly PlannedUnit[],
  desiredState: DesiredState,
  records: readonly UnitRecord[],
): Diagnostic[] {
  return [restartWarnings, newFieldWarnings].flatMap((warningsOf) => warningsOf(planned, desiredState, records));
}

/** Names each object that lacks fields for the sake of a CRD which these plans change. */
function newFieldWarnings(
  planned: readonly PlannedUnit[],
  { units }: DesiredState,
  records: readonly UnitRecord[],
): Diagnostic[] {
  const changes = planned.flatMap(({ result }) => result.changes);
  const crds = changes.flatMap((change) => (isCrd(change) && change.after ? (change.after as KubeObject) : []));
  if (crds.length === 0) return [];
  const [kinds, listed] = [new Set(crds.flatMap(typesServedBy).map(groupKindOf)), new Set(changes.map(objectKey))];
  return records.flatMap(({ id, inventory }) => {
    const source = units.get(id)?.unit.source;
    return inventory.flatMap((entry) => {
      if (!source || !entry.fittedTo || !kinds.has(groupKindOf(entry)) || listed.has(objectKey(entry))) return [];
      const message = `${describeRef(entry)} would get those of its left-out fields that its CRD gains`;
      return warningAt(source, 'object-adjusted', message);
    });
  });
}

/** Names each running workload that these plans would restart, whichever unit has it. */
function restartWarnings(
  planned: readonly PlannedUnit[],
  { units }: DesiredState,
  records: readonly UnitRecord[],
): Diagnostic[] {
  const changed = planned
    .flatMap(({ result }) => result.changes)
    .filter(({ before, after, drift }) => after && !drift && !sameJson(dataOf(before), dataOf(after)));
  if (changed.length === 0) return [];
  const keys = new Set(changed.map(objectKey));
  return records.flatMap(({ id, inventory }) => {
    const resolved = units.get(id);
    if (!resolved) return [];
    // A chart that is not rendered has what its record says.
    const workloads =
      resolved.manifests?.map(({ object, source }) => ({
        ref: refOf(object),
        source,
        named: restartSourcesOf(object),
      })) ?? inventory.map((ref) => ({ ref, source: resolved.unit.source, named: ref.follows?.objects ?? [] }));
    return workloads.flatMap(({ ref, source, named }) => {
      const cause = named.find((each) => keys.has(objectKey(each)));
      if (!cause || !inventory.some((entry) => !entry.unwanted && objectKey(entry) === objectKey(ref))) return [];
      return warningAt(source, 'restart', `${describeRef(ref)} would restart, as ${describeRef(cause)} changes`);
    });
  });
}
