import { setTimeout as sleep } from 'node:timers/promises';
import type { Member } from '@tenantry/commands';
import { ApiError, type Cluster, openInstanceCluster } from '@tenantry/kube';
import { type Catalog, formatDuration, type Result, UnreachableError, UsageError } from '@tenantry/model';
import type { Network } from '@tenantry/net';
import { selectionOf } from '@tenantry/pipeline';
import { type Colors, colorsFor, formatFleetJson, type InstanceReport } from '@tenantry/report';
import { ExitCode } from '../exit-code.ts';
import type { ClusterOptions } from '../options.ts';
import type { Scope } from '../scope.ts';

/** For a cluster's first answer. One that drops packets would otherwise keep all results back for minutes. */
const PATIENCE_MS = 20_000;

/** Asks all at once. What keeps one from answering is its result, and no other's. */
export function askEach<Each extends Member, Found extends Result>(
  members: readonly Each[],
  ask: (member: Each) => Promise<Found>,
): Promise<InstanceReport<Found>[]> {
  return Promise.all(
    members.map(async (member) => {
      const { path, name: instance = path } = member;
      try {
        return { instance, path, result: await ask(member) };
      } catch (error) {
        if (!(error instanceof UsageError || error instanceof UnreachableError || error instanceof ApiError))
          throw error;
        return { instance, path, failure: error.message };
      }
    }),
  );
}

/** The cluster of an instance, once it has answered. */
export async function connectMember(
  scope: Scope,
  { name, path, clash }: Member,
  { kubeconfig, context }: ClusterOptions,
  network: Network,
): Promise<{ cluster: Cluster; name: string }> {
  if (name === undefined) throw new UsageError(`${path}/tenantry.yaml gives no valid name; "tenantry check" says why`);
  if (clash) throw new UsageError(clash.message);
  const cluster = scope.use(await openInstanceCluster(name, { kubeconfig, context, env: process.env, network }));
  const tooLate = sleep(PATIENCE_MS, true, { ref: false });
  if ((await Promise.race([cluster.discovery.current(), tooLate])) === true)
    throw new UnreachableError(`its cluster has not answered in ${formatDuration(PATIENCE_MS)}`);
  return { cluster, name };
}

/** For the Secrets of the teams' own repositories. */
export function clustersOf(
  scope: Scope,
  options: ClusterOptions,
  network: Network,
): (instance: Omit<Member, 'clash'>) => Promise<Cluster> {
  return async (instance) => (await connectMember(scope, { ...instance, clash: undefined }, options, network)).cluster;
}

/** `--unit` across instances: each keeps the ids that it has, and one that certainly has none is left out. */
export function withUnits<Each>(
  members: readonly Each[],
  ids: readonly string[] | undefined,
  catalogsOf: (member: Each) => readonly Catalog[],
): (Each & { units: string[] | undefined })[] {
  if (!ids?.length) return members.map((member) => ({ ...member, units: undefined }));
  const catalogs = members.flatMap(catalogsOf);
  const known = catalogs.flatMap(({ units }) => [...units.values()]);
  selectionOf(ids, catalogs.find(mayHideUnits), known);
  return members
    .map((member) => ({ ...member, units: ids.filter((id) => catalogsOf(member).some(({ units }) => units.has(id))) }))
    .flatMap((member) => {
      if (member.units.length > 0) return member;
      // It may have the unit, so its errors are to be told.
      return catalogsOf(member).some(mayHideUnits) ? member : [];
    });
}

function mayHideUnits({ instance, unreadable }: Catalog): boolean {
  return !instance || unreadable.length > 0;
}

export function printFleet(
  reports: readonly InstanceReport[],
  output: string,
  format: (colors: Colors) => string,
): void {
  process.stdout.write(output === 'json' ? formatFleetJson(reports) : format(colorsFor(process.stdout, process.env)));
}

/** The gravest of all. */
export function fleetExitCodeOf<Found extends Result>(
  reports: readonly InstanceReport<Found>[],
  codeOf: (result: Found) => number,
): number {
  return Math.max(ExitCode.fine, ...reports.map(({ result }) => (result ? codeOf(result) : ExitCode.error)));
}
