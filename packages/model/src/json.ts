import { createHash } from 'node:crypto';
import { isInteger, parse, stringify } from 'lossless-json';

/** Integers that a double cannot hold are bigints, so that their digits survive. */
export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;

export interface JsonObject {
  [key: string]: Json | undefined;
}

/** The keys and indexes that lead to a value. */
export type ValuePath = readonly (string | number)[];

const MANY_DIGITS = /\d{16}/;
const LONG_INTEGER = /(?:^|[:,[])\s*-?\d{16}/;

export function parseJson(text: string): Json {
  // The first pattern is far quicker to rule out.
  if (!MANY_DIGITS.test(text) || !LONG_INTEGER.test(text)) return JSON.parse(text) as Json;
  return parse(text, undefined, {
    parseNumber: (digits) =>
      isInteger(digits) && !Number.isSafeInteger(Number(digits)) ? BigInt(digits) : Number(digits),
    onDuplicateKey: ({ newValue }) => newValue,
  }) as Json;
}

export function stringifyJson(value: unknown, indent?: number): string {
  try {
    return JSON.stringify(value, undefined, indent);
  } catch {
    // The native serialiser is several times faster, but refuses bigints.
    return stringify(value, undefined, indent) ?? 'null';
  }
}

export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function valueAt(root: unknown, ...path: ValuePath): Json | undefined {
  let value = root;
  for (const step of path) {
    if (typeof value !== 'object' || value === null || !Object.hasOwn(value, step)) return undefined;
    if (step === 'length' && Array.isArray(value)) return undefined;
    value = (value as JsonObject)[step];
  }
  return value as Json | undefined;
}

export function textAt(root: unknown, ...path: ValuePath): string | undefined {
  const value = valueAt(root, ...path);
  return typeof value === 'string' ? value : undefined;
}

export function listAt(root: unknown, ...path: ValuePath): Json[] {
  const value = valueAt(root, ...path);
  return Array.isArray(value) ? value : [];
}

export function mapAt(root: unknown, ...path: ValuePath): JsonObject {
  const value = valueAt(root, ...path);
  return isJsonObject(value) ? value : {};
}

/** The same item in another version of its list: by name where it has one, since a list can be reordered or added to. */
export function counterpartOf(item: Json, index: number, list: Json | undefined): Json | undefined {
  if (!Array.isArray(list)) return undefined;
  const name = textAt(item, 'name');
  return name === undefined ? list[index] : list.find((candidate) => valueAt(candidate, 'name') === name);
}

/** Equal for equal data, whatever the order of its keys. */
export function digestOf(value: unknown): string {
  return createHash('sha256').update(canonical(value)).digest('hex').slice(0, 32);
}

export function sameJson(left: unknown, right: unknown): boolean {
  if (left === right) return true;
  if (Array.isArray(left) && Array.isArray(right))
    return left.length === right.length && left.every((item, index) => sameJson(item, right[index]));
  if (!isJsonObject(left) || !isJsonObject(right)) return canonical(left) === canonical(right);
  const keys = keysOf(left);
  return (
    keys.length === keysOf(right).length &&
    keys.every((key) => Object.hasOwn(right, key) && right[key] !== undefined && sameJson(left[key], right[key]))
  );
}

function keysOf(object: JsonObject): string[] {
  return Object.keys(object).filter((key) => object[key] !== undefined);
}

function canonical(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isJsonObject(value)) return typeof value === 'bigint' ? value.toString() : JSON.stringify(value ?? null);
  const keys = keysOf(value);
  const members = keys.sort().map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`);
  return `{${members.join()}}`;
}
