import {
  type ChartSource,
  type Diagnostic,
  digestOf,
  type Environment,
  sizeError,
  type Tree,
  type YamlDocument,
} from '@tenantry/model';
import type { YamlParser } from '@tenantry/parser';
import { parseChartFile } from './chart/reader.ts';
import { fileWithoutText, type ParsedFile, parseFile } from './parse-file.ts';
import { RecentReads } from './recent-reads.ts';
import { type Layers, parseValues } from './release/values-files.ts';
import { parseSettings, type SettingsDocument } from './settings.ts';

/** What was made of files, by blob id and path. */
class BlobCache<Value> extends RecentReads<Value> {
  constructor(
    private readonly make: (bytes: Uint8Array, file: string) => Value | Promise<Value>,
    private readonly refuse: (tooLarge: Diagnostic) => Value,
    lender?: BlobCache<Value>,
  ) {
    super(lender);
  }

  async load(tree: Tree, file: string): Promise<Value> {
    const key = `${tree.files.get(file)?.oid ?? ''} ${file}`;
    const known = this.get(key);
    if (known !== undefined) return known;
    const tooLarge = await sizeError(tree, file);
    return this.set(key, tooLarge ? this.refuse(tooLarge) : await this.make(await tree.read(file), file));
  }
}

/** What a reader keeps between reads. What has not changed stays the very same object. */
export class Memory {
  readonly links: BlobCache<string>;
  readonly settings: BlobCache<SettingsDocument>;
  readonly chartFiles: BlobCache<YamlDocument | undefined>;
  readonly files: BlobCache<ParsedFile>;
  readonly values: BlobCache<Layers>;
  readonly #charts: RecentReads<ChartSource>;

  constructor(env: Environment, parser: YamlParser, lender?: Memory) {
    const decode = (bytes: Uint8Array): string => new TextDecoder().decode(bytes);
    const noSettings = (error: Diagnostic): SettingsDocument => ({ document: undefined, diagnostics: [error] });
    const noValues = (error: Diagnostic): Layers => ({ layers: [], diagnostics: [error] });
    this.links = new BlobCache(decode, () => '/', lender?.links);
    this.settings = new BlobCache(parseSettings, noSettings, lender?.settings);
    this.chartFiles = new BlobCache(parseChartFile, () => undefined, lender?.chartFiles);
    this.files = new BlobCache((bytes, file) => parseFile(bytes, file, env, parser), fileWithoutText, lender?.files);
    this.values = new BlobCache((bytes, file) => parseValues(bytes, file, parser), noValues, lender?.values);
    this.#charts = new RecentReads(lender && lender.#charts);
  }

  /** An equal one of an earlier read, if there is one. */
  chart(source: ChartSource): ChartSource {
    const key = digestOf(source.type === 'builtin' ? source : { ...source, files: [...source.files] });
    return this.#charts.get(key) ?? this.#charts.set(key, source);
  }

  endRead(): void {
    for (const cache of [this.links, this.settings, this.chartFiles, this.files, this.values, this.#charts])
      cache.endRead();
  }
}
