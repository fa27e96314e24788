import { listInstances } from '@tenantry/commands';
import type { Cluster } from '@tenantry/kube';
import { UsageError } from '@tenantry/model';
import type { ClusterOptions } from '../options.ts';
import { withScope } from '../scope.ts';
import { chooseInstance, type InstanceOptions } from './choose-instance.ts';
import { connect } from './connect.ts';

export type InstanceCommandOptions = ClusterOptions & InstanceOptions & { caFile?: string };

/** For a command that needs the cluster and no repository. */
export function withInstance(
  options: InstanceCommandOptions,
  work: (cluster: Cluster, instance: string) => Promise<number>,
): Promise<number> {
  return withScope(async (scope) => {
    const cluster = await connect(scope, options);
    const instance = chooseInstance(await listInstances(cluster), options);
    if (instance === undefined) throw new UsageError('this cluster records no instance; is it the right one?');
    return work(cluster, instance);
  });
}
