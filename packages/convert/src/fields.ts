import { describeFieldPath, isJsonObject, type Json, type ValuePath } from '@tenantry/model';
import type { Findings, Origin } from './findings.ts';

/** Gives nothing if the field, with this value, needs no remark. */
type Rule = (value: Json) => { level: 'edit' | 'note'; message: string } | undefined;

/** What becomes of each key of a map. For a list, it holds for each item. */
export interface Fields {
  readonly [key: string]: Rule | Fields;
}

export const CONVERTED: Rule = () => undefined;

export function converted(...keys: string[]): Fields {
  return Object.fromEntries(keys.map((key) => [key, CONVERTED]));
}

/** A field that is `false` asks for nothing, here and in `edit`. */
export function note(message: string): Rule {
  return (value) => (value === false ? undefined : { level: 'note', message });
}

export function edit(message: string): Rule {
  return (value) => (value === false ? undefined : { level: 'edit', message });
}

/** The rule, for any value but these. */
export function unless(harmless: readonly Json[], rule: Rule): Rule {
  return (value) => (harmless.includes(value) ? undefined : rule(value));
}

/** Lists what `fields` says of the value at `path`, and every key that it does not know, so that none is dropped unsaid. */
export function accountFor(
  findings: Findings,
  origin: Origin,
  path: ValuePath,
  value: Json | undefined,
  fields: Fields,
): void {
  if (value === undefined || value === null) return;
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) accountFor(findings, origin, [...path, index], item, fields);
    return;
  }
  if (!isJsonObject(value)) {
    findings.edit(origin, path, `${describeFieldPath(path)} must be a map`);
    return;
  }
  for (const [key, child = null] of Object.entries(value)) {
    const [rule, at] = [Object.hasOwn(fields, key) ? fields[key] : undefined, [...path, key]];
    if (child === null) continue;
    if (rule === undefined) {
      findings.edit(origin, at, `${describeFieldPath(at)} is not known, and was left out; see whether you need it`);
    } else if (typeof rule === 'function') {
      const remark = rule(child);
      if (remark) findings[remark.level](origin, at, remark.message);
    } else {
      accountFor(findings, origin, at, child, rule);
    }
  }
}
