import { LIMITS, type SourceLocation } from '@tenantry/model';

const LOOKUP = /\b(?:lookup|query|q)\(\s*\\?["']{1,2}(?:ansible\.(?:builtin|legacy)\.)?env\\?["']{1,2}/g;
/** A name that is computed, as in `'IMAGE_' + version`, is not known. */
const TERM = /\s*,\s*\\?["']{1,2}(\w+)\\?["']{1,2}(?=\s*[,)])/y;
const FACT =
  /\bansible_(?:env|facts\.env|facts\[["']env["']\])(?:(?:\.get\(|\[)\s*\\?["']{1,2}(\w+)\\?["']{1,2}\s*[\],)]|\.(\w+)\b(?!\())/g;
const IMAGE_PATH = /(?<![\w./}-])\/opt\/ansible\/\w[\w./-]*/g;
const COMMENT = /^[ \t]*#.*|(?<!\$)\{#[^]*?(?:#\}|(?![^]))/gm;
/** A role's own tests, and collections, which read their options from variables that few set. */
const NOT_RUN = /(?:^|\/)(?:molecule|tests|ansible_collections)\//;

export function mayReadEnvironment(path: string): boolean {
  return /\.(?:ya?ml|j2|jinja2?)$/.test(path) && !NOT_RUN.test(path);
}

/** Where a file first reads each environment variable. It goes by the text, as operators compute which role to run. */
export function environmentReadIn(written: string, file: string): Map<string, SourceLocation> {
  const text = withoutComments(written);
  const reads = Array.from(text.matchAll(FACT), (match) => ({ name: match[1] ?? match[2] ?? '', offset: match.index }));
  for (const { 0: opening, index: offset } of text.matchAll(LOOKUP)) {
    TERM.lastIndex = offset + opening.length;
    for (let term = TERM.exec(text); term; term = TERM.exec(text)) reads.push({ name: term[1] ?? '', offset });
  }
  const found = new Map<string, SourceLocation>();
  for (const { name, offset } of reads.sort((left, right) => left.offset - right.offset))
    if (!found.has(name) && found.size < LIMITS.fileProblems) found.set(name, locateOffset(file, text, offset));
  return found;
}

/** The paths of the Operator SDK's image that a file names, as far as each is fixed. */
export function imagePathsIn(text: string): string[] {
  return withoutComments(text).match(IMAGE_PATH) ?? [];
}

function withoutComments(text: string): string {
  return text.replace(COMMENT, (comment) => comment.replace(/./g, ' '));
}

export function locateOffset(file: string, text: string, offset: number): SourceLocation {
  const lines = text.slice(0, offset).split('\n');
  return { file, line: lines.length, column: (lines.at(-1)?.length ?? 0) + 1 };
}
