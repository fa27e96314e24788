import { type Diagnostic, errorAt, type SourceLocation } from '../diagnostic.ts';
import type { Json } from '../json.ts';
import { Converter, type ConvertOptions } from './convert.ts';
import { createLocator, type Locate } from './locate.ts';
import { describeSyntaxError, parseSyntax, UNQUOTED_TEMPLATE } from './syntax.ts';

export interface YamlDocument {
  value: Json;
  source: SourceLocation;
  /** Where the scalar at a path is written; for a map or list, its key; for what is absent, its nearest parent. */
  locate: Locate;
}

export interface YamlFile {
  /** Without the documents that are empty or have errors. */
  documents: YamlDocument[];
  /** They never quote the text, which may hold secrets. */
  diagnostics: Diagnostic[];
  /** Problems within `ansibleFields`. They leave the rest of their document readable. */
  embedded: Diagnostic[];
}

// eslint-disable-next-line no-control-regex
const CONTROL_CHARACTER = /[\0-\x08\x0b\x0c\x0e-\x1f]/;

const ODD_SPACE = /(?<=^[ -]*|:)[\u00a0\u1680\u2000-\u200b\u202f\u205f\u3000]/m;
const ODD_SPACE_CAUSE = 'not valid YAML: there is a no-break or other special space here; type a plain space';

const LEADING_TEMPLATE = /^[ -]*(?:[\w.-]+: +)?\{\{/;

interface ReadOptions extends ConvertOptions {
  file: string;
}

/** Reads YAML or JSON as kubectl does. */
export function readYaml(written: string, options: ReadOptions): YamlFile {
  const { file } = options;
  const text = written.replace(/^\uFEFF/, '').replace(/\r\n?/g, '\n');
  const syntax = parseSyntax(text, file);
  if (syntax.tooDeepAt !== undefined) {
    return refused(syntax.at(syntax.tooDeepAt), describeSyntaxError('RESOURCE_EXHAUSTION'));
  }
  const control = text.search(CONTROL_CHARACTER);
  if (control >= 0) return refused(syntax.at(control), 'not valid YAML: there is a control character here; remove it');

  const converter = new Converter(syntax.at, options);
  const documents: YamlDocument[] = [];
  for (const { errors, contents, range } of syntax.documents) {
    // Later errors mostly follow from the first.
    const [error] = errors.toSorted((left, right) => left.pos[0] - right.pos[0]);
    if (error) {
      const odd = oddSpaceNear(text, error.pos);
      const isTemplate = LEADING_TEMPLATE.test(text.slice(text.lastIndexOf('\n', error.pos[0] - 1) + 1));
      const cause = isTemplate ? `not valid YAML: ${UNQUOTED_TEMPLATE}` : describeSyntaxError(error.code);
      const message = odd === undefined ? cause : ODD_SPACE_CAUSE;
      converter.diagnostics.push(errorAt(syntax.at(odd ?? error.pos[0]), 'yaml-syntax', message));
    } else if (contents) {
      const value = converter.convert(contents) ?? null;
      if (value === null) continue;
      const source = syntax.at(contents.range[0]);
      const ownText = text.slice(contents.range[0] - source.column + 1, range[2]);
      documents.push({ value, source, locate: createLocator(ownText, source) });
    }
  }
  return { documents, diagnostics: converter.diagnostics, embedded: converter.embedded };
}

/** The parser may notice such a space only on the next line. */
function oddSpaceNear(text: string, [start, end]: [number, number]): number | undefined {
  const from = text.lastIndexOf('\n', text.lastIndexOf('\n', start) - 1) + 1;
  const to = text.indexOf('\n', end);
  const found = text.slice(from, to < 0 ? undefined : to).search(ODD_SPACE);
  return found < 0 ? undefined : from + found;
}

function refused(source: SourceLocation, message: string): YamlFile {
  return { documents: [], diagnostics: [errorAt(source, 'yaml-syntax', message)], embedded: [] };
}
