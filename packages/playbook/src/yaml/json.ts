import { digestOf, isJsonObject, type Json, type JsonObject, type SourceLocation, textAt, writeYaml } from '@tenantry/model';
import type { Node } from './node.ts';

type Path = readonly (string | number)[];

export function nodeOfJson(value: Json, locate: (path: Path) => SourceLocation, path: Path = []): Node {
  const at = locate(path);
  if (value === null) return { kind: 'null', at };
  if (typeof value === 'string') return { kind: 'text', at, text: value };
  if (Array.isArray(value)) {
    return { kind: 'list', at, items: value.map((item, index) => nodeOfJson(item, locate, [...path, index])) };
  }
  if (!isJsonObject(value)) return { kind: 'scalar', at, falsy: !value };
  const tagged = taggedText(value);
  if (tagged) return tagged.tag === 'vault' ? { kind: 'opaque', at } : { kind: 'text', at, text: tagged.text, unsafe: true };
  const entries = new Map<string, { at: SourceLocation; value: Node }>();
  for (const [key, item] of Object.entries(value)) {
    if (item === undefined) continue;
    const node = nodeOfJson(item, locate, [...path, key]);
    entries.set(key, { at: node.at, value: node });
  }
  return { kind: 'map', at, entries };
}

/** Writes YAML with `!vault` and `!unsafe` restored. */
export function writeTagged(value: Json): string {
  // Data cannot hold its own digest, so nothing else is taken for a placeholder.
  const placeholder = `tagged-${digestOf(value)}-`;
  const scalars: string[] = [];
  const replace = (item: Json | undefined): unknown => {
    if (Array.isArray(item)) return item.map(replace);
    if (!isJsonObject(item)) return item;
    const tagged = taggedText(item);
    if (tagged) return placeholder + String(scalars.push(`!${tagged.tag} ${JSON.stringify(tagged.text)}`) - 1);
    return Object.fromEntries(Object.entries(item).map(([key, member]) => [key, replace(member)]));
  };
  const pattern = new RegExp(`${placeholder}(\\d+)`, 'g');
  return writeYaml(replace(value)).replace(pattern, (_, index) => scalars[Number(index)] ?? '');
}

/** In JSON, Ansible spells a tagged scalar as a map of one key. */
function taggedText(value: JsonObject): { tag: string; text: string } | undefined {
  for (const tag of ['vault', 'unsafe']) {
    const text = textAt(value, `__ansible_${tag}`);
    if (text !== undefined && Object.keys(value).length === 1) return { tag, text };
  }
  return undefined;
}
