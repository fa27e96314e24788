import { substitute } from '@tenantry/kinds';
import {
  groupBy,
  isJsonObject,
  type Json,
  type JsonObject,
  sameJson,
  stringifyJson,
  type ValuePath,
  valueAt,
} from '@tenantry/model';
import type { Findings, Origin } from '../findings.ts';
import type { Application } from '../model.ts';
import { unlessEmpty } from '../release-file.ts';
import type { Applied } from './objects.ts';
import { escaped, restored, withheld, withheldIn } from './withheld.ts';

export type Vars = Record<string, string | number | boolean>;

/** Those from ConfigMaps that have one value wherever they are used. They go into `tenantry.yaml`. */
export function instanceVarsOf(objects: readonly Applied[]): Vars {
  const uses = groupBy(
    objects.flatMap(({ vars }) => [...vars]),
    ([name]) => name,
  );
  const entries = [...uses].flatMap(([name, [[, first], ...others]]) => {
    const isSame = first?.isShared && others.every(([, other]) => other?.value === first.value);
    return isSame && withheldIn(first.value).length === 0 ? [[name, typed(first.value)] as const] : [];
  });
  return Object.fromEntries(entries.sort(([left], [right]) => (left < right ? -1 : 1)));
}

/** The fields of a Release that substitutes in `content`, which is made of these objects. */
export function substitutionOf(objects: readonly Applied[], content: Json, ofInstance: Vars): JsonObject {
  const named = new Set(stringifyJson(content).match(/(?<=\$\{)\w+/g));
  const own = Object.entries(varsIn(objects)).filter(
    ([name, value]) => named.has(name) && !Object.hasOwn(ofInstance, name) && value !== withheld(`\${${name}}`),
  );
  return { substitute: true, vars: unlessEmpty(escaped(Object.fromEntries(own))) };
}

export function isSubstituted({ object, written }: Applied): boolean {
  return !sameJson(object, written);
}

/**
 * What gives `wanted` at this path of a spec: as much of `written` as Tenantry substitutes as Flux did, and for the
 * rest its result.
 */
export function withReferences(path: ValuePath, written: Json | undefined, wanted: Json, from: Applied): Json {
  const nested = (value: Json): Json => path.reduceRight<Json>((inner, step) => ({ [step]: inner }), value);
  if (written !== undefined && gives(nested(written), nested(wanted), varsIn([from]))) return written;
  const child = (step: string | number, value: Json | undefined): Json =>
    withReferences([...path, step], valueAt(written, step), value ?? null, from);
  if (Array.isArray(wanted)) return wanted.map((item, index) => child(index, item));
  if (!isJsonObject(wanted)) return escaped(wanted);
  return Object.fromEntries(
    Object.entries(wanted)
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => [escaped(key), child(key, value)]),
  );
}

/** Whether Tenantry's substitution makes `wanted` of `written`. */
export function gives(written: Json, wanted: Json | undefined, vars: Vars): boolean {
  const faults: unknown[] = [];
  const result = substitute(written, { vars: new Map(Object.entries(vars)), report: (fault) => faults.push(fault) });
  return faults.length === 0 && sameJson(result, wanted);
}

export function listWithheld(findings: Findings, origin: Origin, value: Json): void {
  const names = withheldIn(value);
  if (names.length === 0) return;
  const advice =
    'set what is no secret under vars in tenantry.yaml, and move the rest to valuesFrom or an encrypted file';
  findings.edit(
    origin,
    [],
    `it uses ${names.join(', ')} from a Secret, or from an object that only the cluster has; ${advice}`,
  );
}

/** A Release's own metadata takes no vars. */
export function restoreMetadata(findings: Findings, release: Application): void {
  const { origin, name, namespace, labels, annotations } = release;
  const metadata = { name, namespace, labels, annotations };
  const names = withheldIn(metadata);
  if (names.length === 0) return;
  Object.assign(release, restored(metadata));
  findings.edit(origin, ['metadata'], `its Release's metadata takes no vars; write the value of ${names.join(', ')}`);
}

export function varsIn(objects: readonly Applied[]): Vars {
  const entries = objects.flatMap(({ vars }) => [...vars]);
  return Object.fromEntries(entries.flatMap(([name, found]) => (found ? [[name, typed(found.value)]] : [])));
}

/** In Flux a var's text decides its type. */
function typed(text: string): Vars[string] {
  return /^(?:true|false|0|-?[1-9]\d{0,14})$/.test(text) ? (JSON.parse(text) as number | boolean) : text;
}
