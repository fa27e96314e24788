import { diffAgainstBase, diffSnapshot, openChange, openSource } from '@tenantry/commands';
import { type Preview, type Result, UsageError } from '@tenantry/model';
import { formatDiff, formatPreview, previewComment } from '@tenantry/report';
import { diffExitCodeOf, previewExitCodeOf } from '../exit-code.ts';
import { type Scope, withScope } from '../scope.ts';
import { connectOnce, noCluster } from './connect.ts';
import { diffAll, diffAllAgainst } from './diff-all.ts';
import { COMMENT_LIMIT, type DiffOptions } from './diff-options.ts';
import { printResult } from './print.ts';
import { openWorkspace } from './workspace.ts';

export async function diff(source: string, options: DiffOptions): Promise<number> {
  const { base, offline, output } = options;
  if (base === undefined) {
    if (offline || output === 'markdown') {
      throw new UsageError(`${offline ? '--offline' : '-o markdown'} needs --base, such as --base origin/main`);
    }
    if (options.all) return diffAll(source, options);
    const result = await withScope((scope) => diffCluster(scope, source, options));
    printResult(result, { output }, formatDiff);
    return diffExitCodeOf(result);
  }

  if (options.all) return diffAllAgainst(base, source, options);
  const preview = await withScope((scope) => diffBase(scope, source, base, options));
  if (output === 'markdown') process.stdout.write(previewComment(preview, { limit: COMMENT_LIMIT }));
  else printResult(preview, { output }, (_, colors) => formatPreview(preview, colors));
  return previewExitCodeOf(preview);
}

async function diffCluster(scope: Scope, source: string, options: DiffOptions): Promise<Result> {
  const { origin, settings } = openWorkspace(scope, source, options);
  const clusterOf = connectOnce(scope, options, origin.network);
  const snapshot = scope.use(await openSource({ ...origin, clusterOf }));
  const cluster = await clusterOf();
  const { confirmPrune, confirmTarget, skipRollout } = options;
  return diffSnapshot(snapshot, { ...settings, cluster, confirmPrune, confirmTarget, skipRollout });
}

async function diffBase(scope: Scope, source: string, base: string, options: DiffOptions): Promise<Preview> {
  const { origin, settings } = openWorkspace(scope, source, options);
  const clusterOf = options.offline ? noCluster : connectOnce(scope, options, origin.network);
  const change = scope.use(await openChange({ ...origin, base, clusterOf }));
  const cluster = await clusterOf();
  const { confirmPrune, skipRollout } = options;
  return diffAgainstBase(change, { ...settings, cluster, confirmPrune, skipRollout });
}
