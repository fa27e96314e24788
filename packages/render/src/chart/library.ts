import { type ChartSource, digestOf, type Tree } from '@tenantry/model';
import type { PackedChart } from '../renderer-types.ts';
import { BUILTIN_CHART } from './builtin.ts';

const CHARTS_KEPT = 8;

export interface LoadedChart {
  packed: PackedChart;
  readsCapabilities: boolean;
}

/** Reads each chart once. */
export class ChartLibrary {
  private readonly charts = new Map<string, Promise<LoadedChart>>();

  load(source: ChartSource, tree: Tree): Promise<LoadedChart> {
    const key = source.type === 'builtin' ? source.type : source.digest;
    let chart = this.charts.get(key);
    if (!chart) {
      chart = readChart(source, tree);
      chart.catch(() => this.charts.delete(key));
    }
    this.charts.delete(key);
    this.charts.set(key, chart);
    const [oldest] = this.charts.keys();
    if (oldest !== undefined && this.charts.size > CHARTS_KEPT) this.charts.delete(oldest);
    return chart;
  }
}

async function readChart(source: ChartSource, tree: Tree): Promise<LoadedChart> {
  const contents: [string, Buffer][] = [];
  if (source.type === 'builtin') {
    for (const [path, text] of Object.entries(BUILTIN_CHART)) contents.push([path, Buffer.from(text)]);
  } else {
    for (const [path, treePath] of source.files) contents.push([path, Buffer.from(await tree.read(treePath))]);
  }
  const files = Object.fromEntries(contents.map(([path, content]) => [path, content.toString('base64')]));
  return {
    packed: { builtin: source.type === 'builtin', digest: digestOf(files), files },
    readsCapabilities: contents.some(([path, content]) => mayReadCapabilities(path, content)),
  };
}

function mayReadCapabilities(path: string, content: Buffer): boolean {
  if (path.endsWith('.tgz')) return true;
  return content.includes('Capabilities') || (path.endsWith('Chart.yaml') && content.includes('kubeVersion'));
}
