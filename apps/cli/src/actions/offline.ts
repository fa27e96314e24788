import {
  checkAsTeam,
  openTree,
  checkSnapshot,
  instancesWithin,
  type Member,
  openFleet,
  openSource,
  withClashes,
} from '@tenantry/commands';
import { type Result, UsageError, warningAt } from '@tenantry/model';
import { type Snapshot, tidy } from '@tenantry/pipeline';
import {
  colorsFor,
  formatCheck,
  formatDiagnostics,
  formatFleetCheck,
  formatObjects,
  type InstanceReport,
  oneLine,
} from '@tenantry/report';
import { exitCodeOf } from '../exit-code.ts';
import { withScope } from '../scope.ts';
import { noCluster } from './connect.ts';
import { printFleet } from './fleet.ts';
import { requireUnits, resultWithoutUnits, unitsAmong } from './fleet-units.ts';
import { type OutputOptions, printResult } from './print.ts';
import { openAnsible, openWorkspace, type SourceOptions } from './workspace.ts';

export type CheckOptions = SourceOptions &
  OutputOptions & {
    all?: boolean;
    ansible?: boolean;
    ansibleConcurrency: number;
    base?: string;
    team?: string;
    sources?: boolean;
  };
export type RenderOptions = SourceOptions & { output: 'yaml' | 'json'; placeholders?: boolean };

export async function check(source: string, options: CheckOptions): Promise<number> {
  if (options.team !== undefined) return checkTeam(source, options.team, options);
  const { reports, isAbove } = await checkInstances(source, options);
  const result = {
    revision: reports[0]?.result.revision ?? '',
    units: reports.flatMap((report) => report.result.units),
    diagnostics: tidy(reports.flatMap((report) => report.result.diagnostics)),
  };
  const headingOf = (path: string): string => (isAbove ? `${oneLine(path)}/tenantry.yaml\n` : '');
  if (options.all) printFleet(reports, options.output, (colors) => formatFleetCheck(reports, colors));
  else {
    printResult(result, options, (_, colors) =>
      reports.map((report) => headingOf(report.path) + formatCheck(report.result, colors)).join('\n'),
    );
  }
  return exitCodeOf(result);
}

async function checkTeam(source: string, team: string, options: CheckOptions): Promise<number> {
  const other = (['all', 'sources', 'base', 'ansible'] as const).find((name) => options[name]);
  if (other) throw new UsageError(`--team checks one team's own repository, and does not go with --${other}`);
  const result = await withScope(async (scope) => {
    const { origin, settings } = openWorkspace(scope, source, options);
    const { tree } = scope.use(await openTree(origin));
    return checkAsTeam(tree, { ...settings, onProgress: undefined, team, path: options.path });
  });
  printResult(result, options, formatCheck);
  return exitCodeOf(result);
}

function checkInstances(
  source: string,
  options: CheckOptions,
): Promise<{ reports: (InstanceReport & { result: Result })[]; isAbove: boolean }> {
  return withScope(async (scope) => {
    const { origin: own, settings } = openWorkspace(scope, source, options);
    const origin = { ...own, clusterOf: options.sources ? noCluster : undefined };
    const ansible = options.ansible ? openAnsible(scope, origin.network, options.ansibleConcurrency) : undefined;
    const { members, isAbove } = options.all
      ? { ...scope.use(await openFleet(origin)), isAbove: false }
      : await ownOrBelow(scope.use(await openSource(origin)), settings.units);
    const reports = [];
    for (const { snapshot: found, path, name = path, clash } of members) {
      const units = options.all ? unitsAmong(settings.units, [found.catalog]) : settings.units;
      if (options.all && units?.length === 0) {
        const result = resultWithoutUnits(found.catalog);
        if (result) reports.push({ instance: name, path, result });
        continue;
      }
      const snapshot = isAbove && options.sources ? scope.use(await openSource({ ...origin, path })) : found;
      const ref = options.base;
      const comparedWith = ref === undefined ? undefined : scope.use(await openSource({ ...origin, ref, path }));
      const { renderer } = settings;
      const { result } = await checkSnapshot(snapshot, { renderer, units, ansible, env: process.env, comparedWith });
      // Without --all, each can still be applied to a cluster of its own.
      const clashes = clash ? [options.all ? clash : warningAt(clash, clash.code, clash.message)] : [];
      reports.push({ instance: name, path, result: { ...result, diagnostics: [...result.diagnostics, ...clashes] } });
    }
    const catalogs = members.map(({ snapshot }) => snapshot.catalog);
    requireUnits(settings.units, reports, catalogs);
    return { reports, isAbove };
  });
}

/** The source's instance, or else each one below it. */
async function ownOrBelow(
  root: Snapshot,
  units: readonly string[] | undefined,
): Promise<{ members: (Member & { snapshot: Snapshot })[]; isAbove: boolean }> {
  const hasNone = root.catalog.diagnostics.some(({ code }) => code === 'no-instance') && !units?.length;
  const snapshots = hasNone ? await instancesWithin(root) : [root];
  const found = snapshots.map((snapshot) => ({ snapshot, path: snapshot.path, name: snapshot.catalog.instance?.name }));
  return { members: withClashes(found), isAbove: !snapshots.includes(root) };
}

export async function render(source: string, options: RenderOptions): Promise<number> {
  const { result, objects } = await withScope(async (scope) => {
    const { origin, settings } = openWorkspace(scope, source, options);
    const snapshot = scope.use(await openSource({ ...origin, clusterOf: noCluster }));
    return checkSnapshot(snapshot, { ...settings, omitsPlaceholders: !options.placeholders, onProgress: undefined });
  });
  process.stdout.write(formatObjects(objects, options.output));
  process.stderr.write(formatDiagnostics(result.diagnostics, colorsFor(process.stderr, process.env)));
  return exitCodeOf(result);
}
