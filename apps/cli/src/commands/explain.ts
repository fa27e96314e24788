import type { Command } from 'commander';
import type { ExplainOptions } from '../actions/explain.ts';
import { examples } from '../help.ts';
import { flag, helmOption, pathOption } from '../options.ts';
import { clusterCommand, outputOption, refOption } from './flags.ts';

export function addExplainCommand(program: Command): void {
  clusterCommand(program, 'explain', [
    refOption(),
    pathOption(),
    flag('--offline', 'ask no cluster'),
    outputOption('text'),
    helmOption(),
  ])
    .summary('tell why a unit is in its state, and which layer set each value')
    .description(
      'Tells which layer set each value of a unit, why the unit is in its state, and what to do next. Writes nothing, ' +
        'and shows no secret. Without a cluster, the state is unknown. Exits 1 when the unit has errors, or is Blocked or Failed.',
    )
    .argument('<unit>', 'a unit id, such as tenant/payments')
    .argument('[source]', 'a directory or a git URL', '.')
    .addHelpText(
      'after',
      examples({
        'Ask about a tenant': 'tenantry explain tenant/payments',
        'Ask with no checkout, for a script':
          'tenantry explain release/shop/shop https://git.example.org/ops/platform.git -o json',
      }),
    )
    .action(async (unit: string, source: string, options: ExplainOptions) => {
      const { explain } = await import('../actions/explain.ts');
      process.exitCode = await explain(unit, source, options);
    });
}
