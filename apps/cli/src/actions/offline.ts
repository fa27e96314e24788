import { checkSnapshot, instancesWithin, openSource } from '@tenantry/commands';
import type { Result } from '@tenantry/model';
import { tidy } from '@tenantry/pipeline';
import { colorsFor, formatCheck, formatDiagnostics, formatObjects, oneLine } from '@tenantry/report';
import { exitCodeOf } from '../exit-code.ts';
import { withScope } from '../scope.ts';
import { type OutputOptions, printResult } from './print.ts';
import { openAnsible, openWorkspace, type SourceOptions } from './workspace.ts';

export type CheckOptions = SourceOptions &
  OutputOptions & { ansible?: boolean; ansibleConcurrency: number; base?: string };
export type RenderOptions = SourceOptions & { output: 'yaml' | 'json'; placeholders?: boolean };

export async function check(source: string, options: CheckOptions): Promise<number> {
  const { revision, results } = await checkInstances(source, options);
  const all = [...results.values()];
  const result = {
    revision,
    units: all.flatMap(({ units }) => units),
    diagnostics: tidy(all.flatMap(({ diagnostics }) => diagnostics)),
  };
  printResult(result, options, (_, colors) =>
    Array.from(results, ([heading, each]) => heading + formatCheck(each, colors)).join('\n'),
  );
  return exitCodeOf(result);
}

/** Of the source's instance, or else of each one below it, by the line to print above it. */
function checkInstances(
  source: string,
  options: CheckOptions,
): Promise<{ revision: string; results: Map<string, Result> }> {
  return withScope(async (scope) => {
    const { origin, settings } = openWorkspace(scope, source, options);
    const ansible = options.ansible ? openAnsible(scope, origin.network, options.ansibleConcurrency) : undefined;
    const root = scope.use(await openSource(origin));
    const isAbove = root.catalog.diagnostics.some(({ code }) => code === 'no-instance') && !settings.units?.length;
    const results = new Map<string, Result>();
    for (const snapshot of isAbove ? await instancesWithin(root) : [root]) {
      const { path } = snapshot;
      const ref = options.base;
      const comparedWith = ref === undefined ? undefined : scope.use(await openSource({ ...origin, ref, path }));
      const { result } = await checkSnapshot(snapshot, {
        ...settings,
        ansible,
        env: process.env,
        comparedWith,
        onProgress: undefined,
      });
      results.set(snapshot === root ? '' : `${oneLine(path)}/tenantry.yaml\n`, result);
    }
    return { revision: root.catalog.revision, results };
  });
}

export async function render(source: string, options: RenderOptions): Promise<number> {
  const { result, objects } = await withScope(async (scope) => {
    const { origin, settings } = openWorkspace(scope, source, options);
    const snapshot = scope.use(await openSource(origin));
    return checkSnapshot(snapshot, { ...settings, omitsPlaceholders: !options.placeholders, onProgress: undefined });
  });
  process.stdout.write(formatObjects(objects, options.output));
  process.stderr.write(formatDiagnostics(result.diagnostics, colorsFor(process.stderr, process.env)));
  return exitCodeOf(result);
}
