import type { Json, JsonObject } from '../json.ts';
import { resolvePlain, resolvePlainKey } from './scalar.ts';

const LONGEST_TEXT = 128 * 1024;
const DEEPEST = 50;
/** Tabs, controls, special spaces, what a decoder leaves of bad bytes, and the markers of a document. */
const UNUSUAL =
  /[^\n -~\u00a1-\u167f\u1681-\u1fff\u2010-\u2027\u2030-\u205e\u2070-\u2fff\u3001-\ud7ff\u{10000}-\u{10ffff}]|^---|^\.\.\./mu;
const KEY = /(?:([\w./][\w./-]{0,319})|"([^"\\]{0,200})"|'([^']{0,200})'):(?: +|$)/y;
const FLOW_KEY = / *(?:([\w./][\w./-]{0,319}): +|"([^"\\]{0,200})": *)/y;
const FLOW_PLAIN = /-?[\w./][\w./@+=*-]*(?: +[\w./][\w./@+=*-]*)*/y;
const QUOTED = /"(?:[^"\\]|\\["\\nrt]|\\u(?![dD])[\da-fA-F]{4})*"|'(?:[^']|'')*'(?!')/y;
const PLAIN_START = /^(?:[^-?:,[\]{}#&*!|>'"%@`]|-[^ ])/;
const NOT_IN_PLAIN = /: |:$| #/;
const LINE_END = /(?: +#.*| *)$/y;

class Unusual extends Error {}

/**
 * Reads one document of everyday YAML as `readYaml` does, many times faster. Gives undefined for all else: whatever
 * `readYaml` would remark on, Go's parser would refuse, or the two might read differently.
 */
export function readSimpleYaml(text: string): JsonObject | null | undefined {
  if (text.length > LONGEST_TEXT || UNUSUAL.test(text)) return undefined;
  try {
    return new Reader(text.split('\n')).document();
  } catch (error) {
    if (error instanceof Unusual) return undefined;
    throw error;
  }
}

/** `parent` is the column of the collection that a value is in. Each value leaves `#row` on the line after it. */
class Reader {
  readonly #lines: string[];
  #row = 0;
  /** Within brackets, the column that comes next. */
  #column = 0;

  constructor(lines: string[]) {
    this.#lines = lines;
  }

  get #line(): string {
    return this.#lines[this.#row] ?? '';
  }

  document(): JsonObject | null {
    const column = this.#nextIndent();
    if (column < 0) return null;
    const map = this.#map(column, 0);
    if (this.#nextIndent() >= 0) throw new Unusual();
    return map;
  }

  /** Passes over blank lines and comments. Negative at the end. */
  #nextIndent(): number {
    for (; this.#row < this.#lines.length; this.#row++) {
      const column = skipSpaces(this.#line, 0);
      if (!isEnd(this.#line, column)) return column;
    }
    return -1;
  }

  #node(column: number, parent: number, depth: number): Json {
    if (depth > DEEPEST) throw new Unusual();
    if (isDash(this.#line, column)) return this.#list(column, depth);
    return matchAt(KEY, this.#line, column) ? this.#map(column, depth) : this.#inline(column, parent, depth);
  }

  #map(column: number, depth: number): JsonObject {
    const map: JsonObject = {};
    for (let next = column; next >= column; next = this.#nextIndent()) {
      const match = next === column && matchAt(KEY, this.#line, column);
      if (!match) throw new Unusual();
      const start = column + match[0].length;
      map[newKey(map, match)] = isEnd(this.#line, start)
        ? this.#below(column, depth, true)
        : this.#inline(start, column, depth);
    }
    return map;
  }

  #list(column: number, depth: number): Json[] {
    const list: Json[] = [];
    do {
      const start = skipSpaces(this.#line, column + 1);
      list.push(isEnd(this.#line, start) ? this.#below(column, depth, false) : this.#node(start, column, depth + 1));
    } while (this.#nextIndent() === column && isDash(this.#line, column));
    return list;
  }

  #below(parent: number, depth: number, isInMap: boolean): Json {
    const first = ++this.#row;
    const column = this.#nextIndent();
    const isList = isDash(this.#line, column);
    if (column < parent || (column === parent && !(isInMap && isList))) return null;
    // Parsers differ on a scalar that stands apart from its key.
    const isApart = this.#row > first || /[|>]/.test(this.#line.charAt(column));
    if (isApart && !isList && !matchAt(KEY, this.#line, column)) throw new Unusual();
    return this.#node(column, parent, depth + 1);
  }

  #inline(column: number, parent: number, depth: number): Json {
    const first = this.#line[column];
    if (first === '|' || first === '>') return this.#block(this.#line.slice(column).trimEnd(), parent);
    if (first === '"' || first === "'") return this.#quoted(column, parent);
    if (first !== '[' && first !== '{') return this.#plain(column, parent);
    this.#column = column;
    const value = this.#flow(depth);
    if (!matchAt(LINE_END, this.#line, this.#column)) throw new Unusual();
    this.#row++;
    return value;
  }

  #plain(column: number, parent: number): Json {
    const comment = this.#line.indexOf(' #', column);
    let text = this.#line.slice(column, comment < 0 ? undefined : comment).trimEnd();
    this.#row++;
    for (; comment < 0 && this.#continues(parent); this.#row++) text += ` ${this.#line.trim()}`;
    if (!PLAIN_START.test(text) || NOT_IN_PLAIN.test(text)) throw new Unusual();
    return valueOf(text);
  }

  #continues(parent: number): boolean {
    const column = skipSpaces(this.#line, 0);
    return column > parent && !isEnd(this.#line, column);
  }

  #quoted(column: number, parent: number): string {
    let text = this.#line.slice(column);
    for (let lines = 0; lines < DEEPEST; lines++) {
      const quoted = matchAt(QUOTED, text, 0)?.[0];
      this.#row++;
      if (quoted && matchAt(LINE_END, text, quoted.length)) return unquote(quoted);
      if (quoted || !this.#continues(parent)) break;
      text = `${text.trimEnd()} ${this.#line.trimStart()}`;
    }
    throw new Unusual();
  }

  #block(header: string, parent: number): string {
    const lines: string[] = [];
    this.#row++;
    for (; this.#row < this.#lines.length && this.#line === ''; this.#row++) lines.push('');
    const indent = skipSpaces(this.#line, 0);
    if (!/^[|>]-?$/.test(header) || indent <= parent || indent === this.#line.length) throw new Unusual();
    for (; this.#row < this.#lines.length; this.#row++) {
      const column = skipSpaces(this.#line, 0);
      if (column < indent && column < this.#line.length) break;
      lines.push(this.#line.slice(indent));
    }
    while (lines.at(-1) === '') lines.pop();
    const isFolded = header.startsWith('>');
    // Some versions of Helm trim the end of a document.
    if (lines.at(-1)?.endsWith(' ') || (isFolded && lines.some((line) => !/^[^ ]/.test(line)))) throw new Unusual();
    return lines.join(isFolded ? ' ' : '\n') + (header.endsWith('-') ? '' : '\n');
  }

  #flow(depth: number): Json {
    if (depth > DEEPEST) throw new Unusual();
    if (this.#takes('[')) {
      const list: Json[] = [];
      this.#items(']', () => list.push(this.#flow(depth + 1)));
      return list;
    }
    if (this.#takes('{')) {
      const map: JsonObject = {};
      this.#items('}', () => (map[newKey(map, this.#take(FLOW_KEY))] = this.#flow(depth + 1)));
      return map;
    }
    const first = this.#line[this.#column];
    return first === '"' || first === "'" ? unquote(this.#take(QUOTED)[0]) : valueOf(this.#take(FLOW_PLAIN)[0]);
  }

  #items(closer: string, readItem: () => unknown): void {
    if (this.#takes(closer)) return;
    do readItem();
    while (this.#takes(','));
    if (!this.#takes(closer)) throw new Unusual();
  }

  #takes(character: string): boolean {
    this.#column = skipSpaces(this.#line, this.#column);
    if (this.#line[this.#column] !== character) return false;
    this.#column++;
    return true;
  }

  #take(pattern: RegExp): RegExpExecArray {
    const match = matchAt(pattern, this.#line, this.#column);
    if (!match) throw new Unusual();
    this.#column += match[0].length;
    return match;
  }
}

function matchAt(pattern: RegExp, line: string, column: number): RegExpExecArray | null {
  pattern.lastIndex = column;
  return pattern.exec(line);
}

function skipSpaces(line: string, from: number): number {
  let column = from;
  while (column < line.length && line[column] === ' ') column++;
  return column;
}

function isEnd(line: string, column: number): boolean {
  return column >= line.length || line[column] === '#';
}

function isDash(line: string, column: number): boolean {
  return line[column] === '-' && (line[column + 1] ?? ' ') === ' ';
}

function newKey(map: JsonObject, [, plain, double, single]: RegExpExecArray): string {
  const key = plain === undefined ? (double ?? single) : resolvePlainKey(plain);
  if (key === undefined || key === '__proto__' || key === '<<' || Object.hasOwn(map, key)) throw new Unusual();
  return key;
}

function valueOf(plain: string): Json {
  const value = resolvePlain(plain);
  if (Number.isNaN(value)) throw new Unusual();
  return value;
}

function unquote(quoted: string): string {
  return quoted.startsWith('"') ? (JSON.parse(quoted) as string) : quoted.slice(1, -1).replaceAll("''", "'");
}
