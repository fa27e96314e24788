import { JINJA_WORDS, MAGIC_VARIABLES } from './keywords.ts';

const STRING = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
const TOKEN = new RegExp(String.raw`${STRING}|\w+|[=!<>]=|\S`, 'gs');
const LOOKUP = new RegExp(
  String.raw`\b(?:lookup|query|q)\(\s*["'](?:ansible\.\w+\.)?(\w+)["']\s*,\s*(?:(${STRING})\s*(.))?`,
  'gs',
);
const PLUGIN = new RegExp(
  String.raw`\b(?:lookup|query|q)\(\s*["']([\w.]+)["']|\|\s*(json_query\b|\w+(?:\.\w+){2,})|${STRING}`,
  'gs',
);

export function isTemplate(text: string): boolean {
  return /\{[{%]/.test(text);
}

/** The code between the braces of a template, without comments and raw blocks. */
export function expressionsIn(template: string): { code: string; offset: number }[] {
  const found: { code: string; offset: number }[] = [];
  const opening = /\{[{%#]/g;
  for (let match = opening.exec(template); match; match = opening.exec(template)) {
    const closing = match[0] === '{{' ? '}}' : `${match[0].charAt(1)}}`;
    const offset = match.index + 2;
    let end = template.indexOf(closing, offset);
    const code = template.slice(offset, end);
    if (closing === '%}' && /^[-+\s]*raw[-+\s]*$/.test(code)) end = template.indexOf('endraw', end);
    else if (end >= 0 && closing !== '#}') found.push({ code, offset });
    if (end < 0) break;
    opening.lastIndex = end;
  }
  return found;
}

/** The variables that an expression reads. Those that it binds, with `set`, `for` or `macro`, go into `bound`. */
export function namesRead(code: string, bound: Set<string>): string[] {
  const tokens: string[] = code.replace(/^[-+]/, '').match(TOKEN) ?? [];
  let binding = ['set', 'for', 'macro', 'with'].includes(tokens[0] ?? '');
  return tokens.filter((token, index) => {
    if (token === 'in' || token === '=') binding = false;
    if (!/^[A-Za-z_]/.test(token) || JINJA_WORDS.has(token)) return false;
    const [before, after] = [tokens[index - 1], tokens[index + 1]];
    if (binding || before === 'as') bound.add(token);
    const isTest = before === 'is' || (before === 'not' && tokens[index - 2] === 'is');
    if (isTest || before === '.' || before === '|' || before === 'filter' || after === '(' || after === '=')
      return false;
    return !bound.has(token) && !MAGIC_VARIABLES.has(token) && !token.startsWith('ansible_');
  });
}

/** The lookups in an expression. The part of a term that is computed is given as a template. */
export function lookupsIn(code: string): { plugin: string; term: string }[] {
  return [...code.matchAll(LOOKUP)].map(([, plugin = '', literal = '""', next]) => ({
    plugin,
    term: literal.slice(1, -1) + (next === ',' || next === ')' ? '' : '{{ computed }}'),
  }));
}

/** The lookups in an expression, and the filters that may be a collection's. */
export function pluginsIn(code: string): string[] {
  return [...code.matchAll(PLUGIN)].flatMap(([, lookup, filter]) => lookup ?? filter ?? []);
}
