import { errorAt, type SourceLocation, type TenantUnit, valueAt, warningAt } from '@tenantry/model';
import type { FinishedRender, RenderOutcome, RenderProblem } from '../renderer-types.ts';
import { tenantObjects } from './objects.ts';

export function finish(unit: TenantUnit, outcome: RenderOutcome): FinishedRender {
  if (outcome.status === 'rendered') {
    return {
      manifests: tenantObjects(unit, outcome.objects).map((object) => ({ object, source: unit.source })),
      diagnostics: outcome.warnings.map((warning) => warningAt(...place(unit, warning))),
      empty: outcome.objects.length === 0,
    };
  }
  const problems =
    outcome.status === 'refused' ? outcome.problems : [{ code: 'helm-failed', message: outcome.message }];
  return { manifests: [], diagnostics: problems.map((problem) => errorAt(...place(unit, problem))), empty: false };
}

function place(unit: TenantUnit, problem: RenderProblem): [SourceLocation, code: string, message: string] {
  const { code, message, valuePath, chartFile } = problem;
  const written = valuePath && locateValue(unit, valuePath);
  if (written) return [written, code, message];

  const subject = `rendering tenant ${unit.name}`;
  if (!chartFile || unit.chart.type === 'builtin') return [unit.source, code, `${subject}: ${message}`];
  const { path, line, column } = chartFile;
  const file = unit.chart.files.get(path);
  if (file !== undefined) return [{ file, line, column }, code, `${subject}: ${message}`];
  // A packed or renamed subchart's file is not in the tree.
  const parent = unit.chart.files.get('Chart.yaml');
  const source = parent === undefined ? unit.source : { file: parent, line: 1, column: 1 };
  return [source, code, `${subject}: ${path}:${line}: ${message}`];
}

/** In the last layer that holds the value, or else the most of its path. */
function locateValue(unit: TenantUnit, path: readonly string[]): SourceLocation | undefined {
  for (let length = path.length; length > 0; length--) {
    const steps = path.slice(0, length);
    const layer = unit.layers.findLast(({ values }) => valueAt(values, ...steps) !== undefined);
    if (!layer) continue;
    const inList = (index: number): boolean => Array.isArray(valueAt(layer.values, ...steps.slice(0, index)));
    return layer.locate(steps.map((step, index) => (inList(index) ? Number(step) : step)));
  }
  return undefined;
}
