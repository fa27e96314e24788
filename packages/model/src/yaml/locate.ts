import { type Alias, type Document, isAlias, isMap, isNode, isScalar, isSeq, visit, type YAMLMap } from 'yaml';
import type { SourceLocation } from '../diagnostic.ts';
import type { ValuePath } from '../json.ts';
import { isMergeKey, keyOf } from './convert.ts';
import { parseSyntax, type Syntax } from './syntax.ts';

export type Locate = (path: ValuePath) => SourceLocation;

interface Child {
  key: unknown;
  value: unknown;
}

/**
 * `text` is one document, from the start of the line that `source` is on. A syntax tree is many times the size of
 * its text and is needed only to report a problem, so it is built on demand and held weakly.
 */
export function createLocator(text: string, source: SourceLocation): Locate {
  let cached: WeakRef<Outline> | undefined;
  return (path) => {
    if (path.length === 0) return source;
    const outline = cached?.deref() ?? new Outline(parseSyntax(text, source.file, source.line));
    cached = new WeakRef(outline);
    return outline.locate(path) ?? source;
  };
}

/** Indexes each map and alias once, as a document may have a problem at every key. */
class Outline {
  readonly #at: Syntax['at'];
  readonly #document: Document | undefined;
  readonly #children = new Map<YAMLMap, Map<string, Child>>();
  #targets: Map<Alias, unknown> | undefined;

  constructor({ at, documents }: Syntax) {
    this.#at = at;
    [this.#document] = documents;
  }

  locate(path: ValuePath): SourceLocation | undefined {
    let node: unknown = this.#document?.contents;
    let shown: unknown;
    for (const step of path) {
      const child = this.#childOf(this.#resolve(node), String(step));
      if (!child) break;
      node = child.value;
      shown = isScalar(node) && (node.source !== '' || node.type !== 'PLAIN') ? node : child.key;
    }
    return isNode(shown) && shown.range ? this.#at(shown.range[0]) : undefined;
  }

  #childOf(node: unknown, step: string): Child | undefined {
    if (!isSeq(node)) return isMap(node) ? this.#childrenOf(node).get(step) : undefined;
    const item = node.items[Number(step)];
    return item === undefined ? undefined : { key: item, value: item };
  }

  #childrenOf(map: YAMLMap): Map<string, Child> {
    const known = this.#children.get(map);
    if (known) return known;
    const children = new Map<string, Child>();
    this.#children.set(map, children);
    for (const pair of map.items) {
      if (!isMergeKey(pair.key)) {
        const names = [keyOf(pair.key), isScalar(pair.key) ? pair.key.source : undefined];
        for (const name of names) if (name !== undefined) children.set(name, pair);
        continue;
      }
      const merged = (isSeq(pair.value) ? pair.value.items : [pair.value]).map((node) => this.#resolve(node));
      for (const other of merged.filter(isMap).reverse()) {
        for (const [name, child] of this.#childrenOf(other)) children.set(name, child);
      }
    }
    return children;
  }

  #resolve(node: unknown): unknown {
    if (!isAlias(node) || !this.#document) return node;
    this.#targets ??= targetsIn(this.#document);
    return this.#targets.get(node);
  }
}

function targetsIn(document: Document): Map<Alias, unknown> {
  const [anchors, targets] = [new Map<string, unknown>(), new Map<Alias, unknown>()];
  visit(document, {
    Node(_key, node) {
      if (isAlias(node)) targets.set(node, anchors.get(node.source));
      else if (node.anchor) anchors.set(node.anchor, node);
    },
  });
  return targets;
}
