import type { Excerpt } from '@tenantry/api';
import { clip, composeDocuments, readText, type SourceLocation, type Tree } from '@tenantry/model';
import { printable } from '@tenantry/report';
import { Parser } from 'yaml';
import { type Span, spansOf } from './shown-values.ts';

const LARGEST_FILE_BYTES = 2_000_000;
/** It is parsed on the event loop. */
const LONGEST_DOCUMENT = 32_000;
const LONGEST_LINE = 400;
const DOCUMENT_MARKER = /^(?:---|\.\.\.)(?:\s|$)/;

/**
 * Lines around a place, within its YAML document. The text is rebuilt from what is known to be harmless, rather than
 * searched for what is not. Where keys cannot be told from values, as after a syntax error, there is none.
 */
export async function excerptAt(
  tree: Tree,
  { file, line }: SourceLocation,
  { before, after }: { before: number; after: number },
  secrets: readonly string[],
): Promise<Excerpt | undefined> {
  if (!/\.(?:ya?ml|json)$/.test(file) || tree.files.get(file)?.type !== 'file') return undefined;
  if (((await tree.size?.(file)) ?? 0) > LARGEST_FILE_BYTES) return undefined;
  const text = await readText(tree, file);
  if (typeof text !== 'string') return undefined;

  const lines = text.split(/\r\n?|\n/);
  const isMarker = (each: string): boolean => DOCUMENT_MARKER.test(each);
  const start = Math.max(0, lines.slice(0, line).findLastIndex(isMarker));
  const length = lines.slice(line).findIndex(isMarker);
  const shown = masked(lines.slice(start, length < 0 ? undefined : line + length).join('\n'), secrets);
  if (shown === undefined) return undefined;

  const first = Math.max(start, line - 1 - before);
  const kept = shown
    .trimEnd()
    .split('\n')
    .slice(first - start, line + after - start);
  if (kept.length === 0) return undefined;
  return { firstLine: first + 1, lines: kept.map((each) => clip(printable(each.trimEnd()), LONGEST_LINE)) };
}

/** Every line stays where it is. */
function masked(text: string, secrets: readonly string[]): string | undefined {
  const spans = text.length > LONGEST_DOCUMENT ? undefined : spansIn(text, secrets);
  if (!spans) return undefined;
  let [shown, position] = ['', 0];
  for (const { start, end, isShown } of spans) {
    const written = text.slice(start, end);
    shown += punctuationIn(text.slice(position, start)) + (isShown ? written : written.replace(/\S[^\n]*/g, '***'));
    position = end;
  }
  return shown + punctuationIn(text.slice(position));
}

function spansIn(text: string, secrets: readonly string[]): Span[] | undefined {
  try {
    const [document, ...others] = composeDocuments(new Parser().parse(text), text.length);
    return document?.errors.length === 0 && others.length === 0 ? spansOf(document, secrets) : undefined;
  } catch (error) {
    // It is nested too deeply for the stack.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** Comments, anchors and tags go too: a password that starts with `#`, `&` or `!` is read as one. */
function punctuationIn(gap: string): string {
  return gap.replace(/#[^\n]*|[&!][^ \t\n]*|[^ \t\n\-:?,[\]{}]/g, (found) => (/^[&!]/.test(found) ? '***' : ''));
}
