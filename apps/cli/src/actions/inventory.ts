import { asScriptOutput, readHostInventory } from '@tenantry/kinds';
import { valueAt } from '@tenantry/model';
import { jsonText } from '@tenantry/report';
import type { ClusterOptions } from '../options.ts';
import { withScope } from '../scope.ts';
import { connect } from './connect.ts';

export interface InventoryOptions extends ClusterOptions {
  host?: string;
  namespace?: string[];
  caFile?: string;
}

export async function inventory(options: InventoryOptions): Promise<void> {
  const { host, namespace } = options;
  const hosts = await withScope(async (scope) => readHostInventory(await connect(scope, options), namespace));
  const document = host === undefined ? asScriptOutput(hosts) : (valueAt(hosts.hostvars, host) ?? {});
  process.stdout.write(jsonText(document));
}
