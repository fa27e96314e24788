import { asScriptOutput, openCluster, readHostInventory } from '@tenantry/kube';
import { stringifyJson, valueAt } from '@tenantry/model';
import { createNetwork } from '@tenantry/net';
import type { ClusterOptions } from '../options.ts';
import { withScope } from '../scope.ts';

export interface InventoryOptions extends ClusterOptions {
  host?: string;
  namespace?: string[];
  caFile?: string;
}

export async function inventory({ host, namespace, caFile, kubeconfig, context }: InventoryOptions): Promise<void> {
  const { env } = process;
  const hosts = await withScope(async (scope) => {
    const network = scope.use(createNetwork({ env, caFile }));
    return readHostInventory(scope.use(await openCluster({ kubeconfig, context, env, network })), namespace);
  });
  const document = host === undefined ? asScriptOutput(hosts) : (valueAt(hosts.hostvars, host) ?? {});
  process.stdout.write(`${stringifyJson(document, 2)}\n`);
}
