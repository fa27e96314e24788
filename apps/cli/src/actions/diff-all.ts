import { diffAgainstBase, diffSnapshot, type Member, openFleet, openFleetChange, readStatus } from '@tenantry/commands';
import type { Catalog, Preview } from '@tenantry/model';
import type { Merge, Snapshot } from '@tenantry/pipeline';
import { fleetPreviewComment, formatDiff, formatFleetDiff, formatPreview } from '@tenantry/report';
import { diffExitCodeOf, previewExitCodeOf } from '../exit-code.ts';
import { withScope } from '../scope.ts';
import { noCluster } from './connect.ts';
import { COMMENT_LIMIT, type DiffOptions } from './diff-options.ts';
import { askEach, clustersOf, connectMember, fleetExitCodeOf, printFleet } from './fleet.ts';
import { requireUnits, resultWithoutUnits, unitsAmong } from './fleet-units.ts';
import { openWorkspace } from './workspace.ts';

interface Change {
  base: Snapshot;
  merge: Merge;
}

export async function diffAll(source: string, options: DiffOptions): Promise<number> {
  const { confirmPrune, confirmTarget, skipRollout } = options;
  const reports = await withScope(async (scope) => {
    const { origin, settings } = openWorkspace(scope, source, options);
    const { members } = scope.use(
      await openFleet({ ...origin, clusterOf: clustersOf(scope, options, origin.network) }),
    );
    const found = await askEach(members, async (member) => {
      const { snapshot } = member;
      const { cluster, name } = await connectMember(scope, member, options, origin.network);
      // A unit that has left the repository is known only to the cluster.
      const recorded = settings.units && (await readStatus(cluster, name)).units;
      const units = unitsAmong(settings.units, [snapshot.catalog], recorded);
      if (units?.length === 0) return resultWithoutUnits(snapshot.catalog);
      const { renderer } = settings;
      return diffSnapshot(snapshot, { renderer, units, cluster, confirmPrune, confirmTarget, skipRollout });
    });
    const catalogs = members.map(({ snapshot }) => snapshot.catalog);
    requireUnits(settings.units, found, catalogs);
    return found;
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
    const reports = await askEach(members, async (member): Promise<Preview | undefined> => {
      const { change, clash, name, path, isNew } = member;
      const units = unitsAmong(settings.units, catalogsOf(change));
      // A change must not choose which cluster is asked. With no name of its own, an instance has none.
      const isAsked = !offline && !isNew && name !== undefined && !clash && units?.length !== 0;
      const { cluster } = isAsked ? await connectMember(scope, member, options, origin.network) : {};
      const { renderer } = settings;
      const preview =
        units?.length === 0
          ? previewWithoutUnits(change)
          : await diffAgainstBase(change, { renderer, units, cluster, confirmPrune, skipRollout });
      return preview && { ...preview, instance: name ?? path, diagnostics: preview.diagnostics.concat(clash ?? []) };
    });
    // Only the base has the units of an instance that the change removes.
    const before =
      settings.units?.length && removed.length > 0
        ? scope.use(await openFleet({ ...origin, ref: base, clusterOf: noCluster })).members
        : [];
    const catalogsAt = ({ path }: Member): Catalog[] =>
      before.filter((each) => each.path === path).map(({ snapshot }) => snapshot.catalog);
    const isConcerned = (catalogs: Catalog[]): boolean =>
      unitsAmong(settings.units, catalogs)?.length !== 0 || catalogs.some(resultWithoutUnits);
    const gone = removed.filter((member) => isConcerned(catalogsAt(member)));
    const catalogs = [...members.flatMap(({ change }) => catalogsOf(change)), ...gone.flatMap(catalogsAt)];
    requireUnits(settings.units, reports, catalogs);
    const added = members.filter(({ isNew, path }) => isNew && reports.some((report) => report.path === path));
    const remark = (summary: string) => (member: Member) => ({ instance: member.name ?? member.path, summary });
    const remarks = [
      ...added.map(remark('The merge adds this instance, whose cluster was not asked')),
      ...gone.map(remark('The merge removes this instance: its cluster is no longer managed, and nothing is deleted')),
    ];
    return { reports, remarks };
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

function catalogsOf({ base, merge }: Change): Catalog[] {
  return [base, merge.snapshot].flatMap((side) => side?.catalog ?? []);
}

/** A conflict can hide a unit as an unreadable file does. */
function previewWithoutUnits({
  base,
  merge: { snapshot, head, conflicts },
}: Change): Omit<Preview, 'instance'> | undefined {
  const result = snapshot ? resultWithoutUnits(snapshot.catalog) : { units: [], diagnostics: [] };
  return (
    result && { ...result, revision: head, base: base.catalog.revision, offline: true, conflicts, unconfirmed: [] }
  );
}
