import { isJsonObject, type Json, readYaml, sameJson, type ValuePath, writeYaml } from '@tenantry/model';
import { type Document, isMap, isNode, isScalar, isSeq, type Node, parseAllDocuments, parseDocument } from 'yaml';

/** Every scalar stays text, and so is written again as it was. */
const VERBATIM = { schema: 'failsafe', uniqueKeys: false, logLevel: 'silent' } as const;
const UNFOLDED = { lineWidth: 0 };
const DOCUMENT_START = /^(?=\uFEFF?---(?:\s|$))/m;

/** Comments to copy: those at `from` in the document that starts on `line` of `text`. */
export interface Comments {
  text: string;
  line: number;
  from: ValuePath;
  to: ValuePath;
}

/** The text without the documents that start on these lines. The others keep their bytes. */
export function withoutDocuments(text: string, lines: readonly number[]): string {
  let next = 1;
  const kept = text.split(DOCUMENT_START).filter((part) => {
    const first = next;
    next += part.split(/\r\n?|\n/).length - 1;
    return !lines.some((line) => line >= first && (line < next || !/[\r\n]$/.test(part)));
  });
  return kept.join('');
}

/** The text of one document, after a change to its syntax tree. */
export function editYaml(text: string, change: (document: Document) => void): string {
  const documents = parseAllDocuments(text.replace(/\r\n?/g, '\n'), VERBATIM);
  const [document] = documents.filter(({ contents }) => isMap(contents));
  if (document) change(document);
  const indentSeq = !/^- /m.test(text);
  return documents.map((each) => each.toString({ ...UNFOLDED, indentSeq, flowCollectionPadding: false })).join('');
}

/** The comment lines above the document that starts on `line`, less an editor's hint at the other tool's schema. */
export function headCommentOf(text: string, line: number): string[] {
  const above = text.split(/\r\n?|\n/).slice(0, line - 1);
  const start = above.findLastIndex((each) => !/^(?:\uFEFF?(?:#.*|---)|\s*)$/.test(each)) + 1;
  // What stands before the marker belongs to the document before, if there is one.
  const own = start > 0 ? above.slice(above.findLastIndex((each) => each.startsWith('---'))) : above;
  return own.filter((each) => each.startsWith('#') && !each.includes('yaml-language-server:'));
}

export function writeWithComments(value: Json, comments: readonly Comments[]): string {
  const plain = writeYaml(value);
  if (comments.length === 0) return plain;
  const target = parseDocument(plain, VERBATIM);
  for (const { text, line, from, to } of comments) {
    const normal = text.replace(/\r\n?/g, '\n');
    const offset = normal.split('\n', line - 1).join('\n').length + 1;
    const origin = parseAllDocuments(normal, VERBATIM).find(({ contents }) => (contents?.range[1] ?? 0) > offset);
    if (origin) copyEntry(entryAt(origin, from), entryAt(target, to));
  }
  const commented = target.toString(UNFOLDED);
  const [read] = readYaml(commented, { file: 'release', duplicateKeys: 'error' }).documents;
  // The library has its own rules for quotes, and no comment is worth a changed value.
  return isJsonObject(read?.value) && sameJson(read.value, value) ? commented : plain;
}

interface Entry {
  key?: unknown;
  value: unknown;
}

function entryAt(document: Document, path: ValuePath): Entry | undefined {
  return path.reduce<Entry | undefined>((entry, step) => childrenOf(entry?.value).get(String(step)), {
    value: document.contents,
  });
}

function childrenOf(node: unknown): Map<string, Entry> {
  if (isSeq(node)) return new Map(node.items.map((value, index) => [String(index), { value }]));
  return new Map(isMap(node) ? node.items.map((pair) => [isScalar(pair.key) ? String(pair.key.value) : '', pair]) : []);
}

function copyEntry(from: Entry | undefined, to: Entry | undefined): void {
  if (!from || !to) return;
  if (isNode(from.key) && isNode(to.key)) copyRemarks(from.key, to.key);
  if (isNode(from.value) && isNode(to.value)) copyRemarks(from.value, to.value);
  const children = childrenOf(from.value);
  for (const [step, child] of childrenOf(to.value)) copyEntry(children.get(step), child);
}

function copyRemarks(from: Node, to: Node): void {
  to.commentBefore ??= from.commentBefore;
  to.comment ??= from.comment;
}
