import { type Document, visit } from 'yaml';

const ODD = '[\\u00a0\\u1680\\u2000-\\u200b\\u202f\\u205f\\u3000]';
const ANYWHERE = new RegExp(ODD);
const WHERE_A_SPACE_BELONGS = new RegExp(`(?:^[ -]*|:)(?=${ODD})`, 'm');
const MEANT_AS_STRUCTURE = new RegExp(`^(?:-|[\\w./-]+:)?(?=${ODD})`);

const ODD_CAUSE = 'there is a no-break or other special space here; type a plain space';
export const TAB_CAUSE = 'a tab is used to indent; use spaces';

/** What is hard to see in an editor, and so worth naming. `error` is where the parser stumbled, if it did. */
export function findWrongSpace(
  text: string,
  document: Document.Parsed,
  error?: [number, number],
): { offset: number; cause: string } | undefined {
  const odd = findOddSpace(text, document, error);
  if (odd !== undefined) return { offset: odd, cause: ODD_CAUSE };
  if (!error) return undefined;
  const offset = text.lastIndexOf('\n', error[0] - 1) + 1;
  return /^ *\t\s*$/.test(text.slice(offset, error[0])) ? { offset, cause: TAB_CAUSE } : undefined;
}

/**
 * The offset of a special space, as web pages and word processors give them, where a plain one was meant. YAML takes
 * it for a letter, so it either causes `error` or silently makes a key or text of what was meant as structure.
 */
function findOddSpace(text: string, document: Document.Parsed, error?: [number, number]): number | undefined {
  if (error) return near(text, error);
  if (!ANYWHERE.test(text.slice(document.range[0], document.range[2]))) return undefined;
  let found: number | undefined;
  visit(document, {
    Scalar(_key, { type, source = '', range }) {
      const before = type === 'PLAIN' ? MEANT_AS_STRUCTURE.exec(source)?.[0] : undefined;
      if (before === undefined || !range || !startsLine(text, range[0])) return undefined;
      found = range[0] + before.length;
      return visit.BREAK;
    },
  });
  return found;
}

/** The parser may notice such a space only on the next line. */
function near(text: string, [start, end]: [number, number]): number | undefined {
  const from = text.lastIndexOf('\n', text.lastIndexOf('\n', start) - 1) + 1;
  const to = text.indexOf('\n', end);
  const match = WHERE_A_SPACE_BELONGS.exec(text.slice(from, to < 0 ? undefined : to));
  return match ? from + match.index + match[0].length : undefined;
}

function startsLine(text: string, offset: number): boolean {
  let start = offset;
  while (text[start - 1] === ' ' || text[start - 1] === '-') start--;
  return start === 0 || text[start - 1] === '\n';
}
