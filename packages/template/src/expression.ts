import { LIMITS } from '@tenantry/model';

const LOWER = 'abcdefghijklmnopqrstuvwxyz';
const DIGITS = '0123456789';
/** Ranges follow this order, not that of ASCII. */
const ORDER = `${LOWER}${LOWER.toUpperCase()}${DIGITS}`;
const ESCAPES: Partial<Record<string, string>> = {
  '\\d': DIGITS,
  '\\a': ORDER,
  '\\w': `${ORDER}_`,
  '\\A': '!"#$%&\'()*+,-./:;<=>?@[\\]^_`{|}~',
};
const LONGEST_RUN = 255;

const RUN = /\[([a-zA-Z\d\\-]+)\]\{(\w+)\}/;
const WELL_FORMED_CLASS = /^\\[dawA]|\w-\w$/;
const MEMBER = /\\.?|\w-\w|\w/g;

/** `length` characters, each drawn from `alphabet`. */
export interface Run {
  alphabet: string;
  length: number;
}

/** Literal text and runs, or what is wrong with the expression. */
export function parseExpression(expression: string): { parts: (string | Run)[]; fault?: string } {
  const tooLong = { parts: [], fault: `it is longer than ${LIMITS.generatedCharacters} characters` };
  if (expression.length > LIMITS.generatedCharacters) return tooLong;
  const pieces = expression.split(RUN);
  const parts: (string | Run)[] = [];
  for (let index = 0; index < pieces.length; index += 3) {
    const [literal, members, count] = pieces.slice(index, index + 3);
    if (literal) parts.push(literal);
    if (members === undefined || count === undefined) break;
    const run = runOf(members, count);
    if (typeof run === 'string') return { parts: [], fault: `in [${members}]{${count}}, ${run}` };
    parts.push(run);
  }
  return parts.reduce((sum, { length }) => sum + length, 0) > LIMITS.generatedCharacters ? tooLong : { parts };
}

function runOf(members: string, count: string): Run | string {
  const length = /^\d+$/.test(count) ? Number(count) : 0;
  if (length < 1 || length > LONGEST_RUN) return `the length must be from 1 to ${LONGEST_RUN}`;
  if (!WELL_FORMED_CLASS.test(members)) {
    return 'the class must begin with \\d, \\a, \\w or \\A, or end with a range such as a-z';
  }
  let characters = '';
  for (const member of members.match(MEMBER) ?? []) {
    if (member.startsWith('\\')) {
      const escaped = ESCAPES[member];
      if (!escaped) return `${member} is not one of \\d, \\a, \\w and \\A`;
      characters += escaped;
      continue;
    }
    const [first, last] = [ORDER.indexOf(member.charAt(0)), ORDER.indexOf(member.slice(-1))];
    if (first > last) return `the range ${member} runs backwards; the order is a-z, A-Z, 0-9`;
    characters += ORDER.slice(first, last + 1);
  }
  const alphabet = [...new Set(characters)].join('');
  return alphabet.length > 1 ? { alphabet, length } : 'the class has one character, so nothing is random; widen it';
}
