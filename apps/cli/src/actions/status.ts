import { listFleet, listInstances, readStatus } from '@tenantry/commands';
import { type Result, UsageError } from '@tenantry/model';
import { createNetwork } from '@tenantry/net';
import { formatFleetStatus, formatStatus } from '@tenantry/report';
import { exitCodeOf } from '../exit-code.ts';
import type { ClusterOptions } from '../options.ts';
import { withScope } from '../scope.ts';
import { chooseInstance, type InstanceOptions } from './choose-instance.ts';
import { connect } from './connect.ts';
import { askEach, connectMember, fleetExitCodeOf, printFleet } from './fleet.ts';
import { requireUnits } from './fleet-units.ts';
import { type OutputOptions, printResult } from './print.ts';

export type StatusOptions = ClusterOptions &
  InstanceOptions &
  OutputOptions & { all?: boolean; unit?: string[]; caFile?: string };

export async function status(options: StatusOptions): Promise<number> {
  if (options.all) return statusOfAll(options);
  const { unit: units } = options;
  const { instance, result } = await withScope(async (scope) => {
    const cluster = await connect(scope, options);
    const instance = chooseInstance(await listInstances(cluster), options);
    const nothing: Result = { revision: '', units: [], diagnostics: [] };
    return { instance, result: instance === undefined ? nothing : await readStatus(cluster, instance, units) };
  });
  printResult(result, options, (shown, colors) => formatStatus(instance, shown, colors));
  return exitCodeOf(result);
}

async function statusOfAll(options: StatusOptions): Promise<number> {
  const { path = '.', unit: ids, caFile } = options;
  if (options.instance !== undefined) throw new UsageError('give --all or --instance, not both');
  const members = await listFleet(path);
  const found = await withScope((scope) => {
    const network = scope.use(createNetwork({ env: process.env, caFile }));
    return askEach(members, async (member) => {
      const { cluster, name } = await connectMember(scope, member, options, network);
      // One that was never applied must not pass for one with no units.
      chooseInstance(await listInstances(cluster), { instance: name });
      return readStatus(cluster, name);
    });
  });
  requireUnits(ids, found);
  const reports = found.map(({ result, ...report }) => ({
    ...report,
    result: result && { ...result, units: result.units.filter(({ id }) => !ids?.length || ids.includes(id)) },
  }));
  printFleet(reports, options.output, (colors) => formatFleetStatus(reports, colors));
  return fleetExitCodeOf(reports, exitCodeOf);
}
