import { isJsonObject, type Json } from '../json.ts';
import { yamlSafeJson } from '../text.ts';
import { resolvePlain } from './scalar.ts';

/** Only what no YAML reader could take for syntax. */
const PLAIN = /^[\p{L}\d_/][\p{L}\d_./@+=:,;()*"' -]*$/u;
const UNSAFE_IN_PLAIN = /: |[: ]$/;
/** Text to kubectl, but a time, a date or a number to other readers. */
const NUMBER_LIKE = /^(?:[\d_][\d_:.]*(?:e[-+]?\d+)?|0x[\da-f_]+|\d{4}-\d\d?-\d\d?(?:[t ].*)?)$/i;
const UNSAFE_IN_BLOCK = /^\s|[^\S\n]$|\n\n$|[^\P{Cc}\n]|[\p{Cs}\u2028\u2029\ufeff\ufffe\uffff]|[^\S\n]\n/u;
const LONGEST_IMPLICIT_KEY = 1000;
const ANSIBLE_TAGS = new Map([
  ['__ansible_vault', '!vault'],
  ['__ansible_unsafe', '!unsafe'],
]);

/**
 * Prints JSON data as one document that kubectl and `readYaml` read back the same. Lines are never folded, so that a
 * diff of two outputs shows only what changed. (The `yaml` library picks quotes by its own schemas, not kubectl's.)
 */
export function writeYaml(value: unknown): string {
  return `${write(value, '')}\n`;
}

/** Ansible knows `{__ansible_vault}` and `{__ansible_unsafe}` only in JSON, so here they become tags again. */
export function writeAnsibleYaml(value: Json): string {
  return writeYaml(forAnsible(value));
}

/** A scalar that is written as it stands. */
class Verbatim {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

function forAnsible(value: Json | undefined): unknown {
  // To Ansible, a number with an exponent needs a point.
  if (typeof value === 'number') return new Verbatim(String(value).replace(/^(-?\d)e/, '$1.0e'));
  if (Array.isArray(value)) return value.map(forAnsible);
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value);
  const [key = '', text] = entries.length === 1 ? (entries[0] ?? []) : [];
  const tag = ANSIBLE_TAGS.get(key);
  if (tag && typeof text === 'string') return new Verbatim(`${tag} ${writeLine(text)}`);
  return Object.fromEntries(entries.map(([name, item]) => [name, forAnsible(item)]));
}

/** The first line comes without its indentation. */
function write(value: unknown, indent: string): string {
  const inner = `${indent}  `;
  if (value instanceof Verbatim) return value.text;
  if (Array.isArray(value)) return value.map((item) => `- ${write(item, inner)}`).join(`\n${indent}`) || '[]';
  if (isJsonObject(value)) {
    const entries = Object.entries(value).filter(([, item]) => item !== undefined);
    return entries.map(([key, item]) => writeEntry(key, item, indent)).join(`\n${indent}`) || '{}';
  }
  if (typeof value === 'string') return writeText(value, indent || inner);
  return typeof value === 'bigint' ? value.toString() : JSON.stringify(value ?? null);
}

function writeEntry(key: string, value: unknown, indent: string): string {
  const inner = `${indent}  `;
  const name = writeLine(key);
  const head = name.length > LONGEST_IMPLICIT_KEY ? `? ${name}\n${indent}:` : `${name}:`;
  const body = write(value, inner);
  const nested =
    typeof value === 'object' && value !== null && !(value instanceof Verbatim) && body !== '[]' && body !== '{}';
  return nested ? `${head}\n${inner}${body}` : `${head} ${body}`;
}

function writeText(text: string, indent: string): string {
  if (!text.includes('\n') || UNSAFE_IN_BLOCK.test(text)) return writeLine(text);
  const lines = text.replace(/\n$/, '').split('\n');
  return [text.endsWith('\n') ? '|' : '|-', ...lines.map((line) => line && indent + line)].join('\n');
}

function writeLine(text: string): string {
  if (PLAIN.test(text) && !UNSAFE_IN_PLAIN.test(text) && !NUMBER_LIKE.test(text) && resolvePlain(text) === text) {
    return text;
  }
  return yamlSafeJson(text);
}
