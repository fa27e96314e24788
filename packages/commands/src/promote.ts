import { userInfo } from 'node:os';
import { type Cluster, whoAmI } from '@tenantry/kube';
import { UsageError } from '@tenantry/model';
import { promote, type Promotion } from '@tenantry/rollouts';

export async function promoteByHand({ client }: Cluster, instance: string, commit?: string): Promise<Promotion> {
  const promotion = await promote(client, instance, { commit, by: (await whoAmI(client)) ?? userInfo().username });
  if (promotion) return promotion;
  const which = commit === undefined ? 'no rollout' : `no rollout of "${commit}"`;
  throw new UsageError(`${which} is under way in ${instance}; "tenantry status" shows those that are`);
}
