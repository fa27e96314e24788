import type { Command } from 'commander';
import type { StatusOptions } from '../actions/status.ts';
import { examples } from '../help.ts';
import { allOption, clusterCommand, instanceOptions, outputOption, unitOption } from './flags.ts';

export function addStatusCommand(program: Command): void {
  clusterCommand(program, 'status', [allOption(), ...instanceOptions(), unitOption(), outputOption('text')])
    .summary('list the units as the cluster records them')
    .description(
      'Lists the units as the cluster records them. Exits 1 when one is Blocked, Failed or in a halted rollout.',
    )
    .addHelpText(
      'after',
      examples({
        'List every unit': 'tenantry status',
        'See every cluster at a glance': 'tenantry status --all',
        'Ask about one tenant, for a script': 'tenantry status --instance platform --unit tenant/payments -o json',
      }),
    )
    .action(async (options: StatusOptions) => {
      const { status } = await import('../actions/status.ts');
      process.exitCode = await status(options);
    });
}
