import { openCluster } from '@tenantry/kube';
import { applySnapshot, diffSnapshot, type Snapshot } from '@tenantry/pipeline';
import { formatApply, formatDiff } from '@tenantry/report';
import { diffExitCodeOf, exitCodeOf } from '../exit-code.ts';
import type { ClusterOptions } from '../options.ts';
import { createProgressLine } from '../progress.ts';
import { type Scope, withScope } from '../scope.ts';
import { type OutputOptions, printResult } from './print.ts';
import { openWorkspace, type SourceOptions } from './workspace.ts';

export type DiffOptions = SourceOptions & ClusterOptions & OutputOptions & { confirmPrune?: boolean };
export type ApplyOptions = DiffOptions & { wait?: boolean; timeout: number };

export async function diff(source: string, options: DiffOptions): Promise<number> {
  const result = await withScope(async (scope) => {
    const { snapshot, settings } = await connect(scope, source, options);
    return diffSnapshot(snapshot, settings);
  });
  printResult(result, options, formatDiff);
  return diffExitCodeOf(result);
}

export async function apply(source: string, options: ApplyOptions): Promise<number> {
  const { wait = false, timeout: timeoutMs } = options;
  const result = await withScope(async (scope) => {
    const { snapshot, settings } = await connect(scope, source, options);
    return scope.letStop(applySnapshot(snapshot, { ...settings, wait, timeoutMs, signal: scope.signal }));
  });
  printResult(result, options, formatApply);
  return exitCodeOf(result);
}

async function connect(
  scope: Scope,
  source: string,
  options: DiffOptions,
): Promise<{ snapshot: Snapshot; settings: Parameters<typeof diffSnapshot>[1] }> {
  const { env, stderr } = process;
  const { kubeconfig, context, unit: units, confirmPrune } = options;
  const { network, snapshot, renderer } = await openWorkspace(scope, source, options);
  const cluster = scope.use(await openCluster({ kubeconfig, context, env, network }));
  const progress = scope.use(createProgressLine(stderr, env));
  return { snapshot, settings: { cluster, renderer, units, confirmPrune, onProgress: progress.show } };
}
