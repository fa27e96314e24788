import {
  chartOf,
  type ChartSource,
  decodeText,
  type Diagnostic,
  isChartUnit,
  readYaml,
  type SourceLocation,
  valueAt,
  warningAt,
} from '@tenantry/model';
import type { Snapshot } from '../source/snapshot.ts';

type LocalChart = Extract<ChartSource, { type: 'directory' }>;

/** Helm's records, and whoever packages the chart, tell its contents apart by the version alone. */
export async function chartVersionWarnings(base: Snapshot, changed: Snapshot): Promise<Diagnostic[]> {
  const earlier = chartsOf(base);
  const warnings: Diagnostic[] = [];
  for (const [path, chart] of chartsOf(changed)) {
    const before = earlier.get(path);
    if (!before || before.digest === chart.digest) continue;
    const [old, next] = await Promise.all([versionOf(base, before), versionOf(changed, chart)]);
    if (!next || old?.version !== next.version) continue;
    const message = `the chart's files have changed, but its version is still ${next.version}; raise it`;
    warnings.push(warningAt(next.source, 'chart-version-unchanged', message));
  }
  return warnings;
}

function chartsOf({ catalog }: Snapshot): Map<string, LocalChart> {
  const charts = [...catalog.units.values()].filter(isChartUnit).map(chartOf);
  return new Map(charts.flatMap((chart) => (chart.type === 'directory' ? [[chart.path, chart] as const] : [])));
}

async function versionOf(
  { tree }: Snapshot,
  { files }: LocalChart,
): Promise<{ version: string; source: SourceLocation } | undefined> {
  const file = files.get('Chart.yaml');
  if (file === undefined) return undefined;
  const [document] = readYaml(decodeText(await tree.read(file)) ?? '', { file, duplicateKeys: 'last-wins' }).documents;
  const version = valueAt(document?.value, 'version');
  if (!document || (typeof version !== 'string' && typeof version !== 'number')) return undefined;
  return { version: String(version), source: document.locate(['version']) };
}
