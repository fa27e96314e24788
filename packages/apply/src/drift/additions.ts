import {
  Annotation,
  type FieldPath,
  isJsonObject,
  type Json,
  type KubeObject,
  LAST_APPLIED,
  parseFieldPaths,
  parseJson,
  valueAt,
} from '@tenantry/model';
import { type FieldSet, manualEntriesOf, ourFields } from '../objects/managed-fields.ts';
import { type ChangedField, extended } from './changed-fields.ts';

/** The fields that people have set and git does not. An apply leaves them, as Helm and `kubectl apply` do. */
export function addedFieldsOf(live: KubeObject, unitAnnotations: Readonly<Record<string, string>>): ChangedField[] {
  const setting = live.metadata.annotations?.[Annotation.ignoreFields] ?? unitAnnotations[Annotation.ignoreFields];
  const ignored = [['metadata', 'annotations', LAST_APPLIED], ...(parseFieldPaths(setting ?? '') ?? [])];
  return manualEntriesOf(live).flatMap((holder) =>
    addedBelow(valueAt(holder, 'fieldsV1'), ourFields(live), '')
      .filter((path) => !ignored.some((pattern) => covers(pattern, parseFieldPaths(path)?.[0] ?? [])))
      .map((path) => ({ path, holder })),
  );
}

function addedBelow(theirs: Json | undefined, ours: FieldSet | undefined, path: string): string[] {
  return Object.entries(isJsonObject(theirs) ? theirs : {}).flatMap(([name, fields]) => {
    if (name === '.' || !isJsonObject(fields)) return [];
    const [own, isItem] = [valueAt(ours, name), !name.startsWith('f:')];
    const here = extended(path, name, name.startsWith('k:') ? parseJson(name.slice(2)) : undefined);
    if (isJsonObject(own)) return addedBelow(fields, own, here);
    return isItem || Object.keys(fields).length === 0 ? here : addedBelow(fields, undefined, here);
  });
}

/** Managed fields tell list items by key, so an index or another key in `pattern` stands for any item. */
function covers(pattern: FieldPath, path: FieldPath): boolean {
  return pattern.every((step, at) => [step, path[at]].includes('*') || step === path[at] || /^\d+$/.test(step));
}
