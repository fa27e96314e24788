import { isJsonObject, type Json, parseJson } from '@tenantry/model';

const TEXT_REFERENCE = /\$\{(\w+)\}/g;
const JSON_REFERENCE = /^\$\{\{(\w+)\}\}$/;
/** A small Template can repeat a long value until memory runs out. */
const MOST_MEBIBYTES = 16;

type Path = readonly (string | number)[];
type Fail = (path: Path, message: string) => void;

export function hasTextReference(text: string): boolean {
  return text.search(TEXT_REFERENCE) >= 0;
}

/** Puts one Template's values in place of their references. */
export class Substitution {
  #room = MOST_MEBIBYTES * 2 ** 20;

  constructor(private readonly values: ReadonlyMap<string, string>) {}

  /** Why the results cannot be used, if so. */
  get fault(): string | undefined {
    return this.#room < 0 ? `the parameters add more than ${MOST_MEBIBYTES} MiB to the Template; split it` : undefined;
  }

  inText(text: string): string {
    const whole = this.#take(JSON_REFERENCE.exec(text)?.[1]);
    if (whole !== undefined) return whole;
    let result = text;
    // As in OpenShift, each replaces the first copy of itself, even one that an earlier value brought in.
    for (const [reference, name] of text.matchAll(TEXT_REFERENCE)) {
      const value = this.#take(name);
      if (value !== undefined) result = result.replace(reference, () => value);
    }
    return result;
  }

  inData(data: Json, fail: Fail, path: Path = []): Json {
    if (typeof data === 'string') return this.#inString(data);
    if (Array.isArray(data)) {
      return data.map((item, index) => {
        const result = this.inData(item, fail, [...path, index]);
        if (typeof item === 'string' && result === null) {
          fail([...path, index], `${item} is null, which a list cannot hold; give the parameter another value`);
        }
        return result;
      });
    }
    if (!isJsonObject(data)) return data;

    const entries = new Map<string, Json>();
    for (const [written, value = null] of Object.entries(data)) {
      const here = [...path, written];
      const key = this.#inString(written);
      const result = this.inData(value, fail, here);
      if (typeof key !== 'string') fail(here, `a key must be text, and ${written} is not; write it with single braces`);
      else if (entries.has(key)) fail(here, `the key "${written}" comes out the same as an earlier one; remove one`);
      else if (result !== null || value === null) entries.set(key, result);
    }
    return Object.fromEntries(entries);
  }

  #inString(text: string): Json {
    const whole = this.#take(JSON_REFERENCE.exec(text)?.[1]);
    if (whole === undefined) return this.inText(text);
    try {
      return parseJson(whole);
    } catch {
      return whole;
    }
  }

  #take(name: string | undefined): string | undefined {
    const value = name === undefined ? undefined : this.values.get(name);
    this.#room -= value?.length ?? 0;
    return this.#room < 0 ? undefined : value;
  }
}
