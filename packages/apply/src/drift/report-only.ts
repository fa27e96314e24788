import { type DriftFinding, keyOfObject, objectKey } from '@tenantry/model';
import type { ObjectPlan, Problem } from '../contract/object-plan.ts';
import { fingerprintOf } from '../objects/managed-fields.ts';
import type { InventoryEntry, UnitRecord } from '../records/record.ts';
import { type DriftTask, findingsAmong, isAsLastApplied } from './findings.ts';

export interface Inspection {
  findings: DriftFinding[];
  /** Why some objects could not be compared. */
  problems: Problem[];
  inventory: InventoryEntry[];
}

/** For `drift: report`: what the plans show, in place of writing them. Undefined if git has something to apply. */
export function inspectOnly(plans: readonly ObjectPlan[], record: UnitRecord, task: DriftTask): Inspection | undefined {
  const byKey = new Map(plans.map((plan) => [keyOfObject(plan.body), plan]));
  const written = new Set(record.inventory.filter(({ uid, unwanted }) => uid && !unwanted).map(objectKey));
  if (!isAsLastApplied(record, task.digest) || [...byKey.keys()].some((key) => !written.has(key))) return undefined;
  // A restart that git asks for is no drift.
  const restarts = (entry: InventoryEntry): boolean =>
    !entry.unwanted && entry.follows?.objects !== undefined && byKey.get(objectKey(entry))?.digest !== entry.digest;
  // Nor is a field that the cluster has come to know.
  const gainsField = (entry: InventoryEntry): boolean => {
    const { change, live, fittedTo } = byKey.get(objectKey(entry)) ?? {};
    return Boolean(change && live && fingerprintOf(live) === entry.fingerprint && entry.fittedTo !== fittedTo);
  };
  if (record.inventory.some((entry) => restarts(entry) || gainsField(entry))) return undefined;

  const findings = findingsAmong(plans, record, task);
  return {
    findings: [...findings.values()],
    problems: plans.flatMap((plan) => (findings.has(plan) ? [] : (plan.problem ?? []))),
    inventory: record.inventory.map((entry) => accepted(entry, byKey.get(objectKey(entry)))),
  };
}

/**
 * Takes in an object that equals git. If someone else has come to hold one of our fields, the old fingerprint stays:
 * a new one would not show their next edit.
 */
function accepted(entry: InventoryEntry, plan: ObjectPlan | undefined): InventoryEntry {
  if (!plan?.live || plan.change || plan.problem) return entry;
  const { uid } = plan.live.metadata;
  return {
    ...entry,
    ...(uid !== entry.uid && { uid, adopted: true }),
    ...(plan.step === 'keep' && { fingerprint: fingerprintOf(plan.live), fittedTo: plan.fittedTo }),
  };
}
