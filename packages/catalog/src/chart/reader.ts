import {
  type ChartReference,
  type ChartSource,
  type Diagnostic,
  digestOf,
  errorAt,
  readYaml,
  type SourceLocation,
  textOf,
  type YamlDocument,
} from '@tenantry/model';
import type { Layout, Place } from '../tree/layout.ts';
import type { FileParser } from '../tree/memory.ts';
import { ChartAssembly, type LoadDocument } from './dependencies.ts';
import { excessOf, lfsErrorsOf, listChart } from './files.ts';

/** With errors, `source` is not to be rendered. */
export interface ChartReading {
  source: ChartSource;
  errors: readonly Diagnostic[];
}

/** Reads what a `chart` names. A directory is read once, however many units name it. */
export class ChartReader {
  readonly #directories = new Map<string, ChartReading | string>();

  constructor(
    private readonly layout: Layout,
    private readonly load: LoadDocument,
  ) {}

  /** A path is relative to `directory`. */
  async read(written: string | ChartReference, directory: string, at: SourceLocation): Promise<ChartReading> {
    if (typeof written !== 'string') {
      const pulls = [{ reference: written, source: at }];
      return { source: { type: 'remote', digest: digestOf(written), files: new Map(), pulls }, errors: [] };
    }
    const place = await this.layout.resolve(directory, written);
    const key = JSON.stringify(place);
    const found = this.#directories.get(key) ?? (await this.#assemble(place));
    this.#directories.set(key, found);
    if (typeof found !== 'string') return found;
    return { source: { type: 'builtin' }, errors: [errorAt(at, 'invalid-chart', `chart "${written}" ${found}`)] };
  }

  async #assemble(place: Place): Promise<ChartReading | string> {
    const chart = await listChart(this.layout, place);
    if (typeof chart === 'string') return chart;
    const { files, pulls, errors } = await ChartAssembly.of(chart, this.layout, this.load);
    const excess = files.size > chart.files.size ? await excessOf(this.layout, files) : undefined;
    if (excess) return `with its dependencies ${excess}`;
    const digest = digestOf([...files].map(([path, real]) => [path, this.layout.tree.files.get(real)?.oid]));
    return {
      source: { type: 'directory', path: chart.path, digest, files, pulls },
      errors: [...errors, ...(await lfsErrorsOf(this.layout, files))],
    };
  }
}

export const CHART_FILE_PARSER: FileParser<YamlDocument | undefined> = {
  parse: parseChartFile,
  tooLarge: () => undefined,
};

function parseChartFile(bytes: Uint8Array, file: string): YamlDocument | undefined {
  const text = textOf(bytes, file);
  return typeof text === 'string' ? readYaml(text, { file, duplicateKeys: 'last-wins' }).documents[0] : undefined;
}

export function referencesOf(charts: readonly ChartSource[]): ChartReference[] {
  const pulls = [...new Set(charts)].flatMap((source) => (source.type === 'builtin' ? [] : source.pulls));
  return pulls.map(({ reference }) => reference);
}
