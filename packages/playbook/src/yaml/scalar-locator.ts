import type { SourceLocation } from '@tenantry/model';
import { LineCounter, parseDocument, type Scalar, visit } from 'yaml';
import type { TextLocator } from '../types.ts';
import { normaliseText } from './parse.ts';

const DOUBLE_QUOTED_UNIT = /\\(?:x..|u....|U........|.)|\S/gs;
const BLANK_ESCAPE = /^\\(?:[\snrtvf_LP]|(?:x|u00|U000000)(?:0[9a-dA-D]|20|[aA]0))$/;

/** Maps a position inside the YAML string that starts at `valueLocation` to the file that holds it. */
export function locatorInScalar(fileText: string, valueLocation: SourceLocation): TextLocator {
  let locator: TextLocator | undefined;
  return (line, column) => (locator ??= align(fileText, valueLocation))(line, column);
}

/** Folding and indentation change only white space, so the nth other character is the same on both sides. */
function align(fileText: string, location: SourceLocation): TextLocator {
  const lines = normaliseText(fileText).split('\n');
  const first = Math.max(
    0,
    lines.findLastIndex((line, index) => index < location.line && isMarker(line)),
  );
  const last = lines.findIndex((line, index) => index >= location.line && isMarker(line));
  const text = lines.slice(first, last < 0 ? undefined : last).join('\n');

  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, schema: 'failsafe', uniqueKeys: false, logLevel: 'silent' });
  const start = (lineCounter.lineStarts[location.line - 1 - first] ?? NaN) + location.column - 1;
  const found: Scalar.Parsed[] = [];
  visit(document, {
    Scalar: (_, node) => {
      if (node.range?.[0] === start) found.push(node as Scalar.Parsed);
    },
  });
  const [scalar] = found;
  if (!scalar) return () => location;

  const offsets = offsetsOfVisible(text, scalar);
  const valueLines = normaliseText(scalar.source).split('\n');
  let total = 0;
  const visibleBefore = valueLines.map((line) => (total += countVisible(line)) - countVisible(line));
  return (line, column) => {
    const index = (visibleBefore[line - 1] ?? total) + countVisible(valueLines[line - 1]?.slice(0, column - 1) ?? '');
    // The end of a line belongs to that line, not to the next.
    const offset = offsets[index < (visibleBefore[line] ?? total) ? index : index - 1];
    if (offset === undefined) return location;
    const position = lineCounter.linePos(offset);
    return { file: location.file, line: position.line + first, column: position.col };
  };
}

function offsetsOfVisible(text: string, { type, range: [start, end] }: Scalar.Parsed): number[] {
  const block = type === 'BLOCK_LITERAL' || type === 'BLOCK_FOLDED';
  const from = block ? text.indexOf('\n', start) + 1 : start + (type === 'PLAIN' ? 0 : 1);
  const units = type === 'QUOTE_DOUBLE' ? DOUBLE_QUOTED_UNIT : type === 'QUOTE_SINGLE' ? /''|\S/g : /\S/g;
  return [...text.slice(from, end).matchAll(units)].flatMap(({ 0: unit, index }) => {
    if (BLANK_ESCAPE.test(unit)) return [];
    const surrogatePair = /^\\U(?!0000)/.test(unit);
    return surrogatePair ? [from + index, from + index] : [from + index];
  });
}

function countVisible(text: string): number {
  return text.replace(/\s/g, '').length;
}

function isMarker(line: string): boolean {
  return /^---(?:\s|$)/.test(line);
}
