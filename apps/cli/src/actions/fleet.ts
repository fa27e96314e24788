import { setTimeout as sleep } from 'node:timers/promises';
import type { Member } from '@tenantry/commands';
import { ApiError, type Cluster, openInstanceCluster } from '@tenantry/kube';
import { formatDuration, type Result, UnreachableError, UsageError } from '@tenantry/model';
import type { Network } from '@tenantry/net';
import { type Colors, colorsFor, formatFleetJson, type InstanceReport } from '@tenantry/report';
import { ExitCode } from '../exit-code.ts';
import type { ClusterOptions } from '../options.ts';
import type { Scope } from '../scope.ts';

/** For a cluster's first answer. One that drops packets would otherwise keep all results back for minutes. */
const PATIENCE_MS = 20_000;

/** Asks all at once. What keeps one from answering is its result, and no other's. `undefined` leaves one out. */
export async function askEach<Each extends Member, Found extends Result>(
  members: readonly Each[],
  ask: (member: Each) => Promise<Found | undefined>,
): Promise<InstanceReport<Found>[]> {
  const reports = members.map(async (member): Promise<InstanceReport<Found>[]> => {
    const { path, name: instance = path } = member;
    try {
      const result = await ask(member);
      return result ? [{ instance, path, result }] : [];
    } catch (error) {
      if (!(error instanceof UsageError || error instanceof UnreachableError || error instanceof ApiError)) throw error;
      return [{ instance, path, failure: error.message }];
    }
  });
  return (await Promise.all(reports)).flat();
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
