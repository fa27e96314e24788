import { type Diagnostic, errorAt, resolveAnsiblePlain, type SourceLocation, warningAt } from '@tenantry/model';
import { isAlias, isMap, isScalar, isSeq, type ParsedNode, type Scalar, type YAMLMap } from 'yaml';
import { quoted } from '../wording.ts';
import { itemsOf, type Node } from './node.ts';

export const UNQUOTED_TEMPLATE = 'a value that starts with {{ must be quoted as a whole, as in "{{ name }}"';

const STANDARD = 'tag:yaml.org,2002:';

/** Turns a syntax tree into data, by the rules of Ansible's loader. */
export class Converter {
  readonly diagnostics: Diagnostic[] = [];
  readonly #anchors = new Map<string, Node>();
  readonly #at: (offset: number) => SourceLocation;

  constructor(at: (offset: number) => SourceLocation) {
    this.#at = at;
  }

  convert(source: ParsedNode, withinUnsafe = false): Node {
    const at = this.#at(source.range[0]);
    if (isAlias(source)) {
      const message = 'not valid YAML: this alias has no anchor above it; quote a value that starts with *';
      return this.#anchors.get(source.source) ?? this.#refuse(at, 'yaml-syntax', message);
    }
    if (source.anchor) this.#anchors.set(source.anchor, { kind: 'opaque', at });
    const node = this.#build(source, at, withinUnsafe || source.tag === '!unsafe');
    if (source.anchor) this.#anchors.set(source.anchor, node);
    return node;
  }

  #build(source: ParsedNode, at: SourceLocation, unsafe: boolean): Node {
    const { tag = '!' } = source;
    if (tag === '!vault' || tag === '!vault-encrypted') return { kind: 'opaque', at };
    if (tag.startsWith(STANDARD)) {
      if (!['str', 'map', 'seq'].includes(tag.slice(STANDARD.length))) return { kind: 'opaque', at };
    } else if (tag !== '!' && tag !== '!unsafe') {
      const message = 'Ansible knows only the tags !vault and !unsafe; quote a value that starts with !';
      return this.#refuse(at, 'yaml-syntax', message);
    }
    if (isMap(source)) return this.#map(source, at, unsafe);
    if (isSeq(source)) return { kind: 'list', at, items: source.items.map((item) => this.convert(item, unsafe)) };
    const { source: text, type } = source as Scalar.Parsed;
    if (type === 'PLAIN' && tag !== `${STANDARD}str`) {
      const value = resolveAnsiblePlain(text);
      if (value === null) return { kind: 'null', at };
      if (typeof value !== 'string') return { kind: 'scalar', at, falsy: value === false || value === 0 };
    }
    return { kind: 'text', at, text, unsafe };
  }

  #map(source: YAMLMap.Parsed, at: SourceLocation, unsafe: boolean): Node {
    const entries = new Map<string, { at: SourceLocation; value: Node }>();
    const written = new Set<string>();
    for (const pair of source.items) {
      const key = this.convert(pair.key);
      if (key.kind === 'map') return this.#refuse(at, 'unquoted-template', UNQUOTED_TEMPLATE);
      if (key.kind === 'list') return this.#refuse(key.at, 'yaml-syntax', 'not valid YAML: a list cannot be a key');
      const value: Node = pair.value ? this.convert(pair.value, unsafe) : { kind: 'null', at: key.at };
      const name = key.kind === 'text' ? key.text : isScalar(pair.key) ? pair.key.source : '';
      if (name === '<<' && isScalar(pair.key) && pair.key.type === 'PLAIN') {
        for (const merged of itemsOf(value)) {
          if (merged.kind !== 'map') continue;
          for (const [other, entry] of merged.entries) if (!entries.has(other)) entries.set(other, entry);
        }
        continue;
      }
      if (written.has(name)) {
        const message = `${quoted(name)} is set twice in this map, and Ansible keeps only the last`;
        this.diagnostics.push(warningAt(key.at, 'duplicate-key', message));
      }
      written.add(name);
      entries.set(name, { at: key.at, value });
    }
    return { kind: 'map', at, entries };
  }

  #refuse(at: SourceLocation, code: string, message: string): Node {
    this.diagnostics.push(errorAt(at, code, message));
    return { kind: 'opaque', at };
  }
}
