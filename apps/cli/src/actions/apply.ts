import { applySnapshot, openSource } from '@tenantry/pipeline';
import { formatApply } from '@tenantry/report';
import { exitCodeOf } from '../exit-code.ts';
import type { ClusterOptions } from '../options.ts';
import { withScope } from '../scope.ts';
import { connect } from './connect.ts';
import { type OutputOptions, printResult } from './print.ts';
import { openAnsible, openWorkspace, type SourceOptions } from './workspace.ts';

export interface ApplyOptions extends SourceOptions, ClusterOptions, OutputOptions {
  confirmPrune?: boolean;
  wait?: boolean;
  timeout: number;
  ansibleConcurrency: number;
}

export async function apply(source: string, options: ApplyOptions): Promise<number> {
  const { confirmPrune, ansibleConcurrency, wait = false, timeout: timeoutMs } = options;
  const result = await withScope(async (scope) => {
    const { origin, settings } = openWorkspace(scope, source, options);
    const snapshot = scope.use(await openSource(origin));
    const cluster = await connect(scope, options, origin.network);
    const { signal } = scope;
    const plays = { ansible: openAnsible(scope, origin.network, ansibleConcurrency), ansibleConcurrency };
    return scope.letStop(
      applySnapshot(snapshot, { ...settings, ...plays, cluster, confirmPrune, wait, timeoutMs, signal }),
    );
  });
  printResult(result, options, formatApply);
  return exitCodeOf(result);
}
