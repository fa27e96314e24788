import { promoteByHand } from '@tenantry/commands';
import { describePromotion } from '@tenantry/rollouts';
import { ExitCode } from '../exit-code.ts';
import { say } from './print.ts';
import { type InstanceCommandOptions, withInstance } from './with-instance.ts';

export function promoteRollout(commit: string | undefined, options: InstanceCommandOptions): Promise<number> {
  return withInstance(options, async (cluster, instance) => {
    const promotion = await promoteByHand(cluster, instance, commit);
    say([`${instance}: ${describePromotion(promotion)}`, 'The service, or the next "tenantry apply", acts on that.']);
    return ExitCode.fine;
  });
}
