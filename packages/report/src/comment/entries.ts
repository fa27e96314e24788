import {
  type Change,
  INSTANCE_LABEL,
  isJsonObject,
  isSecret,
  type JsonObject,
  stringifyJson,
  UNIT_ANNOTATION,
  type UnitResult,
  type UnitState,
  valueAt,
} from '@tenantry/model';
import { changedFields, type FieldChange } from './fields.ts';
import { type Named, namedOf } from './fold.ts';

const MARKS = [
  ['labels', INSTANCE_LABEL],
  ['annotations', UNIT_ANNOTATION],
] as const;

/** One change of one unit, without what a reviewer need not or must not see. */
export interface Entry {
  unit: Named;
  state: UnitState;
  change: Change;
  /** Empty unless the change has both sides. */
  fields: FieldChange[];
}

export function entriesOf(units: readonly UnitResult[]): Entry[] {
  return units.flatMap((unit) =>
    unit.changes.map((change) => {
      const before = change.before && shown(change.before, change.after, change, '(old value)');
      const after = change.after && shown(change.after, change.before, change, '(new value)');
      return {
        unit: namedOf(unit),
        state: unit.state,
        change: { ...change, before, after },
        fields: before && after ? changedFields(before, after) : [],
      };
    }),
  );
}

export function objectIdentity({ change: { apiVersion, kind, namespace, name } }: Entry): string {
  return stringifyJson([apiVersion, kind, namespace, name]);
}

export function isMark({ path }: FieldChange): boolean {
  return path[0] === 'metadata' && MARKS.some(([map, key]) => path[1] === map && path[2] === key);
}

function shown(side: JsonObject, other: JsonObject | undefined, change: Change, mask: string): JsonObject {
  const object = { ...side };
  if (isJsonObject(side.metadata)) {
    const metadata = { ...side.metadata };
    for (const [map, key] of MARKS) {
      const marks = metadata[map];
      if (!isJsonObject(marks)) continue;
      const changes = other !== undefined && valueAt(other, 'metadata', map, key) !== marks[key];
      metadata[map] = unlessEmpty(Object.entries(marks).filter(([each]) => changes || each !== key));
    }
    object.metadata = metadata;
  }
  // Values come masked. Masking again costs little, and a comment cannot be taken back.
  for (const map of isSecret(change) ? ['data', 'stringData'] : []) {
    const values = side[map];
    const changed = Object.entries(isJsonObject(values) ? values : {}).filter(
      ([key, value]) => value !== valueAt(other, map, key),
    );
    object[map] = unlessEmpty(changed.map(([key]) => [key, mask]));
  }
  return object;
}

function unlessEmpty(entries: readonly (readonly [string, JsonObject[string]])[]): JsonObject | undefined {
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}
