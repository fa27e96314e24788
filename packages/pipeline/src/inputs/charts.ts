import { chartOf, type ChartSource, type ChartUnit, isChartUnit, isError, memoized, summarize } from '@tenantry/model';
import type { InputContext, Inputs } from './inputs.ts';

/** Fills in a chart's remote parts. They need no mark: the renderer's digest covers every file of the chart. */
export async function resolveChart(inputs: Inputs, { fetchChart, base, snapshot }: InputContext): Promise<Inputs> {
  const { unit } = inputs;
  if (!isChartUnit(unit)) return inputs;
  // A team is held to the platform's hosts after the merge too.
  const access = (base ?? (unit.team ? snapshot : undefined))?.catalog.chartAccess;
  const { chart, state, diagnostics: found } = await fetchChart(chartOf(unit), access);
  const diagnostics = [...inputs.diagnostics, ...found];
  // A server can come back, and a version be published, with no change to the unit.
  if (state)
    return { ...inputs, diagnostics, obstacle: { state, message: summarize(found.filter(isError)), lasting: false } };
  if (chart === chartOf(unit)) return inputs;
  return { ...inputs, unit: withChart(unit, chart), diagnostics };
}

const withChart = memoized(
  (unit: ChartUnit, chart: ChartSource): ChartUnit =>
    unit.type === 'tenant' ? { ...unit, chart } : { ...unit, from: { ...unit.from, chart } },
  (unit, chart) => [unit, chart.type !== 'builtin' && chart.digest],
);
