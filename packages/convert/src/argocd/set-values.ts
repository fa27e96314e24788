import { isJsonObject, type Json, type JsonObject, type ValuePath, valueAt } from '@tenantry/model';

/** Helm's limit. */
const LARGEST_INDEX = 65_536;

/**
 * `values` after Helm's `--set name=value`. `below` is what the values files give: an index changes an item of their
 * list, which has to be written whole. Undefined if Helm could not read the name.
 */
export function withSet(values: JsonObject, below: JsonObject, name: string, value: Json): JsonObject | undefined {
  const path = name.split(/(?<!\\)\./).flatMap((step): ValuePath => {
    const [, key = '', indexes = ''] = /^(.*?)((?:\[\d+\])*)$/s.exec(step) ?? [];
    return [key.replace(/\\(.)/g, '$1'), ...(indexes.match(/\d+/g) ?? []).map(Number)];
  });
  if (path.some((step) => step === '' || (typeof step === 'number' && step > LARGEST_INDEX))) return undefined;
  return put(values, below, path, value) as JsonObject;
}

/** What `--set` makes of a value, or `--set-string` if it `isText`. */
export function setValueOf(text: string, isText: boolean): Json {
  const list = /^\{(.*)\}$/s.exec(text)?.[1];
  if (list !== undefined) return list.split(/(?<!\\),/).map((item) => scalarOf(item, isText));
  return scalarOf(text, isText);
}

function scalarOf(written: string, isText: boolean): Json {
  const text = written.replace(/\\(.)/gs, '$1');
  if (isText) return text;
  if (/^(?:true|false|null)$/i.test(text)) return JSON.parse(text.toLowerCase()) as Json;
  // A leading zero keeps it text, and a Release refuses an integer that Helm would round.
  return /^(?:0|[1-9]\d*|[-+]\d+)$/.test(text) && Number.isSafeInteger(Number(text)) ? Number(text) : text;
}

function put(own: Json | undefined, below: Json | undefined, [step, ...rest]: ValuePath, value: Json): Json {
  if (step === undefined) return value;
  if (typeof step === 'string')
    return { ...(isJsonObject(own) && own), [step]: put(valueAt(own, step), valueAt(below, step), rest, value) };
  const list = [own, below].find((each) => Array.isArray(each)) ?? [];
  return Array.from({ length: Math.max(list.length, step + 1) }, (_, index) =>
    index === step ? put(list[index], undefined, rest, value) : (list[index] ?? null),
  );
}
