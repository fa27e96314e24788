import {
  type ChartSource,
  type Diagnostic,
  digestOf,
  type Environment,
  memoized,
  sizeError,
  type Tree,
} from '@tenantry/model';
import { YamlParser } from '@tenantry/parser';

export interface ParseTools {
  env: Environment;
  parser: YamlParser;
}

/** Makes something of a file. Its results are cached under its identity, so define it once. */
export interface FileParser<Value> {
  parse(bytes: Uint8Array, file: string, tools: ParseTools): Value | Promise<Value>;
  tooLarge(error: Diagnostic): Value;
}

/** For each instance. Enough for a branch and a few pull requests to take turns. */
const READS_KEPT = 4;

/** Keeps only what the last few reads used. It also finds what `lender` keeps, without making the lender keep it longer. */
class RecentReads<Value> {
  readonly #entries = new Map<string, { value: Value; usedAt: number }>();
  #reads = 0;

  constructor(private readonly lender?: RecentReads<Value>) {}

  get(key: string): Value | undefined {
    const own = this.#entries.get(key);
    // The lender's comes first: later stages remember results by object, so both should use the same one.
    const entry = (this.lender && this.lender.#entries.get(key)) ?? own;
    if (!entry) return undefined;
    if (entry === own) own.usedAt = this.#reads;
    else this.set(key, entry.value);
    return entry.value;
  }

  set(key: string, value: Value): Value {
    this.#entries.set(key, { value, usedAt: this.#reads });
    return value;
  }

  endRead(kept: number): void {
    this.#reads++;
    for (const [key, { usedAt }] of this.#entries) {
      if (usedAt < this.#reads - kept) this.#entries.delete(key);
    }
  }
}

/** What a reader keeps between reads. What has not changed stays the very same object. */
export class Memory {
  readonly #files = new Map<FileParser<unknown>, RecentReads<unknown>>();
  readonly #charts: RecentReads<ChartSource>;
  readonly #paths = new Set<string>();
  readonly #shared: Map<() => unknown, unknown>;

  constructor(
    readonly tools: ParseTools,
    private readonly lender?: Memory,
  ) {
    this.#charts = new RecentReads(lender && lender.#charts);
    this.#shared = lender ? lender.#shared : new Map<() => unknown, unknown>();
  }

  /** Parses a file once for each blob id and path. */
  async load<Value>(parser: FileParser<Value>, tree: Tree, file: string): Promise<Value> {
    const cache = this.#cacheOf(parser);
    const key = `${tree.files.get(file)?.oid ?? ''} ${file}`;
    const known = cache.get(key);
    if (known !== undefined) return known;
    const error = await sizeError(tree, file);
    return cache.set(key, error ? parser.tooLarge(error) : await parser.parse(await tree.read(file), file, this.tools));
  }

  /** Calls `create` once for this reader and all those beside it. */
  shared<Value>(create: () => Value): Value {
    if (!this.#shared.has(create)) this.#shared.set(create, create());
    return this.#shared.get(create) as Value;
  }

  /** An equal one of an earlier read, if there is one. */
  readonly chart = memoized((source: ChartSource): ChartSource => {
    const key = digestOf(source.type === 'builtin' ? source : { ...source, files: [...source.files] });
    return this.#charts.get(key) ?? this.#charts.set(key, source);
  });

  endRead(path: string): void {
    const kept = READS_KEPT * this.#paths.add(path).size;
    for (const cache of [...this.#files.values(), this.#charts]) cache.endRead(kept);
  }

  #cacheOf<Value>(parser: FileParser<Value>): RecentReads<Value> {
    const cache = this.#files.get(parser) ?? new RecentReads(this.lender && this.lender.#cacheOf(parser));
    this.#files.set(parser, cache);
    return cache as RecentReads<Value>;
  }
}
