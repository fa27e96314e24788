import { openCluster } from '@tenantry/kube';
import type { Result } from '@tenantry/model';
import { createNetwork } from '@tenantry/net';
import { listInstances, readStatus } from '@tenantry/pipeline';
import { formatStatus } from '@tenantry/report';
import { exitCodeOf } from '../exit-code.ts';
import type { ClusterOptions } from '../options.ts';
import { withScope } from '../scope.ts';
import { chooseInstance, type InstanceOptions } from './choose-instance.ts';
import { type OutputOptions, printResult } from './print.ts';

export type StatusOptions = ClusterOptions & InstanceOptions & OutputOptions & { unit?: string[]; caFile?: string };

export async function status(options: StatusOptions): Promise<number> {
  const { env } = process;
  const { kubeconfig, context, caFile, unit: units } = options;
  const { instance, result } = await withScope(async (scope) => {
    const network = scope.use(createNetwork({ env, caFile }));
    const cluster = scope.use(await openCluster({ kubeconfig, context, env, network }));
    const instance = chooseInstance(await listInstances(cluster), options);
    const nothing: Result = { revision: '', units: [], diagnostics: [] };
    return { instance, result: instance === undefined ? nothing : await readStatus(cluster, instance, units) };
  });
  printResult(result, options, (shown, colors) => formatStatus(instance, shown, colors));
  return exitCodeOf(result);
}
