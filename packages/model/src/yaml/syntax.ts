import { Composer, type CST, type Document, type ErrorCode, Lexer, LineCounter, Parser } from 'yaml';
import type { SourceLocation } from '../diagnostic.ts';

export const MAX_DEPTH = 200;

export interface Syntax {
  /** The offset at which the nesting passed all bounds. There are then no documents. */
  tooDeepAt?: number;
  documents: Document.Parsed[];
  at: (offset: number) => SourceLocation;
}

/** Gives the structure only: every scalar stays text, and merges and duplicate keys are left alone. */
export function parseSyntax(text: string, file: string, firstLine = 1): Syntax {
  const lineCounter = new LineCounter();
  const at = (offset: number): SourceLocation => {
    const { line, col } = lineCounter.linePos(offset);
    return { file, line: line + firstLine - 1, column: col };
  };
  lineCounter.addNewLine(0);
  const parser = new Parser(lineCounter.addNewLine);
  const tokens: CST.Token[] = [];
  for (const lexeme of new Lexer().lex(text)) {
    for (const token of parser.next(lexeme)) tokens.push(token);
    // The composer recurses, and V8 aborts the process if its stack runs out while it compiles a regular expression.
    if (parser.stack.length > MAX_DEPTH + 10) return { documents: [], at, tooDeepAt: parser.offset };
  }
  tokens.push(...parser.end());
  const composer = new Composer({
    schema: 'failsafe',
    resolveKnownTags: false,
    merge: false,
    uniqueKeys: false,
    logLevel: 'silent',
  });
  // Forcing a document keeps the errors of a text that has none.
  return { documents: [...composer.compose(tokens, true, text.length)], at };
}

export const UNQUOTED_TEMPLATE = 'a value that starts with {{ must be quoted, as in "{{ name }}"';

const NESTED_MAP = 'a map cannot start here; check the indentation, and quote a value that holds ": "';

/** The parser's own messages can quote the source, which may be a secret. */
const CAUSES: Partial<Record<ErrorCode, string>> = {
  BAD_ALIAS: 'an alias or anchor has no name; quote a value that starts with * or &',
  BAD_DQ_ESCAPE: 'unknown escape in double quotes; double the backslash, or use single quotes',
  BAD_INDENT: 'the indentation is wrong, or a bracket above is not closed',
  BAD_SCALAR_START: 'a value starts with a reserved character; quote it',
  BLOCK_AS_IMPLICIT_KEY: NESTED_MAP,
  BLOCK_IN_FLOW: 'an indented block cannot be inside brackets; look for a missing comma or bracket',
  KEY_OVER_1024_CHARS: 'a key is longer than 1024 characters',
  MISSING_CHAR: 'a closing quote or bracket, a comma, a colon, a dash or a space is missing',
  MULTILINE_IMPLICIT_KEY: 'a key runs over several lines; check the indentation, and look for a missing colon',
  RESOURCE_EXHAUSTION: 'the data is nested too deeply',
  TAB_AS_INDENT: 'a tab is used to indent; use spaces',
  TAG_RESOLVE_FAILED: 'a tag is malformed; quote a value that starts with !',
};

export function describeSyntaxError(code: ErrorCode): string {
  return `not valid YAML: ${CAUSES[code] ?? 'unexpected text; check the indentation, quotes and brackets'}`;
}
