import { type Json, type JsonObject, listAt, mapAt, textAt, valueAt } from '@tenantry/model';
import { scalarAt } from './part.ts';

/** For a label selector. One that is missing selects all. */
export function selects(selector: Json | undefined, labels: JsonObject): boolean {
  return requirementsOf(selector).every((requirement) => {
    const value = scalarAt(labels, textAt(requirement, 'key') ?? '');
    const isAmong = value !== undefined && listAt(requirement, 'values').some((each) => scalarAt(each) === value);
    const results: JsonObject = {
      In: isAmong,
      NotIn: !isAmong,
      Exists: value !== undefined,
      DoesNotExist: value === undefined,
    };
    return valueAt(results, textAt(requirement, 'operator') ?? '') === true;
  });
}

export function requirementsOf(selector: Json | undefined): Json[] {
  const equalities = Object.entries(mapAt(selector, 'matchLabels')).map(([key, value = null]) => ({
    key,
    operator: 'In',
    values: [value],
  }));
  return [...equalities, ...listAt(selector, 'matchExpressions')];
}
