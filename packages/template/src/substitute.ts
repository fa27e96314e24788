import { inMebibytes, isJsonObject, type Json, LIMITS, parseJson, type ValuePath } from '@tenantry/model';

const TEXT_REFERENCE = /\$\{(\w+)\}/g;
const JSON_REFERENCE = /^\$\{\{(\w+)\}\}$/;
/** The characters that may be searched again because values bring in references. */
const MOST_SEARCHED = 100_000_000;

type Fail = (path: ValuePath, message: string) => void;

export function hasTextReference(text: string): boolean {
  return text.search(TEXT_REFERENCE) >= 0;
}

/** Puts one Template's values in place of their references. */
export class Substitution {
  /** A small Template can repeat a long value until memory runs out. */
  #room = LIMITS.renderOutputBytes;
  #searched = 0;

  constructor(private readonly values: ReadonlyMap<string, string>) {}

  /** Why the results cannot be used, if so. */
  get fault(): string | undefined {
    if (this.#searched > MOST_SEARCHED)
      return 'a long text has too many references to values that hold references; split it';
    const most = inMebibytes(LIMITS.renderOutputBytes);
    return this.#room < 0 ? `the parameters and labels add more than ${most} to the Template; split it` : undefined;
  }

  /** Whether there is room for this many more characters, which are then taken. */
  reserve(characters: number): boolean {
    this.#room -= characters;
    return this.#room >= 0;
  }

  inText(text: string): string {
    const whole = this.#take(JSON_REFERENCE.exec(text)?.[1]);
    if (whole !== undefined) return whole;
    const result = text.replace(TEXT_REFERENCE, (reference, name: string) => this.#take(name) ?? reference);
    if (this.fault) return text;
    for (const [, name = ''] of result.matchAll(TEXT_REFERENCE)) if (this.values.has(name)) return this.#oneByOne(text);
    return result;
  }

  /** As in OpenShift, each reference replaces the first copy of itself, even one that an earlier value brought in. */
  #oneByOne(text: string): string {
    let result = text;
    for (const [reference, name = ''] of text.matchAll(TEXT_REFERENCE)) {
      const value = this.values.get(name);
      if (value === undefined) continue;
      this.#searched += result.length;
      if (this.fault) break;
      result = result.replace(reference, () => value);
    }
    return result;
  }

  inData(data: Json, fail: Fail, path: ValuePath = []): Json {
    if (typeof data === 'string') return this.#inString(data, fail, path);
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
      const key = this.#inString(written, fail, here);
      const result = this.inData(value, fail, here);
      if (typeof key !== 'string') fail(here, `a key must be text, and ${written} is not; write it with single braces`);
      else if (entries.has(key)) fail(here, `the key "${written}" comes out the same as an earlier one; remove one`);
      else if (result !== null || value === null) entries.set(key, result);
    }
    return Object.fromEntries(entries);
  }

  #inString(text: string, fail: Fail, path: ValuePath): Json {
    const whole = this.#take(JSON_REFERENCE.exec(text)?.[1]);
    if (whole === undefined) return this.inText(text);
    try {
      const value = parseJson(whole);
      if (!isDeeperThan(LIMITS.nesting, value)) return value;
    } catch (error) {
      if (!(error instanceof RangeError)) return whole;
    }
    fail(path, `the value of ${text} is nested more than ${LIMITS.nesting} levels deep`);
    return '';
  }

  #take(name: string | undefined): string | undefined {
    const value = name === undefined ? undefined : this.values.get(name);
    return this.reserve(value?.length ?? 0) ? value : undefined;
  }
}

function isDeeperThan(levels: number, value: Json | undefined): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => isDeeperThan(levels - 1, item));
}
