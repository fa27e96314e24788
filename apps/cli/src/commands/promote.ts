import type { Command } from 'commander';
import type { InstanceCommandOptions } from '../actions/with-instance.ts';
import { examples } from '../help.ts';
import { clusterCommand, instanceOptions } from './flags.ts';

export function addPromoteCommand(program: Command): void {
  clusterCommand(program, 'promote', instanceOptions())
    .argument('[commit]', 'a commit of the rollout, or its start; needed only if several are under way')
    .summary("release a rollout's next wave now")
    .description('Ends the wait for a soak, a halt, an earlier instance or a freeze. It needs only the cluster.')
    .addHelpText(
      'after',
      examples({
        'Let the next wave go': 'tenantry promote',
        'Let one commit through a freeze': 'tenantry promote 4f2a9c1 --context prod-eu',
      }),
    )
    .action(async (commit: string | undefined, options: InstanceCommandOptions) => {
      const { promoteRollout } = await import('../actions/promote.ts');
      process.exitCode = await promoteRollout(commit, options);
    });
}
