import { isError, isJsonObject, type Json, readYaml } from '@tenantry/model';
import { withheld, withheldIn } from './withheld.ts';

/** Undefined for a var that is not set. `isNeeded` says that the reference has no default. */
export type Lookup = (name: string, isNeeded: boolean) => string | undefined;

export class SubstitutionError extends Error {}

const HEAD = /^\$\{(#?)([A-Za-z_]\w*)(:[-=+?]|=|\^\^?|,,?|##?|%%?|\/[/#%]?|:|(?=\}))/;
const DEFAULTS = /^(?::[-=+?]|=)$/;
/** Text that Go's YAML writer puts in quotes or in a block, where it stays text whatever is put in. */
const QUOTED = /^(?:[\s#,[\]{}&*!|>'"%@`]|[-?:](?:\s|$)|---|\.\.\.)|:(?:\s|$)|\s#|\s$|[\n\t]/;

/** As Flux's `postBuild` does it: in an object's YAML text, which is then read again. */
export function substituteAsFlux(value: Json, lookup: Lookup): Json {
  if (Array.isArray(value)) return value.map((item) => substituteAsFlux(item, lookup));
  if (isJsonObject(value)) {
    const entries = Object.entries(value).filter(([, child]) => child !== undefined);
    return Object.fromEntries(
      entries.map(([key, child = null]) => [expand(key, lookup), substituteAsFlux(child, lookup)]),
    );
  }
  if (typeof value !== 'string' || !value.includes('$')) return value;
  const text = expand(value, lookup);
  if (text === value || QUOTED.test(value)) return text;
  const { documents, diagnostics } = readYaml(`value: ${text}`, { file: 'value', duplicateKeys: 'error' });
  const read = documents[0]?.value;
  if (diagnostics.some(isError) || !isJsonObject(read)) throw new SubstitutionError('a var makes its YAML invalid');
  return read.value ?? null;
}

function expand(text: string, lookup: Lookup): string {
  const openings = /\$\$|\$\{/g;
  let [result, done] = ['', 0];
  for (let match = openings.exec(text); match; match = openings.exec(text)) {
    const end = match[0] === '$$' ? openings.lastIndex : endOf(text, match.index);
    result += text.slice(done, match.index) + (match[0] === '$$' ? '$' : valueOf(text.slice(match.index, end), lookup));
    done = openings.lastIndex = end;
  }
  return result + text.slice(done);
}

function endOf(text: string, start: number): number {
  for (let [index, depth] = [start, 0]; index < text.length; index++) {
    if (text.startsWith('${', index)) depth++;
    else if (text[index] === '}' && --depth === 0) return index + 1;
  }
  throw new SubstitutionError('a "${" has no closing brace');
}

function valueOf(reference: string, lookup: Lookup): string {
  const [head, length, name = '', operator = ''] = HEAD.exec(reference) ?? [];
  if (head === undefined) throw new SubstitutionError('a "${" starts no reference that Flux knows');
  const rest = reference.slice(head.length, -1);
  const value = lookup(name, !DEFAULTS.test(operator)) ?? '';
  // Flux takes all of these for a default, unlike a shell.
  if (DEFAULTS.test(operator)) return value || expand(rest, lookup);
  if (!length && operator === '') return value;
  if (withheldIn(value).length > 0) return withheld(reference);
  return length ? String(Buffer.byteLength(value)) : transform(value, operator, expand(rest, lookup));
}

function transform(value: string, operator: string, argument: string): string {
  if (/^[\^,]/.test(operator)) {
    const [changed, kept] = operator.length === 2 ? [value, ''] : [value.slice(0, 1), value.slice(1)];
    return (operator.startsWith('^') ? changed.toUpperCase() : changed.toLowerCase()) + kept;
  }
  if (operator === ':') {
    if (!/^\d+(?::\d+)?$/.test(argument)) return value;
    const [offset = 0, length] = argument.split(':').map(Number);
    return value.slice(offset).slice(0, length);
  }
  return operator.startsWith('/') ? replace(value, operator, argument) : trim(value, operator, argument);
}

function replace(value: string, operator: string, argument: string): string {
  const [old = '', replacement = ''] = argument.split(/(?<!\\)\//).map((part) => part.replaceAll('\\/', '/'));
  if (operator === '/#') return value.startsWith(old) ? replacement + value.slice(old.length) : value;
  if (operator === '/%') return value.endsWith(old) ? value.slice(0, value.length - old.length) + replacement : value;
  return operator === '//' ? value.replaceAll(old, () => replacement) : value.replace(old, () => replacement);
}

function trim(value: string, operator: string, glob: string): string {
  const source = glob
    .replace(/[.+^${}()|[\]\\]/g, '\\$&')
    .replace(/\*+/g, '.*')
    .replaceAll('?', '.');
  const pattern = new RegExp(`^${source}$`, 's');
  const sizes = Array.from({ length: value.length }, (_, index) => index + 1);
  for (const size of operator.length === 2 ? sizes.reverse() : sizes) {
    const cut = operator.startsWith('#') ? size : value.length - size;
    const [before, after] = [value.slice(0, cut), value.slice(cut)];
    if (pattern.test(operator.startsWith('#') ? before : after)) return operator.startsWith('#') ? after : before;
  }
  return value;
}
