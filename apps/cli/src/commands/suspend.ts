import { type Command, Option } from 'commander';
import type { SuspendOptions } from '../actions/suspend.ts';
import { examples } from '../help.ts';
import { flag } from '../options.ts';
import { clusterCommand, instanceOptions } from './flags.ts';

/** It has no variable: `TENANTRY_ALL` means all instances, and must not suspend or resume all units. */
function allOption(description: string): Option {
  return new Option('--all', description);
}

export function addSuspendCommands(program: Command): void {
  clusterCommand(program, 'suspend', [
    allOption('every unit, those that do not exist yet included'),
    flag('--reason <text>', 'why; it is shown in the status and in pull requests'),
    ...instanceOptions(),
  ])
    .argument('[unit...]', 'unit ids, such as tenant/payments')
    .summary('stop applying, healing, pruning and running units')
    .description('Leaves units as they are until "tenantry resume". It needs only the cluster, and acts at once.')
    .addHelpText(
      'after',
      examples({
        'Keep a fix made by hand': 'tenantry suspend release/payments/shop --reason "scaled up for incident 42"',
        'Stop everything': 'tenantry suspend --all',
      }),
    )
    .action(async (units: string[], options: SuspendOptions) => {
      const { suspend } = await import('../actions/suspend.ts');
      process.exitCode = await suspend(units, options);
    });

  clusterCommand(program, 'resume', [allOption('end every suspension'), ...instanceOptions()])
    .argument('[unit...]', 'unit ids, such as tenant/payments')
    .summary('end a suspension')
    .description('Lets the next sync bring units back to what git says. Exits 1 when one of them stays suspended.')
    .addHelpText(
      'after',
      examples({ 'Resume one unit': 'tenantry resume release/payments/shop', 'Resume all': 'tenantry resume --all' }),
    )
    .action(async (units: string[], options: SuspendOptions) => {
      const { resume } = await import('../actions/suspend.ts');
      process.exitCode = await resume(units, options);
    });
}
