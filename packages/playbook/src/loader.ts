import { LRUCache } from 'lru-cache';
import type { FileEntry, Files } from './types.ts';
import { type Parsed, parseYaml } from './yaml/parse.ts';

/** In characters of source. The parsed form is some twenty times larger. */
const CACHED_TEXT = 4_000_000;
const MAX_PARSED_BYTES = 2_000_000;

/** Reads files, and remembers by object id what it learnt of them. */
export class Loader {
  readonly #parsed = new LRUCache<string, Parsed>({ maxSize: CACHED_TEXT });
  readonly #sizes = new LRUCache<string, number>({ maxSize: 100_000, sizeCalculation: () => 1 });

  async text(files: Files, path: string): Promise<string> {
    return new TextDecoder().decode(await files.read(path));
  }

  async yaml(files: Files, { path, oid }: FileEntry): Promise<Parsed> {
    // Locations name the file, so two copies of one text are parsed apart.
    const key = `${oid}:${path}`;
    let parsed = this.#parsed.get(key);
    if (parsed) return parsed;
    const text = await this.text(files, path);
    parsed =
      text.length > MAX_PARSED_BYTES
        ? { root: { kind: 'opaque', at: { file: path, line: 1, column: 1 } }, diagnostics: [] }
        : parseYaml(text, (line, column) => ({ file: path, line, column }));
    this.#parsed.set(key, parsed, { size: Math.min(text.length, MAX_PARSED_BYTES) + 100 });
    return parsed;
  }

  async size(files: Files, { path, oid }: FileEntry): Promise<number> {
    const size = this.#sizes.get(oid) ?? (await files.read(path)).length;
    this.#sizes.set(oid, size);
    return size;
  }
}
