import { type Document, type ErrorCode, LineCounter, parseAllDocuments } from 'yaml';
import type { SourceLocation } from '../diagnostic.ts';

export interface Syntax {
  documents: Document.Parsed[];
  at: (offset: number) => SourceLocation;
}

/** Gives the structure only: every scalar stays text, and merges and duplicate keys are left alone. */
export function parseSyntax(text: string, file: string, firstLine = 1): Syntax {
  const lineCounter = new LineCounter();
  const documents = parseAllDocuments(text, {
    schema: 'failsafe',
    resolveKnownTags: false,
    merge: false,
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'silent',
    lineCounter,
  });
  return {
    documents,
    at(offset) {
      const { line, col } = lineCounter.linePos(offset);
      return { file, line: Math.max(line, 1) + firstLine - 1, column: Math.max(col, 1) };
    },
  };
}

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
