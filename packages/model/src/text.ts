import { stringifyJson } from './json.ts';

/** JSON may hold these as they are. A YAML reader refuses them, or takes them for line breaks. */
const UNSAFE_IN_YAML = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;
const LINE_BREAK = ' | ';

/** At most so many UTF-16 units, and never half a character. Redact first. */
export function truncate(text: string, most: number): string {
  return text.length <= most ? text : text.slice(0, most).replace(/[\ud800-\udbff]$/, '');
}

/** As `truncate`, with an ellipsis that counts towards the length. */
export function clip(text: string, most: number): string {
  return text.length <= most ? text : `${truncate(text, most - 1)}…`;
}

/** The last lines of a program's output, where it says why it failed, as one line of at most that length. Redact first. */
export function endOfOutput(output: string, most: number): string {
  const lines = output.split(/[\r\n]+/).map((line) => line.replace(/[\s\p{Cc}]+/gu, ' ').trim());
  const whole = lines.filter(Boolean).join(LINE_BREAK);
  if (whole.length <= most) return whole;
  const end = whole.slice(whole.length - most + 1).replace(/^[\udc00-\udfff]/, '');
  // A line is cut only if the lines after it say little.
  const firstBreak = end.indexOf(LINE_BREAK);
  return `…${firstBreak >= 0 && firstBreak < most / 2 ? end.slice(firstBreak) : end}`;
}

/** `1 unit`, `2 units` */
export function count(amount: number, noun: string, plural = `${noun}s`): string {
  return `${amount} ${amount === 1 ? noun : plural}`;
}

/** For sorting by code unit, which gives the same order in every locale. */
export function compareText(left: string, right: string): number {
  return Number(left > right) - Number(left < right);
}

/** `\u001b` */
export function unicodeEscape(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}

/** JSON that means the same to a YAML reader, such as Helm's or the API server's. */
export function yamlSafeJson(value: unknown): string {
  return stringifyJson(value).replace(UNSAFE_IN_YAML, unicodeEscape);
}

/** `a, b and 3 more`, where `named` is 2. */
export function listFirst(items: readonly string[], named: number): string {
  const names = items.slice(0, named).join(', ');
  return items.length > named ? `${names} and ${items.length - named} more` : names;
}
