import { didYouMean, isJsonObject, type Json, LIMITS, listAt, readYaml, textAt, valueAt } from '@tenantry/model';
import { FetchFault } from './fault.ts';

export interface IndexEntry {
  url: string | undefined;
  digest: string | undefined;
}

/**
 * A repository's `index.yaml`. Those of large repositories take many seconds to parse, so in the layout that Helm and
 * chart servers write, only the one entry that is wanted is parsed; the rest is told apart by its indentation.
 */
export class ChartIndex {
  readonly #text: string;
  readonly #blocks: Map<string, string>;
  #entries: Json | undefined;

  constructor(text: string) {
    this.#text = text.replaceAll('\r\n', '\n');
    this.#blocks = blocksOf(this.#text);
  }

  /** By version. An entry is parsed when it is asked for. */
  versionsOf(name: string): Map<string, () => IndexEntry> {
    const items = itemsOf(this.#blocks.get(name) ?? '');
    if (items.size > 0) {
      const read = (version: string, item: string): IndexEntry => {
        const [entry] = listAt(parse(item));
        // An alias refers to something outside the entry.
        return entryOf(textAt(entry, 'version') === version ? entry : this.#parsedVersionsOf(name).get(version));
      };
      return new Map(Array.from(items, ([version, item]) => [version, () => read(version, item)]));
    }
    if (this.#blocks.size > 0 && !this.#blocks.has(name)) throw noSuchChart(name, this.#blocks.keys());
    return new Map(Array.from(this.#parsedVersionsOf(name), ([version, entry]) => [version, () => entryOf(entry)]));
  }

  #parsedVersionsOf(name: string): Map<string, Json> {
    this.#entries ??= valueAt(parseWhole(this.#text), 'entries');
    if (!isJsonObject(this.#entries)) throw new FetchFault('its index.yaml is not the index of a chart repository');
    if (!Object.hasOwn(this.#entries, name)) throw noSuchChart(name, Object.keys(this.#entries));
    return new Map(
      listAt(this.#entries, name)
        .map((entry) => [textAt(entry, 'version') ?? '', entry] as const)
        .reverse(),
    );
  }
}

/** The text of each chart's list. */
function blocksOf(text: string): Map<string, string> {
  const start = /^entries: *\n(?=( +)\S)/m.exec(text);
  if (!start) return new Map();
  const rest = text.slice(start.index + start[0].length);
  const end = rest.search(/\n[^ \n#]/);
  const section = end < 0 ? rest : rest.slice(0, end + 1);
  const keys = [...section.matchAll(new RegExp(`(?:^|\\n)${start[1]}["']?(\\w[^\\s"':]*)["']?:.*`, 'g'))];
  return new Map(
    keys.map(({ 0: line, 1: name = '', index }, at) => [name, section.slice(index + line.length, keys[at + 1]?.index)]),
  );
}

/** The text of each entry, by version; nothing unless each has one. The first of a version counts. */
function itemsOf(block: string): Map<string, string> {
  const indent = /^\n( +)- /.exec(block)?.[1];
  const items = new Map<string, string>();
  if (indent === undefined) return items;
  const versionLine = new RegExp(`^${indent}[- ] version: +["']?([\\w.+-]+)["']? *$`, 'm');
  for (const rest of block.split(`\n${indent}- `).slice(1)) {
    const item = `${indent}- ${rest}\n`;
    const version = versionLine.exec(item)?.[1];
    if (version === undefined) return new Map();
    if (!items.has(version)) items.set(version, item);
  }
  return items;
}

function parseWhole(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    // Parsing takes about a second for each mebibyte, and holds up the process.
    if (text.length <= LIMITS.unusualIndexBytes) return parse(text);
    throw new FetchFault('its index.yaml is large and not laid out as "helm repo index" writes it');
  }
}

function parse(text: string): Json | undefined {
  return readYaml(text, { file: 'index.yaml', duplicateKeys: 'last-wins' }).documents[0]?.value;
}

function entryOf(entry: Json | undefined): IndexEntry {
  return { url: textAt(entry, 'urls', 0), digest: textAt(entry, 'digest') };
}

function noSuchChart(name: string, names: Iterable<string>): FetchFault {
  return new FetchFault(`the repository has no such chart${didYouMean(name, names)}`, 'chart-not-found');
}
