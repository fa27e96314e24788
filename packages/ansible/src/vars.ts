import { isJsonObject, type Json, type JsonObject, stringifyJson } from '@tenantry/model';
import { ContentError } from './messages.ts';

const UNSAFE = '__ansible_unsafe';
const MARKS = [UNSAFE, '__ansible_vault'];
const DEEPEST = 100;

/**
 * The text of the file of extra vars. When Ansible cannot read it as JSON it reads it as YAML, where the marks mean
 * nothing and every string is a template. So whatever would trip its JSON reader is mended or refused here.
 */
export function encodeVars(vars: JsonObject, unsafeVars: JsonObject = {}): string {
  const encodeAll = (all: JsonObject, unsafe: boolean): JsonObject =>
    mapValues(all, (value, name) => {
      if (MARKS.includes(name)) throw new ContentError(`A variable cannot be named ${name}: Ansible reserves it.`);
      return encode(value, { name, unsafe }, 0);
    });
  return stringifyJson({ ...encodeAll(unsafeVars, true), ...encodeAll(vars, false) });
}

function encode(value: Json, variable: { name: string; unsafe: boolean }, depth: number): Json {
  const { name, unsafe } = variable;
  if (depth > DEEPEST) throw new ContentError(`The variable ${name} is nested more than ${DEEPEST} levels deep.`);
  if (typeof value === 'string') return unsafe ? { [UNSAFE]: wellFormed(value) } : wellFormed(value);
  if (Array.isArray(value)) return value.map((item) => encode(item, variable, depth + 1));
  if (!isJsonObject(value)) return value;
  const mark = MARKS.find((key) => Object.hasOwn(value, key));
  if (mark && (unsafe || typeof value[mark] !== 'string' || Object.keys(value).length > 1)) {
    throw new ContentError(`The variable ${name} has a key ${mark}, which Ansible reserves. Rename the key.`);
  }
  return mapValues(value, (member) => encode(member, variable, depth + 1));
}

function mapValues(object: JsonObject, map: (value: Json, key: string) => Json): JsonObject {
  return Object.fromEntries(
    Object.entries(object).flatMap(([key, value]) => (value === undefined ? [] : [[wellFormed(key), map(value, key)]])),
  );
}

function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, '\uFFFD');
}
