import { isJsonObject, type Json, type JsonObject, type SourceLocation, textAt, type ValuePath } from '@tenantry/model';
import type { Node } from './node.ts';

export function nodeOfJson(value: Json, locate: (path: ValuePath) => SourceLocation, path: ValuePath = []): Node {
  const at = locate(path);
  if (value === null) return { kind: 'null', at };
  if (typeof value === 'string') return { kind: 'text', at, text: value };
  if (Array.isArray(value)) {
    return { kind: 'list', at, items: value.map((item, index) => nodeOfJson(item, locate, [...path, index])) };
  }
  if (!isJsonObject(value)) return { kind: 'scalar', at, falsy: !value };
  const tagged = taggedText(value);
  if (tagged)
    return tagged.tag === 'vault' ? { kind: 'opaque', at } : { kind: 'text', at, text: tagged.text, unsafe: true };
  const entries = new Map<string, { at: SourceLocation; value: Node }>();
  for (const [key, item] of Object.entries(value)) {
    if (item === undefined) continue;
    const node = nodeOfJson(item, locate, [...path, key]);
    entries.set(key, { at: node.at, value: node });
  }
  return { kind: 'map', at, entries };
}

/** In JSON, Ansible spells a tagged scalar as a map of one key. */
function taggedText(value: JsonObject): { tag: string; text: string } | undefined {
  for (const tag of ['vault', 'unsafe']) {
    const text = textAt(value, `__ansible_${tag}`);
    if (text !== undefined && Object.keys(value).length === 1) return { tag, text };
  }
  return undefined;
}
