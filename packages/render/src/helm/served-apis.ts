import type { Capabilities } from '@tenantry/model';
import { replaceWords } from '../chart/actions.ts';
import { callsOfChart } from '../chart/calls.ts';
import { rewriteTemplates, withFile } from '../chart/rewrite.ts';
import type { PackedChart } from '../chart/types.ts';

/**
 * The chart, with `.Capabilities.APIVersions.Has` true only for what the cluster serves, as in `helm install`. `helm template` adds every
 * version that Kubernetes has ever had, such as `policy/v1beta1`.
 */
export async function withServedApis(chart: PackedChart, capabilities: Capabilities | undefined): Promise<PackedChart> {
  if (!capabilities || !(await callsOfChart(chart)).apis) return chart;
  const call = { word: 'print', pipe: 'include "tenantry.served" | eq "true"' };
  const rewritten = await rewriteTemplates(chart, (text) =>
    replaceWords(text, (word) => (word.endsWith('.Capabilities.APIVersions.Has') ? call : undefined)),
  );
  return serving(rewritten, capabilities.apiVersions);
}

/** For a chart from `withServedApis`. */
export function serving(chart: PackedChart, apiVersions: readonly string[]): PackedChart {
  const served = JSON.stringify(` ${apiVersions.join(' ')} `);
  const text = `{{ define "tenantry.served" }}{{ contains (print " " . " ") ${served} }}{{ end }}`;
  return withFile(chart, 'templates/_tenantry-served', text);
}
