import { diffAgainstBase, diffSnapshot, openChange, openSource } from '@tenantry/commands';
import { type Preview, type Result, UsageError } from '@tenantry/model';
import { formatDiff, formatPreview, previewComment } from '@tenantry/report';
import { diffExitCodeOf, ExitCode } from '../exit-code.ts';
import type { ClusterOptions } from '../options.ts';
import { type Scope, withScope } from '../scope.ts';
import { connect } from './connect.ts';
import { printResult } from './print.ts';
import { openWorkspace, type SourceOptions } from './workspace.ts';

/** The smallest of the forges' limits. */
const COMMENT_LIMIT = 65_000;

export interface DiffOptions extends SourceOptions, ClusterOptions {
  output: 'text' | 'json' | 'markdown';
  confirmPrune?: boolean;
  confirmTarget?: boolean;
  skipRollout?: boolean;
  base?: string;
  offline?: boolean;
}

export async function diff(source: string, options: DiffOptions): Promise<number> {
  const { base, offline, output } = options;
  if (base === undefined) {
    if (offline || output === 'markdown') {
      throw new UsageError(`${offline ? '--offline' : '-o markdown'} needs --base, such as --base origin/main`);
    }
    const result = await withScope((scope) => diffCluster(scope, source, options));
    printResult(result, { output }, formatDiff);
    return diffExitCodeOf(result);
  }

  const preview = await withScope((scope) => diffBase(scope, source, base, options));
  if (output === 'markdown') process.stdout.write(previewComment(preview, { limit: COMMENT_LIMIT }));
  else printResult(preview, { output }, (_, colors) => formatPreview(preview, colors));
  return preview.conflicts.length > 0 ? ExitCode.error : diffExitCodeOf(preview);
}

async function diffCluster(scope: Scope, source: string, options: DiffOptions): Promise<Result> {
  const { origin, settings } = openWorkspace(scope, source, options);
  const snapshot = scope.use(await openSource(origin));
  const cluster = await connect(scope, options, origin.network);
  const { confirmPrune, confirmTarget, skipRollout } = options;
  return diffSnapshot(snapshot, { ...settings, cluster, confirmPrune, confirmTarget, skipRollout });
}

async function diffBase(scope: Scope, source: string, base: string, options: DiffOptions): Promise<Preview> {
  const { origin, settings } = openWorkspace(scope, source, options);
  const change = scope.use(await openChange({ ...origin, base }));
  const cluster = options.offline ? undefined : await connect(scope, options, origin.network);
  const { confirmPrune, skipRollout } = options;
  return diffAgainstBase(change, { ...settings, cluster, confirmPrune, skipRollout });
}
