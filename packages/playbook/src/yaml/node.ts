import type { SourceLocation } from '@tenantry/model';

export interface TextNode {
  kind: 'text';
  at: SourceLocation;
  text: string;
  /** Tagged `!unsafe`, and so never a template. */
  unsafe?: boolean;
}

export interface MapNode {
  kind: 'map';
  at: SourceLocation;
  entries: ReadonlyMap<string, { at: SourceLocation; value: Node }>;
}

/** YAML as Ansible reads it. An alias shares the node of its anchor. */
export type Node =
  | TextNode
  | MapNode
  | { kind: 'list'; at: SourceLocation; items: readonly Node[] }
  /** A number or a boolean. */
  | { kind: 'scalar'; at: SourceLocation; falsy: boolean }
  | { kind: 'null'; at: SourceLocation }
  /** Encrypted, or of a rare type. Nothing can be said against it. */
  | { kind: 'opaque'; at: SourceLocation };

export function child(node: Node | undefined, key: string): Node | undefined {
  return node?.kind === 'map' ? node.entries.get(key)?.value : undefined;
}

export function textOf(node: Node | undefined): string | undefined {
  return node?.kind === 'text' ? node.text : undefined;
}

export function keysOf(node: Node | undefined): string[] {
  return node?.kind === 'map' ? [...node.entries.keys()] : [];
}

/** Most keywords take a list, or one item for a list of one. */
export function itemsOf(node: Node | undefined): readonly Node[] {
  if (!node || node.kind === 'null') return [];
  return node.kind === 'list' ? node.items : [node];
}

/** False to Python. */
export function isEmpty(node: Node): boolean {
  if (node.kind === 'text') return node.text === '';
  if (node.kind === 'list') return node.items.length === 0;
  if (node.kind === 'map') return node.entries.size === 0;
  return node.kind === 'scalar' ? node.falsy : node.kind === 'null';
}

/** In the order written. A shared node is visited once, so that nested aliases cost nothing. */
export function* textsBelow(root: Node | undefined, seen = new Set<Node>()): Generator<TextNode> {
  const pending = root ? [root] : [];
  for (let node = pending.pop(); node; node = pending.pop()) {
    if (seen.has(node)) continue;
    seen.add(node);
    if (node.kind === 'text') yield node;
    if (node.kind === 'list') for (const item of node.items.toReversed()) pending.push(item);
    if (node.kind === 'map') for (const { value } of [...node.entries.values()].reverse()) pending.push(value);
  }
}
