import { type Document, isAlias, isMap, isNode, isScalar, isSeq } from 'yaml';
import type { SourceLocation } from '../diagnostic.ts';
import { isMergeKey, keyOf } from './convert.ts';
import { parseSyntax, type Syntax } from './syntax.ts';

export type Locate = (path: readonly (string | number)[]) => SourceLocation;

/**
 * `text` is one document, from the start of the line that `source` is on. A syntax tree is many times the size of
 * its text and is needed only to report a problem, so it is built on demand and held weakly.
 */
export function createLocator(text: string, source: SourceLocation): Locate {
  let cached: WeakRef<Syntax> | undefined;
  return (path) => {
    if (path.length === 0) return source;
    const syntax = cached?.deref() ?? parseSyntax(text, source.file, source.line);
    cached = new WeakRef(syntax);
    const [document] = syntax.documents;
    const offset = document && offsetOf(document, path);
    return offset === undefined ? source : syntax.at(offset);
  };
}

function offsetOf(document: Document, path: readonly (string | number)[]): number | undefined {
  let node: unknown = document.contents;
  let shown: unknown;
  for (const step of path) {
    const child = childOf(document, node, String(step));
    if (!child) break;
    node = child.value;
    shown = isScalar(node) && (node.source !== '' || node.type !== 'PLAIN') ? node : child.key;
  }
  return isNode(shown) ? shown.range?.[0] : undefined;
}

function childOf(document: Document, parent: unknown, step: string): { key: unknown; value: unknown } | undefined {
  const node = isAlias(parent) ? parent.resolve(document) : parent;
  if (isSeq(node)) {
    const item = node.items[Number(step)];
    return item === undefined ? undefined : { key: item, value: item };
  }
  if (!isMap(node)) return undefined;
  for (const pair of node.items.toReversed()) {
    if (!isMergeKey(pair.key)) {
      if (keyOf(pair.key) === step || (isScalar(pair.key) && pair.key.source === step)) return pair;
      continue;
    }
    for (const merged of isSeq(pair.value) ? pair.value.items : [pair.value]) {
      const child = childOf(document, merged, step);
      if (child) return child;
    }
  }
  return undefined;
}
