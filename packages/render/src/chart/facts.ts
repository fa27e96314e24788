import { digestOf, isJsonObject, type Json, type JsonObject, memoized, readYaml } from '@tenantry/model';
import type { PackedChart } from '../renderer-types.ts';

interface ChartFacts {
  metadata: JsonObject;
  defaults: JsonObject;
}

/** A chart's `Chart.yaml` and `values.yaml`. */
export const factsOf = memoized((chart: PackedChart): ChartFacts => {
  const [metadata, defaults] = ['Chart.yaml', 'values.yaml'].map((file) => readChartFile(chart, file));
  return { metadata: isJsonObject(metadata) ? metadata : {}, defaults: isJsonObject(defaults) ? defaults : {} };
});

/** For keeping things by chart. A batch that claims another chart's `digest` must not take its place. */
export const digestOfContent = memoized(({ files }: PackedChart) => digestOf(files));

export function readChartFile(chart: PackedChart, file: string): Json | undefined {
  const text = Buffer.from(chart.files[file] ?? '', 'base64').toString();
  return readYaml(text, { file, duplicateKeys: 'last-wins' }).documents[0]?.value;
}
