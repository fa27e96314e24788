import type { UnitRecord } from '@tenantry/apply';
import {
  type ChartSource,
  type Diagnostic,
  errorAt,
  isError,
  memoized,
  summarize,
  type Unit,
  warningAt,
} from '@tenantry/model';
import { fetchedDigestOf, type InputContext, type Inputs } from '@tenantry/pipeline';
import { isChartUnavailable } from '@tenantry/render';

/** Fills in a chart's remote parts. They need no digest input: the renderer's digest covers every file of the chart. */
export async function resolveChart<U extends Unit>(
  inputs: Inputs<U>,
  { fetchChart, base, snapshot, record }: InputContext,
  written: ChartSource,
  replace: (unit: U, chart: ChartSource) => U,
): Promise<Inputs<U>> {
  const { unit } = inputs;
  // A team is held to the platform's hosts after the merge too.
  const access = (base ?? (unit.team ? snapshot : undefined))?.catalog.chartAccess;
  const { chart, state, diagnostics: found } = await fetchChart(written, access);
  const isDown = state !== undefined && found.filter(isError).every(isChartUnavailable);
  if (isDown && !base && record?.chart && isDeployed(unit, record) && written.type !== 'builtin') {
    // It stays as it is, and heals from Helm's record.
    const known = { ...written, digest: record.chart.digest };
    const warnings = found.map((each) => warningAt(each, each.code, each.message));
    return { ...inputs, unit: replace(unit, known), diagnostics: [...inputs.diagnostics, ...warnings] };
  }
  const withheld = found.find(isWithheld);
  if (base && withheld && found.filter(isError).every(isWithheld)) return leftToMerge(inputs, withheld);
  const diagnostics = [...inputs.diagnostics, ...found];
  // A server can come back, and a version be published, with no change to the unit.
  if (state)
    return {
      ...inputs,
      diagnostics,
      blockingReason: { state, message: summarize(found.filter(isError)), lasting: false },
    };
  if (chart === written) return inputs;
  const fetched = withChart(unit, chart, () => replace(unit, chart)) as U;
  if (record?.chart?.sourceDigest !== unit.digest || record.chart.digest === fetchedDigestOf(chart))
    return { ...inputs, unit: fetched, diagnostics };
  const message = `the chart of ${unit.id}, or a dependency, has been published again with other content; give a new version or a digest`;
  const error = errorAt(unit.source, 'chart-replaced', message);
  const blockingReason = { state: 'Blocked' as const, message: summarize([error]), lasting: false };
  return { ...inputs, diagnostics: [...diagnostics, error], blockingReason };
}

/** A preview that failed for this would keep every new private chart from being merged. */
function leftToMerge<U extends Unit>(inputs: Inputs<U>, found: Diagnostic): Inputs<U> {
  const condition = inputs.unit.team ? ', if the platform uses it or lists its host in charts.allowHosts' : '';
  const message = `this chart is new, and could not be had without a login, so it is read only after the merge${condition}`;
  return {
    ...inputs,
    diagnostics: [...inputs.diagnostics, warningAt(found, found.code, message)],
    blockingReason: { state: 'Progressing', message, lasting: false },
  };
}

/** All that the repository says of the unit has been applied, hooks included. */
function isDeployed(unit: Unit, { chart, helm, digest, appliedDigest }: UnitRecord): boolean {
  if (chart?.sourceDigest !== unit.digest || !helm?.deployed || helm.run) return false;
  return [digest, appliedDigest].includes(helm.deployed);
}

function isWithheld({ code }: Diagnostic): boolean {
  return code === 'chart-login-withheld';
}

/** The same copy in every pass. */
const withChart = memoized(
  (_unit: Unit, _chart: ChartSource, copy: () => Unit) => copy(),
  (unit, chart) => [unit, chart.type !== 'builtin' && chart.digest],
);
