import { isUtf8 } from 'node:buffer';
import { errorAt, LIMITS, type SourceLocation, startOf, textOf } from '@tenantry/model';
import { LRUCache } from 'lru-cache';
import { environmentReadIn, imagePathsIn } from './environment.ts';
import type { FileEntry, Files } from './types.ts';
import { type Parsed, parseYaml } from './yaml/parse.ts';

/** In characters of source. The parsed form is some twenty times larger. */
const CACHED_TEXT = 4_000_000;

/** Reads files, and remembers by object id what it learnt of them. */
export class Loader {
  readonly #parsed = new LRUCache<string, Parsed>({ maxSize: CACHED_TEXT });
  readonly #sizes = new LRUCache<string, number>({ maxSize: 100_000, sizeCalculation: () => 1 });
  readonly #imagePaths = new LRUCache<string, readonly string[]>({ maxSize: 100_000, sizeCalculation: () => 1 });
  readonly #environments = new LRUCache<string, ReadonlyMap<string, SourceLocation>>({
    maxSize: 100_000,
    sizeCalculation: () => 1,
  });

  /** Empty if the file is too large to be checked. */
  async text(files: Files, path: string): Promise<string> {
    return new TextDecoder().decode(await readChecked(files, path));
  }

  async yaml(files: Files, { path, oid }: FileEntry): Promise<Parsed> {
    // Locations name the file, so two copies of one text are parsed apart.
    const key = `${oid}:${path}`;
    let parsed = this.#parsed.get(key);
    if (parsed) return parsed;
    const bytes = await readChecked(files, path);
    parsed = parseFile(bytes, path);
    this.#parsed.set(key, parsed, { size: (bytes?.length ?? 0) + 100 });
    return parsed;
  }

  async environment(files: Files, { path, oid }: FileEntry): Promise<ReadonlyMap<string, SourceLocation>> {
    const key = `${oid}:${path}`;
    const found = this.#environments.get(key) ?? environmentReadIn(await this.text(files, path), path);
    this.#environments.set(key, found);
    return found;
  }

  async imagePaths(files: Files, { path, oid }: FileEntry): Promise<readonly string[]> {
    const found = this.#imagePaths.get(oid) ?? imagePathsIn(await this.text(files, path));
    this.#imagePaths.set(oid, found);
    return found;
  }

  async size(files: Files, { path, oid }: FileEntry): Promise<number> {
    const size = this.#sizes.get(oid) ?? (await files.size?.(path)) ?? (await files.read(path)).length;
    this.#sizes.set(oid, size);
    return size;
  }
}

async function readChecked(files: Files, path: string): Promise<Uint8Array | undefined> {
  if (((await files.size?.(path)) ?? 0) > LIMITS.checkedPlaybookBytes) return undefined;
  const bytes = await files.read(path);
  return bytes.length > LIMITS.checkedPlaybookBytes ? undefined : bytes;
}

function parseFile(bytes: Uint8Array | undefined, file: string): Parsed {
  const root = { kind: 'opaque', at: startOf(file) } as const;
  if (!bytes) return { root, diagnostics: [] };
  const text = isUtf8(bytes)
    ? textOf(bytes, file)
    : errorAt(root.at, 'not-text', 'Ansible reads only UTF-8; save the file as UTF-8');
  if (typeof text !== 'string') return { root, diagnostics: [text] };
  return parseYaml(text, (line, column) => ({ file, line, column }));
}
