import { distance } from 'fastest-levenshtein';
import { LIMITS } from './limits.ts';

/** A place in the repository. `file` is relative to its root; lines and columns count from 1. */
export interface SourceLocation {
  file: string;
  line: number;
  column: number;
}

export interface Diagnostic extends SourceLocation {
  severity: 'error' | 'warning';
  /** Stable and kebab-case, for scripts. */
  code: string;
  /** The cause and what to do, in a line or two. Never holds a secret value. */
  message: string;
}

/** Where to report what is wrong with a file as a whole. */
export function startOf(file: string): SourceLocation {
  return { file, line: 1, column: 1 };
}

/** The word of YAML, not in quotes, that starts at a place in a file's text. */
export function plainWordAt(text: string, { line, column }: SourceLocation): string {
  return /^[^\s,}]*/.exec(text.split(/\r\n?|\n/)[line - 1]?.slice(column - 1) ?? '')?.[0] ?? '';
}

export function errorAt({ file, line, column }: SourceLocation, code: string, message: string): Diagnostic {
  return { severity: 'error', code, file, line, column, message };
}

export function warningAt({ file, line, column }: SourceLocation, code: string, message: string): Diagnostic {
  return { severity: 'warning', code, file, line, column, message };
}

export function isError(diagnostic: Diagnostic): boolean {
  return diagnostic.severity === 'error';
}

export function errorsFirst(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  return diagnostics.toSorted((left, right) => Number(isError(right)) - Number(isError(left)));
}

/** As many of one file's problems as are worth telling. Errors go before warnings. */
export function firstProblems(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  if (diagnostics.length <= LIMITS.fileProblems) return [...diagnostics];
  return errorsFirst(diagnostics).slice(0, LIMITS.fileProblems);
}

export function describeLocation({ file, line }: SourceLocation): string {
  return `${file}:${line}`;
}

/** One line for a unit's status: the first problem, and how many follow. */
export function summarize(diagnostics: readonly Diagnostic[]): string {
  const [first] = diagnostics;
  if (!first) return '';
  const more = diagnostics.length > 1 ? ` (and ${diagnostics.length - 1} more)` : '';
  return `${describeLocation(first)}: ${first.message}${more}`;
}

/** The work of a comparison grows with the square of the length. */
const LONGEST_WORD = 253;

/** `; did you mean "small"?`, or nothing when no candidate is close. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  let best: string | undefined;
  let limit = Math.max(2, Math.floor(word.length / 4)) + 1;
  for (const candidate of candidates) {
    if (Math.abs(word.length - candidate.length) >= limit || word.length > LONGEST_WORD) continue;
    const edits = distance(word.toLowerCase(), candidate.toLowerCase());
    if (edits < limit && edits < word.length && candidate !== word) [best, limit] = [candidate, edits];
  }
  return best === undefined ? '' : `; did you mean "${best}"?`;
}
