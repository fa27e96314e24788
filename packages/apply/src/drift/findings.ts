import {
  digestOf,
  type DriftEdit,
  type DriftFinding,
  groupBy,
  type Json,
  type KubeObject,
  objectKey,
  redact,
  refOf,
  textAt,
  truncate,
} from '@tenantry/model';
import type { ObjectPlan } from '../contract/object-plan.ts';
import { fingerprintOf } from '../objects/managed-fields.ts';
import type { InventoryEntry, UnitRecord } from '../records/record.ts';
import { addedFieldsOf } from './additions.ts';
import { type ChangedField, changedFieldsOf, otherWritersOf } from './changed-fields.ts';

const MOST_MANAGERS = 3;
const MOST_FIELDS = 5;
const LONGEST_TEXT = 160;

export interface DriftTask {
  digest: string;
  annotations: Readonly<Record<string, string>>;
  secrets?: readonly string[];
}

/** The unit's inputs are those that were last applied in full, so whatever differs was changed in the cluster. */
export function isAsLastApplied(record: UnitRecord, digest: string): boolean {
  return !record.removed && (record.applied ? record.digest : record.appliedDigest) === digest;
}

/** What others did to the objects of these plans. Fields that git does not win are in no plan, and so are no drift. */
export function findingsAmong(
  plans: Iterable<ObjectPlan>,
  record: UnitRecord,
  { digest, secrets = [] }: DriftTask,
): Map<ObjectPlan, DriftFinding> {
  const entries = new Map(record.inventory.map((entry) => [objectKey(entry), entry]));
  const findings = new Map<ObjectPlan, DriftFinding>();
  for (const plan of plans) {
    const ref = refOf(plan.body);
    const entry = entries.get(objectKey(ref));
    const change = entry && changeOf(plan, entry);
    if (!change) continue;
    // Where git changes the object too, its changes cannot be told from theirs.
    const isComparable = isAsLastApplied(record, digest) || (plan.digest !== undefined && plan.digest === entry.digest);
    if (change === 'edited' && !isComparable) continue;
    findings.set(plan, { ...ref, change, edits: change === 'deleted' ? [] : editsOf(plan, change, secrets) });
  }
  return findings;
}

/** What people have added by hand to these objects, which stays. */
export function additionsTo(objects: readonly KubeObject[], { annotations, secrets = [] }: DriftTask): DriftFinding[] {
  return objects.flatMap((live) => {
    const edits = editsAmong(addedFieldsOf(live, annotations), secrets);
    return edits.length > 0 ? { ...refOf(live), change: 'added' as const, edits } : [];
  });
}

function changeOf({ change, live, problem }: ObjectPlan, entry: InventoryEntry): DriftFinding['change'] | undefined {
  if (!entry.uid || entry.unwanted || entry.spent) return undefined;
  if (change?.action === 'create' || live?.metadata.deletionTimestamp) return 'deleted';
  if (!live || fingerprintOf(live) === entry.fingerprint) return undefined;
  if (!change && !problem?.final) return undefined;
  return live.metadata.uid === entry.uid ? 'edited' : 'recreated';
}

function editsOf(
  { live, predicted }: ObjectPlan,
  change: DriftFinding['change'],
  secrets: readonly string[],
): DriftEdit[] {
  if (!live) return [];
  if (change !== 'recreated') return editsAmong(predicted ? changedFieldsOf(live, predicted) : [], secrets);
  const creator = otherWritersOf(live).at(-1);
  return creator ? [editBy(creator, [], secrets)] : [];
}

function editsAmong(changed: readonly ChangedField[], secrets: readonly string[]): DriftEdit[] {
  const byHolder = groupBy(changed, ({ holder }) => digestOf(holder));
  return [...byHolder.values()].slice(0, MOST_MANAGERS).map((fields) => editBy(fields[0].holder, fields, secrets));
}

function editBy(writer: Json | undefined, changed: readonly ChangedField[], secrets: readonly string[]): DriftEdit {
  const shown = (text: string): string => truncate(redact(text, secrets), LONGEST_TEXT);
  const fields = [...new Set(changed.map(({ path }) => path))].sort();
  const manager = textAt(writer, 'manager');
  return {
    ...(manager && { manager: shown(manager), operation: textAt(writer, 'operation'), time: textAt(writer, 'time') }),
    fields: fields.slice(0, MOST_FIELDS).map(shown),
    ...(fields.length > MOST_FIELDS && { moreFields: fields.length - MOST_FIELDS }),
  };
}
