import type { Command } from 'commander';
import type { StatusOptions } from '../actions/status.ts';
import { examples } from '../help.ts';
import { caFileOption, contextOption, flag, kubeconfigOption, pathOption } from '../options.ts';
import { outputOption, unitOption } from './flags.ts';

export function addStatusCommand(program: Command): void {
  program
    .command('status')
    .summary('list the units as the cluster records them')
    .description('Lists the units as the cluster records them. Exits 1 when one is Blocked or Failed.')
    .addOption(flag('--instance <name>', "without it, the cluster's only one, or the one that tenantry.yaml names"))
    .addOption(pathOption())
    .addOption(unitOption())
    .addOption(outputOption('text'))
    .addOption(kubeconfigOption())
    .addOption(contextOption())
    .addOption(caFileOption())
    .addHelpText(
      'after',
      examples({
        'List every unit': 'tenantry status',
        'Ask about one tenant, for a script': 'tenantry status --instance platform --unit tenant/payments -o json',
      }),
    )
    .action(async (options: StatusOptions) => {
      const { status } = await import('../actions/status.ts');
      process.exitCode = await status(options);
    });
}
