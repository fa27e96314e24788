import { isJsonObject, type Json, type JsonObject, readYaml } from '@tenantry/model';
import type { PackedChart } from '../renderer-types.ts';

export interface ChartFacts {
  metadata: JsonObject;
  defaults: JsonObject;
}

export function factsOf(chart: PackedChart): ChartFacts {
  const [metadata, defaults] = ['Chart.yaml', 'values.yaml'].map((file) => readChartFile(chart, file));
  return { metadata: isJsonObject(metadata) ? metadata : {}, defaults: isJsonObject(defaults) ? defaults : {} };
}

export function readChartFile(chart: PackedChart, file: string): Json | undefined {
  const text = Buffer.from(chart.files[file] ?? '', 'base64').toString();
  return readYaml(text, { file, duplicateKeys: 'last-wins' }).documents[0]?.value;
}
