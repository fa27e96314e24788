import { CST, Lexer } from 'yaml';

export interface Reindented {
  text: string;
  /** The spaces added, by line number. */
  added: Map<number, number>;
}

/** In characters: each repair reads the text again. */
const MAX_WORK = 20_000_000;
const MARKERS: readonly string[] = [CST.DOCUMENT, CST.FLOW_END, CST.SCALAR];

/**
 * Ansible's parser lets quotes and brackets continue at any indentation, which the YAML standard does not. This
 * indents such lines, leaving the data the same.
 */
export function reindent(written: string): Reindented {
  const added = new Map<number, number>();
  let text = written;
  let from = 0;
  for (let work = 0; work < MAX_WORK; work += text.length) {
    const span = nextCutShort(text, from);
    if (!span) break;
    const before = text.slice(0, span.start).split('\n');
    const width = (before.findLast((line, index) => line.trim() && index < before.length - 1) ?? '').length;
    const padding = ' '.repeat(Math.max(width, before.at(-1)?.length ?? 0) + 1);
    const lines = text.slice(span.start, span.end).split('\n');
    for (let line = before.length + 1; line < before.length + lines.length; line++) added.set(line, padding.length);
    text = text.slice(0, span.start) + lines.join(`\n${padding}`) + text.slice(span.end);
    from = span.start + 1;
  }
  return { text, added };
}

function nextCutShort(text: string, from: number): { start: number; end: number } | undefined {
  for (const { start, end } of flowSpans(text)) {
    if (start < from || end !== undefined) continue;
    // At the top level of a document, no indentation is too small.
    const [alone] = flowSpans(text.slice(start));
    return alone?.end === undefined ? undefined : { start, end: start + alone.end };
  }
  return undefined;
}

/** Outermost quotes and brackets. One that the lexer gave up on has no end. */
function* flowSpans(text: string): Generator<{ start: number; end?: number }> {
  let [offset, start, depth] = [0, 0, 0];
  let previous = '';
  for (const lexeme of new Lexer().lex(text)) {
    const type = previous === CST.SCALAR ? 'scalar' : CST.tokenType(lexeme);
    const end = MARKERS.includes(lexeme) ? offset : offset + lexeme.length;
    if (depth === 0) start = offset;
    if (type === 'flow-map-start' || type === 'flow-seq-start') depth++;
    else if (type === 'flow-map-end' || type === 'flow-seq-end') {
      if (depth > 0 && --depth === 0) yield { start, end };
    } else if (type === 'flow-error-end') {
      depth = 0;
      yield { start };
    } else if (type === 'single-quoted-scalar' || type === 'double-quoted-scalar') {
      if (!isClosed(lexeme)) yield { start };
      else if (depth === 0) yield { start, end };
    }
    [offset, previous] = [end, lexeme];
  }
}

function isClosed(quoted: string): boolean {
  const quote = quoted.charAt(0);
  return quoted
    .slice(1)
    .replace(quote === '"' ? /\\./gs : /''/g, '')
    .endsWith(quote);
}
