import { diffAgainstBase, diffSnapshot, type Member, openFleet, openFleetChange } from '@tenantry/commands';
import type { Preview } from '@tenantry/model';
import { fleetPreviewComment, formatDiff, formatFleetDiff, formatPreview } from '@tenantry/report';
import { diffExitCodeOf, previewExitCodeOf } from '../exit-code.ts';
import { withScope } from '../scope.ts';
import { noCluster } from './connect.ts';
import { COMMENT_LIMIT, type DiffOptions } from './diff-options.ts';
import { askEach, clustersOf, connectMember, fleetExitCodeOf, printFleet, withUnits } from './fleet.ts';
import { openWorkspace } from './workspace.ts';

export async function diffAll(source: string, options: DiffOptions): Promise<number> {
  const { confirmPrune, confirmTarget, skipRollout } = options;
  const reports = await withScope(async (scope) => {
    const { origin, settings } = openWorkspace(scope, source, options);
    const { members } = scope.use(
      await openFleet({ ...origin, clusterOf: clustersOf(scope, options, origin.network) }),
    );
    const chosen = withUnits(members, settings.units, ({ snapshot }) => [snapshot.catalog]);
    return askEach(chosen, async (member) => {
      const { snapshot, units } = member;
      const { cluster } = await connectMember(scope, member, options, origin.network);
      const { renderer } = settings;
      return diffSnapshot(snapshot, { renderer, units, cluster, confirmPrune, confirmTarget, skipRollout });
    });
  });
  printFleet(reports, options.output, (colors) => formatFleetDiff(reports, [], formatDiff, colors));
  return fleetExitCodeOf(reports, diffExitCodeOf);
}

export async function diffAllAgainst(base: string, source: string, options: DiffOptions): Promise<number> {
  const { confirmPrune, skipRollout, offline, output } = options;
  const { reports, remarks } = await withScope(async (scope) => {
    const { origin, settings } = openWorkspace(scope, source, options);
    const clusterOf = offline ? noCluster : clustersOf(scope, options, origin.network);
    const { members, removed } = scope.use(await openFleetChange({ ...origin, base, clusterOf }));
    const chosen = withUnits(members, settings.units, ({ change }) =>
      [change.base, change.merge.snapshot].flatMap((side) => side?.catalog ?? []),
    );
    const remark = (summary: string) => (member: Member) => ({ instance: member.name ?? member.path, summary });
    return {
      remarks: [
        ...members
          .filter(({ isNew }) => isNew)
          .map(remark('The merge adds this instance, whose cluster was not asked')),
        ...removed.map(
          remark('The merge removes this instance: its cluster is no longer managed, and nothing is deleted'),
        ),
      ],
      reports: await askEach(chosen, async (member): Promise<Preview> => {
        const { change, units, clash, name, path, isNew } = member;
        // A change must not choose which cluster is asked. With no name of its own, an instance has none.
        const isAsked = !offline && !isNew && name !== undefined && !clash;
        const { cluster } = isAsked ? await connectMember(scope, member, options, origin.network) : {};
        const { renderer } = settings;
        const preview = await diffAgainstBase(change, { renderer, units, cluster, confirmPrune, skipRollout });
        return { ...preview, instance: name ?? path, diagnostics: [...preview.diagnostics, ...(clash ? [clash] : [])] };
      }),
    };
  });

  if (output === 'markdown') {
    // The first one tells whether the comment speaks of a cluster.
    const all = reports
      .flatMap(({ result }) => result ?? [])
      .sort((left, right) => Number(left.offline) - Number(right.offline));
    const affected = all.filter(({ units, diagnostics, conflicts }) => units[0] ?? diagnostics[0] ?? conflicts[0]);
    const unasked = reports.flatMap(({ instance, failure }) => (failure ? { instance, summary: failure } : []));
    const previews = affected.length + unasked.length + remarks.length > 0 ? affected : all;
    process.stdout.write(fleetPreviewComment({ previews, unasked, remarks }, { limit: COMMENT_LIMIT }));
  } else printFleet(reports, output, (colors) => formatFleetDiff(reports, remarks, formatPreview, colors));
  return Math.max(fleetExitCodeOf(reports, previewExitCodeOf), Number(remarks.length > 0));
}
