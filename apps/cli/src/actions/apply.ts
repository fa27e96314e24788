import { applySnapshot, openSource } from '@tenantry/commands';
import { formatApply } from '@tenantry/report';
import { exitCodeOf } from '../exit-code.ts';
import type { ClusterOptions } from '../options.ts';
import { withScope } from '../scope.ts';
import { WriteLog } from '../write-log.ts';
import { connectOnce } from './connect.ts';
import { type OutputOptions, printResult } from './print.ts';
import { openAnsible, openWorkspace, type SourceOptions } from './workspace.ts';

export interface ApplyOptions extends SourceOptions, ClusterOptions, OutputOptions {
  confirmPrune?: boolean;
  confirmTarget?: boolean;
  skipRollout?: boolean;
  wait?: boolean;
  timeout: number;
  ansibleConcurrency: number;
}

export async function apply(source: string, options: ApplyOptions): Promise<number> {
  const { confirmPrune, confirmTarget, skipRollout, ansibleConcurrency, wait = false, timeout: timeoutMs } = options;
  const result = await withScope(async (scope) => {
    const writes = scope.use(new WriteLog(process.stderr));
    const { origin, settings } = openWorkspace(scope, source, options);
    const clusterOf = connectOnce(scope, { ...options, onWrite: (write) => writes.add(write) }, origin.network);
    const snapshot = scope.use(await openSource({ ...origin, clusterOf }));
    const cluster = await clusterOf();
    const plays = {
      ansible: openAnsible(scope, origin.network, ansibleConcurrency, options.kubeconfig),
      ansibleConcurrency,
    };
    const limits = { confirmPrune, confirmTarget, skipRollout, wait, timeoutMs, signal: scope.signal };
    const passes = { wereWhole: true };
    const onSuperseded = (): void => void (passes.wereWhole = false);
    const applied = await scope.letStop(
      applySnapshot(snapshot, { ...settings, ...plays, ...limits, cluster, network: origin.network, onSuperseded }),
    );
    if (passes.wereWhole) writes.clear();
    return applied;
  });
  printResult(result, options, formatApply);
  return exitCodeOf(result);
}
